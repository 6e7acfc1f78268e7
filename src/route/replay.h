#pragma once

namespace gpublas::route {

// A call exactly as the program made it, to be made again to the program's own library.
class Replay {
 public:
  template <class Run>
  explicit Replay(const Run& run) : run_([](const void* erased) { (*static_cast<const Run*>(erased))(); }), of_(&run) {}

  void operator()() {
    done_ = true;
    run_(of_);
  }
  [[nodiscard]] bool is_done() const { return done_; }

 private:
  void (*run_)(const void*);
  const void* of_;
  bool done_ = false;
};

}  // namespace gpublas::route
