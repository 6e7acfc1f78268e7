#include "os/linux/module.h"

#include <sys/auxv.h>

#include <algorithm>
#include <exception>

namespace gpublas::os {
namespace {

// Each of these tries the symbols that share the name's hash, and gives the number of the match, or 0.
template <class Matches>
std::uint32_t search_gnu_hash(const std::uint32_t* table, std::uint32_t hash, Matches matches) {
  constexpr std::uint32_t kWordBits = 8 * sizeof(ElfW(Addr));
  const std::uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2], shift = table[3];
  if (bucket_count == 0) return 0;
  // Each name sets two bits of a filter, which is small enough to stay in the cache.
  const auto* filter = reinterpret_cast<const ElfW(Addr)*>(table + 4);
  const ElfW(Addr) word = filter[hash / kWordBits & (filter_words - 1)];
  if ((word >> hash % kWordBits & word >> (hash >> shift) % kWordBits & 1) == 0) return 0;
  const auto* buckets = reinterpret_cast<const std::uint32_t*>(filter + filter_words);
  const std::uint32_t* chains = buckets + bucket_count;
  // A bucket's symbols are consecutive, and the last has the lowest bit set in its chain entry.
  for (std::uint32_t i = buckets[hash % bucket_count]; i != 0; ++i) {
    if ((chains[i - first_symbol] | 1) == (hash | 1) && matches(i)) return i;
    if ((chains[i - first_symbol] & 1) != 0) break;
  }
  return 0;
}

template <class Matches>
std::uint32_t search_old_hash(const std::uint32_t* table, std::string_view name, Matches matches) {
  if (table == nullptr || table[0] == 0) return 0;
  const std::uint32_t* buckets = table + 2;
  const std::uint32_t* chains = buckets + table[0];
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4) + static_cast<unsigned char>(letter);
    hash = (hash ^ (hash >> 28 << 4)) & 0x0FFFFFFF;
  }
  std::uint32_t i = buckets[hash % table[0]];
  while (i != 0 && !matches(i)) i = chains[i];
  return i;
}

}  // namespace

Module::Module(const dl_phdr_info& loaded)
    : path_(loaded.dlpi_name), base_(loaded.dlpi_addr), segments_(loaded.dlpi_phdr, loaded.dlpi_phnum) {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    lowest_ = std::min(lowest_, base_ + segment.p_vaddr);
    end_ = std::max(end_, base_ + segment.p_vaddr + segment.p_memsz);
  }
}

// NOLINTBEGIN(performance-no-int-to-ptr)
template <class Entry>
const Entry* Module::at(ElfW(Addr) address) const {
  // The loader has relocated these addresses, unless they are read-only.
  return address == 0 ? nullptr : reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
}

Module::Tables Module::read_tables() const {
  Tables own;
  const auto segment = std::ranges::find(segments_, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (segment == segments_.end()) return own;
  const auto* first = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment->p_vaddr);
  const auto* last = first;
  ElfW(Xword) soname = 0;
  for (; last->d_tag != DT_NULL; ++last) {
    if (last->d_tag == DT_STRTAB) own.names = at<char>(last->d_un.d_ptr);
    if (last->d_tag == DT_SYMTAB) own.symbols = at<ElfW(Sym)>(last->d_un.d_ptr);
    if (last->d_tag == DT_GNU_HASH) own.gnu_hash = at<std::uint32_t>(last->d_un.d_ptr);
    if (last->d_tag == DT_SONAME) soname = last->d_un.d_val;
  }
  own.dynamic = {first, last};
  if (own.names != nullptr) own.soname = own.names + soname;
  return own;
}

void* Module::function(const SymbolName& symbol) const {
  const ElfW(Sym)* found = find(symbol);
  if (found == nullptr) return nullptr;
  void* address = reinterpret_cast<void*>(base_ + found->st_value);
  if (ELF64_ST_TYPE(found->st_info) != STT_GNU_IFUNC) return address;
  return reinterpret_cast<void* (*)(unsigned long)>(address)(getauxval(AT_HWCAP));
}

