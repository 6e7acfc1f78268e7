// Looking into a loaded program or library without opening it. A Module is valid while the loader's list is locked.
#pragma once

#include <link.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace gpublas::os {

class Module {
 public:
  explicit Module(const dl_phdr_info& loaded);

  // Empty for the program.
  [[nodiscard]] const char* path() const { return path_; }
  [[nodiscard]] const void* identity() const { return segments_.data(); }
  // Whether this is its soname, its path or its file's name.
  [[nodiscard]] bool is_called(std::string_view name) const;
  // The names of the libraries that it was linked to.
  [[nodiscard]] std::vector<const char*> needed() const;

  [[nodiscard]] bool defines(const char* symbol) const { return find(symbol) != nullptr; }
  // Null if it does not define the function.
  [[nodiscard]] void* function(const char* symbol) const;

  // Whether the address is in a segment of this type that has these flags.
  [[nodiscard]] bool holds(const void* address, ElfW(Word) type = PT_LOAD, ElfW(Word) flags = 0) const;
  // The words in which the loader puts the addresses of named symbols.
  void for_each_slot(const std::function<void(const void** slot, const char* symbol)>& visit) const;

 private:
  [[nodiscard]] ElfW(Xword) value_of(ElfW(Sxword) tag) const;
  template <class Entry>
  [[nodiscard]] const Entry* at(ElfW(Addr) address) const;
  [[nodiscard]] const ElfW(Sym) * find(const char* symbol) const;

  const char* path_;
  ElfW(Addr) base_;
  std::span<const ElfW(Phdr)> segments_;
  std::span<const ElfW(Dyn)> dynamic_;
  const char* names_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const char* soname_ = "";
};

// Visits the modules in load order, while none can be unloaded, until `visit` returns true; and says whether it did.
// `visit` must not call the loader, other than through this function.
bool find_module(const std::function<bool(const dl_phdr_info&)>& visit);

}  // namespace gpublas::os
