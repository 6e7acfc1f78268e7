// Looking into a loaded program or library without opening it. A Module is valid while the loader's list is locked.
#pragma once

#include <link.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpublas::os {

// Hashed once, to be sought in many modules.
struct SymbolName {
  explicit constexpr SymbolName(const char* name) : text(name) {
    for (const char letter : text) gnu_hash = 33 * gnu_hash + static_cast<unsigned char>(letter);
  }

  std::string_view text;
  std::uint32_t gnu_hash = 5381;
};

class Module {
 public:
  explicit Module(const dl_phdr_info& loaded);

  // Empty for the program.
  [[nodiscard]] const char* path() const { return path_; }
  [[nodiscard]] const void* identity() const { return segments_.data(); }
  // Its path, its file's name and its soname.
  [[nodiscard]] std::array<std::string_view, 3> names() const;
  // The names of the libraries that it was linked to.
  [[nodiscard]] std::vector<const char*> needed() const;

  [[nodiscard]] bool defines(const SymbolName& symbol) const { return find(symbol) != nullptr; }
  // Null if it does not define the function.
  [[nodiscard]] void* function(const SymbolName& symbol) const;

  // Whether the address is in a segment of this type that has these flags.
  [[nodiscard]] bool holds(const void* address, ElfW(Word) type = PT_LOAD, ElfW(Word) flags = 0) const;
  // The words in which the loader puts the addresses of named symbols.
  void for_each_got_entry(const std::function<void(const void** got_entry, const char* symbol)>& visit) const;
  // The words of its initialised data that hold this address. It reads them all.
  [[nodiscard]] std::vector<const void**> pointers_to(const void* address) const;

 private:
  struct Tables {
    std::span<const ElfW(Dyn)> dynamic;
    const char* names = nullptr;
    const ElfW(Sym) * symbols = nullptr;
    const std::uint32_t* gnu_hash = nullptr;
    const char* soname = "";
  };

  // Most modules are never looked into.
  [[nodiscard]] const Tables& tables() const { return tables_ ? *tables_ : tables_.emplace(read_tables()); }
  [[nodiscard]] Tables read_tables() const;
  [[nodiscard]] ElfW(Xword) value_of(ElfW(Sxword) tag) const;
  template <class Entry>
  [[nodiscard]] const Entry* at(ElfW(Addr) address) const;
  [[nodiscard]] const ElfW(Sym) * find(const SymbolName& symbol) const;

  const char* path_;
  ElfW(Addr) base_;
  std::span<const ElfW(Phdr)> segments_;
  ElfW(Addr) lowest_ = ~ElfW(Addr){0}, end_ = 0;  // so that a search by address need not touch each module's pages
  mutable std::optional<Tables> tables_;
};

// Visits the modules in load order, while none can be unloaded, until `visit` returns true; and says whether it did.
// `visit` must not call the loader, other than through this function.
bool find_module(const std::function<bool(const dl_phdr_info&)>& visit);

}  // namespace gpublas::os
