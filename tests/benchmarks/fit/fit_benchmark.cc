// fit_benchmark coverage|choice|ratings [FITS]: how fits to simulated records turn out.
// fit_benchmark records NAME: prints a million rows, for timing `fettle fit`.

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "tests/core/fit/simulated.h"

namespace fettle::fit {
namespace {

WearStudy With(WearStudy study, Parameter parameter, double value) {
  study.truth.*parameter = value;
  return study;
}

WearStudy Sized(WearStudy study, int lives, int readings) {
  study.lives = lives;
  study.readings = readings;
  return study;
}

std::vector<std::pair<std::string, WearStudy>> WearStudies() {
  return {{"drift, 15 lives", DriftStudy()},
          {"drift, 10 lives, exact gauge", Sized(With(DriftStudy(), &Wear::gauge_sd, 0), 10, 12)},
          {"drift, 10 lives, no diffusion", Sized(With(DriftStudy(), &Wear::diffusion, 0), 10, 12)},
          {"drift, 60 lives", Sized(DriftStudy(), 60, 12)},
          {"random rate, 3 lives of 5", Sized(RandomRateStudy(), 3, 5)},
          {"random rate, 15 lives", RandomRateStudy()},
          {"random rate, 10 lives of 5", Sized(RandomRateStudy(), 10, 5)},
          {"random rate, 5 lives", Sized(RandomRateStudy(), 5, 12)},
          {"random rate, 15 lives, small spread", With(RandomRateStudy(), &Wear::rate_sd, 0.02)},
          {"power law, 15 lives", PowerLawStudy()},
          {"power law, 10 lives, 4% gauge",
           Sized(With(PowerLawStudy(), &Wear::gauge_sd, 0.04), 10, 12)},
          {"power law, 15 lives, starts vary", With(PowerLawStudy(), &Wear::start_sd, 0.05)}};
}

void PrintCoverage(int fits) {
  const std::vector<std::pair<Parameter, std::string>> names = {
      {&Wear::rate, "rate"},           {&Wear::rate_sd, "rate_sd"},   {&Wear::exponent, "exponent"},
      {&Wear::diffusion, "diffusion"}, {&Wear::gauge_sd, "gauge_sd"}, {&Wear::start, "start"},
      {&Wear::start_sd, "start_sd"}};
  for (const auto& [title, study] : WearStudies()) {
    fmt::print("{:<36}", title);
    for (const auto& [parameter, share] : Coverage(study, fits)) {
      for (const auto& [named, name] : names) {
        if (named == parameter) fmt::print(" {} {:.3f}", name, share);
      }
    }
    fmt::print("\n");
  }
}

void PrintChoices(int fits) {
  for (const auto& [title, study] : WearStudies()) {
    auto shares = Choices(study, fits);
    fmt::print("{:<36} drift {:.2f} random-rate {:.2f} power-law {:.2f} refused {:.3f}\n", title,
               shares[Form::kDrift], shares[Form::kRandomRate], shares[Form::kPowerLaw],
               shares[std::nullopt]);
  }
}

void PrintRatings(int fits) {
  const std::vector<std::pair<std::string, RatingStudy>> studies = {
      {"4 ratings, 20 lives of 12", {Ladder(4, 0.2, 0.08), 20, 12}},
      {"4 ratings, 100 lives of 12", {Ladder(4, 0.2, 0.08), 100, 12}},
      {"5 ratings, 100 lives of 8, uneven", {Ladder(5, 0.02, 0.1), 100, 8, 10, 30}},
      {"4 ratings, 20 lives of 12, exact", {Ladder(4, 0.2, 0), 20, 12}}};
  for (const auto& [title, study] : studies) {
    const bool exact = study.truth.shows[0][0] == 1;
    const RatingCoverage coverage = Coverage(study, fits, exact);
    fmt::print("{:<36} staying {:.3f} true report {} all {:.3f}\n", title, coverage.moves,
               exact ? "-" : fmt::format("{:.3f}", coverage.shows), coverage.all);
  }
}

bool PrintRecords(const std::string& name) {
  WearStudy slow = PowerLawStudy();
  slow.truth.rate = 2e-6;
  slow.truth.rate_sd = 3e-7;
  slow.truth.diffusion = 3e-5;
  Lives lives;
  if (name == "short") lives = Simulate(Sized(RandomRateStudy(), 200'000, 5), 1);
  if (name == "short-power") lives = Simulate(Sized(PowerLawStudy(), 125'000, 8), 1);
  if (name == "long") lives = Simulate(Sized(RandomRateStudy(), 5, 200'000), 1);
  if (name == "long-power") lives = Simulate(Sized(slow, 5, 200'000), 1);
  if (name == "ratings")
    lives = Simulate(RatingStudy{Ladder(5, 0.02, 0.1), 100'000, 10, 10, 30}, 1);
  if (name == "ratings-9") lives = Simulate(RatingStudy{Ladder(9, 0.2, 0.1), 50'000, 20, 1, 3}, 1);
  if (lives.size() == 0) return false;
  fmt::print("unit,time,value\n");
  for (const Life& life : lives.all()) {
    for (const Reading& reading : lives.of(life)) {
      fmt::print("U{},{:.3f},{:.9g}\n", life.unit, reading.age, reading.value);
    }
  }
  return true;
}

}  // namespace
}  // namespace fettle::fit

int main(int count, char** texts) {
  namespace fit = fettle::fit;
  const std::vector<std::string> arguments(texts + 1, texts + count);
  const std::map<std::string, void (*)(int)> studies = {{"coverage", fit::PrintCoverage},
                                                        {"choice", fit::PrintChoices},
                                                        {"ratings", fit::PrintRatings}};
  if (!arguments.empty() && studies.contains(arguments[0])) {
    studies.at(arguments[0])(arguments.size() > 1 ? std::stoi(arguments[1]) : 500);
    return 0;
  }
  if (arguments.size() == 2 && arguments[0] == "records" && fit::PrintRecords(arguments[1]))
    return 0;
  fmt::print(stderr,
             "usage: fit_benchmark coverage|choice|ratings [FITS]\n"
             "       fit_benchmark records short|short-power|long|long-power|ratings|ratings-9\n");
  return 2;
}
