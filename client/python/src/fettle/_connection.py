"""Channels and credentials."""

import ipaddress
from os import PathLike
from pathlib import Path

import grpc

from fettle._errors import InvalidArgumentError

FilePath = str | PathLike[str]

HEALTH_CHECK = "/grpc.health.v1.Health/Check"

_NEVER = 2**31 - 1
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # The daemon would take in a larger message before it refused it.
    ("grpc.max_send_message_length", 64_000_000),
    # By default gRPC would wait a second or more to reconnect, and every retry would fail at once.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_retries", 0),
    # A web proxy named in the environment is not meant for this traffic.
    ("grpc.enable_http_proxy", 0),
    # Otherwise each stream starts a thread, which takes longer than a small export.
    ("SingleThreadedUnaryStream", 1),
    # A private daemon serves one connection, however long a notebook is left alone.
    ("grpc.client_idle_timeout_ms", _NEVER),
]
# Without them, calls would go on using a dead connection for a quarter of an hour.
_PINGS = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def open_channel(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    if credentials is None:
        return grpc.insecure_channel(address, _OPTIONS + _PINGS)
    return grpc.secure_channel(address, credentials, _OPTIONS + _PINGS)


def open_private_channel(socket: str) -> grpc.Channel:
    return grpc.insecure_channel(f"unix:{socket}", _OPTIONS)


def tls_credentials(
    tls: bool, authority: FilePath | None, certificate: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials | None:
    if (certificate is None) != (key is None):
        raise InvalidArgumentError("tls_cert and tls_key go together")
    if not tls and authority is None and certificate is None:
        return None
    return grpc.ssl_channel_credentials(
        _read_pem(authority), _read_pem(key), _read_pem(certificate)
    )


def read_token(token: str | None, file: FilePath | None) -> str | None:
    if file is not None:
        token = Path(file).read_text(encoding="utf-8", errors="replace")
    if token is None:
        return None
    token = token.removeprefix("\ufeff").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InvalidArgumentError(f"{file or 'token'} must hold one token, in printable ASCII")
    return token


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0]
    try:
        return host in ("localhost", "[::1]") or ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False


def _read_pem(file: FilePath | None) -> bytes | None:
    if file is None:
        return None
    content = Path(file).read_bytes()
    # gRPC would take an empty file for none, and so trust the system's roots in its place.
    if b"-----BEGIN " not in content:
        raise InvalidArgumentError(f"{file} is not in PEM format")
    return content
