"""Times every feature through the command line and both SDKs, at three sizes.

Each time is a median, in ms. Its ratio is to the time inside the daemon in the same calls, plus one
empty call through the same interface, plus the transfer of the bytes. A ! marks a ratio above 1.5,
and a step from the usual size to ten times that which takes over 1.5 times what the job needs.
Other work on the machine makes the ratios of short calls meaningless.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path

import asset_features
import model_features
import numpy as np
from bench import HEALTH_CHECK, Bench, Case, Feature
from inputs import brush

import fettle

TOLERANCE = 1.5
MOST_RUNS = 25


def sample(
    bench: Bench,
    way: Callable[[Case], float],
    cases: Iterator[Case],
    seconds: float,
    least: int = 1,
) -> tuple[float, float]:
    end = time.monotonic() + seconds
    runs = [bench.time(way, next(cases)) for _ in range(least)]
    while len(runs) < MOST_RUNS and time.monotonic() < end:
        runs.append(bench.time(way, next(cases)))
    waited, inside = np.median(runs, axis=0)
    return waited, inside


def median_of(call: Callable[[], object], runs: int = 7) -> float:
    def timed() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return statistics.median(timed() for _ in range(runs))


class Benchmark:
    def __init__(self, bench: Bench, seconds: float) -> None:
        self._bench = bench
        self._seconds = seconds
        self._ways = {
            "fettle": bench.by_command_line,
            "C++": bench.by_cpp,
            "Python": bench.by_python,
        }
        self.flags: list[str] = []

        check = bench.channel.unary_unary(HEALTH_CHECK)
        self._nothing = Case(["job", "show", "jobs/none"], lambda _: check(b""), "nothing")
        self._empty = self._time_empty_calls()
        ballast = fettle.v1.File(content=bytes(1_000_000)).SerializeToString()
        self._per_byte = (median_of(lambda: check(ballast), 15) - self._empty["Python"]) / 1e6
        empties = ", ".join(f"{name} {1e3 * cost:.2f}" for name, cost in self._empty.items())
        print(f"An empty call: {empties}. A megabyte: {1e9 * self._per_byte:.2f}.\n")

    def start_up(self) -> None:
        model = self._bench.write("brush.yaml", brush(self._bench.random))

        def run(*command: object) -> Callable[[], object]:
            return lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

        for name, call in {
            "fettle --version": run("fettle", "--version"),
            "fettle check, with a private daemon": run("fettle", "check", model),
            "Python, importing its dependencies": run(sys.executable, "-c", "import grpc, numpy"),
            "Python, importing fettle": run(sys.executable, "-c", "import fettle"),
            "Python, Client.private()": lambda: fettle.Client.private().close(),
        }.items():
            print(f"start-up: {name:40}{1e3 * median_of(call):8.1f}")
        print()

    def measure(self, feature: Feature) -> None:
        self._empty = self._time_empty_calls()  # Anew, since the machine's load may change.
        rows = [self._measure_at(feature, size) for size in feature.sizes]
        need = 10**feature.power
        for name in rows[-1]:
            growth = rows[-1][name] / rows[-2][name]
            if growth > TOLERANCE * need:
                self.flags.append(
                    f"{feature.name}, {name}: grows {growth:.1f} times, not {need:.3g}"
                )

    def _time_empty_calls(self) -> dict[str, float]:
        costs = {}
        for name, way in self._ways.items():
            waited, inside = sample(self._bench, way, repeat(self._nothing), self._seconds, least=5)
            costs[name] = waited - inside
        return costs

    def _measure_at(self, feature: Feature, size: int) -> dict[str, float]:
        cases = feature.cases(self._bench, size)
        first = next(cases)
        transfer = self._bench.bytes_of(first) * self._per_byte
        times, insides, cells = {}, [], ""
        for name, way in self._ways.items():
            if name == "fettle" and not first.words:
                cells += f"{'':19}"
                continue
            times[name], inside = sample(self._bench, way, cases, self._seconds)
            insides.append(inside)
            ratio = times[name] / (inside + self._empty[name] + transfer)
            cells += f"{1e3 * times[name]:12.2f} {ratio:5.2f}{'!' if ratio > TOLERANCE else ' '}"
            if ratio > TOLERANCE:
                self.flags.append(f"{feature.name} at {size}, {name}: a ratio of {ratio:.2f}")
        times["inside"] = statistics.median(insides)
        label = f"{feature.name:18}{size:8} {feature.counts:11}"
        print(f"{label}{1e3 * times['inside']:9.2f}{1e3 * transfer:9.2f}{cells}", flush=True)
        return times


def main() -> None:
    parser = argparse.ArgumentParser("run.sh", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names")
    parser.add_argument("--seed", type=int, default=1, help="of the inputs")
    parser.add_argument("--seconds", type=float, default=0.25, help="to repeat each measurement")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), np.random.default_rng(flags.seed))
        try:
            benchmark = Benchmark(bench, flags.seconds)
            if re.search(flags.filter, "start-up"):
                benchmark.start_up()
            ways = "".join(f"{name:>12} ratio " for name in ("fettle", "C++", "Python"))
            print(f"{'feature':18}{'size':>8}{'inside':>21}{'transfer':>9}{ways}")
            for feature in model_features.FEATURES + asset_features.FEATURES:
                if re.search(flags.filter, feature.name):
                    benchmark.measure(feature)
        finally:
            bench.close()
    print("", *(f"! {flag}" for flag in benchmark.flags), sep="\n")


main()
