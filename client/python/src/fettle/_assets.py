"""The calls of AssetService."""

import time as clock
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fettle import v1
from fettle._arrays import Time, as_timestamp
from fettle._beliefs import BeliefLike, belief_of, set_seen
from fettle._errors import InvalidArgumentError
from fettle._names import ASSETS, AssetName, PolicyName, asset_name, policy_name
from fettle._replies import send_batches
from fettle._results import Recorded, RefusedEventsError
from fettle._rows import Rows
from fettle._transport import Calls, Transport

Texts = Mapping[str, str] | None


class AssetWatch(Iterator[v1.Event]):
    """Events as they are stored. It reconnects by itself, and misses and repeats none."""

    def __init__(
        self, transport: Transport, request: v1.WatchAssetsRequest, timeout: float | None
    ) -> None:
        self._request = request
        self._responses = transport.follow(request, v1.WatchAssetsResponse)
        self._end = clock.monotonic() + (np.inf if timeout is None else timeout)
        self._events: deque[v1.Event] = deque()
        self.resume_token = request.resume_token
        """For a later watch, which may repeat a few events but misses none not yet given."""
        self._receive()  # So that the watch starts now, and not at the first `next`.

    def __next__(self) -> v1.Event:
        while not self._events:
            if clock.monotonic() >= self._end:
                self.close()
            self._receive()
        if len(self._events) == 1:
            self.resume_token = self._request.resume_token
        return self._events.popleft()

    def close(self) -> None:
        self._responses.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _receive(self) -> None:
        response = next(self._responses)
        self._request.resume_token = response.resume_token
        self._events.extend(response.events)
        if not self._events:
            self.resume_token = response.resume_token


