"""One report of each kind, as `fettle` writes it. The programs are on PATH."""

import csv
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

# Would break out of text, an attribute, the title, the style sheet, an SVG or a comment.
HOSTILE = "\"'></title></style></svg>--><img src=x onerror=alert(1)><script>alert(1)</script>&amp;"
LONG = "W" * 90

POMDP = ["summary", "policy", "forecast", "comparison", "convergence", "source"]
OBSERVED = ["summary", "policy", "convergence", "source"]
WHOLE = [*POMDP[:1], "fit", *POMDP[1:-1], "fleet", "source"]
QUICK = ["--episodes", "300"]

# The sections that each should have, and the arguments of `fettle report`.
KINDS = {
    "two-variables": (POMDP, ["laser.yaml", "--belief", "increase=6:0.3,rate=2:0.2", *QUICK]),
    "ratings": (POMDP, ["rail.yaml", "--age", "2y", *QUICK]),
    "observations": (POMDP, ["seal.pomdp", *QUICK]),
    "named-actions": (OBSERVED, ["valve.yaml"]),
    "controls": (OBSERVED, ["pump-8.yaml"]),
    "system-line": (OBSERVED, ["bearing.yaml"]),
    "system-plane": (OBSERVED, ["parking.yaml", "--gap", "0.5"]),
    "fit-alone": (["summary", "fit", "source"], ["--records", "simulated-spools.csv"]),
    "hostile": (WHOLE, []),
}


@dataclass
class Report:
    path: Path
    result: dict
    expected_sections: list[str]


class Fettle:
    """The command line, on a daemon of the tests' own."""

    def __init__(self, address: str, folder: Path) -> None:
        self._address = address
        self._folder = folder
        self._reports: dict[str, Report] = {}

    def run(self, *arguments: object) -> subprocess.CompletedProcess:
        command = ["fettle", "--server", self._address, *map(str, arguments), "--json"]
        return subprocess.run(command, cwd=EXAMPLES, capture_output=True, text=True, check=False)

    def __call__(self, *arguments: object) -> dict:
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def report(self, kind: str) -> Report:
        if kind not in self._reports:
            sections, arguments = KINDS[kind]
            path = self._folder / f"{kind}.html"
            result = self("report", *(arguments or self._serve_hostile_fleet()), "-o", path)
            self._reports[kind] = Report(path, result, sections)
        return self._reports[kind]

    def _serve_hostile_fleet(self) -> list[object]:
        """Puts markup into every text that a user can choose."""
        name = json.dumps(HOSTILE)
        model = self._folder / "hostile.yaml"
        model.write_text(f"""
name: {name}
continuous_pomdp:
  discount: 0.9
  variables: [{{name: wear, min: -0.5, max: 1.6, unit: {name}}}]
  initial: {{wear: {{mean: 0, sd: 0.05}}}}
  failure: {{when: wear > 1, cost: 5000000}}
  actions:
    - {{name: {LONG}, next: {{wear: {{mean: wear + 0.1, sd: 0.06}}}}}}
    - {{name: {name}, cost: 1000000, next: {{wear: {{mean: 0, sd: 0.05}}}}}}
  inspections: [{{name: none}}, {{name: {name}, cost: 10000, reads: wear, sd: 0.05}}]
""")
        records = self._folder / "<img src=x>.csv"
        with records.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["unit", "time", HOSTILE])
            for unit in range(4):
                for time in range(1, 6 + unit):
                    value = time / 10 + (unit * time % 3) / 50
                    rows.writerow([f"{unit}{HOSTILE}", time, round(value, 3)])
        columns = ["--value", HOSTILE]
        label = ["--label", f"site={HOSTILE}"]
        self("asset", "import", records, "--policy", model, "--step", "1", *columns, *label)
        fleet = [*label, "--budget", "1010000"]
        return ["--asset", f"3{HOSTILE}", "--records", records, *columns, *fleet, *QUICK]


@pytest.fixture(scope="session")
def fettle(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Fettle]:
    folder = tmp_path_factory.mktemp("reports")
    flags = ["--listen", "127.0.0.1:0", "--store", str(folder / "store")]
    flags += ["--job-priority", "normal"]
    with subprocess.Popen(["fettled", *flags], stderr=subprocess.PIPE, text=True) as daemon:
        address = daemon.stderr.readline().split()[-1]
        with subprocess.Popen(["cat"], stdin=daemon.stderr):
            try:
                yield Fettle(address, folder)
            finally:
                daemon.kill()


@pytest.fixture(params=KINDS)
def report(request: pytest.FixtureRequest, fettle: Fettle) -> Report:
    return fettle.report(request.param)
