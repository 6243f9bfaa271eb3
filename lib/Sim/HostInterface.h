//===- HostInterface.h - The host's side of HTIF ----------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_HOSTINTERFACE_H
#define RVP_LIB_SIM_HOSTINTERFACE_H

#include "Hart.h"

namespace rvp::sim {

/// Serves the console and the exit. No request reaches a file of the host.
class HostInterface {
public:
  explicit HostInterface(Hart &hart) : hart(hart) {}

  void connect(const HostConnection &host);
  /// Acts on the request in `tohost`, if there is one.
  llvm::Error serve();

  std::optional<uint64_t> exitCode;

private:
  llvm::Error serveSystemCall(uint64_t address);
  int64_t write(uint64_t descriptor, uint64_t address, uint64_t bytes);

  Hart &hart;
  HostConnection connection;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_HOSTINTERFACE_H
