// Times the reader of records, and then imports, fleets and plans through the command line, on a
// daemon with a SQLite store under $TMPDIR:
//   fleet_benchmark reader [ROWS]
//   fleet_benchmark steps|dates|fleet [ASSETS]

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <random>

#include "server/formats/records/histories.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using Words = std::vector<std::string>;

constexpr int kReadings = 10;
constexpr int kStepDays = 91;

constexpr char kModel[] = R"(step_length: 91d
parameters: {wall: 1}
continuous_pomdp:
  discount: 0.95
  variables:
    - {name: loss, min: -0.2, max: wall + 0.4}
    - {name: rate, min: -0.03, max: 0.13}
  initial: &new
    loss: {mean: 0.05, sd: 0.03}
    rate: {mean: 0.05, sd: 0.02}
  failure: {when: loss > wall, cost: 400}
  actions:
    - {name: wait, next: {loss: {mean: loss + rate, sd: 0.03}}}
    - {name: replace, cost: 60, next: *new}
  inspections:
    - name: none
    - {name: ultrasonic, cost: 1.5, reads: loss, sd: 0.05}
)";

// Each unit was last read from 1 to 8 steps ago.
Words Rows(int units, bool dated) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  Words rows;
  for (int unit = 0; unit < units; ++unit) {
    const double rate = 0.05 + 0.02 * normal(random);
    for (int step = 0; step < kReadings; ++step) {
      const std::chrono::year_month_day date =
          today - std::chrono::days(kStepDays * (kReadings - step + unit % 8));
      const std::string time = dated ? fmt::format("{:02}.{:02}.{}", unsigned{date.day()},
                                                   unsigned{date.month()}, int{date.year()})
                                     : std::to_string(step * kStepDays);
      rows.push_back(
          fmt::format("P-{};{};{:.4f}\n", unit, time, 0.05 + rate * step + 0.05 * normal(random)));
    }
  }
  if (!dated) return rows;
  for (std::string& row : rows) row[row.rfind('.')] = ',';
  std::ranges::shuffle(rows, random);
  return rows;
}

// Dated, it also has decimal commas and its rows in no order.
std::string TableOf(int units, bool dated) {
  std::string text = dated ? "Tag;Date;Loss\n" : "Tag;Days;Loss\n";
  for (const std::string& row : Rows(units, dated)) text += row;
  return text;
}

void TimeReader(int rows) {
  for (const bool dated : {false, true}) {
    std::string text = TableOf(rows / kReadings, dated);
    malloc_trim(0);  // Or the reader would pay for tidying up after the generator.
    const std::clock_t start = std::clock();
    const records::Table table = records::Table::Read("t.csv", std::move(text)).value();
    const std::size_t entries = records::ReadHistories(table, {}).value().entries.size();
    fmt::print("{} rows, {}: {:.3f} s of processor time\n", entries,
               dated ? "dates and decimal commas, shuffled" : "numbers, in order",
               static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
}

class Bench {
 public:
  void TimeImport(int assets, bool dated) {
    const Words import = {"asset", "import", Saved("t.csv", TableOf(assets, dated)), "--policy",
                          Saved("m.yaml", kModel)};
    Time(fmt::format("import of {} assets with {} readings each", assets, kReadings), import);
    Time("the same again", import);
    TimePlans(assets);
  }

  void TimeFleet(int assets) {
    constexpr int kSets = 20;
    std::string table = "tag,wall,installed\n";
    for (int i = 0; i < assets; ++i) {
      table += fmt::format("P-{},{},{}-06-15\n", i, 1 + 0.01 * (i % kSets), 2015 + i % 9);
    }
    const Words fleet = {"fleet", Saved("m.yaml", kModel), Saved("t.csv", table)};
    Time(fmt::format("fleet of {} members in {} sets", assets, kSets), fleet);
    Time("the same again", fleet);
    TimePlans(assets);
  }

 private:
  void TimePlans(int assets) {
    const std::string budget = std::to_string(assets + 0.7);
    Time("plan", {"plan", "--budget", budget, "--top", "0"}, true);
    Time("plan with its CSV", {"plan", "--budget", budget, "--csv", folder_ / "plan.csv"});
    Time("plan as JSON", {"plan", "--budget", budget, "--json"});
  }

  std::string Saved(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }

  double DaemonSeconds() const {
    clockid_t clock = 0;
    timespec time{};
    clock_getcpuclockid(daemon_.id(), &clock);
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  void Time(const std::string& what, Words words, bool shown = false) const {
    words.insert(words.begin(), {"--server", daemon_.address()});
    const double used = DaemonSeconds();
    const auto start = std::chrono::steady_clock::now();
    testing::Process fettle("fettle", std::move(words));
    if (fettle.Wait() != 0) throw std::runtime_error(fettle.Errors());
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    fmt::print("{}: {:.2f} s, and {:.2f} s of the daemon's processor time\n{}", what, wall.count(),
               DaemonSeconds() - used, shown ? fettle.Output() : "");
  }

  testing::TemporaryFolder folder_;
  testing::RunningDaemon daemon_;
};

}  // namespace
}  // namespace fettle

int main(int count, char** arguments) {
  const std::string what = count > 1 ? arguments[1] : "reader";
  const int size = count > 2 ? std::stoi(arguments[2]) : what == "reader" ? 1'000'000 : 100'000;
  if (what == "reader") {
    fettle::TimeReader(size);
  } else if (what == "fleet") {
    fettle::Bench().TimeFleet(size);
  } else {
    fettle::Bench().TimeImport(size, what == "dates");
  }
}
