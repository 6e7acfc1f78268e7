#include "os/import_tables.h"

#include <windows.h>
// This must come second.
#include <psapi.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace gpublas::os {
namespace {

// A module, which stays loaded as long as this lasts.
class Image {
 public:
  explicit Image(HMODULE module) {
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, reinterpret_cast<const char*>(module), &module_);
  }
  ~Image() {
    if (module_ != nullptr) FreeLibrary(module_);
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  template <class Entry>
  [[nodiscard]] Entry* at(std::uintptr_t offset) const {
    return reinterpret_cast<Entry*>(reinterpret_cast<char*>(module_) + offset);
  }

  // Null if it has none, or has been unloaded.
  [[nodiscard]] const IMAGE_IMPORT_DESCRIPTOR* imports() const {
    const DWORD offset =
        module_ != nullptr ? headers()->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress : 0;
    return offset != 0 ? at<IMAGE_IMPORT_DESCRIPTOR>(offset) : nullptr;
  }

  void store(const void** slot, const void* value) const {
    const auto write = [&] { std::atomic_ref(*slot).store(value); };
    if (is_in_writable_section(slot)) return write();
    MEMORY_BASIC_INFORMATION page{};
    VirtualQuery(static_cast<void*>(slot), &page, sizeof page);
    // Otherwise another thread may still be loading the module, and be about to protect the page.
    if (page.Protect != PAGE_READONLY) return;
    DWORD before = 0;
    if (VirtualProtect(static_cast<void*>(slot), sizeof *slot, PAGE_READWRITE, &before) == 0) return;
    write();
    VirtualProtect(static_cast<void*>(slot), sizeof *slot, before, &before);
  }

 private:
  [[nodiscard]] IMAGE_NT_HEADERS* headers() const { return at<IMAGE_NT_HEADERS>(at<IMAGE_DOS_HEADER>(0)->e_lfanew); }

  bool is_in_writable_section(const void* address) const {
    const std::span sections(IMAGE_FIRST_SECTION(headers()), headers()->FileHeader.NumberOfSections);
    return std::ranges::any_of(sections, [&](const IMAGE_SECTION_HEADER& section) {
      const std::size_t offset = static_cast<const char*>(address) - at<char>(section.VirtualAddress);
      return offset < section.Misc.VirtualSize && (section.Characteristics & IMAGE_SCN_MEM_WRITE) != 0;
    });
  }

  HMODULE module_ = nullptr;
};

std::vector<HMODULE> all_modules() {
  std::vector<HMODULE> modules;
  for (DWORD bytes = sizeof(HMODULE); bytes > modules.size() * sizeof(HMODULE);) {
    modules.resize(bytes / sizeof(HMODULE));
    EnumProcessModules(GetCurrentProcess(), modules.data(), bytes, &bytes);
  }
  return modules;
}

void rewrite_table(const Image& image, const IMAGE_IMPORT_DESCRIPTOR& table, const char* prefix,
                   const std::function<const void*(const TableEntry&)>& choose) {
  const auto* names = image.at<IMAGE_THUNK_DATA>(table.OriginalFirstThunk);
  const void** slots = image.at<const void*>(table.FirstThunk);
  HMODULE library = nullptr;
  for (std::size_t i = 0; table.OriginalFirstThunk != 0 && names[i].u1.AddressOfData != 0; ++i) {
    if (IMAGE_SNAP_BY_ORDINAL(names[i].u1.Ordinal)) continue;
    const char* symbol = image.at<char>(names[i].u1.AddressOfData + offsetof(IMAGE_IMPORT_BY_NAME, Name));
    if (!std::string_view(symbol).starts_with(prefix)) continue;
    if (library == nullptr) library = GetModuleHandleA(image.at<char>(table.Name));
    const auto* original =
        library != nullptr ? reinterpret_cast<const void*>(GetProcAddress(library, symbol)) : nullptr;
    const void* found = slots[i];
    if (const void* wanted = original != nullptr ? choose({symbol, original, found}) : found; wanted != found)
      image.store(&slots[i], wanted);
  }
}

}  // namespace

void rewrite_import_tables(const char* prefix, const std::function<const void*(const TableEntry&)>& choose) {
  // One thread must not protect a page that another is writing to.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  for (HMODULE module : all_modules()) {
    const Image image(module);
    for (const auto* table = image.imports(); table != nullptr && table->Name != 0; ++table)
      rewrite_table(image, *table, prefix, choose);
  }
}

}  // namespace gpublas::os
