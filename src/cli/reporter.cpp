#include "cli/reporter.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "route/log/report.h"

namespace gpublas::cli {
namespace {

// All but those of job control, which must stop and continue this process along with the program.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, number);
  return signals;
}

struct End {
  int status = 0;
  bool was_asked_for = false;
};

End await_end(pid_t program, const sigset_t& signals, route::Tally& tally) {
  constexpr timespec kBetweenWatches{.tv_sec = 0, .tv_nsec = 100'000'000};
  End end;
  while (waitpid(program, &end.status, WNOHANG) == 0) {
    tally.watch_open_calls();
    siginfo_t signal{};
    if (sigtimedwait(&signals, &signal, &kBetweenWatches) < 0 || signal.si_signo == SIGCHLD) continue;
    if (signal.si_signo == SIGTERM) end.was_asked_for = true;
    // A terminal's keys reach the program by themselves, and so does what it sends to its own group.
    const bool is_from_keys = signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
    if (!is_from_keys && signal.si_pid != program) kill(program, signal.si_signo);
  }
  return end;
}

[[noreturn]] void end_with(int status) {
  if (WIFSIGNALED(status)) {
    // Our core must not replace the program's.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    std::signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    std::raise(WTERMSIG(status));
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace

void fork_and_report() {
  route::Tally* tally = route::Tally::open();
  // Otherwise an ancestor reports.
  if (tally == nullptr || !tally->is_owned_here()) return;
  const sigset_t signals = signals_to_pass_on();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);
  const pid_t reporter = getpid(), program = fork();
  if (program < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (program == 0) {
    // SIGKILL cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != reporter) std::raise(SIGKILL);
    std::signal(SIGCHLD, inherited_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    return;
  }
  // The other end of a pipe must see the program close it.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  const auto [status, was_asked_for] = await_end(program, signals, *tally);
  const bool has_run =
      !WIFEXITED(status) || (WEXITSTATUS(status) != kNotFound && WEXITSTATUS(status) != kNotExecutable);
  status != 0 || was_asked_for ? route::report_before_leaving(*tally, has_run) : route::report_if_last(*tally, has_run);
  end_with(status);
}

}  // namespace gpublas::cli
