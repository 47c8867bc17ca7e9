#include "server/fleet/needs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/assets/advisers.h"
#include "server/assets/replay.h"
#include "server/assets/rows.h"
#include "server/kinds/decider.h"
#include "server/rpc/status_text.h"
#include "server/store/database.h"

namespace fettle::server {
namespace {

constexpr int kPageSize = 500;
constexpr int kMaxAssets = 2'000'000;

// Hands out the assets' heads, a page at a time. Thread-safe.
class Pages {
 public:
  Pages(store::Database& database, const Labels& labels) : database_(database), labels_(labels) {}

  // Empty at the end.
  absl::StatusOr<store::Rows> Next() {
    const std::scoped_lock lock(mutex_);
    store::Rows rows;
    if (ended_) return rows;
    FETTLE_RETURN_IF_ERROR(database_.Read([&](store::ReadTransaction& snapshot) {
      FETTLE_ASSIGN_OR_RETURN(rows, ReadHeads(snapshot, labels_, after_, kPageSize));
      return absl::OkStatus();
    }));
    ended_ = rows.size() < kPageSize;
    if (!rows.empty()) after_ = kAssetPrefix + rows.back()[0].bytes;
    if ((count_ += static_cast<int>(rows.size())) <= kMaxAssets) return rows;
    return FieldError("labels", fmt::format("past the limit of {} assets in a plan", kMaxAssets));
  }

  void End() {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
  }

  int count() const { return count_; }

