//===- Executable.cpp - Links a stand-alone ELF with lld ------------------===//

#include "CodeGenerator.h"
#include "Startup.h"

#include "lld/Common/Driver.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace rvp;

/// The entry point has to be the first byte, for QEMU.
static constexpr StringLiteral kLinkerScript = R"(
ENTRY(_start)
SECTIONS {
  . = 0x80000000;
  .text : { *(.start) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .tohost : ALIGN(4096) { *(.tohost) }
  .bss : { *(.bss) }
}
)";

namespace {
/// The files that lld reads and writes. They go with this object or a signal.
class ScratchFiles {
public:
  ScratchFiles() = default;
  ScratchFiles(const ScratchFiles &) = delete;
  ScratchFiles &operator=(const ScratchFiles &) = delete;

  ~ScratchFiles() {
    for (const std::string &path : paths) {
      std::ignore = sys::fs::remove(path);
      sys::DontRemoveFileOnSignal(path);
    }
  }

  Error add(StringRef content) {
    int descriptor = -1;
    SmallString<128> path;
    std::error_code code =
        sys::fs::createTemporaryFile("rvp", "", descriptor, path);
    if (!code) {
      sys::RemoveFileOnSignal(paths.emplace_back(path));
      raw_fd_ostream os(descriptor, /*shouldClose=*/true);
      os << content;
      os.close();
      code = os.error();
      os.clear_error();
    }
    if (code)
      return createStringError("cannot write the temporary file '" + path +
                               "': " + code.message() +
                               "; TMPDIR names the folder");
    return Error::success();
  }

  const char *operator[](size_t index) const { return paths[index].c_str(); }

private:
  std::vector<std::string> paths;
};

/// Hides the program's flags from lld, which resets all that it finds and
/// registers a `march` and an `mcpu` of its own.
class HiddenFlags {
public:
  HiddenFlags() { exchange(); }
  HiddenFlags(const HiddenFlags &) = delete;
  HiddenFlags &operator=(const HiddenFlags &) = delete;
  ~HiddenFlags() { exchange(); }

private:
  void exchange() {
    cl::SubCommand &command = cl::SubCommand::getTopLevel();
    std::swap(command.OptionsMap, named);
    std::swap(command.PositionalOpts, positional);
  }

  decltype(cl::SubCommand::OptionsMap) named;
  decltype(cl::SubCommand::PositionalOpts) positional;
};
} // namespace

Expected<std::string> rvp::emitExecutable(const CompiledModel &model) {
  if (model.target.isHost)
    return createStringError("--march=host gives an object to link into a "
                             "program; add --emit=obj");
  Expected<CodeGenerator> generator = CodeGenerator::create(model.target);
  if (!generator)
    return generator.takeError();
  Expected<std::string> startup =
      generator->assemble(getStartupAssembly(model));
  if (!startup)
    return startup;

  ScratchFiles files;
  for (StringRef content : std::initializer_list<StringRef>{
           kLinkerScript, *startup, model.object, ""})
    if (Error error = files.add(content))
      return error;

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  HiddenFlags hidden;
  std::string messages;
  raw_string_ostream os(messages);
  lld::Result result = lld::lldMain(
      {"ld.lld", "--threads=1", "--no-mmap-output-file", "--discard-locals",
       "-T", files[0], files[1], files[2], "-o", files[3]},
      os, os, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("cannot link the model: " +
                             StringRef(messages).trim());

  auto executable = MemoryBuffer::getFile(files[3]);
  if (!executable)
    return createFileError(files[3], executable.getError());
  return (*executable)->getBuffer().str();
}
