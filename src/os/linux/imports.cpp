#include "os/imports.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "os/linux/fork_lock.h"
#include "os/linux/modules.h"
#include "os/shared_library.h"

namespace gpublas::os {
namespace {

void with_modules(bool inside_loader, const std::function<void(Modules&)>& action) {
  if (!inside_loader && Loading::was_cut_short()) return;
  // A fork handler may load a library, and holds this lock. The program's own loading is as unguarded as that.
  std::unique_lock no_forks = inside_loader ? std::unique_lock<std::mutex>() : std::unique_lock(fork_lock());
  Modules::visit(action);
}

// A module and the libraries that it is linked to, breadth first. After the global symbols, the loader looks in that of
// the library that was opened.
class LocalScope {
 public:
  LocalScope(Modules& modules, const Module* first) : modules_(modules), order_{first} {}

  void* function(const SymbolName& symbol) {
    for (std::size_t i = 0; i < order_.size() || grow(); ++i) {
      if (order_[i]->defines(symbol) && !is_gpublas(*order_[i])) return order_[i]->function(symbol);
    }
    return nullptr;
  }

 private:
  bool grow() {
    const std::size_t before = order_.size();
    while (order_.size() == before && expanded_ < before) {
      for (const char* name : order_[expanded_++]->needed()) {
        const Module* module = modules_.called(name);
        if (module != nullptr && std::ranges::find(order_, module) == order_.end()) order_.push_back(module);
      }
    }
    return order_.size() > before;
  }

