// What the words and the times of a table are in one model's terms.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fettle/v1/asset.pb.h"
#include "server/fleet/gauge.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

// A model's actions, by their names in any letter case.
class Actions {
 public:
  explicit Actions(const ModelEntry& model);

  const std::vector<std::string>& names() const { return names_; }
  // Null if there is none.
  const std::string* Find(std::string_view text) const;
  absl::StatusOr<std::string> Require(std::string_view text) const;

 private:
  std::vector<std::string> names_;
};

// Immutable. Its errors say which option would settle the matter.
class Vocabulary {
 public:
  struct Inspection {
    std::string name;
    bool gives_number = false;
    std::optional<Gauge> gauge;
    std::map<std::string, std::string> results;  // By `RatingKey`.
    // By result: the first belief of a unit of unknown age, where the model's rules that out.
    std::map<std::string, v1::Belief> wide_beliefs;
    // The model has no inspection that sees anything, so a rating is the state itself.
    bool shows_state = false;
    absl::Status mismatch;  // Why it cannot have given the table's readings.
  };

  // Refuses a model that cannot read the table's times, or its readings at all. `by_row`: a column
  // names each reading's inspection.
  static absl::StatusOr<std::unique_ptr<const Vocabulary>> Of(
      std::shared_ptr<const ModelEntry> model, const v1::ImportTask& task,
      const records::Histories& histories, bool by_row);

  const ModelEntry& model() const { return *model_; }

  // That which `text` names or, if it is empty, that of the whole column of readings.
  absl::StatusOr<const Inspection*> InspectionFor(std::string_view text) const;

  const Actions& actions() const { return actions_; }
  const absl::StatusOr<std::string>& renewal() const { return renewal_; }

  // How much of the table's time one step is.
  double step() const { return step_; }

  // Whether the model was fitted to times that are numbers and yet no ages.
  bool has_calendar_clock() const;
  // Whether it matters which step it is, as for a turnaround or a horizon.
  bool counts_steps() const;
  bool announces_failure() const { return !forced_action_.empty(); }

 private:
  explicit Vocabulary(std::shared_ptr<const ModelEntry> model);

  void FindInspections();
  void FindWideBeliefs(Inspection& inspection) const;
  absl::StatusOr<const Inspection*> FindUsualInspection(const records::Histories& histories) const;
  absl::StatusOr<std::string> FindRenewal() const;

  std::shared_ptr<const ModelEntry> model_;
  Actions actions_;
  std::string forced_action_;
  absl::StatusOr<std::string> renewal_;
  std::vector<Inspection> inspections_;  // Those that see something.
  absl::StatusOr<const Inspection*> usual_;
  double step_ = 1;
};

}  // namespace fettle::server
