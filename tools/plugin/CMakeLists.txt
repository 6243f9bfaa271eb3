add_library(RVPPlugin MODULE Plugin.cpp)
target_link_libraries(RVPPlugin PRIVATE RVPPipeline)
set_property(GLOBAL APPEND PROPERTY RVP_TOOLS RVPPlugin)