class AssetCalls(Calls):
    def create_asset(
        self,
        asset_id: str,
        policy: PolicyName,
        *,
        labels: Texts = None,
        first_belief: BeliefLike = None,
        start_time: Time | None = None,
        annotations: Texts = None,
    ) -> v1.Asset:
        """Starts a log. With a `start_time`, its events have times in place of steps."""
        request = v1.CreateAssetRequest(
            asset_id=asset_id,
            policy=policy_name(policy),
            labels=labels,
            first_belief=None if first_belief is None else belief_of(first_belief),
            start_time=as_timestamp("start_time", start_time),
            annotations=annotations,
        )
        return self._transport.call(request, v1.Asset)

    def get_asset(
        self, asset: AssetName, *, as_of: Time | None = None, as_of_step: int | None = None
    ) -> v1.Asset:
        """Gives the belief and the recommendation."""
        at_most_one(as_of=as_of, as_of_step=as_of_step)
        request = v1.GetAssetRequest(
            name=asset_name(asset), as_of=as_timestamp("as_of", as_of), as_of_step=as_of_step
        )
        return self._transport.call(request, v1.Asset)

    def list_assets(self, *, labels: Texts = None, as_of: Time | None = None) -> Iterator[v1.Asset]:
        """Those that have all the labels, fetched a page at a time."""
        request = v1.ListAssetsRequest(labels=labels, as_of=as_timestamp("as_of", as_of))
        pages = self._transport.pages(request, v1.ListAssetsResponse)
        return (asset for page in pages for asset in page.assets)

    def label_asset(
        self,
        asset: AssetName,
        labels: Texts = None,
        *,
        remove: Iterable[str] = (),
        event_id: str = "",
        annotations: Texts = None,
    ) -> v1.Event:
        """Sets and removes labels, and logs that."""
        request = v1.LabelAssetRequest(
            name=asset_name(asset),
            event_id=event_id or uuid.uuid4().hex,
            labels=labels,
            removed_labels=[remove] if isinstance(remove, str) else remove,
            annotations=annotations,
        )
        return self._transport.call(request, v1.Event)

    def delete_asset(self, asset: AssetName) -> None:
        """With its log."""
        self._transport.delete(v1.DeleteAssetRequest(name=asset_name(asset)))

    def record(
        self,
        asset: AssetName,
        event_id: str,
        *,
        step: int | None = None,
        time: Time | None = None,
        action: str = "",
        control: Mapping[str, float] | None = None,
        inspection: str = "",
        reading: float | str | None = None,
        sd: float | None = None,
        readings: Iterable[v1.Reading] = (),
        failed: bool = False,
        observed: Texts = None,
        state: str | int | None = None,
        point: Mapping[str, float] | None = None,
        corrects: str | None = None,
        retracts: str | None = None,
        annotations: Texts = None,
    ) -> v1.Event:
        """Logs what was done and seen. The same `event_id` again changes nothing."""
        at_most_one(step=step, time=time)
        at_most_one(state=state, point=point)
        at_most_one(corrects=corrects, retracts=retracts)
        first = v1.Reading(inspection=inspection, sd=sd)
        set_seen(first, reading)
        report = v1.Report(
            step=step,
            time=as_timestamp("time", time),
            action=action,
            control=control,
            readings=[first, *readings] if first.ByteSize() else readings,
            failed=failed,
            observed=observed,
            state=None if state is None else str(state),
            point=None if point is None else v1.Point(variables=point),
            corrects=corrects,
            retracts=retracts,
        )
        request = v1.RecordEventRequest(
            asset=asset_name(asset), event_id=event_id, report=report, annotations=annotations
        )
        return self._transport.call(request, v1.Event)

    def record_batch(
        self,
        asset: ArrayLike,
        event_id: ArrayLike,
        *,
        step: ArrayLike | None = None,
        time: ArrayLike | Time | None = None,
        action: ArrayLike = "",
        control: Mapping[str, ArrayLike] | None = None,
        inspection: ArrayLike = "",
        reading: ArrayLike = "",
        sd: ArrayLike = np.nan,
        failed: ArrayLike = False,
        observed: Mapping[str, ArrayLike] | None = None,
        state: ArrayLike | None = None,
        point: Mapping[str, ArrayLike] | None = None,
        corrects: ArrayLike = "",
        annotations: Mapping[str, ArrayLike] | None = None,
        check: bool = True,
    ) -> Recorded:
        """`record` for any number of rows, in order. Empty text, and a NaN reading or sd, are none.

        An event that is refused does not stop the others. Once all are sent, that raises
        `RefusedEventsError`, unless `check` is false.
        """
        at_most_one(step=step, time=time)
        at_most_one(state=state, point=point)
        report = Rows(v1.Report).texts("action", action).numbers_by_name("control", control or {})
        if step is not None:
            report.whole("step", step)
        if time is not None:
            report.times("time", time)
        seen = Rows(v1.Reading).texts("inspection", inspection).seen(reading)
        present = seen.filled()
        report.message("readings", seen.numbers("sd", sd, nan_is_missing=True), present)
        report.flags("failed", failed).texts_by_name("observed", observed or {})
        if state is not None:
            report.texts("state", state)
        if point is not None:
            report.message("point", Rows(v1.Point).numbers_by_name("variables", point))
        report.texts("corrects", corrects)
        rows = Rows(v1.RecordEventRequest).texts("asset", asset, ASSETS).texts("event_id", event_id)
        rows.message("report", report).texts_by_name("annotations", annotations or {})
        return self._record(rows, check)

    def record_requests(
        self, requests: Sequence[v1.RecordEventRequest], *, check: bool = True
    ) -> Recorded:
        """`record_batch` for what columns cannot hold: retractions, or several readings each."""
        return self._record(Rows.of(v1.RecordEventRequest, requests), check)

    def get_event(self, asset: AssetName, event_id: str) -> v1.Event:
        """Gives an event with the reply that it got."""
        request = v1.GetEventRequest(name=f"{asset_name(asset)}/events/{event_id}")
        return self._transport.call(request, v1.Event)

    def list_events(self, asset: AssetName, *, known_at: Time | None = None) -> Iterator[v1.Event]:
        """The log in order of receipt, as it stood at `known_at`, fetched a page at a time."""
        request = v1.ListEventsRequest(
            parent=asset_name(asset), known_at=as_timestamp("known_at", known_at)
        )
        pages = self._transport.pages(request, v1.ListEventsResponse)
        return (event for page in pages for event in page.events)

    def watch_assets(
        self,
        asset: AssetName | None = None,
        *,
        labels: Texts = None,
        resume_token: str = "",
        timeout: float | None = None,
    ) -> AssetWatch:
        """From now, or from a token. It ends a few seconds at most after `timeout`, or never."""
        request = v1.WatchAssetsRequest(
            name=None if asset is None else asset_name(asset),
            labels=labels,
            resume_token=resume_token,
        )
        return AssetWatch(self._transport, request, timeout)

    def move_assets(
        self,
        policy: PolicyName,
        *,
        asset: AssetName | None = None,
        labels: Texts = None,
        preview: bool = False,
        event_id: str = "",
        annotations: Texts = None,
    ) -> list[v1.MoveAssetsResponse.Outcome]:
        """Moves one asset, or all that have the labels. Of those, some may have a `refusal`."""
        request = v1.MoveAssetsRequest(
            name=None if asset is None else asset_name(asset),
            labels=labels,
            policy=policy_name(policy),
            event_id=event_id or uuid.uuid4().hex,
            preview=preview,
            annotations=annotations,
        )
        pages = self._transport.pages(request, v1.MoveAssetsResponse)
        return [outcome for page in pages for outcome in page.outcomes]

    def _record(self, rows: Rows, check: bool) -> Recorded:
        request = v1.BatchRecordEventsRequest()
        payloads = send_batches(self._transport, request, "requests", rows)
        replies = map(v1.BatchRecordEventsResponse.FromString, payloads)
        recorded = Recorded([outcome for reply in replies for outcome in reply.outcomes])
        if check and recorded.refused:
            raise RefusedEventsError(recorded)
        return recorded


def at_most_one(**choices: object) -> None:
    """Protobuf would silently keep only the last."""
    if sum(value is not None for value in choices.values()) > 1:
        raise InvalidArgumentError(f"give {' or '.join(choices)}, not both")
