#include "server/kinds/kind.h"

#include "server/kinds/continuous_kind.h"
#include "server/kinds/interval_kind.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const CompiledModel>> Compile(const v1::Model& model) {
  switch (model.kind_case()) {
    case v1::Model::kContinuousPomdp:
      return CompileContinuous(model);
    case v1::Model::kIntervalMdp:
      return CompileInterval(model);
    default:
      break;
  }
  return absl::InvalidArgumentError(
      "the model states no problem; add 'continuous_pomdp' or 'interval_mdp'");
}

}  // namespace fettle::server
