#include "service/channels.h"

#include <set>

namespace gpublas::service {
namespace {

// Together under 2.5 GiB of pinned memory. A few large channels fill the link.
constexpr std::size_t kMostOpen = 256;
constexpr int kMostLarge = 4;

// A client gives its working memory back after about as long.
constexpr double kAtWorkSeconds = 2;

bool is_at_work(const Channels::Open& open) { return !open.channel || open.channel->seconds_idle() < kAtWorkSeconds; }

std::string in_mebibytes(Index bytes) { return std::to_string(ceil_div(bytes, 1 << 20)) + " MiB"; }

}  // namespace

void Channels::for_each_open(auto visit) {
  const std::lock_guard guard(lock_);
  for (const Open& each : open_) {
    if (each.channel) visit(each);
  }
}

Channels::Open& Channels::open(const Request& request, pid_t client) {
  std::unique_lock guard(lock_);
  if (open_.size() >= kMostOpen) throw DeviceError("it has too many clients");
  // The staging memory has a say in how vectors are cut, and so in the bits.
  const bool is_large = request.is_reproducible != 0 || (request.wants_large_staging != 0 &&
                                                         std::ranges::count_if(open_, &Open::is_large) < kMostLarge);
  Open& entry = open_.emplace_back(Open{client, request.gpu, is_large});
  guard.unlock();
  try {
    const gpu::DeviceOptions options{request.arithmetic, request.is_reproducible != 0, !is_large};
    std::unique_ptr<Channel> channel = take_spare(request.gpu, options);
    if (!channel) channel = make(request.gpu, options);
    const std::lock_guard again(lock_);
    channel->share(shared_blocks_of(client, request.gpu));
    entry.channel = std::move(channel);
    return entry;
  } catch (...) {
    close(entry);
    throw;
  }
}

// The newest, since older ones have closed. The caller holds the lock.
std::shared_ptr<SharedBlocks> Channels::shared_blocks_of(pid_t client, int gpu) const {
  std::shared_ptr<SharedBlocks> newest;
  for (const Open& each : open_) {
    if (!each.channel || each.client != client || each.gpu != gpu) continue;
    const std::shared_ptr<SharedBlocks>& blocks = each.channel->shared_blocks();
    if (!newest || blocks->address_space().id > newest->address_space().id) newest = blocks;
  }
  return newest;
}

void Channels::close(Open& open) {
  // Destroyed after the lock has gone, since that waits for the GPU.
  std::unique_ptr<Channel> channel;
  const std::lock_guard guard(lock_);
  channel = std::move(open.channel);
  open_.remove_if([&](const Open& each) { return &each == &open; });
}

Shares Channels::shares_of(const Open& own) {
  return {[this, &own] { return spare_memory(own); },
          [this] { return is_crowded_ ? SpareCore() : SpareCore::take(spare_cores_); }};
}

Index Channels::spare_memory(const Open& own) {
  std::set<pid_t> at_work{own.client};
  Index held = own.channel->shared_blocks()->bytes();
  for_each_open([&](const Open& each) {
    if (each.gpu != own.gpu) return;
    if (is_at_work(each)) at_work.insert(each.client);
    if (each.client == own.client) held += each.channel->device_bytes();
  });
  return own.channel->profile().memory / std::ssize(at_work) - held;
}

bool Channels::add_spare(int gpu) {
  const std::lock_guard guard(spares_lock_);
  for (const bool is_small : {false, true}) {
    if (spares_.contains({gpu, is_small})) continue;
    std::unique_ptr<Channel> channel = make(gpu, {.has_small_staging = is_small});
    spare_pinned_bytes_ += channel->pinned_bytes();
    spares_.emplace(std::pair(gpu, is_small), std::move(channel));
    return true;
  }
  return false;
}

std::unique_ptr<Channel> Channels::take_spare(int gpu, const gpu::DeviceOptions& options) {
  if (options.arithmetic != Arithmetic::automatic || options.reproducible) return nullptr;
  const std::lock_guard guard(spares_lock_);
  auto spare = spares_.extract({gpu, options.has_small_staging});
  if (spare.empty()) return nullptr;
  spare_pinned_bytes_ -= spare.mapped()->pinned_bytes();
  return std::move(spare.mapped());
}

std::unique_ptr<Channel> Channels::make(int gpu, const gpu::DeviceOptions& options) {
  // The system would grant more than the job has, and then kill some process of it.
  if (std::cmp_less(os::spare_memory(), 4 * staging_bytes_for(gpu::Grain()))) throw DeviceError("memory is short");
  std::unique_lock guard(lock_);
  const double link = links_[gpu];
  guard.unlock();
  auto channel = std::make_unique<Channel>(gpu::open_device(gpu, options), link);
  guard.lock();
  links_[gpu] = channel->profile().rates.link;
  return channel;
}

bool Channels::has_clients() {
  const std::lock_guard guard(lock_);
  return !open_.empty();
}

bool Channels::is_in_use() {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(open_, is_at_work);
}

void Channels::beat() {
  std::set<pid_t> at_work;
  for_each_open([&](const Open& each) {
    if (is_at_work(each)) at_work.insert(each.client);
  });
  is_crowded_ = std::ssize(at_work) * kCpusForEachSpinner > cpus_;
  for_each_open([&](const Open& each) {
    const auto clients = static_cast<int>(at_work.size() + 1 - at_work.count(each.client));
    each.channel->beat(std::max(cpus_ / clients, 1));
  });
}

void Channels::end(const char* cause) {
  for_each_open([=](const Open& each) { each.channel->end(cause); });
}

std::string Channels::describe() {
  struct Memory {
    Index on_gpu = 0, pinned = 0;
    [[nodiscard]] std::string text() const {
      return in_mebibytes(on_gpu) + " of GPU memory for operands, " + in_mebibytes(pinned) + " pinned";
    }
  };
  Memory total{.pinned = spare_pinned_bytes_};
  std::map<pid_t, Memory> clients;
  std::set<const SharedBlocks*> counted;
  for_each_open([&](const Open& each) {
    const SharedBlocks& shared = *each.channel->shared_blocks();
    const Index shared_bytes = counted.insert(&shared).second ? shared.bytes() : 0;
    for (Memory* memory : {&total, &clients[each.client]}) {
      memory->on_gpu += each.channel->device_bytes() + shared_bytes;
      memory->pinned += each.channel->pinned_bytes();
    }
  });
  std::string lines = "memory\t" + total.text() + "\nclients\t" + std::to_string(clients.size()) + "\n";
  for (const auto& [client, memory] : clients)
    lines += "process " + std::to_string(client) + "\t" + memory.text() + "\n";
  return lines;
}

}  // namespace gpublas::service
