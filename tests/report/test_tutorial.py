"""Runs the very commands of the tutorial."""

import os
import re
import socket
import subprocess
from pathlib import Path

from conftest import EXAMPLES, WHOLE

DOCS = EXAMPLES.parent / "docs"


def commands_in(page: str) -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return "".join(blocks).replace("\\\n", "").splitlines()


def run_in(folder: Path, commands: list[str]) -> str:
    (folder / "examples").symlink_to(EXAMPLES)
    script = "\n".join(["set -e", "trap 'jobs -p | xargs -r kill; wait' EXIT", *commands])
    environment = {name: value for name, value in os.environ.items() if "FETTLE" not in name}
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_the_tutorial_leads_to_a_served_asset_and_a_report(tmp_path: Path) -> None:
    commands = commands_in("tutorial.md")
    assert len(commands) <= 6
    # Only the daemon is changed: it gets a port of its own, and its share of a busy machine.
    address = f"127.0.0.1:{free_port()}"
    own_daemon = f'fettled() {{ exec fettled --listen {address} --job-priority normal "$@"; }}'
    commands = [command.replace("127.0.0.1:7457", address) for command in commands]
    printed = run_in(tmp_path, [own_daemon, *commands])

    page = (tmp_path / "spools.html").read_text()
    assert re.findall(r'<section id="(\w+)"', page) == WHOLE
    assert "SP-101" in printed and "For asset SP-101" in page
    assert re.search(r"Against today's rule \([^<]*5\.8[^<]*\), the policy saves", page)
    assert "simulated-spools.csv" in page and "does not hold the estimates" not in page
