"""The calls of ModelService."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from fettle import _beliefs, v1
from fettle._beliefs import BeliefLike, Beliefs
from fettle._columns_pb2 import UpdateColumns
from fettle._connection import FilePath
from fettle._files import PIECE_BYTES, Export, cut_into_pieces, join_pieces, read_model_files
from fettle._names import ModelName, model_name
from fettle._replies import Replies, send_batches
from fettle._results import Updates
from fettle._rows import Rows
from fettle._transport import Calls


class ModelCalls(Calls):
    def create_model(
        self,
        source: FilePath | Mapping[str, str | bytes] | v1.Model | v1.StoredModel,
        *,
        parameters: Mapping[str, float] | None = None,
        horizon: int | None = None,
        discount: float | None = None,
        idle: str | None = None,
        without_rules: bool = False,
        validate_only: bool = False,
        memory_limit: float | None = None,
    ) -> v1.StoredModel:
        """Checks a model and stores it, with any changes. The same model gives the same name.

        `source` is a file's path, a mapping from the names of files to their content, a `Model`, or
        a stored model to change.
        """
        request = v1.CreateModelRequest(
            overrides=v1.ModelOverrides(
                parameters=parameters,
                horizon=horizon,
                discount=discount,
                idle=idle,
                without_rules=without_rules,
            ),
            validate_only=validate_only,
            memory_limit=memory_limit,
        )
        if isinstance(source, v1.Model):
            request.model.CopyFrom(source)
        elif isinstance(source, v1.StoredModel):
            request.base_model = source.name
        else:
            given = source if isinstance(source, Mapping) else read_model_files(Path(source))
            files = {
                name: content.encode() if isinstance(content, str) else content
                for name, content in given.items()
            }
            if sum(map(len, files.values())) > PIECE_BYTES:
                first = v1.UploadModelRequest(
                    overrides=request.overrides,
                    validate_only=validate_only,
                    memory_limit=memory_limit,
                )
                return self._transport.upload(
                    v1.UploadModelRequest, lambda: cut_into_pieces(files, first), v1.StoredModel
                )
            request.files.files.extend(v1.File(name=name, content=files[name]) for name in files)
        return self._transport.call(request, v1.StoredModel, self._transport.retries.model_deadline)

    def get_model(self, model: ModelName) -> v1.StoredModel:
        """Gives a model with its definition."""
        return self._transport.call(v1.GetModelRequest(name=model_name(model)), v1.StoredModel)

    def list_models(self) -> list[v1.StoredModel]:
        pages = self._transport.pages(v1.ListModelsRequest(), v1.ListModelsResponse)
        return [model for page in pages for model in page.models]

    def export_model(self, model: ModelName, file_name: str) -> Export:
        """The name's ending tells the format: .yaml, .pomdp, .tra, .drn or .txt."""
        request = v1.DownloadModelRequest(name=model_name(model), file_name=file_name)
        return join_pieces(self._transport.download(request, v1.ExportPiece))

    def delete_model(self, model: ModelName, *, force: bool = False) -> None:
        """`force` deletes its policies too."""
        self._transport.delete(v1.DeleteModelRequest(name=model_name(model), force=force))

    def update(
        self,
        model: ModelName,
        belief: BeliefLike = None,
        *,
        action: str,
        inspection: str = "",
        reading: float | str | None = None,
        failed: bool = False,
        observed: Mapping[str, str] | None = None,
    ) -> v1.UpdatedBelief:
        """Applies Bayes' rule for one step, and stores nothing."""
        update = v1.Update(
            belief=_beliefs.belief_of(belief),
            report=_beliefs.step_report(action, inspection, reading, failed, observed),
        )
        request = v1.UpdateBeliefRequest(model=model_name(model), update=update)
        return self._transport.call(request, v1.UpdatedBelief)

    def update_batch(
        self,
        model: ModelName,
        beliefs: Beliefs | Sequence[v1.Belief] | None = None,
        *,
        action: ArrayLike,
        inspection: ArrayLike = "",
        reading: ArrayLike = "",
        failed: ArrayLike = False,
        observed: Mapping[str, ArrayLike] | None = None,
    ) -> Updates:
        """`update` for any number of rows. A reading of NaN is none."""
        rows = Rows(v1.Update).message("belief", _beliefs.belief_rows(beliefs))
        rows.message(
            "report", _beliefs.step_report_rows(action, inspection, reading, failed, observed)
        )
        request = v1.BatchUpdateBeliefsRequest(model=model_name(model))
        payloads = send_batches(self._transport, request, "updates", rows)
        return Updates(Replies(payloads, rows, v1.BatchUpdateBeliefsResponse, UpdateColumns))
