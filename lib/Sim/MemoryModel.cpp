//===- MemoryModel.cpp - The waits of a chip's caches and flash -----------===//

#include "MemoryModel.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

Cache::Cache(const Chip &chip, uint64_t bytes)
    : isFIFO(chip.isFIFO), ways(bytes == 0 ? 1 : chip.ways),
      sets(std::max<uint64_t>(bytes / chip.lineBytes / ways, 1)) {
  clear();
}

void Cache::clear() { lines.assign(sets * ways, UINT64_MAX); }

bool Cache::misses(uint64_t line) {
  size_t index = isPowerOf2_64(sets) ? line & (sets - 1) : line % sets;
  MutableArrayRef<uint64_t> set(&lines[index * ways], ways);
  if (set.front() == line)
    return false;
  uint64_t *found = find(set, line);
  bool isMiss = found == set.end();
  if (isMiss || !isFIFO) {
    found -= isMiss;
    std::copy_backward(set.begin(), found, found + 1);
    set.front() = line;
  }
  return isMiss;
}

MemoryModel::MemoryModel(const Chip &chip, ArrayRef<Extent> flash,
                         unsigned xlen)
    : code(chip, chip.icacheBytes), data(chip, chip.dcacheBytes),
      lineShift(Log2_64(chip.lineBytes)), flashLineCycles(chip.flashLineCycles),
      ramLineCycles(chip.ramLineCycles), flash(flash),
      addressMask(maskTrailingOnes<uint64_t>(xlen)),
      handlers(xlen == 32 ? getRV32Handlers() : getRV64Handlers()) {}

void MemoryModel::clear() {
  code.clear();
  data.clear();
}

void MemoryModel::touch(Cache &cache, uint64_t address, uint64_t &flashWaits) {
  bool isFlash = any_of(
      flash, [&](const Extent &extent) { return extent.contains(address); });
  uint64_t cost = isFlash ? flashLineCycles : ramLineCycles;
  if (cost == 0 || !cache.misses(address >> lineShift))
    return;
  (isFlash ? flashWaits : waits.ramWaits) += cost;
  waits.cycles += cost;
}

void MemoryModel::fetch(uint64_t begin, uint64_t end) {
  for (uint64_t address = begin; address < end;
       address = ((address >> lineShift) + 1) << lineShift)
    touch(code, address, waits.codeWaits);
}

void MemoryModel::access(Hart &hart, const Op *op) {
  MemoryModel &model = *hart.memoryModel;
  uint64_t address =
      (hart.registers[op->rs1] + op->immediate) & model.addressMask;
  if (hart.getMemory(address, 1))
    model.touch(model.data, address, model.waits.constantWaits);
  model.handlers[op->row](hart, op);
}
