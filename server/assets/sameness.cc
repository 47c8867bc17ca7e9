#include "server/assets/sameness.h"

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <optional>

#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

using google::protobuf::util::MessageDifferencer;

std::optional<v1::Belief> AsRead(const ModelEntry& model, const v1::Belief& sent) {
  const auto tracker = model.compiled->Track(sent);
  if (!tracker.ok()) return std::nullopt;
  v1::Belief read;
  (*tracker)->Write(read);
  return read;
}

v1::Belief StateIn(const v1::Report& report) {
  v1::Belief belief;
  if (report.has_state()) belief.set_state(report.state());
  if (report.has_point()) *belief.mutable_point() = report.point();
  return belief;
}

// A gauge's reading becomes a number. Any other is a name, even if it looks like a number.
void Standardise(const v1::ModelOutline& outline, v1::Reading& reading) {
  const bool gauge = std::ranges::any_of(outline.inspections(), [&](const auto& inspection) {
    return inspection.name() == reading.inspection() && inspection.gives_reading();
  });
  if (!gauge && reading.has_reading()) reading.set_result(fmt::to_string(reading.reading()));
  if (!gauge || !reading.has_result()) return;
  const absl::StatusOr<double> number = ParseNumber(reading.result());
  if (number.ok()) reading.set_reading(*number);
}

// Without the report's state.
v1::Event ContentOf(const v1::ModelOutline& outline, const v1::Event& event) {
  v1::Event content;
  content.set_kind(event.kind());
  v1::Report& report = *content.mutable_report() = event.report();
  report.clear_known();
  for (v1::Reading& reading : *report.mutable_readings()) Standardise(outline, reading);
  *content.mutable_annotations() = event.annotations();
  *content.mutable_labels() = event.labels();
  auto& removed = *content.mutable_removed_labels() = event.removed_labels();
  std::sort(removed.begin(), removed.end());
  if (event.kind() == v1::Event::KIND_MOVED || event.kind() == v1::Event::KIND_CREATED) {
    content.set_policy(event.policy());
  }
  return content;
}

}  // namespace

bool SameBelief(const ModelEntry& model, const v1::Belief& a, const v1::Belief& b) {
  if (MessageDifferencer::Equals(a, b)) return true;
  const std::optional<v1::Belief> first = AsRead(model, a);
  const std::optional<v1::Belief> second = AsRead(model, b);
  return first && second && MessageDifferencer::Equals(*first, *second);
}

bool SameState(const ModelEntry& model, const v1::Report& a, const v1::Report& b) {
  // A state that is left out must not pass for the model's first.
  return (a.has_state() || a.has_point()) == (b.has_state() || b.has_point()) &&
         SameBelief(model, StateIn(a), StateIn(b));
}

bool SameContent(const ModelEntry& model, const v1::Event& a, const v1::Event& b) {
  const v1::ModelOutline& outline = model.record.outline();
  return MessageDifferencer::Equals(ContentOf(outline, a), ContentOf(outline, b)) &&
         SameState(model, a.report(), b.report());
}

}  // namespace fettle::server
