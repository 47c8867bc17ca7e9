// Answers as text for people, and as JSON for scripts.

#pragma once

#include <string>

#include "fettle/v1/asset.pb.h"
#include "fettle/v1/job.pb.h"
#include "fettle/v1/model.pb.h"
#include "fettle/v1/policy.pb.h"

namespace fettle::cli {

// One line, with the fields' own names and with zeros.
std::string ToJson(const google::protobuf::Message& message);

std::string Number(double number);
std::string Time(const google::protobuf::Timestamp& time);

std::string Render(const v1::SolveResult& result);
std::string Render(const v1::SimulateResult& result);
std::string Render(const v1::AbstractResult& result);
std::string Render(const v1::Answer& answer);
std::string Render(const v1::UpdatedBelief& updated);
std::string Render(const v1::StoredModel& model);
std::string Render(const v1::ExportModelResponse& exported);
std::string Render(const v1::Policy& policy);
std::string Render(const v1::Job& job);
std::string Render(const v1::ListModelsResponse& list);
std::string Render(const v1::ListPoliciesResponse& list);
std::string Render(const v1::ListJobsResponse& list);
std::string Render(const v1::Asset& asset);
std::string Render(const v1::Event& event);
std::string Render(const v1::ListAssetsResponse& list);
std::string Render(const v1::ListEventsResponse& history);
std::string Render(const v1::WatchAssetsResponse& news);
std::string Render(const v1::MoveAssetsResponse& moves);
inline std::string Render(const google::protobuf::Empty& /*nothing*/) { return ""; }

// For a progress bar. A solve's end is not known ahead, so its bar shows the time that it has used.
double FractionDone(const v1::Job& job);
std::string ProgressLabel(const v1::Job& job);

}  // namespace fettle::cli
