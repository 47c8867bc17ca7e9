"""The calls of PolicyService."""

from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from fettle import _beliefs, v1
from fettle._beliefs import BeliefLike, Beliefs
from fettle._columns_pb2 import AnswerColumns
from fettle._files import Export, join_pieces
from fettle._names import ModelName, PolicyName, model_name, policy_name
from fettle._replies import Replies, send_batches
from fettle._results import Answers
from fettle._rows import Rows
from fettle._transport import Calls


class PolicyCalls(Calls):
    def get_policy(self, policy: PolicyName) -> v1.Policy:
        return self._transport.call(v1.GetPolicyRequest(name=policy_name(policy)), v1.Policy)

    def list_policies(self, model: ModelName = "") -> list[v1.Policy]:
        """Those of one model, or of all."""
        request = v1.ListPoliciesRequest(parent=model_name(model))
        pages = self._transport.pages(request, v1.ListPoliciesResponse)
        return [policy for page in pages for policy in page.policies]

    def export_policy(self, policy: PolicyName, file_name: str, *, step: int = 0) -> Export:
        """The name's ending tells the format: .csv, .policy, .xml, .alpha or .dot."""
        request = v1.ExportPolicyRequest(name=policy_name(policy), file_name=file_name, step=step)
        return join_pieces(self._transport.download(request, v1.ExportPiece))

    def delete_policy(self, policy: PolicyName) -> None:
        self._transport.delete(v1.DeletePolicyRequest(name=policy_name(policy)))

    def query(
        self,
        policy: PolicyName,
        belief: BeliefLike = None,
        *,
        step: int | None = None,
        action: str = "",
        inspection: str = "",
        reading: float | str | None = None,
        failed: bool = False,
        observed: Mapping[str, str] | None = None,
        with_distribution: bool = False,
    ) -> v1.Answer:
        """Says what to do at a belief. `step` replaces the belief's own.

        With an `action` and what was seen after it, the belief is updated first, and the answer's
        `update` holds the new one.
        """
        report = _beliefs.step_report(action, inspection, reading, failed, observed)
        query = v1.Query(
            belief=_beliefs.belief_of(belief, step),
            report=report if report.ByteSize() else None,
            with_distribution=with_distribution,
        )
        request = v1.QueryPolicyRequest(policy=policy_name(policy), query=query)
        return self._transport.call(request, v1.Answer)

    def query_batch(
        self,
        policy: PolicyName,
        beliefs: Beliefs | Sequence[v1.Belief] | None = None,
        *,
        action: ArrayLike = "",
        inspection: ArrayLike = "",
        reading: ArrayLike = "",
        failed: ArrayLike = False,
        observed: Mapping[str, ArrayLike] | None = None,
        with_distribution: bool = False,
    ) -> Answers:
        """`query` for any number of rows. A reading of NaN is none."""
        reports = _beliefs.step_report_rows(action, inspection, reading, failed, observed)
        rows = Rows(v1.Query).message("belief", _beliefs.belief_rows(beliefs))
        rows.message("report", reports, reports.filled())
        rows.flags("with_distribution", with_distribution)
        request = v1.BatchQueryPolicyRequest(policy=policy_name(policy))
        payloads = send_batches(self._transport, request, "queries", rows)
        return Answers(Replies(payloads, rows, v1.BatchQueryPolicyResponse, AnswerColumns))
