// The dynamic loader: opening libraries, and looking through those already in the process.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpublas::os {

// Lasts while this thread may be loading libraries. A child forked meanwhile inherits the loader's lists half changed
// and its lock held, so it must do without the loader.
class Loading {
 public:
  Loading();
  ~Loading();
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;

  // Whether this process is such a child, or descends from one.
  static bool was_cut_short();
};

// A handle that stays open until close(): most libraries that we open serve for the life of the process.
class SharedLibrary {
 public:
  // Loads it without adding its symbols to the program's. On failure see last_error().
  static std::optional<SharedLibrary> open(const char* name);
  static std::optional<SharedLibrary> open_if_loaded(const char* name);
  static const char* last_error();
  // A number that changes at least whenever the process loads a library. Far cheaper than asking for one by name.
  static unsigned long long loads();

  // The first library in load order, including those opened with RTLD_LOCAL, that defines `symbol` and that `accept`
  // takes. No other is opened, as that can run its constructors early, or during exit again.
  template <class Accept>
  static std::optional<SharedLibrary> find_loaded(const char* symbol, Accept accept, int position = 0) {
    while (std::optional<SharedLibrary> library = next_loaded(symbol, position)) {
      if (accept(*library)) return library;
      library->close();
    }
    return std::nullopt;
  }

  // Of all that are in the process.
  static std::vector<std::string> loaded_paths();

  // The position in load order from which gpublas's definitions hide those of other libraries.
  static int first_hidden_position();

  // The library that holds this address, which must be inside one.
  static std::optional<SharedLibrary> containing(const void* address);

  // The same for all addresses in one loaded library, and null outside any. Far cheaper than containing().
  static const void* identity_at(const void* address);

  // Searches this library, and on Linux those that it depends on.
  [[nodiscard]] void* symbol(const char* name) const;
  // Searches this library alone.
  [[nodiscard]] void* own_symbol(const char* name) const;

  [[nodiscard]] bool is_gpublas() const { return own_symbol("gpublas_version") != nullptr; }
  [[nodiscard]] const char* path() const;
  void close();

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  static std::optional<SharedLibrary> from_handle(void* handle) {
    return handle != nullptr ? std::optional(SharedLibrary(handle)) : std::nullopt;
  }
  static std::optional<SharedLibrary> next_loaded(const char* symbol, int& position);

  void* handle_;
};

}  // namespace gpublas::os
