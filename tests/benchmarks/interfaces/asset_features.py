"""The features of records, assets and fleets."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import count, repeat
from pathlib import Path

import inputs
import numpy as np
from bench import Bench, Case, Feature
from model_features import SEEN, Cases

from fettle import Client, v1


def table(bench: Bench, rows: int, prefix: str = "m") -> Path:
    return bench.write("records.csv", inputs.histories(bench.random, rows, prefix))


def unknown_to_the_daemon(bench: Bench, case: Case) -> Iterator[Case]:
    while True:
        for records in bench.client.list_records():
            bench.client.delete_records(records)
        yield case


def upload(bench: Bench, rows: int) -> Cases:
    file = table(bench, rows)
    python = partial(Client.upload_records, source=file)
    case = Case(["records", "upload", file], python, "upload-records", file=file)
    return unknown_to_the_daemon(bench, case)


def fit(bench: Bench, rows: int) -> Cases:
    file = table(bench, rows)
    case = Case(["fit", file], partial(Client.fit, records=file), "job", v1.Task(fit={}), file)
    return unknown_to_the_daemon(bench, case)


def import_assets(bench: Bench, rows: int) -> Cases:
    task = v1.Task(import_assets={"policy": bench.policy})
    for name in bench.names:
        file = table(bench, rows, f"{name}-")
        python = partial(Client.import_assets, records=file, policy=bench.policy)
        yield Case(["asset", "import", file, "--policy", bench.policy], python, "job", task, file)


def fleet(bench: Bench, members: int) -> Cases:
    """Its three sets are solved in the first run alone, which is not timed."""
    task = v1.Task(fleet={"model": bench.brush})
    for name in bench.names:
        file = bench.write("fleet.csv", inputs.members(members, f"{name}-"))
        python = partial(Client.create_fleet, model=bench.brush, table=file)
        yield Case(["fleet", bench.brush, file], python, "job", task, file)


@cache
def site(bench: Bench, assets: int) -> dict[str, str]:
    """The label of that many assets, with one reading each."""
    labels = {"site": next(bench.names)}
    ages = bench.random.integers(1, 17, assets)
    rows = "".join(f"{labels['site']}-{n},{30 * x},{x / 10}\n" for n, x in enumerate(ages.tolist()))
    text = f"Unit,Time (days),Wear (mm)\n{rows}"
    bench.client.import_assets(text.encode(), bench.policy, labels=labels)
    return labels


def list_assets(bench: Bench, assets: int) -> Cases:
    labels = site(bench, assets)

    def python(client: Client) -> object:
        return list(client.list_assets(labels=labels))

    words = ["asset", "list", "--label", f"site={labels['site']}"]
    return repeat(Case(words, python, "list-assets", v1.ListAssetsRequest(labels=labels)))


def move(bench: Bench, assets: int) -> Cases:
    labels, policy = site(bench, assets), bench.client.solve(bench.brush, seed=1).policy
    words = ["asset", "move", "--label", f"site={labels['site']}", "--policy", policy, "--preview"]
    fields = {"policy": policy, "labels": labels, "preview": True}
    python = partial(Client.move_assets, **fields)
    return repeat(Case(words, python, "move", v1.MoveAssetsRequest(**fields)))


def plan(bench: Bench, assets: int) -> Cases:
    labels, file = site(bench, assets), bench.output / "plan.csv"
    fields = {"labels": labels, "budget": assets / 10, "with_csv": True}

    def python(client: Client) -> object:
        return file.write_bytes(client.plan(**fields).csv)

    words = ["plan", f"--label=site={labels['site']}", "--budget", assets / 10, "--csv", file]
    return repeat(Case(words, python, "plan", v1.PlanWorkRequest(**fields), file))


def report(bench: Bench, assets: int) -> Cases:
    """With ten rows of records for each asset of the fleet."""
    labels, file, page = site(bench, assets), table(bench, 10 * assets), bench.output / "page.html"

    def python(client: Client) -> object:
        return client.report(bench.policy, records=file, labels=labels).write(page)

    words = ["report", bench.policy, "--records", file, f"--label=site={labels['site']}"]
    task = v1.Task(report={"policy": bench.policy, "fleet": {"labels": labels}})
    return repeat(Case([*words, "-o", page], python, "job", task, file))


def happening(step: object) -> dict[str, object]:
    """A brush that is renewed at every tenth step."""
    action = np.where(step % 10 == 0, "renew", "run")[()]
    return {**SEEN, "step": step, "action": action, "reading": step % 10 / 10}


def event(asset: str, step: int) -> v1.RecordEventRequest:
    fields = happening(step)
    readings = [{key: fields.pop(key) for key in ("inspection", "reading")}]
    fields["action"] = str(fields["action"])
    return v1.RecordEventRequest(
        asset=asset, event_id=str(step), report={**fields, "readings": readings}
    )


def logged(bench: Bench, events: int) -> str:
    asset = bench.client.create_asset(next(bench.names), bench.policy).name
    bench.client.record_requests([event(asset, step) for step in range(1, events + 1)])
    return asset


def record(bench: Bench, events: int) -> Cases:
    asset = logged(bench, events)
    for step in count(events + 1):
        fields = {"event_id": str(step), **happening(step)}
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in fields.items()]
        python = partial(Client.record, asset=asset, **fields)
        yield Case(["asset", "record", asset, *flags], python, "record", event(asset, step))


def record_batch(bench: Bench, rows: int) -> Cases:
    assets = [logged(bench, 1) for _ in range(10)]
    for first in count(2, rows // 10):
        ids, steps = np.resize(assets, rows), first + np.arange(rows) // 10
        python = partial(Client.record_batch, asset=ids, event_id=steps, **happening(steps))
        requests = map(event, ids.tolist(), steps.tolist())
        yield Case([], python, "record-batch", v1.BatchRecordEventsRequest(requests=requests))


def show(bench: Bench, events: int) -> Cases:
    asset = logged(bench, events)
    python = partial(Client.get_asset, asset=asset)
    return repeat(
        Case(["asset", "show", asset], python, "get-asset", v1.GetAssetRequest(name=asset))
    )


def history(bench: Bench, events: int) -> Cases:
    asset = logged(bench, events)

    def python(client: Client) -> object:
        return list(client.list_events(asset))

    request = v1.ListEventsRequest(parent=asset)
    return repeat(Case(["asset", "history", asset], python, "list-events", request))


FEATURES = [
    Feature("records upload", upload, "rows", 100, 50_000),
    Feature("fit", fit, "rows", 100, 10_000),
    Feature("asset record", record, "events", 5, 100, power=0),
    Feature("asset record batch", record_batch, "rows", 10, 1000),
    Feature("asset show", show, "events", 5, 100, power=0),
    Feature("asset history", history, "events", 5, 100),
    Feature("asset list", list_assets, "assets", 10, 1000),
    Feature("asset move", move, "assets", 10, 1000),
    Feature("plan", plan, "assets", 10, 1000),
    Feature("report", report, "assets", 10, 1000),
    Feature("asset import", import_assets, "rows", 50, 1000),
    Feature("fleet", fleet, "members", 10, 500),
]
