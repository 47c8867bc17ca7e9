// Writes a model without controls in other tools' formats. Numbers are written so that they are
// read back exactly. What a format cannot hold is refused, or named in a warning.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/imdp/model.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// A comment at the top of a file with rewards. The formats know no costs.
inline constexpr std::string_view kCostsRemark = "fettle:rewards-are-costs";

// Each adds files whose names start with `stem`, the main one first.
absl::Status WritePrism(const IntervalModel& model, const std::string& stem,
                        v1::ExportModelResponse& out);
absl::Status WriteDrn(const IntervalModel& model, const std::string& stem,
                      v1::ExportModelResponse& out);
absl::Status WriteBmdp(const IntervalModel& model, const std::string& stem,
                       v1::ExportModelResponse& out);

// The content of a new, empty file.
std::string& AddFile(const std::string& name, v1::ExportModelResponse& out);

}  // namespace fettle::server
