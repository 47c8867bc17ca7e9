"""The whole API, connections, retries, and the private daemon."""

import importlib
import importlib.metadata
import os
import pkgutil
import re
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import grpc
import pytest
from conftest import EXAMPLES, WEAR, Daemon

import fettle
from fettle import Client, v1

Start = Callable[..., Daemon]


class Spy:
    """A channel that notes the methods called, and can lose a reply."""

    def __init__(self, address: str) -> None:
        self._channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.close = self._channel.close
        self.called: set[str] = set()
        self.lose_next_reply = False

    def __getattr__(self, shape: str) -> Callable[[str], Callable[..., object]]:
        def method(path: str) -> Callable[..., object]:
            def call(*arguments: object, **options: object) -> object:
                self.called.add(path.rpartition("/")[2])
                reply = getattr(self._channel, shape)(path)(*arguments, **options)
                if self.lose_next_reply:
                    self.lose_next_reply = False
                    raise Lost
                return reply

            return call

        return method


class Lost(grpc.RpcError):
    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.UNAVAILABLE


def every_rpc() -> set[str]:
    files = [
        importlib.import_module(f"fettle.v1.{module.name}").DESCRIPTOR
        for module in pkgutil.iter_modules(v1.__path__)
    ]
    services = [service for file in files for service in file.services_by_name.values()]
    return {method.name for service in services for method in service.methods}


def test_a_tour_makes_every_rpc(start_daemon: Start, tmp_path: Path) -> None:
    spy = Spy(start_daemon().address)
    with Client(spy) as client:
        model = client.create_model({"shaft.yaml": WEAR})
        padding = "# A comment.\n" * 100_000
        assert client.create_model({"shaft.yaml": padding + WEAR}).name == model.name
        assert client.get_model(model).definition.parameters["drift"] == 0.1
        [written] = client.export_model(model, "copy.yaml").write(tmp_path)
        assert client.create_model(written).name == model.name
        request = v1.ExportModelRequest(name=model.name, file_name="copy.yaml")
        whole = client.call(request, v1.ExportModelResponse)
        assert whole.files.files[0].content == written.read_bytes()
        assert client.update(model, action="run").mean["wear"] == pytest.approx(0.2)
        assert client.update_batch(model, action=["renew"]).mean["wear"] == pytest.approx([0.1])

        policy = client.solve(model)
        assert client.get_policy(policy).fettle_version == importlib.metadata.version("fettle")
        assert client.query(policy) == client.query_batch(policy)[0]
        assert client.simulate(policy, episodes=100).episodes == 100
        faster = client.solve(client.create_model(model, parameters={"drift": 0.3}))
        assert [listed.name for listed in client.list_policies(model)] == [policy.policy]
        bearing = client.create_model(EXAMPLES / "bearing.yaml")
        abstracted = client.abstract(bearing, cells={"heat": 5})
        assert client.get_model(abstracted).kind == "interval_mdp"
        seal = client.solve(client.create_model(EXAMPLES / "seal.pomdp"), gap=0.1)
        assert b"digraph" in client.export_policy(seal, "seal.dot").files["seal.dot"]

        endless = v1.Task.Simulate(policy=policy.policy, options={"episodes": 10**9})
        job = client.create_job(v1.Task(simulate=endless))
        assert client.cancel_job(job).state == client.get_job(job).state == v1.Job.STATE_CANCELLED
        client.delete_job(job)
        assert job.name not in [listed.name for listed in client.list_jobs()]

        asset = client.create_asset("a", policy, first_belief=fettle.normals({"wear": (0.5, 0)}))
        with client.watch_assets(asset) as watch:
            client.label_asset(asset, {"site": "north"})
            event = client.record("a", "e1", step=1)
            assert [next(watch).kind, next(watch).name] == [v1.Event.KIND_LABELLED, event.name]
        assert client.get_event("a", "e1").mean["wear"] == pytest.approx(0.6)
        assert client.forecast(asset, length=1).mean["wear"][0] == pytest.approx(0.6, abs=0.02)
        assert client.plan(labels={"site": "north"}).asset_count == 1
        records = client.upload_records(padding.encode(), file_name="long.csv")
        assert client.list_records() == [client.get_records(records)]
        assert client.download_records(records).files == {"long.csv": padding.encode()}
        client.delete_records(records)
        [outcome] = client.move_assets(faster, labels={"site": "north"})
        assert outcome.moved
        assert client.get_asset("a").mean["wear"] == pytest.approx(0.8)
        retraction = v1.RecordEventRequest(
            asset=asset.name, event_id="e2", report={"retracts": "e1"}
        )
        assert client.record_requests([retraction]).mean["wear"] == pytest.approx([0.5])
        assert [logged.sequence for logged in client.list_events("a")] == [0, 1, 2, 3, 4]
        with pytest.raises(fettle.FailedPreconditionError):
            client.delete_policy(faster)
        client.delete_asset("a")
        assert not list(client.list_assets())
        client.delete_policy(policy)
        client.delete_model(model)
        assert model.name not in [listed.name for listed in client.list_models()]
    assert spy.called == every_rpc()