  Modules& modules_;
  std::vector<const Module*> order_;
  std::size_t expanded_ = 0;
};

const void* read_got_entry(const void** got_entry) {
  return std::atomic_ref(*got_entry).load(std::memory_order_relaxed);
}

// The one that holds the address, or with null all.
std::span<const Module> those_at(const Modules& modules, const void* address) {
  if (address == nullptr) return modules.all();
  const Module* module = modules.holding(address);
  return {module, module != nullptr ? 1U : 0U};
}

template <class Choose>
std::vector<Import> find_imports(bool inside_loader, NameOf name_of, Choose choose) {
  std::vector<Import> imports;
  std::vector<std::size_t> contested;
  const auto add_those_of = [&](Modules& modules, const Module& module) {
    const std::size_t first = imports.size();
    module.for_each_got_entry([&](const void** got_entry, const char* /*symbol*/) {
      if (const void* value = read_got_entry(got_entry); name_of(value) != nullptr)
        imports.push_back({.got_entry = got_entry, .found = value, .module = module.identity()});
    });
    if (imports.size() == first) return;
    LocalScope scope(modules, modules.opened_for(module)), own(modules, &module);
    const bool is_relinked =
        std::ranges::any_of(module.needed(), [](std::string_view name) { return name.starts_with("libgpublas"); });
    for (std::size_t i = first; i < imports.size(); ++i) {
      const SymbolName name(name_of(imports[i].found));
      const std::size_t rivals = modules.count_defining(name);
      imports[i].is_relinked = is_relinked;
      imports[i].original = rivals > 0 ? scope.function(name) : nullptr;
      imports[i].is_underlinked = rivals > 0 && own.function(name) != imports[i].original;
      if (rivals > (imports[i].original != nullptr ? 1U : 0U)) contested.push_back(i);
    }
  };
  with_modules(inside_loader, [&](Modules& modules) {
    for (const Module& module : choose(modules)) add_those_of(modules, module);
  });
  // Only the loader knows which libraries are global. Asking may wait for another thread's constructors.
  for (const std::size_t i : contested) {
    void* global = hidden_global(name_of(imports[i].found));
    if (global == nullptr || global == imports[i].original) continue;
    imports[i].original = global;
    imports[i].is_underlinked = true;
  }
  return imports;
}

// A lazy GOT entry leads back into its own module. The loader would then look among the global libraries, and among the
// module's own, in an order that we cannot see.
// False if the GOT entry leads to no library's function of its name.
bool find_likely_target(Modules& modules, const Module& importer, Import& import) {
  const SymbolName symbol(import.symbol);
  const Module* holder = modules.holding(import.found);
  if (holder != nullptr && holder->function(symbol) == import.found && !is_gpublas(*holder)) {
    import.original = const_cast<void*>(import.found);
  } else if (holder == &importer) {
    import.original = LocalScope(modules, modules.opened_for(importer)).function(symbol);
    import.is_underlinked = LocalScope(modules, &importer).function(symbol) != import.original;
  }
  return import.original != nullptr || holder == &importer;
}

// Null if no global library, nor the program, defines it.
void* global_definition(const char* symbol) {
  void* program = dlopen(nullptr, RTLD_LAZY);
  void* address = dlsym(program, symbol);
  dlclose(program);
  dlerror();
  return address;
}

// The kernel adds 0 to the word, and fails where a store would fault.
bool is_writable(const void** got_entry) {
  int unwatched = 0;
  return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0, got_entry,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

// A read-only page that stays writable until another is opened, since a library has hundreds of GOT entries on each.
class OpenPage {
 public:
  OpenPage() = default;
  OpenPage(const OpenPage&) = delete;
  OpenPage& operator=(const OpenPage&) = delete;
  ~OpenPage() { close(); }

  bool open_at(const void** got_entry) {
    auto* byte = reinterpret_cast<char*>(got_entry);
    char* page = byte - reinterpret_cast<std::uintptr_t>(byte) % getpagesize();
    if (page == page_) return true;
    close();
    // If it is writable, another thread may still be relocating the module, and be about to protect the page.
    if (is_writable(got_entry) || mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return false;
    page_ = page;
    return true;
  }

 private:
  void close() {
    if (page_ != nullptr) mprotect(std::exchange(page_, nullptr), 1, PROT_READ);
  }

  char* page_ = nullptr;
};

bool rewrite(const Module& module, const Import& import, OpenPage& page) {
  const auto* byte = reinterpret_cast<const char*>(import.got_entry);
  if (!(module.holds(byte, PT_GNU_RELRO) ? page.open_at(import.got_entry) : module.holds(byte, PT_LOAD, PF_W)))
    return false;
  const void* expected = import.found;
  return std::atomic_ref(*import.got_entry).compare_exchange_strong(expected, import.instead);
}

}  // namespace

Changes changes_since_last_load() {
  static constinit std::atomic<unsigned long long> loads{0}, unloads{0};
  Changes changes{};
  find_module([&](const dl_phdr_info& first) {
    changes = {first.dlpi_adds - loads.exchange(first.dlpi_adds), unloads.exchange(first.dlpi_subs) != first.dlpi_subs};
    return true;
  });
  return changes;
}

bool is_older_module(const void* identity, std::size_t newest) {
  bool found = false;
  with_modules(true, [&](const Modules& modules) {
    const std::span older = modules.all().first(modules.all().size() - modules.newest(newest).size());
    found = std::ranges::find(older, identity, &Module::identity) != older.end();
  });
  return found;
}

std::vector<Import> imports_of_newest(std::size_t count, NameOf name_of) {
  return find_imports(true, name_of, [=](const Modules& modules) { return modules.newest(count); });
}

std::vector<Import> own_pointers_in_newest(std::size_t count, const char* symbol, const char* mark) {
  std::vector<Import> imports;
  with_modules(true, [&](const Modules& modules) {
    for (const Module& module : modules.newest(count)) {
      void* own = module.defines(SymbolName(mark)) ? module.function(SymbolName(symbol)) : nullptr;
      if (own == nullptr) continue;
      for (const void** got_entry : module.pointers_to(own))
        imports.push_back(
            {.got_entry = got_entry, .found = own, .original = own, .module = module.identity(), .symbol = symbol});
    }
  });
  return imports;
}

std::vector<Import> other_imports_of(WhichModules which, bool (*is_wanted)(const char* symbol)) {
  std::vector<Import> imports;
  with_modules(which.inside_loader(), [&](Modules& modules) {
    for (const Module& module : modules.newest(which.newest)) {
      if (is_gpublas(module)) continue;
      module.for_each_got_entry([&](const void** got_entry, const char* symbol) {
        // Most are the long names of C++.
        if ((symbol[0] == '_' && symbol[1] == 'Z') || !is_wanted(symbol)) return;
        Import import{
            .got_entry = got_entry, .found = read_got_entry(got_entry), .module = module.identity(), .symbol = symbol};
        if (find_likely_target(modules, module, import)) imports.push_back(import);
      });
    }
  });
  for (Import& import : imports) {
    void* global = import.original != import.found ? global_definition(import.symbol) : nullptr;
    if (global == nullptr || global == import.original) continue;
    const bool has_no_rival =
        import.original == nullptr && !is_defined("gpublas_version", global, which.inside_loader());
    import.original = has_no_rival ? global : nullptr;
    import.is_underlinked = true;
  }
  std::erase_if(imports, [](const Import& import) { return import.original == nullptr; });
  return imports;
}

std::vector<Import> imports_holding(bool (*is_wanted)(const void* address)) {
  std::vector<Import> imports;
  with_modules(false, [&](const Modules& modules) {
    for (const Module& module : modules.all()) {
      module.for_each_got_entry([&](const void** got_entry, const char* /*symbol*/) {
        if (const void* value = read_got_entry(got_entry); is_wanted(value))
          imports.push_back({.got_entry = got_entry, .found = value, .module = module.identity()});
      });
    }
  });
  return imports;
}

std::vector<Import> imports_of(const void* address, NameOf name_of) {
  return find_imports(false, name_of, [=](const Modules& modules) { return those_at(modules, address); });
}

void for_each_imported_address(const void* address, const std::function<void(const void*)>& visit) {
  with_modules(false, [&](const Modules& modules) {
    if (const Module* module = modules.holding(address))
      module->for_each_got_entry(
          [&](const void** got_entry, const char* /*symbol*/) { visit(read_got_entry(got_entry)); });
  });
}

bool is_defined(const char* symbol, const void* address, bool inside_loader) {
  const SymbolName name(symbol);
  bool found = false;
  with_modules(inside_loader, [&](Modules& modules) {
    const Module* module = modules.holding(address);
    found = address == nullptr ? modules.count_defining(name) > 0 : module != nullptr && module->defines(name);
  });
  return found;
}

const char* path_of_module(const void* address) {
  const char* path = "";
  with_modules(false, [&](const Modules& modules) {
    if (const Module* module = modules.holding(address)) path = module->path();
  });
  return path;
}

void redirect(std::vector<Import>& imports, bool inside_loader) {
  if (imports.empty()) return;
  with_modules(inside_loader, [&](const Modules& modules) {
    OpenPage page;
    for (Import& import : imports) {
      if (import.instead == nullptr) continue;
      const Module* module = modules.holding(static_cast<const void*>(import.got_entry));
      if (module == nullptr || module->identity() != import.module || !rewrite(*module, import, page))
        import.instead = nullptr;
    }
  });
}

void* hidden_global(const char* symbol) {
  if (Loading::was_cut_short()) return nullptr;
  // If a plugin has brought us in, what comes next is that plugin's.
  void* program = dlopen(nullptr, RTLD_LAZY);
  void* next = dlsym(program, "gpublas_version") != nullptr ? dlsym(RTLD_NEXT, symbol) : nullptr;
  const bool may_be_ours = next != nullptr && dlsym(RTLD_NEXT, "gpublas_version") != nullptr;
  dlclose(program);
  dlerror();
  return may_be_ours && is_defined("gpublas_version", next) ? nullptr : next;
}

}  // namespace gpublas::os
