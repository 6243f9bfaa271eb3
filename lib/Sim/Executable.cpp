//===- Executable.cpp - A RISC-V program, read from ELF -------------------===//

#include "rvp/Sim/Executable.h"

#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

template <typename ELFT>
static Error readSegments(const object::ELFFile<ELFT> &file,
                          Executable &program) {
  auto headers = file.program_headers();
  if (!headers)
    return headers.takeError();
  uint64_t loadedBytes = 0;
  for (const auto &header : *headers) {
    if (header.p_type != ELF::PT_LOAD || header.p_memsz == 0)
      continue;
    Expected<ArrayRef<uint8_t>> contents = file.getSegmentContents(header);
    if (!contents)
      return contents.takeError();
    StringRef bytes = toStringRef(*contents);
    uint64_t address = header.p_paddr, size = header.p_memsz;
    if (bytes.size() > size)
      return makeError("a segment holds {0} bytes but has room for {1}",
                       bytes.size(), size);
    // With -Ttext, linkers put the ELF headers just below the code.
    constexpr uint64_t kMaxHeaderBytes = 1 << 16;
    if (header.p_offset == 0 && address < kRAMBase &&
        kRAMBase - address <= kMaxHeaderBytes) {
      bytes = bytes.substr(kRAMBase - address);
      size -= std::min(size, kRAMBase - address);
      address = kRAMBase;
    }
    if (address < kRAMBase || address - kRAMBase > kMaxRAMBytes)
      return makeError("a segment at {0:x} is outside RAM; link the program at "
                       "{1:x}",
                       address, kRAMBase);
    loadedBytes += bytes.size();
    if (size > kMaxRAMBytes - (address - kRAMBase) ||
        loadedBytes > kMaxExecutableBytes)
      return makeError(
          "a segment of {0} bytes at {1:x} passes the limit of {2} "
          "MiB of RAM, {3} MiB of it from the file",
          size, address, kMaxRAMBytes >> 20, kMaxExecutableBytes >> 20);
    program.usedBytes = std::max(program.usedBytes, address - kRAMBase + size);
    program.segments.push_back({address, bytes});
  }
  if (program.segments.empty())
    return makeError("the ELF file has no segment to load");
  return Error::success();
}

template <typename ELFT>
static Error readSymbols(const object::ELFFile<ELFT> &file,
                         const typename ELFT::Shdr &table,
                         Executable &program) {
  auto symbols = file.symbols(&table);
  if (!symbols)
    return symbols.takeError();
  Expected<StringRef> names = file.getStringTableForSymtab(table);
  if (!names)
    return names.takeError();
  auto sections = cantFail(file.sections());
  constexpr size_t kMaxNameBytes = 1024;
  for (const auto &symbol : *symbols) {
    StringRef name =
        names->substr(symbol.st_name, kMaxNameBytes).split('\0').first;
    unsigned type = symbol.getType();
    if (name.empty() || name.starts_with("$") || name.starts_with(".L") ||
        symbol.isUndefined() || type == ELF::STT_FILE)
      continue;
    // Global symbols follow local ones, and so replace them.
    program.symbols[name] = symbol.st_value;
    if ((type == ELF::STT_FUNC || type == ELF::STT_NOTYPE) &&
        symbol.st_shndx < sections.size() &&
        (sections[symbol.st_shndx].sh_flags & ELF::SHF_EXECINSTR))
      program.functions.push_back({symbol.st_value, symbol.st_size, name});
  }
  return Error::success();
}

/// Sorts the functions, and drops aliases and the labels inside a function.
static void tidyFunctions(std::vector<Executable::Function> &functions) {
  sort(functions, [](const auto &a, const auto &b) {
    return std::tie(a.address, b.size, a.name) <
           std::tie(b.address, a.size, b.name);
  });
  std::vector<Executable::Function> kept;
  for (const Executable::Function &function : functions)
    if (kept.empty() || function.address - kept.back().address >=
                            std::max<uint64_t>(kept.back().size, 1))
      kept.push_back(function);
  functions = std::move(kept);
}

/// The ISA string is the one text in the attributes that starts with "rv".
static std::string findISA(StringRef attributes) {
  return attributes.substr(attributes.find("\5rv"))
      .substr(1)
      .split('\0')
      .first.str();
}

/// Whether that address is in a segment that is stored at another.
template <typename ELFT>
static bool isCopied(const object::ELFFile<ELFT> &file, uint64_t address) {
  return any_of(cantFail(file.program_headers()), [&](const auto &header) {
    return header.p_type == ELF::PT_LOAD && header.p_paddr != header.p_vaddr &&
           Extent{header.p_vaddr, header.p_memsz}.contains(address);
  });
}

/// Joins the section to the one before, if only padding lies between them.
static void addToFlash(Extent section, uint64_t alignment,
                       std::vector<Extent> &flash) {
  if (!flash.empty()) {
    Extent &last = flash.back();
    if (section.address - (last.address + last.bytes) <
        std::max<uint64_t>(alignment, 1)) {
      last.bytes = section.address + section.bytes - last.address;
      return;
    }
  }
  flash.push_back(section);
}