def test_a_lost_reply_does_nothing_twice(start_daemon: Start) -> None:
    spy = Spy(start_daemon().address)
    with Client(spy, retries=fettle.Retries(first_backoff=0)) as client:
        model = client.create_model(EXAMPLES / "valve.yaml")
        spy.lose_next_reply = True
        client.create_asset("a", client.solve(model))
        assert len(client.list_jobs()) == 1
        spy.lose_next_reply = True
        assert client.label_asset("a", {"site": "north"}).sequence == 1
        spy.lose_next_reply = True
        client.delete_asset("a")
        with pytest.raises(fettle.NotFoundError):
            client.delete_asset("a")


def test_a_watch_and_a_long_log_outlive_a_crash(start_daemon: Start) -> None:
    daemon = start_daemon()
    with Client(daemon.address, retries=fettle.Retries(max_attempts=9)) as client:
        client.create_asset("a", client.solve(client.create_model(EXAMPLES / "valve.yaml")))
        with client.watch_assets() as watch:
            client.record("a", "1", step=1, state="good")
            assert next(watch).event_id == "1"
            daemon.kill()
            restart = threading.Thread(target=daemon.start)
            restart.start()
            client.record_batch("a", range(2, 1200), step=range(2, 1200), state="stuck")
            restart.join()
            assert [next(watch).sequence for _ in range(2, 1200)] == list(range(2, 1200))
        assert len(list(client.list_events("a"))) == 1200
        assert list(client.watch_assets(resume_token=watch.resume_token, timeout=0)) == []
    daemon.kill()
    hasty = Client(daemon.address, retries=fettle.Retries(max_attempts=1))
    with hasty, pytest.raises(fettle.UnavailableError):
        hasty.list_models()


def test_errors_have_types_and_the_daemons_words(client: Client, tmp_path: Path) -> None:
    with pytest.raises(ValueError, match=r"m\.yaml, line 6.*did you mean 'discount'") as raised:
        client.create_model({"m.yaml": WEAR.replace("discount", "discuont")})
    assert raised.value.code == grpc.StatusCode.INVALID_ARGUMENT
    with pytest.raises(FileNotFoundError):
        client.create_model(tmp_path / "none.yaml")
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(f"{tmp_path}/silent")
        silent.listen()
        hasty = Client(f"unix:{tmp_path}/silent", retries=fettle.Retries(deadline=0.05))
        with hasty, pytest.raises(fettle.DeadlineExceededError):
            hasty.list_models()


def test_a_prism_file_brings_its_siblings(client: Client, tmp_path: Path) -> None:
    model = client.create_model(EXAMPLES / "valve.yaml")
    export = client.export_model(model, "valve.tra")
    export.write(tmp_path)
    copy = client.create_model(tmp_path / "valve.tra")
    assert copy.name == client.create_model(export.files).name
    assert "stuck" in copy.outline.labels
    with pytest.raises(FileExistsError):
        export.write(tmp_path)


