#include "route/log/summary.h"

#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "core/message.h"
#include "core/settings.h"

namespace gpublas::route {
namespace {

double megabytes(Index bytes) { return static_cast<double>(bytes) / 1e6; }

// By name, the small calls since each thread's last timed one.
using Untimed = std::vector<Tally::Total>;

Untimed read_samplers(Tally& tally, Reading reading) {
  Untimed untimed(kNames);
  for (Sampler& sampler :
       std::span(tally.samplers).first(std::min(tally.samplers_taken.load(), tally.samplers.size()))) {
    for (std::size_t number = 0; number < sampler.countdowns.size() * kNames; ++number) {
      Sampler::Countdown& countdown = sampler.countdowns[number / kNames][number % kNames];
      const std::int16_t left = countdown.left;
      if (countdown.from <= left) continue;
      const int calls = read(countdown.from, reading, left) - left;
      untimed[number % kNames].calls += calls;
      untimed[number % kNames].seconds += calls * static_cast<double>(countdown.seconds_each);
    }
  }
  return untimed;
}

Summary::Row row_of(Tally::Total& total, Reading reading, std::string routine, Place place, ReasonWords reason) {
  return {std::move(routine),
          place,
          reason,
          read(total.calls, reading),
          read(total.seconds, reading),
          read(total.bytes_up, reading),
          read(total.bytes_down, reading)};
}

void add_routine(Summary& summary, Tally& tally, Reading reading, const Untimed& small, Routine routine,
                 Precision precision) {
  const std::size_t name = number_of_name(routine, precision);
  for (const Place place : {Place::gpu, Place::host, Place::builtin}) {
    for (std::size_t reason = 0; reason < kReasons; ++reason) {
      const bool is_sampled = place == Place::host && reason == ordinal(Reason::small);
      const Index untimed = is_sampled ? small[name].calls.load() : 0;
      Tally::Total& total = tally.total(name, place, static_cast<Reason>(reason));
      if (total.calls + untimed == 0) continue;
      Summary::Row& row = summary.rows.emplace_back(
          row_of(total, reading, routine_name(routine, precision), place, kReasonWords[reason]));
      row.typical = total.typical.of(routine, reading);
      row.calls += untimed;
      if (is_sampled) row.seconds += small[name].seconds;
    }
  }
  for (std::size_t check = 0; check < solvers::kCheckNames.size(); ++check) {
    if (std::atomic<Index>& times = tally.rejections[name][check]; times > 0)
      summary.rejections.push_back(
          {routine_name(routine, precision), solvers::kCheckNames[check], read(times, reading)});
  }
}

std::string state_of_gpu(const Tally& tally, const std::vector<Summary::Row>& rows) {
  Index up = 0, down = 0;
  for (const Summary::Row& row : rows) {
    up += row.bytes_up;
    down += row.bytes_down;
  }
  if (!tally.has_started_gpu && up == 0)
    return tally.why_no_gpu.is_complete ? tally.why_no_gpu.text.data() : "not started";
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "%.1f MB up, %.1f MB down",
                megabytes(std::max(up, tally.most_bytes_up.load())),
                megabytes(std::max(down, tally.most_bytes_down.load())));
  return text.data();
}

std::string words_for_open_calls(int calls, double seconds) {
  std::array<char, 100> text{};
  std::snprintf(text.data(), text.size(), "calls that had not returned, and have no row: %d, of at least %.1f s in all",
                calls, seconds);
  return text.data();
}

std::string words_for(const std::vector<Size>& sizes) {
  std::string words;
  for (const auto& [name, value] : sizes)
    words.append(words.empty() ? "" : " ").append(name).append("=").append(std::to_string(value));
  return words;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    std::array<char, 8> written{letter};
    if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ')
      std::snprintf(written.data(), written.size(), "\\u%04x", static_cast<unsigned char>(letter));
    result += written.data();
  }
  return result + '"';
}

// Not printf(), which follows the program's locale.
std::string json_number(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 12).ptr};
}

using Fields = std::vector<std::pair<std::string_view, std::string>>;

std::string json_object(const Fields& fields) {
  std::string result;
  for (const auto& [key, value] : fields) result += (result.empty() ? "" : ", ") + json_string(key) + ": " + value;
  return '{' + result + '}';
}

std::string json_list(const auto& items, auto as_json) {
  std::string result = "[";
  for (const auto& item : items) result += (result.size() > 1 ? ", " : "") + as_json(item);
  return result + ']';
}

}  // namespace

