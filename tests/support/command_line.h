// Runs `fettle`, and reads what it prints.

#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle::testing {

using Words = std::vector<std::string>;

// The model file of most tests is their standard input.
constexpr char kInput[] = "/dev/stdin";

class Json {
 public:
  using Value = google::protobuf::Value;

  explicit Json(const std::string& text) {
    if (!google::protobuf::util::JsonStringToMessage(text, &value_).ok()) {
      throw std::runtime_error("not JSON: " + text);
    }
  }

  bool Has(const std::string& key) const { return value_.struct_value().fields().contains(key); }
  Json operator[](const std::string& key) const {
    if (!Has(key)) throw std::runtime_error("no key " + key);
    return Json(value_.struct_value().fields().at(key));
  }
  Json operator[](int index) const { return Json(value_.list_value().values().at(index)); }
  int size() const { return value_.list_value().values_size(); }
  double number() const { return value_.has_number_value() ? value_.number_value() : NAN; }
  std::string text() const { return value_.string_value(); }
  bool is_false() const { return value_.has_bool_value() && !value_.bool_value(); }

 private:
  explicit Json(Value value) : value_(std::move(value)) {}

  Value value_;
};

inline std::string Printed(const Words& arguments, const std::string& input = kWearModel) {
  Process fettle("fettle", arguments, {.input = input});
  if (fettle.Wait() != 0) throw std::runtime_error(fettle.Errors());
  return fettle.Output();
}

inline Json Answer(Words arguments, const std::string& input = kWearModel) {
  arguments.emplace_back("--json");
  return Json(Printed(arguments, input));
}

// What a run that must be refused said.
inline std::string Refusal(const Words& arguments, const std::string& input = kWearModel) {
  Process fettle("fettle", arguments, {.input = input});
  EXPECT_EQ(fettle.Wait(), 2);
  EXPECT_EQ(fettle.Output(), "");
  return fettle.Errors();
}

}  // namespace fettle::testing
