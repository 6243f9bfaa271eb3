//===- Arena.h - The place of each buffer -----------------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_ARENA_H
#define RVP_LIB_TRANSFORMS_MEMORY_ARENA_H

#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Support/ProgramInfo.h"
#include "rvp/Transforms/Memory/ArenaPlanner.h"

namespace rvp {

/// Offsets count from the start of the arena, as if each of the `memories` lay
/// where an ELF file has it.
struct Arena {
  Arena(mlir::func::FuncOp entry, const Liveness &liveness);

  /// A buffer that moves to `offset` before the bands that use it up, so that
  /// their result has room below it.
  struct Relocation {
    mlir::Value buffer;
    BandsOp before;
    int64_t offset = 0;
  };

  llvm::MapVector<mlir::Value, int64_t> offsets;
  llvm::SmallVector<Relocation> relocations;
  std::vector<MemoryInfo> memories;
  int64_t stateBytes = 0;
  int64_t bytes = 0;
  /// For each step.
  std::vector<int64_t> liveBytes;

private:
  void findRanges(mlir::func::FuncOp entry, const Liveness &liveness);
  /// Splits a range for each of the `relocations`, and places all.
  ArenaPlan place(const Liveness &liveness) const;
  ArenaPlan relocate(const Liveness &liveness);
  void assign(const ArenaPlan &plan, int64_t start, int64_t gap);
  /// Adds a memory of the caller's after all others, and returns its offset.
  int64_t addMemory(const llvm::Twine &name, int64_t size);
  void addExternalMemories(mlir::func::FuncOp entry);
  /// The state that lies in the arena, at its start.
  int64_t getOwnStateBytes() const {
    return options.externalState ? 0 : stateBytes;
  }

  CodegenOptions options;
  llvm::SmallVector<LiveRange> ranges;
  llvm::MapVector<mlir::Value, size_t> rangeOf;
  int64_t goal = 0;
  /// Where the next memory goes.
  int64_t imageBytes = 0;
  /// Where each further bank starts, if all are laid end to end after the
  /// state.
  llvm::SmallVector<int64_t> borders;
};

bool isState(mlir::Value buffer);

/// Kernels load whole words, so an input or output in the caller's memory that
/// ends inside one is copied to or from the arena.
bool isWholeWords(mlir::ShapedType type);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_ARENA_H
