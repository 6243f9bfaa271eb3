# LLVM, MLIR and the other build tools from conda-forge, for a system without
# Debian's packages. docs/install.md has the commands.
name: rvp-mlir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang 22.*
  - clangxx 22.*
  - cmake
  - flatbuffers
  - git
  - libprotobuf
  - lld 22.*
  - make
  - mlir 22.*
  - ninja
  - python >=3.11
  - zlib
  - zstd
