// All modules of the process, with indexes that each load extends. A program may open thousands of plugins, so the work
// for one must not look into the others.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <unordered_map>

#include "os/linux/module.h"

namespace gpublas::os {

inline bool is_gpublas(const Module& module) {
  static constexpr SymbolName kMark("gpublas_version");
  return module.defines(kMark);
}

class Modules {
 public:
  // Runs `action` while none can be unloaded. The loader's lock on its list guards ours. It must not call the loader.
  static void visit(const std::function<void(Modules&)>& action) {
    static constinit Modules* known = nullptr;
    // ThreadSanitizer cannot see that lock.
    static constinit std::atomic<int> visits{0};
    struct Turn {
      Turn() { ++visits; }
      ~Turn() { ++visits; }
    };
    find_module([&](const dl_phdr_info& first) {
      const Turn turn;
      if (known == nullptr) known = new Modules;
      if (known->unloads_ != first.dlpi_subs) *known = Modules();
      known->unloads_ = first.dlpi_subs;
      if (known->loads_ != first.dlpi_adds) known->add_newest();
      known->loads_ = first.dlpi_adds;
      action(*known);
      return true;
    });
  }

  // In load order.
  [[nodiscard]] std::span<const Module> all() const { return all_; }
  [[nodiscard]] std::span<const Module> newest(std::size_t count) const {
    return all().last(std::min(count, all_.size()));
  }
  // Null if there is none.
  [[nodiscard]] const Module* holding(const void* address) const {
    const auto found =
        std::find_if(all_.rbegin(), all_.rend(), [=](const Module& each) { return each.holds(address); });
    return found != all_.rend() ? &*found : nullptr;
  }

  // The one that the loader took for this needed library. Null if there is none.
  const Module* called(const char* name) {
    index_names();
    if (const auto known = by_name_.find(name); known != by_name_.end()) return &all_[known->second];
    const auto found = std::ranges::find_if(all_, [=](const Module& each) { return has_other_name(each, name); });
    if (found == all_.end()) return nullptr;
    by_name_.emplace(name, found - all_.begin());
    return &*found;
  }

  // The library whose opening brought this one in.
  const Module* opened_for(const Module& member) {
    index_names();
    const Module* first = &member;
    for (const std::string_view name : member.names()) {
      if (const auto user = first_user_.find(name); user != first_user_.end())
        first = std::min<const Module*>(first, &all_[user->second]);
    }
    return first != &member ? opened_for(*first) : first;
  }

  // How many other than gpublas define it. The name's text must last.
  std::size_t count_defining(const SymbolName& symbol) {
    auto& [searched, count] = definitions_[symbol.text];
    for (; searched < all_.size(); ++searched)
      count += all_[searched].defines(symbol) && !is_gpublas(all_[searched]) ? 1 : 0;
    return count;
  }

 private:
  // The loader takes a second name for a file that it has loaded, such as libcblas.so.3 beside libblas.so.3, as that
  // one.
  static bool has_other_name(const Module& module, const char* name) {
    std::string beside(module.path());
    beside.replace(beside.rfind('/') + 1, std::string::npos, name);
    struct stat own {};
    struct stat other {};
    return stat(beside.c_str(), &other) == 0 && stat(module.path(), &own) == 0 && own.st_ino == other.st_ino &&
           own.st_dev == other.st_dev;
  }

  void add_newest() {
    std::size_t position = 0;
    find_module([&](const dl_phdr_info& loaded) {
      if (position++ == all_.size()) all_.emplace_back(loaded);
      return false;
    });
  }

  void index_names() {
    for (; indexed_ < all_.size(); ++indexed_) {
      for (const std::string_view name : all_[indexed_].names()) by_name_.emplace(name, indexed_);
      for (const char* name : all_[indexed_].needed()) first_user_.emplace(name, indexed_);
    }
  }

  struct Definitions {
    std::size_t searched = 0, count = 0;
  };

  unsigned long long loads_ = 0, unloads_ = 0;
  std::vector<Module> all_;
  std::size_t indexed_ = 0;
  std::unordered_map<std::string_view, std::size_t> by_name_, first_user_;
  std::unordered_map<std::string_view, Definitions> definitions_;
};

}  // namespace gpublas::os
