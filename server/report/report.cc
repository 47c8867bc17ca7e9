#include "server/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/errors.h"
#include "server/assets/assets.h"
#include "server/decision/compare.h"
#include "server/decision/forecast.h"
#include "server/fit/fit.h"
#include "server/fleet/plan.h"
#include "server/records/shelf.h"
#include "server/registry/clock.h"
#include "server/report/page.h"
#include "server/report/policy_section.h"
#include "server/report/sections.h"
#include "server/rpc/status_text.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxTitleBytes = 200;
constexpr std::size_t kMaxUnitBytes = 24;
constexpr int kPlanItems = 40;
constexpr std::uint32_t kSmoothEpisodes = 1'000;
constexpr std::uint32_t kPatience = 20;
constexpr double kDrawingSeconds = 60;

// Gathers one report.
class Reporter {
 public:
  Reporter(const v1::ReportTask& task, const TaskResources& resources)
      : resources_(resources), findings_{.task = task} {}

  // The quick part, which finds what the task names and refuses what is wrong with it.
  absl::Status Check() {
    if (task().title().size() > kMaxTitleBytes) {
      return FieldError("title", fmt::format("past the limit of {} bytes", kMaxTitleBytes));
    }
    if (task().has_fit()) FETTLE_RETURN_IF_ERROR(ValidateFit(task().fit(), resources_));
    if (task().has_asset()) FETTLE_RETURN_IF_ERROR(FindAsset());
    const std::string& name = findings_.asset ? findings_.asset->policy() : task().policy();
    if (name.empty()) return CheckWithoutPolicy();
    FETTLE_ASSIGN_OR_RETURN(policy_, resources_.registry.FindPolicy(name));
    FETTLE_ASSIGN_OR_RETURN(model_, resources_.registry.FindModel(policy_->record.model()));
    findings_.policy = policy_->record;
    findings_.model = model_->record;
    FETTLE_RETURN_IF_ERROR(report::AxesOf(task(), model_->record.outline()).status());
    if (policy_->compiled->decider() == nullptr && AsksToLookAhead()) {
      return absl::InvalidArgumentError("only a POMDP has a forecast, or a rule to compare with");
    }
    if (task().compare().has_own_rule()) {
      FETTLE_RETURN_IF_ERROR(ValidateCompare(*model_, *policy_, task().compare()));
    }
    if (findings_.asset) return absl::OkStatus();
    v1::Query query;
    *query.mutable_belief() = task().belief();
    return policy_->Query(query, findings_.advice.emplace());
  }

