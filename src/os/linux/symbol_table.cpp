#include "os/linux/symbol_table.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace gpublas::os {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr)
template <class Entry>
const Entry* find_table(const dl_phdr_info& library, ElfW(Sxword) tag) {
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      // The loader has relocated these addresses, unless they are read-only.
      const ElfW(Addr) base = entry->d_un.d_ptr < library.dlpi_addr ? library.dlpi_addr : 0;
      if (entry->d_tag == tag) return reinterpret_cast<const Entry*>(base + entry->d_un.d_ptr);
    }
  }
  return nullptr;
}
// NOLINTEND(performance-no-int-to-ptr)

struct HashHeader {
  std::uint32_t buckets, first_symbol, filter_words, filter_shift;
};

}  // namespace

bool may_define(const dl_phdr_info& library, const char* symbol) {
  const auto* header = find_table<HashHeader>(library, DT_GNU_HASH);
  const auto* symbols = find_table<ElfW(Sym)>(library, DT_SYMTAB);
  const auto* names = find_table<char>(library, DT_STRTAB);
  if (header == nullptr || symbols == nullptr || names == nullptr || header->buckets == 0) return true;
  const auto* filter = reinterpret_cast<const ElfW(Addr)*>(header + 1);
  const auto* buckets = reinterpret_cast<const std::uint32_t*>(filter + header->filter_words);
  const std::uint32_t* chains = buckets + header->buckets;

  const std::string_view name(symbol);
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = 33 * hash + static_cast<unsigned char>(letter);
  // A bucket's symbols are consecutive, and the last has the lowest bit set in its chain entry.
  for (std::uint32_t i = buckets[hash % header->buckets]; i != 0; ++i) {
    if (symbols[i].st_shndx != SHN_UNDEF && name == names + symbols[i].st_name) return true;
    if ((chains[i - header->first_symbol] & 1) != 0) break;
  }
  return false;
}

}  // namespace gpublas::os
