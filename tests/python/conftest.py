"""Real daemons for the tests. `fettled` is on PATH."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import fettle

EXAMPLES = Path(__file__).parents[2] / "examples"

# Linear and Gaussian, so that its updates can be worked by hand.
WEAR = """
name: shaft
step_length: 30d
parameters: {drift: 0.1}
continuous_pomdp:
  discount: 0.8
  variables: [{name: wear, min: -0.5, max: 2}]
  initial: {wear: {mean: 0.1, sd: 0.1}}
  failure: {when: wear > 1, cost: 50}
  actions:
    - {name: run, next: {wear: {mean: wear + drift, sd: 0.1}}}
    - {name: renew, cost: 10, next: {wear: {mean: 0.1, sd: 0.1}}}
  inspections:
    - name: none
    - {name: gauge, cost: 0.2, reads: wear, sd: 0.1}
    - {name: look, cost: 0.1, reads: wear, sd: 0.2, grades: [{name: ok, below: 0.6}, {name: usé}]}
"""


class Daemon:
    """On loopback, with a store in a temporary folder."""

    def __init__(self, store: Path, *flags: str) -> None:
        self._flags = ["--store", str(store), "--job-priority", "normal", *flags]
        self.address = "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        command = ["fettled", "--listen", self.address, *self._flags]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.address = self._process.stderr.readline().split()[-1]
        self._drain = subprocess.Popen(["cat"], stdin=self._process.stderr)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._drain.wait()
        self._process.stderr.close()


@pytest.fixture
def start_daemon(tmp_path: Path) -> Iterator[Callable[..., Daemon]]:
    started: list[Daemon] = []

    def start(*flags: str) -> Daemon:
        started.append(Daemon(tmp_path / f"store-{len(started)}", *flags))
        return started[-1]

    yield start
    for daemon in started:
        daemon.kill()


@pytest.fixture(scope="session")
def client() -> Iterator[fettle.Client]:
    with fettle.Client.private() as private:
        yield private


@pytest.fixture(scope="session")
def shaft(client: fettle.Client) -> fettle.v1.StoredModel:
    return client.create_model({"shaft.yaml": WEAR})


@pytest.fixture(scope="session")
def policy(client: fettle.Client, shaft: fettle.v1.StoredModel) -> fettle.v1.SolveResult:
    return client.solve(shaft)
