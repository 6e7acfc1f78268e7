#pragma once

namespace gpublas::route {

// A call exactly as the program made it, to be made again to the program's own library.
class Replay {
 public:
  void operator()() {
    done_ = true;
    run();
  }
  [[nodiscard]] bool is_done() const { return done_; }

 protected:
  ~Replay() = default;

 private:
  virtual void run() = 0;

  bool done_ = false;
};

}  // namespace gpublas::route