 private:
  store::Database& database_;
  const Labels& labels_;
  std::mutex mutex_;
  std::string after_ = kAssetPrefix;
  bool ended_ = false;
  int count_ = 0;
};

// Running costs are no work, and what is on order took its money when it was ordered.
double PriceOf(const PricedChoice& choice, const std::string& idle, const v1::Belief& belief) {
  double action =
      choice.action == idle || choice.action == belief.ordered() ? 0 : choice.action_price;
  if (choice.committed_price > 0) action = choice.committed_price;
  return std::max(0.0, action) + std::max(0.0, choice.inspection_price);
}

std::string_view WhyForced(const v1::Belief& belief, const v1::Model& model, bool may_idle,
                           bool has_idle) {
  const v1::Rules& rules = model.has_continuous_pomdp() ? model.continuous_pomdp().rules()
                                                        : model.discrete_pomdp().rules();
  if (may_idle)
    return rules.has_inspect() ? "an inspection is due" : "every inspection has a price";
  if (belief.failed()) return "it has failed";
  if (!belief.ordered().empty() && belief.due_in() == 0) return "its order is due";
  if (!rules.max_failure_chance().empty()) return "its chance of failure would pass the cap";
  return has_idle ? "its model does not let it idle" : "every choice has a price";
}

// Asking for the answer takes as long as pricing did, so that is spared where it cannot warn.
bool AnswerMayWarn(const ModelEntry& model, const v1::UpdatedBelief& summary) {
  if (!model.definition.has_continuous_pomdp() ||
      !model.definition.continuous_pomdp().rules().max_failure_chance().empty()) {
    return true;
  }
  return std::ranges::any_of(model.record.outline().variables(), [&](const auto& variable) {
    const double mean = summary.mean().at(variable.name());
    return !(mean >= variable.min() && mean <= variable.max());
  });
}

// Sentences, or nothing. A policy that is unchecked as a whole is counted elsewhere.
absl::StatusOr<std::string> WarningOf(const StoredAsset& head, const Adviser& adviser,
                                      const v1::UpdatedBelief& summary) {
  std::vector<std::string> sentences;
  if (summary.surprise()) sentences.emplace_back("Its latest report was a surprise.");
  if (!head.awaited().empty()) sentences.emplace_back("It amends an event that has not arrived.");
  if (AnswerMayWarn(*adviser.model, summary)) {
    v1::Query query;
    *query.mutable_belief() = summary.belief();
    v1::Answer answer;
    FETTLE_RETURN_IF_ERROR(adviser.policy->Query(query, answer));
    sentences.insert(sentences.end(), answer.warnings().begin(), answer.warnings().end());
    if (!answer.value_checked() && adviser.policy->values_checked()) {
      sentences.emplace_back("Its values are unchecked.");
    }
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

// One thread's share.
class Assessor {
 public:
  Assessor(store::Database& database, AdviserCache& cache, absl::Time time, bool time_is_given)
      : database_(database), cache_(cache), time_(time), time_is_given_(time_is_given) {}

  absl::Status Take(const store::Rows& page) {
    // Only for one page, so that a fleet of many policies need not fit in memory.
    std::map<std::string, absl::StatusOr<Adviser>> advisers;
    StoredAsset head;
    for (const store::Row& row : page) {
      FETTLE_RETURN_IF_ERROR(ParseHead(row, head));
      const std::string& policy = head.record().policy();
      auto adviser = advisers.find(policy);
      if (adviser == advisers.end()) adviser = advisers.emplace(policy, Fetch(policy)).first;
      absl::StatusOr<Need> need = adviser->second.ok()
                                      ? Assess(row[0].bytes, head, *adviser->second)
                                      : adviser->second.status();
      if (absl::IsUnavailable(need.status())) return need.status();
      if (!need.ok()) {
        v1::Plan::Unadvised& unadvised = found_.unadvised.emplace_back();
        unadvised.set_asset(head.record().name());
        unadvised.set_reason(TextOf(need.status()));
        continue;
      }
      found_.unchecked += !adviser->second->policy->values_checked();
      if (need->least.idle && need->options.empty() && need->warning.empty()) continue;
      need->id = row[0].bytes;
      found_.needs.push_back(*std::move(need));
    }
    return absl::OkStatus();
  }

  void MoveTo(Needs& all) && {
    std::ranges::move(found_.needs, std::back_inserter(all.needs));
    std::ranges::move(found_.unadvised, std::back_inserter(all.unadvised));
    all.unchecked += found_.unchecked;
    all.step_lengths.merge(found_.step_lengths);
    all.names.push_back(std::move(names_));
  }

 private:
  absl::StatusOr<Adviser> Fetch(const std::string& policy) {
    FETTLE_ASSIGN_OR_RETURN(Adviser adviser, cache_.Fetch(policy));
    if (adviser.policy->compiled->decider() == nullptr) {
      return absl::FailedPreconditionError("its model is no POMDP, so its choices have no prices");
    }
    if (const v1::Model& model = adviser.model->definition; model.has_step_length()) {
      found_.step_lengths.insert(absl::Seconds(model.step_length().seconds()));
    }
    return adviser;
  }

  absl::StatusOr<Need> Assess(const std::string& id, const StoredAsset& head,
                              const Adviser& adviser) {
    FETTLE_ASSIGN_OR_RETURN(Replay replay, Replay::From(head, *adviser.model));
    std::int64_t step = replay.step();
    if (replay.calendar().dated()) {
      FETTLE_ASSIGN_OR_RETURN(const std::int64_t place,
                              replay.calendar().PlaceOfTime("as_of", time_));
      if (time_is_given_ && place < replay.place()) {
        FETTLE_ASSIGN_OR_RETURN(replay, ReplayUntil(id, head, *adviser.model, place));
      }
      step = replay.calendar().StepAt(place);
    }
    // Assets that were never reported on have the most steps to catch up, and differ only in those.
    const bool blank =
        !head.has_latest() && !head.record().has_first_belief() && head.awaited().empty();
    if (!blank) return AssessAt(step, head, replay, adviser);
    const std::pair key(Keep(head.record().policy()), step);
    if (!blanks_.contains(key)) blanks_.emplace(key, AssessAt(step, head, replay, adviser));
    return blanks_.at(key);
  }

  absl::StatusOr<Replay> ReplayUntil(const std::string& id, const StoredAsset& head,
                                     const ModelEntry& model, std::int64_t place) {
    std::optional<Checkpoint> earlier;
    FETTLE_RETURN_IF_ERROR(database_.Read([&](store::ReadTransaction& snapshot) {
      FETTLE_ASSIGN_OR_RETURN(earlier, ReadCheckpointBefore(snapshot, id, place + 1));
      return absl::OkStatus();
    }));
    return Replay::From(head.record(), model, earlier ? &*earlier : nullptr);
  }

  absl::StatusOr<Need> AssessAt(std::int64_t step, const StoredAsset& head, Replay& replay,
                                const Adviser& adviser) {
    FETTLE_RETURN_IF_ERROR(replay.IdleUntil(step));
    v1::UpdatedBelief summary;
    replay.tracker().Summarise(summary);
    summary.set_surprise(replay.surprise());
    const v1::Belief& belief = summary.belief();
    FETTLE_ASSIGN_OR_RETURN(std::vector<PricedChoice> choices,
                            adviser.policy->compiled->decider()->Price(belief));
    std::erase_if(choices, [](const PricedChoice& choice) {
      return !std::isfinite(choice.value + choice.action_price + choice.inspection_price +
                            choice.committed_price);
    });
    if (choices.empty()) return absl::FailedPreconditionError("no choice has a finite value");

    const std::string& idle = adviser.model->record.outline().idle();
    const auto price = [&](const PricedChoice& choice) { return PriceOf(choice, idle, belief); };
    const auto idles = [&](const PricedChoice& choice) { return choice.action == idle; };
    std::ranges::sort(choices, {}, [&](const PricedChoice& choice) {
      return std::tuple(price(choice), !idles(choice), choice.value);
    });
    const PricedChoice& least = choices.front();
    const auto named = [&](const PricedChoice& choice) {
      return Choice{Keep(choice.action), Keep(choice.inspection),
                    idles(choice) && price(choice) == 0};
    };
    Need need{.policy = Keep(adviser.policy->record.name()),
              .least = named(least),
              .least_price = price(least)};
    if (need.least_price > 0 || belief.failed() || (!idle.empty() && !idles(least))) {
      need.forced = WhyForced(belief, adviser.model->definition,
                              std::ranges::any_of(choices, idles), !idle.empty());
    }
    for (const PricedChoice& choice : choices) {
      const double saving = least.value - choice.value;
      if (saving <= (need.options.empty() ? 0 : need.options.back().saving)) continue;
      need.options.push_back({price(choice) - need.least_price, saving});
      need.choices.push_back(named(choice));
    }
    FETTLE_ASSIGN_OR_RETURN(need.warning, WarningOf(head, adviser, summary));
    return need;
  }

  std::string_view Keep(std::string_view name) {
    const auto found = names_.find(name);
    return found != names_.end() ? *found : *names_.emplace(name).first;
  }

  store::Database& database_;
  AdviserCache& cache_;
  const absl::Time time_;
  const bool time_is_given_;
  Needs found_;
  std::set<std::string, std::less<>> names_;
  std::map<std::pair<std::string_view, std::int64_t>, absl::StatusOr<Need>> blanks_;
};

}  // namespace

absl::StatusOr<Needs> FindNeeds(const v1::PlanWorkRequest& request, absl::Time time,
                                store::Database& database, Registry& registry,
                                const PlanOptions& options) {
  AdviserCache cache(registry);
  Pages pages(database, request.labels());
  std::deque<Assessor> assessors;
  const auto work = [&](Assessor& assessor, const std::function<bool()>& cancelled) {
    const absl::Cleanup end = [&] { pages.End(); };
    while (!cancelled || !cancelled()) {
      FETTLE_ASSIGN_OR_RETURN(const store::Rows page, pages.Next());
      if (page.empty()) return absl::OkStatus();
      FETTLE_RETURN_IF_ERROR(assessor.Take(page));
    }
    return absl::CancelledError("the plan was cancelled");
  };
  std::vector<std::future<absl::Status>> helpers;
  for (int i = 0; i < std::max(1, options.threads); ++i) {
    Assessor& assessor = assessors.emplace_back(database, cache, time, request.has_as_of());
    if (i > 0) helpers.push_back(std::async(std::launch::async, work, std::ref(assessor), nullptr));
  }
  absl::Status status = work(assessors.front(), options.cancelled);
  for (std::future<absl::Status>& helper : helpers) status.Update(helper.get());
  FETTLE_RETURN_IF_ERROR(status);

  Needs all{.asset_count = pages.count()};
  for (Assessor& assessor : assessors) std::move(assessor).MoveTo(all);
  std::ranges::sort(all.needs, {}, &Need::id);
  std::ranges::sort(all.unadvised, {}, &v1::Plan::Unadvised::asset);
  return all;
}

}  // namespace fettle::server
