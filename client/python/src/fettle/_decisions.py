"""Forecasts, comparisons and reports."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from fettle import v1
from fettle._arrays import Time, as_timestamp
from fettle._assets import at_most_one
from fettle._beliefs import BeliefLike, belief_of
from fettle._connection import FilePath
from fettle._errors import FettleError, InvalidArgumentError
from fettle._files import write_whole
from fettle._jobs import OnProgress
from fettle._keywords import FitOptions, OwnRule, Span, as_list, rule_of, set_span
from fettle._names import AssetName, ModelName, PolicyName, asset_name, policy_name, subject_of
from fettle._records import RecordsCalls, Table
from fettle._results import Forecast


@dataclass(frozen=True)
class Report:
    """One page that needs no other file."""

    result: v1.ReportResult
    """Its summary and its warnings."""
    html: str = field(repr=False)

    def write(self, path: FilePath = "report.html", *, replace: bool = False) -> None:
        """Refuses a file that exists, unless `replace` is set."""
        write_whole({Path(path): self.html.encode()}, replace)


class DecisionCalls(RecordsCalls):
    def forecast(
        self,
        subject: PolicyName | AssetName | ModelName,
        belief: BeliefLike = None,
        *,
        no_action: bool = False,
        length: Span | None = None,
        levels: Sequence[float] | None = None,
        as_of: Time | None = None,
        as_of_step: int | None = None,
        episodes: int | None = None,
        seed: int = 0,
        time_limit: float | None = None,
    ) -> Forecast:
        """Says what lies ahead of an asset, or of a belief under a policy.

        With `no_action`, a model will do in place of the policy. `as_of` gives a belief its date.
        """
        at_most_one(as_of=as_of, as_of_step=as_of_step)
        request = v1.GetForecastRequest(
            belief=None if belief is None else belief_of(belief),
            as_of=as_timestamp("as_of", as_of),
            as_of_step=as_of_step,
            options=v1.ForecastOptions(
                no_action=no_action,
                levels=levels,
                episodes=episodes,
                seed=seed,
                time_limit=time_limit,
            ),
        )
        set_span(request.options, length)
        setattr(request, *subject_of(subject))
        if request.model and not no_action:
            raise InvalidArgumentError("a model has no policy: solve it, or give no_action=True")
        deadline = self._transport.retries.model_deadline
        return Forecast(self._transport.call(request, v1.Forecast, deadline))

    def compare(
        self,
        policy: PolicyName,
        *,
        episodes: int | None = None,
        seed: int = 0,
        threads: int = 0,
        time_limit: float | None = None,
        on_progress: OnProgress = None,
        **own_rule: Unpack[OwnRule],
    ) -> v1.CompareResult:
        """Measures a policy beside the usual rules, and beside your own if you give one."""
        options = v1.CompareOptions(
            own_rule=rule_of(own_rule),
            episodes=episodes,
            seed=seed,
            threads=threads,
            time_limit=time_limit,
        )
        task = v1.Task(compare=v1.CompareTask(policy=policy_name(policy), options=options))
        return self._run(task, on_progress).compare

    def report(
        self,
        policy: PolicyName = "",
        belief: BeliefLike = None,
        *,
        asset: AssetName | None = None,
        as_of: Time | None = None,
        records: Table | None = None,
        fit: FitOptions | None = None,
        no_action: bool = False,
        length: Span | None = None,
        episodes: int | None = None,
        seed: int = 0,
        fleet: bool = False,
        labels: Mapping[str, str] | None = None,
        budget: float | None = None,
        title: str = "",
        axes: Sequence[str] = (),
        on_progress: OnProgress = None,
        **own_rule: Unpack[OwnRule],
    ) -> Report:
        """Makes a page with each section that applies.

        `fit` holds the keywords of `Client.fit` for the `records`. Any of `fleet`, `labels` and
        `budget` adds a plan.
        """
        at_most_one(belief=belief, asset=asset)
        if fit and records is None:
            raise InvalidArgumentError("fit: needs records")
        planned = fleet or labels is not None or budget is not None
        task = v1.ReportTask(
            policy=policy_name(policy),
            belief=None if belief is None else belief_of(belief),
            asset=None if asset is None else asset_name(asset),
            as_of=as_timestamp("as_of", as_of),
            forecast=v1.ForecastOptions(no_action=no_action, seed=seed),
            compare=v1.CompareOptions(own_rule=rule_of(own_rule), episodes=episodes, seed=seed),
            fleet=v1.ReportTask.Fleet(labels=labels, budget=budget) if planned else None,
            title=title,
            axes=as_list(axes),
            fit=None if records is None else self._fit_task(records, fit or {}),
        )
        set_span(task.forecast, length)
        result = self._run(v1.Task(report=task), on_progress).report
        [page] = self.download_records(result.file).files.values()
        with contextlib.suppress(FettleError):  # It expires anyway.
            self.delete_records(result.file)
        return Report(result, page.decode())
