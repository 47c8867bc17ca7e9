"""Adds the package `fettle.v1` to the build: the API's messages, as protoc writes them."""

import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

PROTO = Path(__file__).parent / "proto"
SOURCE = Path(__file__).parent / "src"


def write_messages(library: Path) -> None:
    if shutil.which("protoc") is None:
        raise SystemExit("fettle needs protoc to build: install protobuf-compiler, libprotobuf-dev")
    files = sorted(PROTO.glob("fettle/v1/*.proto"))
    flags = [f"--proto_path={PROTO}", f"--python_out={library}", f"--pyi_out={library}"]
    subprocess.run(["protoc", *flags, *files], check=True)
    flags[0] = f"--proto_path={SOURCE}"
    subprocess.run(["protoc", *flags, SOURCE / "fettle/_columns.proto"], check=True)

    lines = ['"""Every message and enum of the API."""']
    for file in files:
        text = file.read_text(encoding="utf-8")
        names = re.findall(r"^(?:message|enum) (\w+)", text, re.MULTILINE)
        names += re.findall(r"^  ([A-Z_]+) = \d+;", text, re.MULTILINE)
        lines += [f"from .{file.stem}_pb2 import {name} as {name}" for name in names]
    (library / "fettle/v1/__init__.py").write_text("\n".join(lines) + "\n")


class BuildWithMessages(build_py):
    def run(self) -> None:
        super().run()
        write_messages(Path(self.build_lib))


setup(cmdclass={"build_py": BuildWithMessages})
