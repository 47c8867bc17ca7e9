"""A daemon, the three ways to call it, and what each call costs there."""

import http.client
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import grpc
import inputs
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from numpy.random import Generator

import fettle

HEALTH_CHECK = "/grpc.health.v1.Health/Check"


@dataclass(frozen=True)
class Case:
    """One use of a feature, in each interface's terms."""

    words: Sequence[object]
    """For the command line. Empty if it lacks the feature."""
    python: Callable[[fettle.Client], object]
    verb: str
    """For sdk_probe, with the next two."""
    request: Message = field(default_factory=Empty)
    file: Path = Path()


@dataclass(frozen=True)
class Feature:
    name: str
    cases: Callable[["Bench", int], Iterator[Case]]
    """For a size. It makes each case ready, which is not timed."""
    counts: str
    small: int
    usual: int
    power: float = 1
    """The work that the job needs grows as this power of the size."""

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.usual, 10 * self.usual


class CountingChannel:
    """Counts the bytes of the messages that pass in both directions."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel
        self.bytes = 0

    def __getattr__(self, shape: str) -> Callable[[str], object]:
        def count(message: bytes) -> bytes:
            self.bytes += len(message)
            return message

        return lambda path: getattr(self._channel, shape)(path, count, count)


class Bench:
    def __init__(self, folder: Path, random: Generator) -> None:
        self.folder = folder
        self.output = folder / "output"
        self.output.mkdir()
        self.random = random
        self.names: Iterator[str] = (f"n{number}" for number in range(10**9))
        log = folder / "log"
        places = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
        with log.open("w") as file:
            self._daemon = subprocess.Popen(
                ["fettled", *places, "--store", folder / "store", "--job-priority", "normal"],
                stderr=file,
            )
        while len(addresses := re.findall(r"127\.0\.0\.1:\d+", log.read_text())) < 2:
            if self._daemon.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.01)
        self.address, self._metrics = addresses[:2]
        self.client = fettle.Client(self.address)
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        self.channel = grpc.insecure_channel(self.address, options)
        self._probe = subprocess.Popen(
            ["sdk_probe", self.address], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def close(self) -> None:
        for process in self._probe, self._daemon:
            process.kill()
            process.communicate()

    @cached_property
    def brush(self) -> str:
        return self.model_of(inputs.brush(self.random))

    @cached_property
    def policy(self) -> str:
        """Of the brush."""
        return self.client.solve(self.brush).policy

    def model_of(self, text: str) -> str:
        return self.client.create_model({"model.yaml": text}).name

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def by_command_line(self, case: Case) -> float:
        command = ["fettle", "--server", self.address, *map(str, case.words)]
        start = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        taken = time.perf_counter() - start
        if done.returncode != 0 and case.verb != "nothing":
            raise SystemExit(f"{' '.join(command)}\n{done.stderr}")
        return taken

    def by_cpp(self, case: Case) -> float:
        request = self.folder / "request"
        request.write_bytes(case.request.SerializeToString())
        print(case.verb, request, case.file, sep="\t", file=self._probe.stdin, flush=True)
        return float(self._probe.stdout.readline())

    def by_python(self, case: Case) -> float:
        start = time.perf_counter()
        case.python(self.client)
        return time.perf_counter() - start

    def bytes_of(self, case: Case) -> int:
        self._tidy()
        channel = CountingChannel(self.channel)
        case.python(fettle.Client(channel))
        return channel.bytes

    def time(self, way: Callable[[Case], float], case: Case) -> tuple[float, float]:
        """The seconds that the caller waited, and those spent inside the daemon."""
        self._tidy()
        before = self._handlers_seconds()
        waited = way(case)
        return waited, self._handlers_seconds() - before + self._take_jobs_seconds()

    def _tidy(self) -> None:
        self._take_jobs_seconds()
        for file in self.output.iterdir():
            file.unlink()

    def _handlers_seconds(self) -> float:
        connection = http.client.HTTPConnection(self._metrics)
        text = ""
        # A reply can reach its caller before its handler has ended.
        while "\nfettle_calls_in_progress 0\n" not in text:
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
            connection.close()
        sums = re.findall(r'^fettle_call_seconds_sum\{method="(.*)"\} (.*)', text, re.MULTILINE)
        # A watch only waits for its job, and the other two are the benchmark's own.
        apart = ("WatchJob", "ListJobs", "DeleteJob")
        return sum(float(seconds) for method, seconds in sums if not method.endswith(apart))

    def _take_jobs_seconds(self) -> float:
        jobs = self.client.list_jobs()
        for job in jobs:
            self.client.delete_job(job)
        spans = (job.end_time.ToNanoseconds() - job.create_time.ToNanoseconds() for job in jobs)
        return sum(spans) / 1e9
