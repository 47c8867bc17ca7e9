// Answers as text for people, and as JSON for scripts.

#pragma once

#include <string>

#include "fettle/client.h"

namespace fettle::cli {

// One line, with the fields' own names and with zeros.
std::string ToJson(const google::protobuf::Message& message);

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
std::string Render(const v1::Records& records);
std::string Render(const v1::ListRecordsResponse& list);
std::string Render(const v1::FitResult& fit);
std::string Render(const v1::ImportResult& result);
std::string Render(const v1::FleetResult& result);
std::string Render(const v1::Plan& plan);
std::string Render(const v1::CompareResult& result);
std::string Render(const v1::ReportResult& result);
// With a row for `every` so many steps; 0 gives about a dozen rows.
std::string Render(const v1::Forecast& forecast, int every);
inline std::string Render(const google::protobuf::Empty& /*nothing*/) { return ""; }

// For a progress bar. A solve's end is not known ahead, so its bar shows the time that it has used.
double FractionDone(const v1::Job& job);
std::string ProgressLabel(const v1::Job& job);

}  // namespace fettle::cli
