#include "os/imports.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <string>

#include "os/linux/fork_lock.h"
#include "os/linux/module.h"
#include "os/shared_library.h"

namespace gpublas::os {
namespace {

using Modules = std::vector<Module>;

bool is_gpublas(const Module& module) {
  static constexpr SymbolName kMark("gpublas_version");
  return module.defines(kMark);
}

// Runs `action` on all modules in load order, while none can be unloaded. It must not call the loader.
void with_modules(bool inside_loader, const std::function<void(const Modules&)>& action) {
  if (!inside_loader && Loading::was_cut_short()) return;
  // A fork handler may load a library, and holds this lock. The program's own loading is as unguarded as that.
  std::unique_lock no_forks = inside_loader ? std::unique_lock<std::mutex>() : std::unique_lock(fork_lock());
  find_module([&](const dl_phdr_info& /*first*/) {
    Modules modules;
    find_module([&](const dl_phdr_info& loaded) {
      modules.emplace_back(loaded);
      return false;
    });
    action(modules);
    return true;
  });
}

// The loader takes a second name for a file that it has loaded, such as libcblas.so.3 beside libblas.so.3, as that one.
bool has_other_name(const Module& module, const char* name) {
  std::string beside(module.path());
  beside.replace(beside.rfind('/') + 1, std::string::npos, name);
  struct stat own {};
  struct stat other {};
  return stat(beside.c_str(), &other) == 0 && stat(module.path(), &own) == 0 && own.st_ino == other.st_ino &&
         own.st_dev == other.st_dev;
}

const Module* module_called(const Modules& modules, const char* name) {
  auto found = std::ranges::find_if(modules, [&](const Module& module) { return module.is_called(name); });
  if (found == modules.end())
    found = std::ranges::find_if(modules, [&](const Module& module) { return has_other_name(module, name); });
  return found != modules.end() ? &*found : nullptr;
}

// Where the loader looks for a module's symbols after the global ones: breadth first, from the library that was opened.
class LocalScope {
 public:
  LocalScope(const Modules& modules, const Module& member) : modules_(modules), order_{opened_for(&member)} {}

  void* function(const SymbolName& symbol) {
    for (std::size_t i = 0; i < order_.size() || grow(); ++i) {
      if (order_[i]->defines(symbol) && !is_gpublas(*order_[i])) return order_[i]->function(symbol);
    }
    return nullptr;
  }

 private:
  [[nodiscard]] const Module* opened_for(const Module* member) const {
    const auto names_member = [&](const char* name) { return member->is_called(name); };
    for (const Module* earlier = modules_.data(); earlier != member; ++earlier) {
      if (std::ranges::any_of(earlier->needed(), names_member)) return opened_for(earlier);
    }
    return member;
  }

  bool grow() {
    const std::size_t before = order_.size();
    while (order_.size() == before && expanded_ < before) {
      for (const char* name : order_[expanded_++]->needed()) {
        const Module* module = module_called(modules_, name);
        if (module != nullptr && std::ranges::find(order_, module) == order_.end()) order_.push_back(module);
      }
    }
    return order_.size() > before;
  }

