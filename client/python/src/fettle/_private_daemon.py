"""A daemon for one client alone, which keeps nothing on disk and dies with this process."""

import os
import shutil
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Sequence

from fettle._connection import HEALTH_CHECK, FilePath, open_private_channel
from fettle._errors import UnavailableError

_START_SECONDS = 30


class PrivateDaemon:
    """It serves one connected socket, and listens nowhere."""

    def __init__(self, program: FilePath, flags: Sequence[str]) -> None:
        path = shutil.which(os.fspath(program))
        if path is None:
            raise FileNotFoundError(f"cannot find {program}: put it on PATH, or give its path")
        # gRPC cannot adopt a socket in Python, so the channel connects to us, and we hand over.
        with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"{folder}/socket")
            listener.listen()
            listener.settimeout(_START_SECONDS)
            self.channel = open_private_channel(f"{folder}/socket")
            check = self.channel.unary_unary(HEALTH_CHECK)
            greeting = check.future(b"", _START_SECONDS)
            with listener.accept()[0] as connection:
                connection.setblocking(False)
                own = ["--connection", str(connection.fileno()), "--log-level", "error"]
                # In a session of its own, so that Ctrl-C cancels the job and spares the daemon.
                daemon = subprocess.Popen(
                    [path, *own, "--job-priority", "normal", *flags],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[connection.fileno()],
                    start_new_session=True,
                )
        # Its pipe closes however we end. The kernel's signal would follow only the calling thread.
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; kill -9 "$0"', str(daemon.pid)],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, os.getpid(), daemon, watchdog)
        if greeting.exception() is not None:
            self.stop()
            self.channel.close()
            raise UnavailableError(f"{path} did not start; see its standard error")


def _stop(owner: int, *processes: subprocess.Popen[bytes]) -> None:
    if os.getpid() != owner:  # A forked copy of us is ending.
        return
    for process in processes:
        process.kill()
        process.communicate()