template <typename ELFT>
static Error readSections(const object::ELFFile<ELFT> &file,
                          Executable &program) {
  auto sections = file.sections();
  if (!sections)
    return sections.takeError();
  Expected<StringRef> names = file.getSectionStringTable(*sections);
  if (!names)
    return names.takeError();
  // Sections may not overlap, which keeps the work in step with the file.
  uint64_t totalBytes = 0;
  for (const auto &section : *sections) {
    if (section.sh_type == ELF::SHT_NOBITS || section.sh_type == ELF::SHT_NULL)
      continue;
    Expected<ArrayRef<uint8_t>> contents = file.getSectionContents(section);
    if (!contents)
      return contents.takeError();
    StringRef bytes = toStringRef(*contents);
    totalBytes += bytes.size();
    if (totalBytes > file.getBufSize())
      return makeError("the sections overlap");
    StringRef name = names->substr(section.sh_name, 64).split('\0').first;
    if ((section.sh_flags & (ELF::SHF_ALLOC | ELF::SHF_WRITE)) ==
            ELF::SHF_ALLOC &&
        !bytes.empty() && !isCopied(file, section.sh_addr))
      addToFlash({section.sh_addr, bytes.size()}, section.sh_addralign,
                 program.flash);

    if (section.sh_type == ELF::SHT_SYMTAB) {
      if (Error error = readSymbols(file, section, program))
        return error;
    } else if (section.sh_type == ELF::SHT_RISCV_ATTRIBUTES) {
      program.declaredISA = findISA(bytes);
    } else if (name == kRegionSectionName) {
      auto records = parseRegionSection(bytes);
      if (!records)
        return records.takeError();
      // A linker leaves zeros in the record of a model that it dropped.
      copy_if(*records, std::back_inserter(program.models),
              [](const RegionRecord &record) { return record.runBegin != 0; });
    } else if (section.sh_flags & ELF::SHF_EXECINSTR) {
      program.code.push_back({section.sh_addr, bytes});
    }
  }
  tidyFunctions(program.functions);
  return Error::success();
}

template <typename ELFT>
static Expected<Executable> readELF(StringRef bytes) {
  auto file = object::ELFFile<ELFT>::create(bytes);
  if (!file)
    return addContext("the ELF file is cut short", file.takeError());
  const auto &header = file->getHeader();
  if (header.e_machine != ELF::EM_RISCV)
    return makeError("this ELF file is for {0}, not for RISC-V",
                     ELF::convertEMachineToArchName(header.e_machine));
  if (header.e_type == ELF::ET_REL)
    return makeError("this ELF file is an object; link it into a program, or "
                     "compile with --emit=elf");
  if (header.e_type != ELF::ET_EXEC)
    return makeError("this ELF file is not a statically linked program");
  if (header.e_phoff % alignof(typename ELFT::Phdr) != 0)
    return makeError("the ELF file's program headers are misaligned");

  Executable program;
  program.xlen = ELFT::Is64Bits ? 64 : 32;
  program.entry = header.e_entry;
  if (Error error = readSegments(*file, program))
    return addContext("cannot load the ELF file", std::move(error));
  if (Error error = readSections(*file, program))
    return addContext("cannot read the ELF file", std::move(error));
  return program;
}

Expected<Executable> Executable::parse(StringRef bytes) {
  if (bytes.empty())
    return makeError("the file is empty, not an ELF program");
  if (isGitLFSPointer(bytes))
    return makeError("this is a Git LFS pointer, not an ELF program; run "
                     "`git lfs pull`");
  if (!bytes.starts_with(ELF::ElfMagic))
    return makeError("this is not an ELF file; make one from a model with "
                     "`rvp-compile MODEL -o FILE.elf`");
  auto [width, order] = object::getElfArchType(bytes);
  if (order == ELF::ELFDATA2LSB && width == ELF::ELFCLASS32)
    return readELF<object::ELF32LE>(bytes);
  if (order == ELF::ELFDATA2LSB && width == ELF::ELFCLASS64)
    return readELF<object::ELF64LE>(bytes);
  return makeError("the ELF file is cut short, or not little-endian with 32 or "
                   "64 bits");
}

Expected<Target> Executable::getTarget(StringRef march, StringRef mcpu) const {
  std::string general = formatv("rv{0}gc_zba_zbb", xlen);
  bool isFromFile = march.empty() && mcpu.empty();
  if (isFromFile) {
    if (!models.empty()) {
      march = models.front().program.march;
      mcpu = models.front().program.mcpu;
    } else {
      march = declaredISA.empty() ? general : declaredISA;
    }
  }
  Expected<Target> target = Target::get(march, mcpu);
  if (!target && isFromFile)
    return addContext("give --march, since the file's own ISA cannot be used",
                      target.takeError());
  if (target && target->xlen != xlen)
    return makeError("the program is RV{0}, but the ISA is {1}", xlen,
                     target->getISAString());
  return target;
}

Expected<Machine> Executable::load(const Target &target,
                                   std::optional<uint64_t> ramBytes) const {
  constexpr uint64_t kUsualBytes = 256 << 20, kSpareBytes = 16 << 20;
  uint64_t size = ramBytes.value_or(
      std::clamp(usedBytes + kSpareBytes, kUsualBytes, kMaxRAMBytes));
  if (size < usedBytes)
    return makeError("the program needs {0} bytes of RAM, but there are {1}",
                     usedBytes, size);
  Expected<Machine> machine = Machine::create(target, size);
  if (!machine)
    return machine;
  for (const Segment &segment : segments)
    copy(segment.bytes,
         machine->getMemory(segment.address, segment.bytes.size()));
  machine->setPC(entry);
  return machine;
}

std::optional<uint64_t> Executable::findSymbol(StringRef name) const {
  auto found = symbols.find(name);
  return found == symbols.end() ? std::nullopt : std::optional(found->second);
}

const Executable::Function *Executable::findFunction(uint64_t address) const {
  auto after = partition_point(functions, [&](const Function &function) {
    return function.address <= address;
  });
  return after == functions.begin() ? nullptr : &*std::prev(after);
}

bool Executable::isStandAlone() const {
  return models.size() == 1 && findSymbol(kArenaSymbol) &&
         findSymbol(kInferBeginSymbol) && findSymbol(kInferEndSymbol);
}
