#include "server/kinds/kind.h"

#include "core/base/errors.h"
#include "server/kinds/continuous_kind.h"
#include "server/kinds/discrete/discrete_kind.h"
#include "server/kinds/interval_kind.h"
#include "server/kinds/system_kind.h"

namespace fettle::server {

absl::StatusOr<Exported> CompiledPolicy::Export(const ExportOptions& /*options*/) const {
  return absl::InvalidArgumentError(
      "only the policy of a stochastic system or a discrete POMDP can be exported");
}

absl::StatusOr<std::unique_ptr<Tracker>> CompiledModel::Resume(const v1::Belief& written) const {
  return Track(written);
}

absl::StatusOr<Exported> CompiledModel::Export(const ExportOptions& /*options*/) const {
  return FieldError("file_name", "must end in .yaml for this kind of model");
}

absl::Status CompiledModel::ValidateAbstract(const v1::AbstractOptions& /*options*/) const {
  return absl::InvalidArgumentError("only a stochastic system can be abstracted");
}

absl::StatusOr<AbstractedModel> CompiledModel::Abstract(const v1::AbstractOptions& options,
                                                        const JobContext& /*job*/) const {
  return CompiledModel::ValidateAbstract(options);
}

absl::StatusOr<std::shared_ptr<const CompiledModel>> Compile(const v1::Model& model,
                                                             std::size_t memory_bytes) {
  switch (model.kind_case()) {
    case v1::Model::kContinuousPomdp:
      return CompileContinuous(model);
    case v1::Model::kDiscretePomdp:
      return CompileDiscrete(model, memory_bytes);
    case v1::Model::kIntervalMdp:
      return CompileInterval(model);
    case v1::Model::kStochasticSystem:
      return CompileSystem(model, memory_bytes);
    default:
      break;
  }
  return absl::InvalidArgumentError(
      "the model states no problem; add 'continuous_pomdp', 'discrete_pomdp', 'interval_mdp' or "
      "'stochastic_system'");
}

}  // namespace fettle::server
