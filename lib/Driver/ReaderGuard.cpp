//===- ReaderGuard.cpp - Turn a crash of MLIR's reader into an error ------===//

#include "rvp/Driver/ReaderGuard.h"

#include "rvp/Support/Tool.h"
#include "llvm/Support/CrashRecoveryContext.h"

#include <csignal>
#include <sys/time.h>

using namespace llvm;
using namespace rvp;

static void setProcessorTimer(size_t seconds) {
  itimerval timer{{0, 0}, {time_t(seconds), 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

ReaderGuard::ReaderGuard(StringRef tool, MemoryBufferRef file) {
  setFatalMessage((tool + ": error: " + file.getBufferIdentifier() +
                   ": the file is damaged, or of another version of MLIR than "
                   "22: MLIR's reader crashes or hangs on it")
                      .str());
  CrashRecoveryContext::Enable();
  std::signal(SIGPROF, [](int) { exitWithError("out of time"); });
  setProcessorTimer(3 + (file.getBufferSize() >> 20));
}

void ReaderGuard::run(function_ref<void()> read) {
  if (CrashRecoveryContext recovery; !recovery.RunSafely(read))
    exitWithError("crash");
}

void ReaderGuard::release() {
  setProcessorTimer(0);
  CrashRecoveryContext::Disable();
  setFatalMessage("");
}
