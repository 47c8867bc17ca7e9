// What every fitted model's file has: its heading, its step and its costs.

#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/fit/clock.h"

namespace fettle::server {

// What a model needs besides the wear. Its texts are the user's.
struct ModelBrief {
  std::string name;
  std::string file_name;
  std::string value_name;
  std::string value_unit;
  FitClock clock;
  double step = 1;
  double life = 1;
  double confidence = 0.95;
  std::optional<double> inspection_cost;
  std::optional<double> renewal_cost;
  std::optional<double> failure_cost;
  std::optional<double> discount;
  bool hidden_failure = false;

  // The one that was given, or one that looks about two lives ahead.
  double Discount() const;
};

struct ModelFile {
  std::string text;
  std::vector<std::string> blanks;

  template <typename... Arguments>
  void Line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  // One that has no value is written as a blank.
  void Parameter(std::string_view name, std::optional<double> value, std::string_view comment,
                 int digits = 15);

  // From the name to the parameters that the user gives and those of the clock.
  void Heading(const ModelBrief& brief, bool inspections);
  void Discount(const ModelBrief& brief);
};

// UTF-8 text as a YAML scalar on one line, which is also safe in a comment.
std::string Quoted(std::string_view text);

}  // namespace fettle::server
