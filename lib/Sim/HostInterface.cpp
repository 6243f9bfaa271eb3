//===- HostInterface.cpp - The host's side of HTIF ------------------------===//

#include "HostInterface.h"

#include "rvp/Support/Error.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;
using support::endian::read64le;
using support::endian::write64le;

namespace {
/// The numbers of RISC-V's Linux ABI, whatever the host is.
enum SystemCall : uint16_t {
  OpenAt = 56,
  Close = 57,
  Read = 63,
  Write = 64,
  Exit = 93,
  Open = 1024
};
enum ErrorNumber : int8_t {
  BadDescriptor = -9,
  AccessDenied = -13,
  BadAddress = -14,
  NoSuchCall = -38
};
} // namespace

void HostInterface::connect(const HostConnection &host) {
  connection = host;
  if (host.toHost % 8 == 0 && hart.getMemory(host.toHost, 8))
    hart.toHost = host.toHost;
}

int64_t HostInterface::write(uint64_t descriptor, uint64_t address,
                             uint64_t bytes) {
  if (descriptor != 1 && descriptor != 2)
    return BadDescriptor;
  const char *text = hart.getMemory(address, bytes);
  if (!text)
    return BadAddress;
  (descriptor == 1 ? connection.out : connection.err)->write(text, bytes);
  return int64_t(bytes);
}

Error HostInterface::serveSystemCall(uint64_t address) {
  char *block = hart.getMemory(address, 4 * sizeof(uint64_t));
  if (!block)
    return makeError("the HTIF request at {0:x} is outside RAM", address);
  auto getWord = [&](size_t i) { return read64le(block + 8 * i); };
  int64_t result = NoSuchCall;
  switch (getWord(0)) {
  case Exit:
    exitCode = getWord(1);
    break;
  case Write:
    result = write(getWord(1), getWord(2), getWord(3));
    break;
  case Read: // Standard input is at its end.
  case Close:
    result = getWord(1) <= 2 ? 0 : BadDescriptor;
    break;
  case Open:
  case OpenAt:
    result = AccessDenied;
    break;
  default:
    break;
  }
  write64le(block, result);
  if (char *answer = hart.getMemory(connection.fromHost.value_or(0), 8))
    write64le(answer, 1);
  return Error::success();
}

Error HostInterface::serve() {
  char *toHost = hart.getMemory(hart.toHost, 8);
  uint64_t request = read64le(toHost);
  write64le(toHost, 0);
  constexpr uint64_t kSystemDevice = 0x0000, kConsoleWrite = 0x0101;
  uint64_t command = request >> 48;
  if (command == kConsoleWrite)
    *connection.out << char(request);
  else if (command == kSystemDevice && (request & 1))
    exitCode = request >> 1;
  else if (command == kSystemDevice && request != 0)
    return serveSystemCall(request);
  return Error::success();
}
