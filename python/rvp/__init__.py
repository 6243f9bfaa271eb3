"""Compile models for the RISC-V P extension, run them and read their profiles."""
