"""Runs the manual as a reader would, with the programs on PATH.

A page's `sh` blocks run in order, in a folder that holds only the examples. A block fenced as
`sh needs=WHAT` wants more than a test may use, such as Docker or another host, so only its flags
are checked.
"""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WHOLE_MODEL = re.compile(r"^name:.*^\w+_(pomdp|mdp|system):", re.DOTALL | re.MULTILINE)


def blocks(page, fence):
    return [text for info, text in FENCED.findall(page.read_text()) if re.fullmatch(fence, info)]


def pages_with(fence):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, fence)], ids=lambda page: page.name
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pages_with("sh")
def test_commands_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(Path(shutil.which("fettle")).parent)
    script = re.sub(
        r"fettled(?!.*--listen)(.*&)$",
        r"fettled --listen 127.0.0.1:7457\1",
        "".join(blocks(page, "sh")),
        flags=re.MULTILINE,
    )
    script = script.replace("7457", str(free_port()))
    assert not re.search(r"\w\.example\b|0\.0\.0\.0", script), "fence this as needs=hosts"
    log = tmp_path / ".log"
    with log.open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait(timeout=300) == 0, log.read_text()[-3000:]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def help_of(program, words):
    """The help of the command that the words name, with that of each command above it."""
    command = [program]
    text = subprocess.check_output([*command, "--help"], text=True)
    whole = text
    for word in words:
        if re.search(rf"^  {re.escape(word)}\s", text, re.MULTILINE) and word[0] != "-":
            command.append(word)
            text = subprocess.check_output([*command, "--help"], text=True)
            whole += text
    return whole


@pages_with(r"sh needs=\S+")
def test_other_commands_name_real_flags(page):
    script = "".join(blocks(page, r"sh needs=\S+")).replace("\\\n", " ")
    for program, rest in re.findall(r"^\(?(fettled?) ([^|#\n]*)", script, re.MULTILINE):
        known = help_of(program, rest.split())
        for flag in re.findall(r"(?<!\S)--[\w-]+", rest):
            assert flag in known, f"{program} {rest}"


@pages_with("yaml")
def test_whole_models_load(page, tmp_path):
    for text in filter(WHOLE_MODEL.search, blocks(page, "yaml")):
        (tmp_path / "model.yaml").write_text(text)
        run = subprocess.run(["fettle", "check", "model.yaml"], cwd=tmp_path, capture_output=True)
        assert run.returncode == 0 or b"is blank" in run.stderr, run.stderr


def anchors(page):
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
