// The API's interval MDP as the core takes it.

#pragma once

#include "core/imdp/spec.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// The result views a table's coefficients, so `model` must outlive it.
IntervalSpec ToIntervalSpec(const v1::Model& model);

using ControlMessages = google::protobuf::RepeatedPtrField<v1::IntervalMdp::Control>;

std::vector<ControlSpec> FromProto(const ControlMessages& controls);

void ToProto(const TableSpec& spec, v1::IntervalTable& table);

}  // namespace fettle::server
