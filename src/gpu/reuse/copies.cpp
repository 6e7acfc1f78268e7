#include "gpu/reuse/copies.h"

#include <algorithm>

#include "gpu/engine/pipeline.h"

namespace gpublas::gpu {
namespace {

// A program may have had CUDA pin just a part.
bool is_pageable(Range addresses) {
  constexpr Index kStride = 64 << 10;
  const auto is_at = [](Index address) { return locate(bytes_at({address, address}).data).memory == Memory::pageable; };
  bool is_all = is_at(addresses.end - 1);
  for_each_step(addresses, kStride, [&](Range part) { is_all = is_all && is_at(part.begin); });
  return is_all;
}

void upload(const Matrix& from, const Matrix& to, DeviceState& state, WorkerPool& pool) {
  const auto flat = [](const Matrix& matrix) { return matrix.contiguous() ? bytes_at(matrix.extent()) : matrix; };
  Plan plan;
  plan.upload({.on_cpu = flat(from), .tile = plan.add_buffer(flat(to))});
  run_to_end(state, pool, plan, {.up = static_cast<double>(from.bytes())}, pool.workers() == 0);
}

}  // namespace

// Its replicas begin on an element's boundary, so an input must too.
bool Copies::Copy::serves(Range extent, Index element_size) const {
  return !is_dropped && extent.size() > 0 && addresses.contains(extent) &&
         (extent.begin - addresses.begin) % element_size == 0;
}

bool Copies::Copy::is_held() const {
  return std::ranges::any_of(replicas, [](const auto& each) { return each.second.use_count() > 1; });
}

Copies::CopyPointer Copies::named_for(Range extent, Index element_size) const {
  if (!has_named_) return nullptr;
  const std::lock_guard guard(lock_);
  const auto found = std::ranges::find_if(named_, [&](const auto& copy) { return copy->serves(extent, element_size); });
  return found != named_.end() ? *found : nullptr;
}

Copies::CopyPointer Copies::reused_for(const Matrix& input) const {
  if (!has_reused_) return nullptr;
  const std::lock_guard guard(lock_);
  const auto found = reused_.upper_bound(input.extent().begin);
  return found != reused_.end() && found->second->serves(input.extent(), input.element_size) ? found->second : nullptr;
}

std::vector<Copies::CopyPointer> Copies::all() const {
  const std::lock_guard guard(lock_);
  std::vector<CopyPointer> copies = named_;
  for (const auto& [end, copy] : reused_) copies.push_back(copy);
  return copies;
}

bool Copies::is_named(Range extent, Index element_size) const { return named_for(extent, element_size) != nullptr; }

bool Copies::has_promises() const {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(named_, [](const CopyPointer& copy) { return !copy->detector; });
}

void Copies::note_write(Range addresses) {
  const std::lock_guard guard(lock_);
  for (const CopyPointer& copy : named_) {
    if (!copy->detector && copy->addresses.overlaps(addresses)) copy->is_dropped = true;
  }
}

void Copies::credit(Copy& copy, double seconds) {
  if (copy.is_named) return;
  budget_.add(seconds);
  const std::lock_guard guard(lock_);
  copy.balance += seconds;
  copy.unused = {};
}

// Until a sweep lifts the protection, the program takes a fault for each page that it writes.
void Copies::drop_written(Copy& copy) {
  constexpr double kFaultSeconds = 1e-6;
  const Index pages = copy.watched.size() / page_bytes();
  if (!copy.is_dropped) credit(copy, -std::min(kFaultSeconds * static_cast<double>(pages), pause_.load()));
  copy.is_dropped = true;
}

bool Copies::hold(Executor& executor, const Request& request) noexcept {
  bool took_more = false;
  for (const Input& input : request.inputs) {
    const Matrix& matrix = input.part.matrix;
    try {
      CopyPointer copy = named_for(input.extent, matrix.element_size);
      if (!copy && request.reuse && request.reuse->admit(matrix)) {
        copy = reused_for(matrix);
        if (!copy && history_.recurs(input.extent)) {
          took_more = true;
          copy = add_reused(executor, matrix, *request.reuse);
        }
      }
      if (!copy) continue;
      if (copy->detector && !copy->detector->is_unchanged(input.extent, executor.pool())) drop_written(*copy);
      // A copy is dropped before its pages are protected for another, so that is asked after the check.
      took_more |= copy->is_dropped || lend(executor, *copy, input, request);
      if (!copy->is_dropped) continue;
      if (const Changing changing(changes_lock_, std::try_to_lock); changing) remove_dropped(changing);
    } catch (const std::bad_alloc&) {
      took_more = true;
    }
  }
  return took_more;
}

// Says whether some of it had yet to arrive.
bool Copies::lend(Executor& executor, Copy& copy, const Input& input, const Request& request) {
  // Of an upload, the call's other work would have hidden all but about this share.
  constexpr double kShareSaved = 0.25;
  using enum Replica::Filling;
  // All of a named array is there to be read, the gaps between columns too.
  const Part part = copy.is_named ? Part{bytes_at(input.extent)} : input.part;
  const double gain = request.gain / static_cast<double>(request.inputs.size());
  bool was_lacking = false;
  const auto lend_to = [&](DeviceState& state) {
    const std::shared_ptr<Replica> replica = replica_on(state, copy, request.reuse ? request.reuse->callers : 1);
    const auto send = [&](const Matrix& from, const Matrix& to) {
      if (request.before_upload) request.before_upload(from.bytes());
      upload(from, to, state, executor.pool());
    };
    const Stopwatch spent;
    const Replica::Filling filling = replica ? replica->fill(part, std::cref(send)) : failed;
    if (filling == failed) return false;
    was_lacking = was_lacking || filling != was_there;
    // Without the copy, the call would have sent the input or stayed on the CPU, whichever is quicker.
    const double on_link = static_cast<double>(part.matrix.bytes()) / state.rates().link;
    credit(copy, filling == sent ? -std::max(on_link, spent.seconds() - gain) : std::min(kShareSaved * on_link, gain));
    state.hold_copy({input.extent, input.part.matrix.ld, replica->address_of(input.part.matrix.data), replica});
    return true;
  };
  if (executor.for_each_device(std::cref(lend_to))) return was_lacking;
  const std::lock_guard guard(lock_);
  copy.replicas.clear();
  // A named array outlasts the service, and is sent to the next.
  if (!copy.is_named || executor.works()) copy.is_dropped = true;
  return true;
}

// Copies are made again after the loss of the service. But a reset ends them: the program wants the GPU cleared.
void Copies::note_address_space(const Changing& /*changing*/, const DeviceState& state) {
  const std::lock_guard guard(lock_);
  AddressSpace& known = spaces_.try_emplace(state.number(), state.address_space()).first->second;
  if (known == state.address_space()) return;
  const bool was_reset = !known.is_remote && !state.address_space().is_remote;
  const auto lose = [&](Copy& copy) {
    copy.replicas.erase(state.number());
    if (was_reset) copy.is_dropped = true;
  };
  for (const CopyPointer& copy : named_) lose(*copy);
  for (const auto& [end, copy] : reused_) lose(*copy);
  known = state.address_space();
  slabs_.forget_lost(state);
}

// Null if there is no room.
std::shared_ptr<Replica> Copies::replica_on(DeviceState& state, Copy& copy, int callers) {
  const auto known = [&]() -> std::shared_ptr<Replica> {
    const std::lock_guard guard(lock_);
    const auto found = copy.replicas.find(state.number());
    return found != copy.replicas.end() && state.reaches(found->second->block()) ? found->second : nullptr;
  };
  if (auto replica = known()) return replica;
  const Changing changing(changes_lock_);
  note_address_space(changing, state);
  if (auto replica = known(); replica || copy.is_dropped) return replica;
  const Stopwatch spent;
  Allotment memory = slabs_.allot(state, copy.addresses.size(), copy.is_named);
  credit(copy, -spent.seconds() / callers);
  if (!memory.slab) return nullptr;
  if (!copy.is_named) holds_working_memory_ = true;
  const auto replica = std::make_shared<Replica>(copy.addresses, std::move(memory));
  const std::lock_guard guard(lock_);
  return copy.replicas[state.number()] = replica;
}

// No other copy may watch its pages.
bool Copies::watch(const Changing& changing, Copy& copy, os::Pins pins) {
  const Range pages = whole_pages_in(copy.addresses);
  if (pages.size() <= 0) return false;
  // Protected pages that have been moved into another array's place would afterwards pass for that array's own.
  if (!watch_.is_registered(as_pages(pages))) {
    for (const CopyPointer& other : all()) {
      if (other->watched.size() > 0 && !watch_.is_registered(as_pages(other->watched))) other->is_dropped = true;
    }
    remove_dropped(changing);
  }
  auto detector = std::make_unique<WatchedPages>(watch_, copy.addresses);
  if (!watch_.watch(as_pages(pages), pins)) return false;
  if (!is_pageable(copy.addresses)) {
    watch_.unwatch(as_pages(pages));
    return false;
  }
  copy.watched = pages;
  copy.detector = std::move(detector);
  return true;
}

Copies::CopyPointer Copies::take_dropped() {
  const std::lock_guard guard(lock_);
  const auto named = std::ranges::find_if(named_, [](const auto& each) { return each->is_dropped.load(); });
  const auto reused = std::ranges::find_if(reused_, [](const auto& each) { return each.second->is_dropped.load(); });
  CopyPointer copy;
  if (named != named_.end()) {
    copy = *named;
    named_.erase(named);
  } else if (reused != reused_.end()) {
    copy = reused->second;
    reused_.erase(reused);
    history_.start_anew(copy->addresses, copy->balance < 0);
  }
  if (copy) copy->replicas.clear();
  has_named_ = !named_.empty();
  has_reused_ = !reused_.empty();
  return copy;
}

// It allocates nothing, so that it cannot fail.
void Copies::remove_dropped(const Changing& /*changing*/) {
  while (const CopyPointer copy = take_dropped()) {
    const Stopwatch spent;
    if (copy->watched.size() > 0) watch_.unwatch(as_pages(copy->watched));
    credit(*copy, -spent.seconds());
    holds_working_memory_ = true;
  }
  const auto is_watched = [](const CopyPointer& copy) { return copy->watched.size() > 0; };
  if (!has_reused_ && std::ranges::none_of(named_, is_watched)) watch_.stop();
}

bool Copies::add_named(Executor& executor, Range addresses, bool is_checked) noexcept {
  const Matrix bytes = bytes_at(addresses);
  remove_named(executor, bytes.data);
  if (addresses.size() > executor.resources().memory) return false;
  try {
    const auto copy = std::make_shared<Copy>();
    copy->addresses = addresses;
    copy->is_named = true;
    Changing changing(changes_lock_);
    executor.for_each_device([&](DeviceState& state) { return note_address_space(changing, state), true; });
    bool is_watched = false;
    for (const CopyPointer& other : all()) {
      // It may need their room, or their pages.
      if (!other->is_named) other->is_dropped = true;
      is_watched = is_watched || (!other->is_dropped && other->watched.overlaps(addresses));
    }
    remove_dropped(changing);
    if (is_checked && (is_watched || !watch(changing, *copy, os::Pins::counted)))
      copy->detector = std::make_unique<Checksums>(addresses, executor.pool());
    // The first check notes the array's ends.
    if (copy->watched.size() > 0 && !copy->detector->is_unchanged(addresses, executor.pool())) copy->is_dropped = true;
    {
      const std::lock_guard guard(lock_);
      named_.push_back(copy);
    }
    remove_dropped(changing);
    changing.unlock();
    const Input whole{{bytes}, addresses};
    lend(executor, *copy, whole, {.inputs = {&whole, 1}});
    executor.let_go_of_copies();
    if (!copy->is_dropped && executor.works()) return true;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): then the array travels
  }
  remove_named(executor, bytes.data);
  return false;
}

void Copies::remove_named(Executor& executor, const void* array) noexcept {
  std::unique_lock guard(lock_);
  for (const CopyPointer& copy : named_) {
    if (copy->addresses.begin == reinterpret_cast<std::intptr_t>(array)) copy->is_dropped = true;
  }
  guard.unlock();
  release_memory(executor);
}

bool Copies::release_memory(Executor& executor) noexcept {
  const Changing changing(changes_lock_);
  remove_dropped(changing);
  const bool has_released = slabs_.release_empty(executor);
  const std::lock_guard guard(lock_);
  std::size_t named_slabs = 0;
  for (const CopyPointer& copy : named_) named_slabs += copy->replicas.size();
  holds_working_memory_ = has_reused_ || slabs_.count() > named_slabs;
  return has_released;
}

}  // namespace gpublas::gpu
