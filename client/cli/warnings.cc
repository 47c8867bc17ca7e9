#include "client/cli/warnings.h"

#include <algorithm>

namespace fettle::cli {
namespace {

constexpr char kUnchecked[] =
    "The value is unchecked: nothing has shown that the policy achieves it.";
constexpr char kSurprise[] =
    "A surprise: the belief all but ruled out what was seen. Check it, and the model.";

// `Reply` is an asset or an event.
template <typename Reply>
Warnings WarningsOfAdvice(const Reply& reply) {
  Warnings warnings = reply.has_recommendation() ? WarningsOf(reply.recommendation()) : Warnings();
  warnings.insert(warnings.begin(), reply.warnings().begin(), reply.warnings().end());
  if (reply.surprise()) warnings.insert(warnings.begin(), kSurprise);
  return warnings;
}

}  // namespace

Warnings WarningsOf(const v1::SolveResult& result) {
  Warnings warnings(result.warnings().begin(), result.warnings().end());
  if (result.stop_reason() != v1::STOP_REASON_CONVERGED) {
    warnings.emplace_back("The solve stopped before it converged, so a better policy may exist.");
  }
  if (!result.value_checked()) warnings.emplace_back(kUnchecked);
  return warnings;
}

Warnings WarningsOf(const v1::Answer& answer) {
  Warnings warnings = WarningsOf(answer.update());
  warnings.insert(warnings.end(), answer.warnings().begin(), answer.warnings().end());
  if (!answer.value_checked()) warnings.emplace_back(kUnchecked);
  return warnings;
}

Warnings WarningsOf(const v1::UpdatedBelief& updated) {
  if (!updated.surprise()) return {};
  return {kSurprise};
}

Warnings WarningsOf(const v1::Policy& policy) { return WarningsOf(policy.result()); }

Warnings WarningsOf(const v1::Job& job) {
  const v1::TaskResult& result = job.result();
  if (result.has_solve()) return WarningsOf(result.solve());
  const auto* kind = v1::TaskResult::descriptor()->FindFieldByNumber(result.kind_case());
  if (kind == nullptr) return {};
  return WarningsOf(v1::TaskResult::GetReflection()->GetMessage(result, kind));
}

Warnings WarningsOf(const v1::Asset& asset) { return WarningsOfAdvice(asset); }

Warnings WarningsOf(const v1::Event& event) { return WarningsOfAdvice(event); }

Warnings WarningsOf(const v1::ListAssetsResponse& list) {
  const auto count = std::ranges::count_if(
      list.assets(), [](const v1::Asset& asset) { return !WarningsOf(asset).empty(); });
  if (count == 0) return {};
  return {std::to_string(count) + " of these assets have warnings, which 'asset show' prints."};
}

Warnings WarningsOf(const google::protobuf::Message& answer) {
  const auto* field = answer.GetDescriptor()->FindFieldByName("warnings");
  Warnings warnings;
  for (int i = 0; field != nullptr && i < answer.GetReflection()->FieldSize(answer, field); ++i) {
    warnings.push_back(answer.GetReflection()->GetRepeatedString(answer, field, i));
  }
  return warnings;
}

}  // namespace fettle::cli