  absl::StatusOr<v1::ReportResult> Run(const std::string& id, const JobContext& job) {
    const auto start = std::chrono::steady_clock::now();
    findings_.unix_seconds = Now().seconds();
    if (task().has_fit()) FETTLE_RETURN_IF_ERROR(Fit(job));
    if (task().has_fleet()) FETTLE_RETURN_IF_ERROR(Plan(job));
    if (policy_ && policy_->compiled->decider() != nullptr) {
      report::FindCondition(*policy_->compiled, findings_);
      if (findings_.advice) FETTLE_RETURN_IF_ERROR(Optional("forecast", Forecast(job)));
      FETTLE_RETURN_IF_ERROR(Optional("comparison", CompareRules(job)));
    }
    findings_.title = Title();
    if (model_) findings_.clock = ModelClock();

    Announce(job, "drawing");
    v1::ReportResult result;
    const auto draw_policy = [&](report::Element section) {
      const Limits limits = {kDrawingSeconds, resources_.memory_bytes, task().compare().threads(),
                             &job.pool};
      report::AddPolicy(section, *policy_->compiled, findings_, limits, job.stop);
    };
    const std::string html = report::WritePage(findings_, draw_policy, result);
    if (job.stop.stop_requested()) return absl::CancelledError("the report was cancelled");
    // Equal pages get names of their own, so that one client cannot delete another's.
    const std::string file_name = fmt::format("report-{}.html", id);
    FETTLE_RETURN_IF_ERROR(Persist(job.stop, [&] {
      FETTLE_ASSIGN_OR_RETURN(*result.mutable_file(),
                              RecordsShelf(resources_.database).Add(file_name, html));
      return absl::OkStatus();
    }));
    result.set_seconds(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return result;
  }

 private:
  const v1::ReportTask& task() const { return findings_.task; }

  bool AsksToLookAhead() const {
    return task().compare().has_own_rule() || task().forecast().no_action() ||
           task().forecast().length_case() != v1::ForecastOptions::LENGTH_NOT_SET;
  }

  static void Announce(const JobContext& job, const std::string& phase) {
    v1::Progress progress;
    progress.set_phase(phase);
    job.report(progress);
  }

  absl::Status CheckWithoutPolicy() const {
    if (task().has_belief() || !task().axes().empty() || AsksToLookAhead()) {
      return FieldError("policy", "needed for a belief, a map, a forecast or a rule");
    }
    if (task().has_fit() || task().has_fleet()) return absl::OkStatus();
    return absl::InvalidArgumentError("a report needs a policy, an asset, records or a fleet");
  }

  absl::Status FindAsset() {
    v1::GetAssetRequest request;
    request.set_name(task().asset());
    if (task().has_as_of()) *request.mutable_as_of() = task().as_of();
    v1::Asset& asset = findings_.asset.emplace();
    FETTLE_RETURN_IF_ERROR(Assets(resources_.database, resources_.registry).Get(request, asset));
    if (asset.has_recommendation()) findings_.advice = asset.recommendation();
    if (task().policy().empty() || task().policy() == asset.policy()) return absl::OkStatus();
    return FieldError(
        "policy", fmt::format("the asset is served by {}; leave the policy out", asset.policy()));
  }

  // A part that was not asked for by name, and is past some limit, does not cost the whole page.
  absl::Status Optional(std::string_view part, absl::Status status) {
    if (!absl::IsDeadlineExceeded(status) && !absl::IsResourceExhausted(status) &&
        !absl::IsFailedPrecondition(status) && !absl::IsOutOfRange(status)) {
      return status;
    }
    findings_.warnings.push_back(fmt::format("The {} is left out: {}.", part, TextOf(status)));
    return absl::OkStatus();
  }

  absl::Status Fit(const JobContext& job) {
    v1::FitTask fit = task().fit();
    // A model that was fitted to measurements knows the limit, on which its estimates depend.
    if (model_ && fit.options().limit().empty()) {
      const auto& parameters = model_->record.outline().parameters();
      if (parameters.contains("mean_rate") && parameters.contains("limit")) {
        fit.mutable_options()->set_limit(fmt::format("{}", parameters.at("limit")));
      }
    }
    FETTLE_ASSIGN_OR_RETURN(findings_.fit, RunFit(fit, resources_, job));
    return absl::OkStatus();
  }

  absl::Status Plan(const JobContext& job) {
    Announce(job, "planning");
    v1::PlanWorkRequest request;
    *request.mutable_labels() = task().fleet().labels();
    if (task().fleet().has_budget()) request.set_budget(task().fleet().budget());
    if (task().has_as_of()) *request.mutable_as_of() = task().as_of();
    request.set_max_items(kPlanItems);
    const PlanOptions options = {.threads = job.pool.threads(),
                                 .cancelled = [&] { return job.stop.stop_requested(); }};
    FETTLE_ASSIGN_OR_RETURN(findings_.plan,
                            MakePlan(request, resources_.database, resources_.registry, options));
    return absl::OkStatus();
  }

  absl::Status Forecast(const JobContext& job) {
    Announce(job, "forecasting");
    v1::GetForecastRequest request;
    *request.mutable_belief() = task().belief();
    if (task().has_as_of()) *request.mutable_as_of() = task().as_of();
    v1::ForecastOptions& options = *request.mutable_options() = task().forecast();
    options.mutable_levels()->Assign(report::kFanLevels.begin(), report::kFanLevels.end());
    const auto forecast = [&](const PolicyEntry* policy, std::optional<v1::Forecast>& kept) {
      v1::Forecast made;
      const auto cancelled = [&] { return job.stop.stop_requested(); };
      FETTLE_RETURN_IF_ERROR(
          findings_.asset
              ? MakeForecast(*model_, policy, *findings_.asset, options, cancelled, made)
              : MakeForecast(*model_, policy, request, cancelled, made));
      options.set_steps(made.rows_size() - 1);
      kept = std::move(made);
      return absl::OkStatus();
    };
    if (!options.no_action()) {
      FETTLE_RETURN_IF_ERROR(forecast(policy_.get(), findings_.forecast));
      // A quick answer's few episodes make a ragged fan, and a report can wait for more.
      const std::uint32_t quick = findings_.forecast->episodes();
      if (!options.has_episodes() && quick > 0 && quick < kSmoothEpisodes) {
        options.set_episodes(std::min(kSmoothEpisodes, kPatience * quick));
        FETTLE_RETURN_IF_ERROR(forecast(policy_.get(), findings_.forecast));
        options.clear_episodes();
      }
      if (model_->record.outline().idle().empty()) return absl::OkStatus();
    }
    options.set_no_action(true);
    return forecast(nullptr, findings_.neglect);
  }

  absl::Status CompareRules(const JobContext& job) {
    FETTLE_ASSIGN_OR_RETURN(findings_.comparison, Compare(*model_, *policy_, task().compare(),
                                                          resources_.memory_bytes, job));
    return absl::OkStatus();
  }

  report::Clock ModelClock() const {
    const v1::ModelOutline& outline = model_->record.outline();
    if (outline.has_step_length()) {
      const google::protobuf::Duration& length = outline.step_length();
      return report::Clock(static_cast<double>(length.seconds()) + length.nanos() * 1e-9);
    }
    // A fitted model that counts cycles, say, has its step in the unit of the records' times.
    const auto span = outline.parameters().find("step_span");
    if (!findings_.fit || !report::IsTheFittedModel(findings_) ||
        span == outline.parameters().end())
      return {};
    const auto& columns = findings_.fit->read().columns();
    if (!columns.contains("time")) return {};
    return report::Clock({report::Shortened(columns.at("time"), kMaxUnitBytes), span->second});
  }

  std::string Title() const {
    if (!task().title().empty()) return task().title();
    std::string title = model_ ? model_->definition.name() : "";
    if (title.empty() && findings_.fit) title = findings_.fit->read().file_name();
    if (title.empty()) title = model_ ? "Unnamed model" : "The fleet";
    if (findings_.asset) title += ": " + findings_.subject();
    return report::Shortened(title, kMaxTitleBytes);
  }

  TaskResources resources_;
  report::Findings findings_;
  std::shared_ptr<const ModelEntry> model_;
  std::shared_ptr<const PolicyEntry> policy_;
};

}  // namespace

absl::StatusOr<Work> PrepareReport(const v1::ReportTask& task, const TaskResources& resources) {
  Reporter checked(task, resources);
  FETTLE_RETURN_IF_ERROR(checked.Check());
  return [checked = std::move(checked)](const std::string& id,
                                        const JobContext& job) -> absl::StatusOr<v1::TaskResult> {
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_report(), Reporter(checked).Run(id, job));
    return result;
  };
}

}  // namespace fettle::server
