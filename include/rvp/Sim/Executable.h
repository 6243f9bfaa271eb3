//===- Executable.h - A RISC-V program, read from ELF -----------*- C++ -*-===//

#ifndef RVP_SIM_EXECUTABLE_H
#define RVP_SIM_EXECUTABLE_H

#include "rvp/Sim/Machine.h"
#include "rvp/Support/RegionSection.h"
#include "llvm/ADT/StringMap.h"

namespace rvp::sim {

inline constexpr uint64_t kMaxExecutableBytes = uint64_t(768) << 20;

/// Refers to the file's bytes, which must outlive it.
struct Executable {
  struct Segment {
    uint64_t address = 0;
    llvm::StringRef bytes;
  };
  struct Function {
    uint64_t address = 0;
    uint64_t size = 0;
    llvm::StringRef name;
  };

  /// Checks the file, and that all it loads lies in the largest RAM.
  static llvm::Expected<Executable> parse(llvm::StringRef bytes);

  /// The target that the flags name or, if both are empty, that the file does.
  llvm::Expected<Target> getTarget(llvm::StringRef march,
                                   llvm::StringRef mcpu) const;
  /// Makes a machine that is about to run the program. Without `ramBytes`, RAM
  /// has 256 MiB, or more if the program needs it.
  llvm::Expected<Machine> load(const Target &target,
                               std::optional<uint64_t> ramBytes) const;

  std::optional<uint64_t> findSymbol(llvm::StringRef name) const;
  /// The function or, in assembly, the last label at or before `address`.
  const Function *findFunction(uint64_t address) const;
  /// Whether this is an ELF of rvp-compile, whose tensors can be reached.
  bool isStandAlone() const;

  unsigned xlen = 32;
  uint64_t entry = 0;
  /// The bytes of RAM that the program occupies, zeroed ones included.
  uint64_t usedBytes = 0;
  std::vector<Segment> segments;
  /// The sections that hold instructions.
  std::vector<Segment> code;
  /// The read-only sections that start-up code does not copy elsewhere.
  std::vector<Extent> flash;
  llvm::StringMap<uint64_t> symbols;
  /// Sorted by address.
  std::vector<Function> functions;
  std::vector<RegionRecord> models;
  /// The ISA in the RISC-V attributes, if there are any.
  std::string declaredISA;
};

} // namespace rvp::sim

#endif // RVP_SIM_EXECUTABLE_H
