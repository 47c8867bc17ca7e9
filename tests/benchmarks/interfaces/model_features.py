"""The features that need no assets."""

from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path

import inputs
import numpy as np
from bench import Bench, Case, Feature
from google.protobuf.json_format import MessageToJson

import fettle
from fettle import Client, v1

Cases = Iterator[Case]
SEEN = {"action": "run", "inspection": "gauge"}


def reading(write: Callable[[Bench, int], Path]) -> Callable[[Bench, int], Cases]:
    def cases(bench: Bench, size: int) -> Cases:
        file = write(bench, size)
        name = bench.client.create_model(file).name
        while True:
            bench.client.delete_model(name)
            words = ["model", "create", file]
            yield Case(words, lambda client: client.create_model(file), "create-model", file=file)

    return cases


def prism_file(bench: Bench, states: int) -> Path:
    return inputs.write_prism(bench.random, states, bench.folder / "robot.tra")


def export_model(bench: Bench, states: int) -> Cases:
    model = bench.client.create_model(prism_file(bench, states)).name
    file = bench.output / "copy.drn"

    def python(client: Client) -> object:
        return client.export_model(model, file.name).write(file.parent)

    request = v1.DownloadModelRequest(name=model)
    return repeat(Case(["export", model, file], python, "export-model", request, file))


def export_policy(bench: Bench, cells: int) -> Cases:
    policy = bench.client.solve(bench.model_of(inputs.tanks(bench.random, cells)), gap=0.9).policy
    file = bench.output / "policy.csv"

    def python(client: Client) -> object:
        return client.export_policy(policy, file.name).write(file.parent)

    words = ["policy", "export", policy, file]
    return repeat(Case(words, python, "export-policy", v1.ExportPolicyRequest(name=policy), file))


def solving(make: Callable[[Bench, int], str], gap: float) -> Callable[[Bench, int], Cases]:
    def cases(bench: Bench, size: int) -> Cases:
        model = make(bench, size)
        task = v1.Task(solve={"model": model, "options": {"gap": gap}})
        words = ["solve", model, "--gap", gap]
        return repeat(Case(words, lambda client: client.solve(model, gap=gap), "job", task))

    return cases


def stored(text: Callable[[np.random.Generator, int], str]) -> Callable[[Bench, int], str]:
    return lambda bench, size: bench.model_of(text(bench.random, size))


def brush_for(bench: Bench, horizon: int) -> str:
    return bench.client.create_model(v1.StoredModel(name=bench.brush), horizon=horizon).name


def discounted_prism(bench: Bench, states: int) -> str:
    return bench.client.create_model(prism_file(bench, states), discount=0.9).name


def abstract(bench: Bench, cells: int) -> Cases:
    model = bench.model_of(inputs.tanks(bench.random, cells))
    task = v1.Task(abstract={"model": model})
    name = bench.client.abstract(model).model.name
    while True:
        bench.client.delete_model(name)
        yield Case(["abstract", model], lambda client: client.abstract(model), "job", task)


def measuring(verb: str) -> Callable[[Bench, int], Cases]:
    def cases(bench: Bench, episodes: int) -> Cases:
        def python(client: Client) -> object:
            return getattr(client, verb)(bench.policy, episodes=episodes)

        task = v1.Task(**{verb: {"policy": bench.policy, "options": {"episodes": episodes}}})
        return repeat(Case([verb, bench.policy, "--episodes", episodes], python, "job", task))

    return cases


def mixture(bench: Bench, components: int) -> tuple[v1.Belief, str]:
    means = bench.random.uniform([0.5, 0.08], [1.2, 0.12], (components, 2))
    belief = fettle.mixture(["wear", "rate"], means, np.diag([0.01, 0.0002]))
    return belief, f"@{bench.write('belief.json', MessageToJson(belief))}"


def query(bench: Bench, components: int) -> Cases:
    belief, file = mixture(bench, components)
    policy = bench.policy
    request = v1.QueryPolicyRequest(policy=policy, query={"belief": belief})
    words = ["query", policy, "--belief", file]
    return repeat(Case(words, lambda client: client.query(policy, belief), "query", request))


def update(bench: Bench, components: int) -> Cases:
    belief, file = mixture(bench, components)
    model, report = bench.brush, {**SEEN, "reading": 1}
    request = v1.UpdateBeliefRequest(model=model, update={"belief": belief, "report": report})
    words = ["update", model, "--belief", file, *(f"--{key}={report[key]}" for key in report)]
    return repeat(
        Case(words, lambda client: client.update(model, belief, **report), "update", request)
    )


def known(wear: object) -> dict[str, tuple[object, float]]:
    return {"wear": (wear, 0.1), "rate": (0.1, 0.015)}


def query_batch(bench: Bench, rows: int) -> Cases:
    wear = bench.random.uniform(0, 1.9, rows)
    queries = [{"belief": fettle.normals(known(x))} for x in wear]

    def python(client: Client) -> object:
        return client.query_batch(bench.policy, fettle.Beliefs.normals(known(wear))).action

    request = v1.BatchQueryPolicyRequest(policy=bench.policy, queries=queries)
    return repeat(Case([], python, "query-batch", request))


def update_batch(bench: Bench, rows: int) -> Cases:
    wear = bench.random.uniform(0, 1.7, rows)
    updates = [{"belief": fettle.normals(known(x)), "report": {**SEEN, "reading": x}} for x in wear]

    def python(client: Client) -> object:
        beliefs = fettle.Beliefs.normals(known(wear))
        return client.update_batch(bench.brush, beliefs, **SEEN, reading=wear).mean

    request = v1.BatchUpdateBeliefsRequest(model=bench.brush, updates=updates)
    return repeat(Case([], python, "update-batch", request))


def forecast(bench: Bench, steps: int) -> Cases:
    def python(client: Client) -> object:
        return client.forecast(bench.policy, length=steps).quantiles

    request = v1.GetForecastRequest(policy=bench.policy, options={"steps": steps})
    return repeat(Case(["forecast", bench.policy, "--for", steps], python, "forecast", request))


def written(name: str, text: Callable[[np.random.Generator, int], str]) -> Callable[..., Path]:
    return lambda bench, size: bench.write(name, text(bench.random, size))


FEATURES = [
    Feature("read .yaml", reading(written("rail.yaml", inputs.ratings)), "ratings", 5, 100),
    Feature("read .pomdp", reading(written("maze.pomdp", inputs.cassandra)), "states", 10, 1000),
    Feature("read .tra", reading(prism_file), "states", 50, 10_000),
    Feature("export model", export_model, "states", 50, 10_000),
    Feature("export policy", export_policy, "cells", 100, 4000),
    Feature("solve continuous", solving(brush_for, 0.001), "steps", 2, 4, power=2),
    Feature("solve discrete", solving(stored(inputs.ratings), 0.01), "ratings", 4, 16),
    Feature("solve interval", solving(discounted_prism, 1e-6), "states", 50, 5000),
    Feature("solve controls", solving(stored(inputs.controlled), 1e-6), "states", 5, 50),
    Feature("solve system", solving(stored(inputs.tanks), 0.9), "cells", 100, 1000),
    Feature("abstract", abstract, "cells", 25, 100, power=2),
    Feature("simulate", measuring("simulate"), "episodes", 20, 100),
    Feature("query", query, "components", 1, 3),
    Feature("update", update, "components", 1, 3),
    Feature("query batch", query_batch, "rows", 10, 1000),
    Feature("update batch", update_batch, "rows", 10, 1000),
    Feature("forecast", forecast, "steps", 5, 30),
    Feature("compare", measuring("compare"), "episodes", 100, 200),
]
