#include "server/kinds/saved/alpha_forms.h"

#include <cmath>
#include <functional>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/solver/alpha_policy.h"
#include "core/discrete/solver/ruled_policy.h"
#include "core/pomdp/lookahead.h"
#include "server/kinds/saved/forms.h"

namespace fettle::server {
namespace {

using SavedStages = google::protobuf::RepeatedPtrField<saved::AlphaStage>;

void SaveStages(const PointModel& model, const Stages& stages, SavedStages& forms) {
  for (const Stage& stage : stages) {
    const int states = model.parts[stages.index.SituationOf(forms.size()).part].states;
    saved::AlphaStage& form = *forms.Add();
    form.mutable_values()->Reserve(stage.alphas.size() * states);
    for (int i = 0; i < stage.alphas.size(); ++i) {
      const Alpha& alpha = stage.alphas[i];
      form.add_actions(alpha.choice.action);
      form.add_inspections(alpha.choice.inspection);
      form.add_answers_alarm(alpha.answers_alarm);
      Append(std::span(alpha.values.get(), states), form.mutable_values());
    }
    for (int action = 0; action < stage.fresh_starts.size(); ++action) {
      for (const Prospect& prospect : stage.fresh_starts[action]) {
        saved::AlphaStage::FreshStart& start = *form.add_fresh_starts();
        start.set_action(action);
        start.set_cost(prospect.cost);
        Append(prospect.successors, start.mutable_successors());
      }
    }
  }
}

// The saved ones may lag behind the alphas, and the policy's answers are to stay as they were.
absl::Status RestoreFreshStarts(const saved::AlphaStage& form, Stage& stage) {
  auto start = form.fresh_starts().begin();
  for (int action = 0; action < stage.fresh_starts.size(); ++action) {
    for (Prospect& prospect : stage.fresh_starts[action]) {
      if (start == form.fresh_starts().end() || start->action() != action) break;
      const auto known = [&](int alpha) {
        return alpha >= Prospect::kUnreached && alpha < stage.alphas.size();
      };
      if (start->successors_size() != prospect.successors.size() ||
          !std::ranges::all_of(start->successors(), known)) {
        return Misfit("fresh starts");
      }
      prospect = {start->cost(), ToVector(start->successors())};
      ++start;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Stages>> RestoreStages(const PointModel& model,
                                                            const SavedStages& forms) {
  if (forms.size() != StageIndex(model).size()) return Misfit("steps");
  auto stages = std::make_shared<Stages>(model);
  Lookahead lookahead;
  for (int number = 0; number < forms.size(); ++number) {
    const saved::AlphaStage& form = forms[number];
    const Situation at = stages->index.SituationOf(number);
    const PointPart& part = model.parts[at.part];
    const std::size_t count = form.actions_size();
    if (count == 0 || form.inspections_size() != count || form.answers_alarm_size() != count ||
        form.values_size() != count * part.states || !AllBelow(form.actions(), model.actions()) ||
        !AllBelow(form.inspections(), part.sensors.size())) {
      return Misfit("alpha-vectors");
    }
    Stage& stage = (*stages)[number];
    const auto values = std::make_shared<const std::vector<double>>(ToVector(form.values()));
    for (int i = 0; i < count; ++i) {
      Alpha alpha = MakeAlpha(model, at, {form.actions(i), form.inspections(i)},
                              {values, values->data() + static_cast<std::size_t>(i) * part.states});
      alpha.answers_alarm = form.answers_alarm(i);
      stage.alphas.Add(std::move(alpha));
    }
    lookahead.RenewFreshStarts(model, stage);
    FETTLE_RETURN_IF_ERROR(RestoreFreshStarts(form, stage));
  }
  return stages;
}

bool Rises(const saved::Numbers& numbers) {
  const auto& values = numbers.values();
  const auto modest = [](double x) { return std::abs(x) < 1e155; };
  return std::ranges::all_of(values, modest) &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

absl::StatusOr<Partition> RestorePartition(const DiscreteModel& model,
                                           const saved::DiscretePolicy& form) {
  if (form.atoms_size() != model.states || form.parts_size() != model.states ||
      !AllBelow(form.parts(), model.states)) {
    return Misfit("states");
  }
  Partition partition = {.atom_of = ToVector(form.atoms()), .part_of = ToVector(form.parts())};
  partition.members.resize(std::ranges::max(partition.part_of) + 1);
  for (int state = 0; state < model.states; ++state) {
    std::vector<int>& members = partition.members[partition.part_of[state]];
    partition.place_in_part.push_back(static_cast<int>(members.size()));
    members.push_back(state);
  }
  if (std::ranges::any_of(partition.members, &std::vector<int>::empty)) return Misfit("parts");
  return partition;
}

absl::StatusOr<std::shared_ptr<const DiscretePolicy>> RestorePlain(
    std::shared_ptr<const DiscreteModel> model, const saved::DiscretePolicy& form) {
  FETTLE_ASSIGN_OR_RETURN(Partition partition, RestorePartition(*model, form));
  std::shared_ptr<const PartedModel> parted =
      MakePartedModel(std::move(model), std::move(partition));
  if (form.cost_unit() != parted->cost_unit ||
      form.certain_costs_size() * sizeof(double) != CertainCosts::Bytes(*parted)) {
    return Misfit("costs");
  }
  FETTLE_ASSIGN_OR_RETURN(auto stages, RestoreStages(parted->points, form.stages()));
  CertainCosts corners(*parted);
  const double* next = form.certain_costs().data();
  for (int corner = 0; corner < corners.corners(); ++corner) {
    for (double& cost : corners[corner]) cost = *next++;
  }
  return NewAlphaPolicy(std::move(parted), std::move(stages), std::move(corners),
                        form.least_at_start());
}

}  // namespace

void SaveLattice(const LatticePolicyParts& parts, saved::LatticePolicy& form) {
  const Lattice& lattice = parts.lattice;
  for (int axis = 0; axis < lattice.grid.size(); ++axis) {
    Append(std::span(lattice.reduction.directions()[axis]).first(lattice.reduction.model().size()),
           form.add_directions()->mutable_values());
    const Axis& along = lattice.grid.axis(axis);
    saved::Numbers& nodes = *form.add_nodes();
    for (int node = 0; node < along.nodes(); ++node) nodes.add_values(along.at(node));
  }
  for (const auto& edges : lattice.bin_edges) Append(edges, form.add_bin_edges()->mutable_values());
  form.set_cost_unit(lattice.cost_unit);
  form.set_reach(lattice.reach);
  form.set_negligible(lattice.detail.negligible);
  form.set_bin_width(lattice.detail.bin_width);
  SaveStages(lattice.point_model, parts.stages, *form.mutable_stages());
}

absl::StatusOr<std::shared_ptr<const ContinuousPolicy>> RestoreLattice(
    std::shared_ptr<const ContinuousModel> model, const saved::LatticePolicy& form) {
  if (form.nodes().empty() || form.nodes_size() > model->size() ||
      form.directions_size() != form.nodes_size()) {
    return Misfit("axes");
  }
  std::vector<Vector> directions;
  std::vector<Axis> axes;
  double nodes = 1;
  for (int axis = 0; axis < form.nodes_size(); ++axis) {
    const auto& weights = form.directions(axis).values();
    const saved::Numbers& points = form.nodes(axis);
    if (weights.size() != model->size() || points.values_size() < 2 || !Rises(points)) {
      return Misfit("axes");
    }
    std::ranges::copy(weights, directions.emplace_back().begin());
    if (!std::isnormal(Dot(directions.back(), directions.back()))) return Misfit("axes");
    axes.emplace_back(ToVector(points.values()));
    nodes *= points.values_size();
  }
  // So that the lattice is no larger than the bytes account for.
  if (form.stages().empty() || form.stages(0).values_size() < nodes) return Misfit("nodes");
  if (form.bin_edges_size() != model->inspections.size()) return Misfit("inspections");
  for (const double scale : {form.cost_unit(), form.reach(), form.negligible(), form.bin_width()}) {
    if (!(std::isfinite(scale) && scale > 0)) return Misfit("scales");
  }

  Lattice chosen = {.reduction = Reduction(*model, std::move(directions)),
                    .grid = Grid(std::move(axes)),
                    .detail = {form.negligible(), form.bin_width()},
                    .reach = form.reach(),
                    .cost_unit = form.cost_unit()};
  for (const auto& edges : form.bin_edges()) chosen.bin_edges.push_back(ToVector(edges.values()));
  std::shared_ptr<const Lattice> lattice = RebuildLattice(std::move(chosen));
  FETTLE_ASSIGN_OR_RETURN(auto stages, RestoreStages(lattice->point_model, form.stages()));
  // Numbers that pass one by one may still overflow together, and leave a belief on no node.
  Lattice::Scratch scratch;
  if (lattice->Project(model->InitialBelief().mixture, scratch).empty()) return Misfit("axes");
  return NewLatticePolicy(std::move(model), std::move(lattice), std::move(stages));
}

absl::StatusOr<std::string> SavePolicy(const DiscretePolicy& policy) {
  const RuledPolicyParts ruled = RuledPartsOf(policy);
  const AlphaPolicyParts parts = AlphaPartsOf(ruled.plain);
  saved::Policy whole;
  SaveCap(ruled.terms, whole);
  saved::DiscretePolicy& form = *whole.mutable_discrete();
  Append(parts.model.partition.atom_of, form.mutable_atoms());
  Append(parts.model.partition.part_of, form.mutable_parts());
  form.set_cost_unit(parts.model.cost_unit);
  SaveStages(parts.model.points, parts.stages, *form.mutable_stages());
  for (int corner = 0; corner < parts.corners.corners(); ++corner) {
    Append(parts.corners[corner], form.mutable_certain_costs());
  }
  form.set_least_at_start(parts.at_start);
  return Seal(whole);
}

absl::StatusOr<std::shared_ptr<const DiscretePolicy>> RestorePolicy(
    std::shared_ptr<const DiscreteModel> model, std::string_view bytes) {
  FETTLE_ASSIGN_OR_RETURN(const saved::Policy whole, Unseal(bytes));
  if (!whole.has_discrete()) return Misfit("kind");
  if (!model->rules.any()) return RestorePlain(std::move(model), whole.discrete());
  FETTLE_ASSIGN_OR_RETURN(const CapTerms terms, RestoreCap(whole, model->rules));
  FETTLE_ASSIGN_OR_RETURN(auto plain,
                          RestorePlain(PlainModel(*model, terms.price), whole.discrete()));
  return NewRuledPolicy(std::move(model), std::move(plain), terms);
}

}  // namespace fettle::server