  const Modules& modules_;
  std::vector<const Module*> order_;
  std::size_t expanded_ = 0;
};

const void* read_slot(const void** slot) { return std::atomic_ref(*slot).load(std::memory_order_relaxed); }

template <class IsWanted>
std::vector<Import> find_imports(bool inside_loader, NameOf name_of, IsWanted is_wanted) {
  std::vector<Import> imports;
  std::vector<std::size_t> contested;
  const auto add_those_of = [&](const Modules& modules, const Module& module) {
    const std::size_t first = imports.size();
    module.for_each_slot([&](const void** slot, const char* /*symbol*/) {
      if (const void* value = read_slot(slot); name_of(value) != nullptr)
        imports.push_back({.slot = slot, .found = value, .module = module.identity()});
    });
    if (imports.size() == first) return;
    LocalScope scope(modules, module);
    const bool is_relinked =
        std::ranges::any_of(module.needed(), [](std::string_view name) { return name.starts_with("libgpublas"); });
    for (std::size_t i = first; i < imports.size(); ++i) {
      const SymbolName name(name_of(imports[i].found));
      const auto rivals =
          std::ranges::count_if(modules, [&](const Module& any) { return any.defines(name) && !is_gpublas(any); });
      imports[i].is_relinked = is_relinked;
      imports[i].original = rivals > 0 ? scope.function(name) : nullptr;
      if (rivals > (imports[i].original != nullptr ? 1 : 0)) contested.push_back(i);
    }
  };
  with_modules(inside_loader, [&](const Modules& modules) {
    for (const Module& module : modules) {
      if (is_wanted(modules, module)) add_those_of(modules, module);
    }
  });
  // Only the loader knows which libraries are global. Asking may wait for another thread's constructors.
  for (const std::size_t i : contested) {
    if (void* global = hidden_global(name_of(imports[i].found))) imports[i].original = global;
  }
  return imports;
}

// A lazy slot leads back into its own module. The loader would then look among the global libraries, and among the
// module's own, in an order that we cannot see.
void* likely_target(const Modules& modules, const Module& importer, const void* value, const SymbolName& symbol) {
  const auto is_bound_to = [&](const Module& module) {
    return module.holds(value) && module.function(symbol) == value && !is_gpublas(module);
  };
  if (value != nullptr && std::ranges::any_of(modules, is_bound_to)) return const_cast<void*>(value);
  return importer.holds(value) ? LocalScope(modules, importer).function(symbol) : nullptr;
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
bool is_writable(const void** slot) {
  int unwatched = 0;
  return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0, slot,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

bool rewrite(const Module& module, const Import& import) {
  const auto exchange = [&] {
    const void* expected = import.found;
    return std::atomic_ref(*import.slot).compare_exchange_strong(expected, import.instead);
  };
  auto* byte = reinterpret_cast<char*>(import.slot);
  if (!module.holds(byte, PT_GNU_RELRO)) return module.holds(byte, PT_LOAD, PF_W) && exchange();
  // Then another thread may still be relocating the module, and be about to protect the page.
  if (is_writable(import.slot)) return false;
  char* page = byte - reinterpret_cast<std::uintptr_t>(byte) % getpagesize();
  if (mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return false;
  const bool done = exchange();
  mprotect(page, 1, PROT_READ);
  return done;
}

}  // namespace

std::size_t count_new_modules() {
  static constinit std::atomic<unsigned long long> seen{0};
  unsigned long long loads = 0;
  find_module([&](const dl_phdr_info& first) {
    loads = first.dlpi_adds;
    return true;
  });
  return loads - seen.exchange(loads);
}

std::vector<Import> imports_of_newest(std::size_t count, NameOf name_of) {
  return find_imports(true, name_of, [=](const Modules& modules, const Module& module) {
    return static_cast<std::size_t>(&modules.back() - &module) < count;
  });
}

std::vector<Import> other_imports_of(WhichModules which, bool (*is_wanted)(const char* symbol)) {
  std::vector<Import> imports;
  with_modules(which.inside_loader(), [&](const Modules& modules) {
    for (const Module& module : std::span(modules).last(std::min(which.newest, modules.size()))) {
      if (is_gpublas(module)) continue;
      module.for_each_slot([&](const void** slot, const char* symbol) {
        // Most are the long names of C++.
        if (*symbol == '_' || !is_wanted(symbol)) return;
        const void* value = read_slot(slot);
        if (void* target = likely_target(modules, module, value, SymbolName(symbol)))
          imports.push_back(
              {.slot = slot, .found = value, .original = target, .module = module.identity(), .symbol = symbol});
      });
    }
  });
  std::erase_if(imports, [](const Import& import) {
    const void* global = import.original != import.found ? global_definition(import.symbol) : nullptr;
    return global != nullptr && global != import.original;
  });
  return imports;
}

std::vector<Import> imports_holding(bool (*is_wanted)(const void* address)) {
  std::vector<Import> imports;
  with_modules(false, [&](const Modules& modules) {
    for (const Module& module : modules) {
      module.for_each_slot([&](const void** slot, const char* /*symbol*/) {
        if (const void* value = read_slot(slot); is_wanted(value))
          imports.push_back({.slot = slot, .found = value, .module = module.identity()});
      });
    }
  });
  return imports;
}

std::vector<Import> imports_of(const void* address, NameOf name_of) {
  return find_imports(false, name_of, [&](const Modules& /*modules*/, const Module& module) {
    return address == nullptr || module.holds(address);
  });
}

void for_each_imported_address(const void* address, const std::function<void(const void*)>& visit) {
  with_modules(false, [&](const Modules& modules) {
    for (const Module& module : modules) {
      if (module.holds(address))
        module.for_each_slot([&](const void** slot, const char* /*symbol*/) { visit(read_slot(slot)); });
    }
  });
}

bool is_defined(const char* symbol, const void* address) {
  const SymbolName name(symbol);
  bool found = false;
  with_modules(false, [&](const Modules& modules) {
    found = std::ranges::any_of(modules, [&](const Module& module) {
      return (address == nullptr || module.holds(address)) && module.defines(name);
    });
  });
  return found;
}

void redirect(std::vector<Import>& imports, bool inside_loader) {
  if (imports.empty()) return;
  with_modules(inside_loader, [&](const Modules& modules) {
    for (Import& import : imports) {
      const auto module = std::ranges::find(modules, import.module, &Module::identity);
      if (import.instead != nullptr && (module == modules.end() || !rewrite(*module, import))) import.instead = nullptr;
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
