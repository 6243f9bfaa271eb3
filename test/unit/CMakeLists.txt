configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Emit)
add_subdirectory(Import)
add_subdirectory(Sim)
add_subdirectory(Support)
add_subdirectory(Target)
add_subdirectory(Transforms)
