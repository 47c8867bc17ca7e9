// A continuous POMDP's policy: the mixture backup's here, and a lattice's with the alpha-vectors.

#include <utility>

#include "core/base/errors.h"
#include "core/continuous/capped_policy.h"
#include "core/continuous/mixture/mixture_policy.h"
#include "server/kinds/saved/alpha_forms.h"
#include "server/kinds/saved/forms.h"

namespace fettle::server {
namespace {

using Form = saved::MixturePolicy;
using mixture::MixturePolicy;
using mixture::ValueTable;

void SaveTable(const ValueTable& table, Form::Table& form) {
  const int size = table.domain().size;
  Append(std::span(table.domain().min).first(size), form.mutable_domain_min());
  Append(std::span(table.domain().max).first(size), form.mutable_domain_max());
  for (const mixture::Component& component : table.components()) {
    Form::Component& added = *form.add_components();
    for (int row = 0; row < component.rank; ++row) {
      Append(std::span(component.rows[row]).first(size), added.mutable_rows());
      added.add_centres(component.centres[row]);
    }
  }
  for (int stage = 0; stage < table.count_stages(); ++stage) {
    Form::Stage& alphas = *form.add_stages();
    for (const mixture::Alpha& alpha : table.alphas(stage)) {
      Form::Alpha& added = *alphas.add_alphas();
      added.set_action(alpha.action);
      added.set_inspection(alpha.inspection);
      for (const Entry& term : alpha.terms) {
        added.add_components(term.index);
        added.add_weights(term.weight);
      }
    }
  }
}

absl::StatusOr<std::vector<mixture::Component>> RestoreComponents(const Form::Table& form,
                                                                  int size) {
  std::vector<mixture::Component> components;
  for (const Form::Component& saved : form.components()) {
    const int rank = saved.centres_size();
    if (rank > mixture::kMaxRank || saved.rows_size() != rank * size) return Misfit("components");
    mixture::Component& component = components.emplace_back(mixture::Component{.rank = rank});
    std::ranges::copy(saved.centres(), component.centres.begin());
    for (int i = 0; i < rank * size; ++i) component.rows[i / size][i % size] = saved.rows(i);
  }
  return components;
}

absl::StatusOr<std::vector<mixture::Alpha>> RestoreAlphas(const ContinuousModel& model,
                                                          const Form::Stage& form, int components) {
  std::vector<mixture::Alpha> alphas;
  for (const Form::Alpha& saved : form.alphas()) {
    if (!AllBelow(std::array{saved.action()}, model.actions.size()) ||
        !AllBelow(std::array{saved.inspection()}, model.inspections.size()) ||
        !AllBelow(saved.components(), components) ||
        saved.weights_size() != saved.components_size()) {
      return Misfit("alpha-functions");
    }
    mixture::Alpha& alpha = alphas.emplace_back(mixture::Alpha{saved.action(), saved.inspection()});
    for (int i = 0; i < saved.weights_size(); ++i) {
      alpha.terms.push_back({saved.components(i), saved.weights(i)});
    }
  }
  return alphas;
}

bool AlwaysHasAChoice(const ContinuousModel& model, const ValueTable& table) {
  const mixture::Calendar calendar(model);
  for (int stage = 0; stage < calendar.stages(); ++stage) {
    for (const bool failed : {false, model.announces_failure()}) {
      const mixture::Gate gate = calendar.GateOf(stage, failed);
      const auto is_open = [&](const mixture::Alpha& alpha) {
        return gate.Opens(alpha.action, alpha.inspection);
      };
      if (std::ranges::none_of(table.alphas(stage), is_open)) return false;
    }
  }
  return true;
}

absl::StatusOr<std::shared_ptr<const ValueTable>> RestoreTable(const ContinuousModel& model,
                                                               const Form::Table& form) {
  Range domain = {.size = model.size()};
  if (form.domain_min_size() != domain.size || form.domain_max_size() != domain.size) {
    return Misfit("variables");
  }
  if (form.stages().empty()) return Misfit("steps");
  std::ranges::copy(form.domain_min(), domain.min.begin());
  std::ranges::copy(form.domain_max(), domain.max.begin());
  FETTLE_ASSIGN_OR_RETURN(const auto components, RestoreComponents(form, domain.size));
  auto table =
      std::make_shared<ValueTable>(components, std::vector<int>(components.size(), 1), domain);
  for (const Form::Stage& stage : form.stages()) {
    FETTLE_ASSIGN_OR_RETURN(const auto alphas, RestoreAlphas(model, stage, form.components_size()));
    table->AddStage(alphas);
  }
  if (!AlwaysHasAChoice(model, *table)) return Misfit("actions");
  return table;
}

void SavePlain(const ContinuousPolicy& policy, saved::Policy& whole) {
  if (const std::optional<LatticePolicyParts> lattice = LatticePartsOf(policy)) {
    SaveLattice(*lattice, *whole.mutable_lattice());
  } else {
    const MixturePolicy::Parts& parts = dynamic_cast<const MixturePolicy&>(policy).parts();
    Form& form = *whole.mutable_mixture();
    SaveTable(*parts.main, *form.mutable_main());
    SaveTable(*parts.alternatives, *form.mutable_alternatives());
    Append(parts.offsets, form.mutable_offsets());
  }
}

absl::StatusOr<std::shared_ptr<const ContinuousPolicy>> RestorePlain(
    std::shared_ptr<const ContinuousModel> model, const saved::Policy& whole) {
  if (whole.has_lattice()) return RestoreLattice(std::move(model), whole.lattice());
  if (!whole.has_mixture()) return Misfit("kind");
  const Form& form = whole.mixture();
  if (form.offsets_size() < mixture::CountSteps(*model)) return Misfit("steps");
  MixturePolicy::Parts parts = {.offsets = ToVector(form.offsets())};
  FETTLE_ASSIGN_OR_RETURN(parts.main, RestoreTable(*model, form.main()));
  FETTLE_ASSIGN_OR_RETURN(parts.alternatives, RestoreTable(*model, form.alternatives()));
  return std::make_shared<MixturePolicy>(std::move(model), std::move(parts));
}

}  // namespace

absl::StatusOr<std::string> SavePolicy(const ContinuousPolicy& policy) {
  saved::Policy whole;
  const auto* capped = dynamic_cast<const CappedPolicy*>(&policy);
  if (capped != nullptr) SaveCap(capped->filter().terms(), whole);
  SavePlain(capped != nullptr ? capped->priced() : policy, whole);
  return Seal(whole);
}

absl::StatusOr<std::shared_ptr<const ContinuousPolicy>> RestorePolicy(
    std::shared_ptr<const ContinuousModel> model, std::string_view bytes) {
  FETTLE_ASSIGN_OR_RETURN(const saved::Policy whole, Unseal(bytes));
  if (!model->rules.max_failure_chance) return RestorePlain(std::move(model), whole);
  FETTLE_ASSIGN_OR_RETURN(const CapTerms terms, RestoreCap(whole, model->rules));
  FETTLE_ASSIGN_OR_RETURN(auto priced, RestorePlain(PricedModel(*model, terms.price), whole));
  return std::make_shared<CappedPolicy>(std::move(model), std::move(priced), terms);
}

}  // namespace fettle::server
