rvp_add_library(RVPSupport
  InputFile.cpp
  OutputFile.cpp
  ProgramInfo.cpp
  RegionSection.cpp
  TensorFile.cpp
  Tool.cpp
)