def test_an_interrupt_cancels_the_job(client: Client, policy: v1.SolveResult) -> None:
    seen: list[v1.Job] = []

    def interrupt(job: v1.Job) -> None:
        seen.append(job)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.simulate(policy, episodes=10**9, on_progress=interrupt)
    assert client.get_job(seen[0]).state == v1.Job.STATE_CANCELLED


def test_tls_and_tokens(start_daemon: Start, tmp_path: Path) -> None:
    folder = tmp_path / "credentials"
    subprocess.run(["fettled", "init", folder], check=True)
    command = ["fettled", "token", "viewer", "--role", "reader", "--callers", folder / "callers"]
    reader = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    address = start_daemon("--credentials", str(folder)).address
    trust = folder / "tls.crt"
    saved = tmp_path / "token.txt"
    saved.write_text((folder / "admin.token").read_text(), encoding="utf-8-sig", newline="\r\n")

    with Client(address, tls_ca=trust, token_file=saved) as admin:
        model = admin.create_model(EXAMPLES / "valve.yaml")
    with Client(address, tls_ca=trust, token=reader) as viewer:
        assert viewer.get_model(model).name == model.name
        with pytest.raises(fettle.PermissionDeniedError):
            viewer.delete_model(model)
    with Client(address, tls_ca=trust) as stranger, pytest.raises(fettle.UnauthenticatedError):
        stranger.list_models()


def test_mutual_tls(start_daemon: Start, tmp_path: Path) -> None:
    server, own = tmp_path / "server", tmp_path / "client"
    subprocess.run(["fettled", "init", server], check=True)
    own.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=historian"
    files = ["-out", own / "tls.crt", "-keyout", own / "tls.key"]
    subprocess.run(["openssl", *request.split(), *files], check=True)
    with (server / "callers").open("a") as callers:
        callers.write("historian reader cn:historian\n")
    daemon = start_daemon("--credentials", str(server), "--tls-client-ca", str(own / "tls.crt"))
    settings = {"tls_ca": server / "tls.crt"}
    with Client(
        daemon.address, tls_cert=own / "tls.crt", tls_key=own / "tls.key", **settings
    ) as known:
        assert known.list_models() == []
    unknown = Client(daemon.address, retries=fettle.Retries(max_attempts=1), **settings)
    with unknown, pytest.raises(fettle.UnavailableError):
        unknown.list_models()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"token": "secret"}, "only over TLS"),
        ({"token": "sec\nret", "tls": True}, "printable ASCII"),
        ({"tls_cert": "client.crt"}, "go together"),
        ({"tls_ca": os.devnull}, "PEM"),
    ],
)
def test_unsafe_settings_are_refused_before_connecting(
    settings: dict[str, object], words: str, tmp_path: Path
) -> None:
    with pytest.raises(fettle.InvalidArgumentError, match=words) as raised:
        Client(f"unix:{tmp_path}/127.0.0.1:1", **settings)
    assert "sec" not in str(raised.value).replace(str(tmp_path), "")


def test_a_private_daemon_outlives_its_thread_and_not_its_process() -> None:
    script = """
import concurrent.futures, fettle
with concurrent.futures.ThreadPoolExecutor() as pool:
    client = pool.submit(fettle.Client.private).result()
print(len(client.list_models()), flush=True)
input()
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert parent.stdout.readline() == b"0\n"
        parent.kill()
        # The daemon shares this pipe, which therefore ends only when the daemon does.
        assert select.select([parent.stdout], [], [], 60)[0]
        assert parent.stdout.read() == b""
    with pytest.raises(fettle.UnavailableError, match="did not start"):
        Client.private(flags=["--no-such-flag"])


def test_the_manuals_examples_run(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(EXAMPLES.parent)
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 3
    exec("\n".join(blocks), {})
