// The dynamic loader: opening libraries, and looking through those already in the process.
#pragma once

#include <optional>

namespace gpublas {

// A handle that stays open until close(): most libraries that we open serve for the life of the process.
class SharedLibrary {
 public:
  // Loads it without adding its symbols to the program's. On failure see last_error().
  static std::optional<SharedLibrary> open(const char* name);
  static std::optional<SharedLibrary> open_if_loaded(const char* name);
  static const char* last_error();
  // How many libraries the process has ever loaded. Far cheaper than asking for one by name.
  static unsigned long long loads();

  // The first library in load order, including those opened with RTLD_LOCAL, that `accept` takes.
  template <class Accept>
  static std::optional<SharedLibrary> find_loaded(Accept accept) {
    int position = 0;
    while (std::optional<SharedLibrary> library = next_loaded(position)) {
      if (accept(*library)) return library;
      library->close();
    }
    return std::nullopt;
  }

  // The library that holds this address, which must be inside one.
  static std::optional<SharedLibrary> containing(const void* address);

  // Searches this library and those that it depends on.
  [[nodiscard]] void* symbol(const char* name) const;
  // Searches this library alone.
  [[nodiscard]] void* own_symbol(const char* name) const;

  [[nodiscard]] bool is_gpublas() const { return own_symbol("gpublas_version") != nullptr; }
  [[nodiscard]] const char* path() const;
  void close();

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  static std::optional<SharedLibrary> from_handle(void* handle);
  static std::optional<SharedLibrary> next_loaded(int& position);

  void* handle_;
};

}  // namespace gpublas