void Module::for_each_got_entry(const std::function<void(const void**, const char*)>& visit) const {
  const Tables& own = tables();
  const auto visit_table = [&](ElfW(Sxword) tag, ElfW(Sxword) size_tag, std::size_t nameless) {
    const auto* entries = at<ElfW(Rela)>(value_of(tag));
    const std::size_t count = entries != nullptr ? value_of(size_tag) / sizeof *entries : 0;
    for (std::size_t i = nameless; i < count; ++i) {
      const ElfW(Addr) got_entry = base_ + entries[i].r_offset;
      const ElfW(Xword) symbol = ELF64_R_SYM(entries[i].r_info);
      if (symbol != 0 && got_entry % sizeof got_entry == 0)
        visit(reinterpret_cast<const void**>(got_entry), own.names + own.symbols[symbol].st_name);
    }
  };
  visit_table(DT_RELA, DT_RELASZ, value_of(DT_RELACOUNT));
  visit_table(DT_JMPREL, DT_PLTRELSZ, 0);
}

std::vector<const void**> Module::pointers_to(const void* address) const {
  constexpr ElfW(Addr) kWord = sizeof address;
  std::vector<const void**> found;
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const ElfW(Addr) begin = base_ + segment.p_vaddr, end = begin + segment.p_filesz;
    for (ElfW(Addr) word = (begin + kWord - 1) / kWord * kWord; word + kWord <= end; word += kWord) {
      if (auto** pointer = reinterpret_cast<const void**>(word); *pointer == address) found.push_back(pointer);
    }
  }
  return found;
}
// NOLINTEND(performance-no-int-to-ptr)

std::array<std::string_view, 3> Module::names() const {
  const std::string_view path(path_);
  return {path, path.substr(path.rfind('/') + 1), tables().soname};
}

std::vector<const char*> Module::needed() const {
  std::vector<const char*> names;
  for (const ElfW(Dyn) & entry : tables().dynamic) {
    if (entry.d_tag == DT_NEEDED) names.push_back(tables().names + entry.d_un.d_val);
  }
  return names;
}

bool Module::holds(const void* address, ElfW(Word) type, ElfW(Word) flags) const {
  if (reinterpret_cast<ElfW(Addr)>(address) - lowest_ >= end_ - lowest_) return false;
  return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == type && (segment.p_flags & flags) == flags &&
           reinterpret_cast<ElfW(Addr)>(address) - (base_ + segment.p_vaddr) < segment.p_memsz;
  });
}

ElfW(Xword) Module::value_of(ElfW(Sxword) tag) const {
  const std::span<const ElfW(Dyn)> dynamic = tables().dynamic;
  const auto entry = std::ranges::find(dynamic, tag, &ElfW(Dyn)::d_tag);
  return entry != dynamic.end() ? entry->d_un.d_val : 0;
}

const ElfW(Sym) * Module::find(const SymbolName& symbol) const {
  const Tables& own = tables();
  if (own.symbols == nullptr || own.names == nullptr) return nullptr;
  const auto matches = [&](std::uint32_t i) {
    return own.symbols[i].st_shndx != SHN_UNDEF && symbol.text == own.names + own.symbols[i].st_name;
  };
  const std::uint32_t number = own.gnu_hash != nullptr
                                   ? search_gnu_hash(own.gnu_hash, symbol.gnu_hash, matches)
                                   : search_old_hash(at<std::uint32_t>(value_of(DT_HASH)), symbol.text, matches);
  return number != 0 ? own.symbols + number : nullptr;
}

// An exception of our unwinder's must not meet the C library's clean-up code, which uses the system's.
bool find_module(const std::function<bool(const dl_phdr_info&)>& visit) {
  struct Walk {
    const std::function<bool(const dl_phdr_info&)>& visit;
    std::exception_ptr failure;
  } walk{visit, {}};
  const auto step = [](dl_phdr_info* loaded, std::size_t, void* erased) {
    Walk& own = *static_cast<Walk*>(erased);
    try {
      return own.visit(*loaded) ? 1 : 0;
    } catch (const std::exception&) {
      own.failure = std::current_exception();
      return 1;
    }
  };
  const bool found = dl_iterate_phdr(step, &walk) != 0;
  if (walk.failure) std::rethrow_exception(walk.failure);
  return found;
}

}  // namespace gpublas::os
