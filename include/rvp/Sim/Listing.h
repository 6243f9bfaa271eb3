//===- Listing.h - Disassembly and traces -----------------------*- C++ -*-===//

#ifndef RVP_SIM_LISTING_H
#define RVP_SIM_LISTING_H

#include "rvp/Sim/Executable.h"

namespace rvp::sim {

/// Prints every instruction, under the names of functions and regions.
void printListing(const Executable &program, const Target &target,
                  llvm::raw_ostream &os);

/// Prints the instruction that `machine` has just retired, which was `bits` at
/// `address`, and the value that it wrote.
void printTraceLine(const Machine &machine, uint64_t address, uint32_t bits,
                    llvm::raw_ostream &os);

} // namespace rvp::sim

#endif // RVP_SIM_LISTING_H
