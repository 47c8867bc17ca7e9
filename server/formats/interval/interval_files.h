// Interval MDPs from and to other tools' files, whose ending tells the format.

#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/imdp/model.h"
#include "fettle/v1/model.pb.h"
#include "server/formats/model_files.h"

namespace fettle::server {

bool IsIntervalFile(const std::string& name);

// The main file must be one of those.
absl::StatusOr<ModelDraft> ReadIntervalFiles(const v1::FileSet& files);

// Makes a .pctl or .props among the files the default property of an interval MDP that has none.
absl::Status AddPropertyFile(const v1::FileSet& files, v1::Model& model);

// `property` is the model's default, which goes in a .pctl.
absl::StatusOr<v1::ExportModelResponse> WriteIntervalFiles(const IntervalModel& model,
                                                           const std::string& property,
                                                           const std::string& file_name);

}  // namespace fettle::server
