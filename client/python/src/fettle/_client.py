"""A connection to a daemon."""

from collections.abc import Sequence
from typing import Self

import grpc
from google.protobuf.message import Message

from fettle._assets import AssetCalls
from fettle._connection import FilePath, is_loopback, open_channel, read_token, tls_credentials
from fettle._decisions import DecisionCalls
from fettle._errors import InvalidArgumentError
from fettle._models import ModelCalls
from fettle._policies import PolicyCalls
from fettle._private_daemon import PrivateDaemon
from fettle._transport import Reply, Retries, Transport

_DEFAULT_RETRIES = Retries()


class Client(ModelCalls, PolicyCalls, AssetCalls, DecisionCalls):
    """Calls one daemon. Thread-safe. Close it, or use it in a `with` block."""

    def __init__(
        self,
        server: str | grpc.Channel,
        *,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_cert: FilePath | None = None,
        tls_key: FilePath | None = None,
        token: str | None = None,
        token_file: FilePath | None = None,
        retries: Retries = _DEFAULT_RETRIES,
    ) -> None:
        """Connects to "HOST:PORT", or takes over a channel of your own.

        `tls` trusts the system's roots, and `tls_ca` one file of them. `tls_cert` and `tls_key` are
        this client's, for mutual TLS. Any of these turns TLS on.
        """
        credentials = tls_credentials(tls, tls_ca, tls_cert, tls_key)
        token = read_token(token, token_file)
        if isinstance(server, str):
            if token and credentials is None and not is_loopback(server):
                raise InvalidArgumentError(
                    f"a token goes to {server} only over TLS: give tls=True or tls_ca"
                )
            server = open_channel(server, credentials)
        elif credentials is not None:
            raise InvalidArgumentError("a channel of your own brings its own TLS settings")
        self._transport = Transport(server, token, retries)
        self._daemon: PrivateDaemon | None = None

    @classmethod
    def private(
        cls,
        program: FilePath = "fettled",
        flags: Sequence[str] = (),
        *,
        retries: Retries = _DEFAULT_RETRIES,
    ) -> Self:
        """Starts a daemon for this client alone. It keeps nothing on disk, and ends with us."""
        daemon = PrivateDaemon(program, flags)
        client = cls(daemon.channel, retries=retries)
        client._daemon = daemon
        return client

    def call(self, request: Message, reply: type[Reply]) -> Reply:
        """Makes the RPC that takes this request and gives one reply, with deadline and retries."""
        return self._transport.call(request, reply)

    def close(self) -> None:
        """Ends the calls in flight, and a private daemon."""
        self._transport.channel.close()
        if self._daemon is not None:
            self._daemon.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
