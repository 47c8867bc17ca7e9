"""Times the Python SDK's batches, from arrays to arrays: batches.py PATH_OF_FETTLED"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fettle

ROWS = 10_000
ROUNDS = 9


def report(name: str, batch: Callable[[int], object]) -> None:
    wall, own = [], []
    for number in range(ROUNDS):
        start = time.perf_counter(), time.process_time()
        batch(number)
        wall.append(time.perf_counter() - start[0])
        own.append(time.process_time() - start[1])
    rate, cost = ROWS / np.median(wall), np.median(own) / ROWS * 1e6
    print(f"{name:8} {rate:8.0f} rows a second, {cost:4.1f} us of the client's CPU a row")


with fettle.Client.private(sys.argv[1]) as client:
    model = client.create_model(Path(__file__).parents[3] / "examples/laser.yaml")
    policy = client.solve(model)
    levels = np.linspace(0, 8, ROWS)
    seen = {"action": "run", "inspection": "measure", "reading": levels + 0.5}
    ids = np.array([f"laser-{number}" for number in range(1000)])
    for each in ids:
        client.create_asset(each, policy)

    def fleet() -> fettle.Beliefs:
        return fettle.Beliefs.normals({"increase": (levels, 0.3), "rate": (2.0, 0.4)})

    def record(number: int) -> object:
        steps = 1 + np.arange(number * ROWS, (number + 1) * ROWS) // len(ids)
        renews = steps % 10 == 0
        recorded = client.record_batch(
            np.tile(ids, ROWS // len(ids)),
            steps,
            step=steps,
            action=np.where(renews, "replace", "run"),
            inspection="measure",
            reading=0.5 * (steps % 10),
        )
        return recorded.recommendation.action

    report("queries", lambda _: client.query_batch(policy, fleet()).action)
    report("updates", lambda _: client.update_batch(model, fleet(), **seen).mean)
    report("events", record)