Summary Summary::of(Tally& tally, Reading reading) {
  Summary summary;
  const Untimed small = read_samplers(tally, reading);
  for_each_routine(
      [&](Routine routine, Precision precision) { add_routine(summary, tally, reading, small, routine, precision); });
  for (std::size_t number = 0; number < kOtherRoutines; ++number) {
    if (tally.others[number].calls > 0)
      summary.rows.push_back(
          row_of(tally.others[number], reading, name_of_other_routine(number), Place::host, kWentPast));
  }
  std::ranges::sort(summary.rows, std::greater(), &Row::seconds);
  for (Tally::Remark& remark : tally.remarks) {
    if (remark.hash == 0) break;
    if (read(remark.is_complete, reading)) summary.remarks.emplace_back(remark.text.data());
  }
  if (const auto [calls, seconds] = tally.count_open_calls(reading); calls > 0)
    summary.remarks.push_back(words_for_open_calls(calls, seconds));
  tally.note_state_of_gpu();
  summary.gpu = state_of_gpu(tally, summary.rows);
  summary.processes = std::max(read(tally.processes, reading), 1);
  summary.seconds_of_run = Stopwatch(read(tally.began, reading, Stopwatch().start())).seconds();
  summary.seconds_inside = std::clamp(tally.seconds_inside(reading), 0.0, summary.seconds_of_run);
  summary.seconds_within_reach = std::clamp(tally.seconds_within_reach(reading), 0.0, summary.seconds_inside);
  return summary;
}

std::optional<double> Summary::most_gain() const {
  const double share = seconds_within_reach / seconds_of_run;
  return share < 0.99 ? std::optional(1 / (1 - share)) : std::nullopt;
}

void Summary::print() const {
  constexpr const char* kSizes = "typical size";
  auto width = static_cast<int>(std::strlen(kSizes));
  for (const Row& row : rows) width = std::max(width, static_cast<int>(words_for(row.typical).size()));
  print_line("%-9s %-8s %10s %12s %10s %10s  %-*s  %s", "routine", "ran on", "calls", "seconds", "MB up", "MB down",
             width, kSizes, "why");
  for (const Row& row : rows) {
    print_line("%-9s %-8s %10" PRId64 " %12.6f %10.1f %10.1f  %-*s  %s", row.routine.c_str(),
               kPlaceNames[ordinal(row.place)], row.calls, row.seconds, megabytes(row.bytes_up),
               megabytes(row.bytes_down), width, words_for(row.typical).c_str(), row.reason.text);
  }
  for (const auto& [routine, check, times] : rejections)
    print_line("%s: results from the GPU that failed the check of %s, and were replaced: %" PRId64, routine, check,
               times);
  for (const std::string& remark : remarks) print_line("%s", remark.c_str());
  print_line("GPU: %s", gpu.c_str());
  if (processes > 1) print_line("these are the calls of %d processes", processes);
  std::array<char, 80> gain{};
  if (const std::optional<double> most = most_gain())
    std::snprintf(gain.data(), gain.size(), "; if they took none, the run would be %.2f times as fast", *most);
  double in_rows = 0;
  for (const Row& row : rows) in_rows += row.seconds;
  if (constexpr double kNoticed = 1.1; in_rows > kNoticed * seconds_inside + 1e-3)
    print_line("the rows add up to %.3f s, since threads or processes made calls side by side", in_rows);
  print_line("BLAS and LAPACK took %.3f s of the run's %.3f s, or %.0f%%", seconds_inside, seconds_of_run,
             100 * share_inside());
  print_line("calls that a GPU could take took %.3f s%s", seconds_within_reach, gain.data());
}

std::string Summary::json() const {
  const auto row_as_json = [](const Row& row) {
    Fields sizes;
    for (const auto& [name, value] : row.typical) sizes.emplace_back(name, std::to_string(value));
    return json_object({{"routine", json_string(row.routine)},
                        {"ran_on", json_string(kPlaceNames[ordinal(row.place)])},
                        {"reason", json_string(row.reason.key)},
                        {"why", json_string(row.reason.text)},
                        {"calls", std::to_string(row.calls)},
                        {"seconds", json_number(row.seconds)},
                        {"bytes_up", std::to_string(row.bytes_up)},
                        {"bytes_down", std::to_string(row.bytes_down)},
                        {"typical_size", json_object(sizes)}});
  };
  const auto rejection_as_json = [](const Rejection& rejection) {
    return json_object({{"routine", json_string(rejection.routine)},
                        {"check", json_string(rejection.check)},
                        {"times", std::to_string(rejection.times)}});
  };
  const std::optional<double> most = most_gain();
  return json_object({{"run_seconds", json_number(seconds_of_run)},
                      {"seconds_inside", json_number(seconds_inside)},
                      {"share_inside", json_number(share_inside())},
                      {"seconds_within_reach", json_number(seconds_within_reach)},
                      {"most_gain", most ? json_number(*most) : "null"},
                      {"saving_by_reuse", "0"},
                      {"processes", std::to_string(processes)},
                      {"local_rank", std::to_string(settings().ranks.own)},
                      {"gpu", json_string(gpu)},
                      {"routines", json_list(rows, row_as_json)},
                      {"rejections", json_list(rejections, rejection_as_json)},
                      {"remarks", json_list(remarks, json_string)}}) +
         '\n';
}

}  // namespace gpublas::route
