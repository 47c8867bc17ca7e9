"""Calls with deadlines and retries. The type of a request tells which RPC it is for."""

import contextlib
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from fettle._columns_pb2 import PageEnd
from fettle._connection import HEALTH_CHECK
from fettle._errors import InvalidArgumentError, NotFoundError, error_for

Reply = TypeVar("Reply", bound=Message)
Result = TypeVar("Result")

_FIRST_PAGE_SIZE = 250
_PAGE_SIZE = 1000


@dataclass(frozen=True)
class Retries:
    """How long to try, in seconds. Only a daemon that cannot be reached is tried again."""

    deadline: float = 30
    """For a call with all its attempts."""
    model_deadline: float = 300
    """The same, for a call that carries a file, and for a forecast or a plan."""
    max_attempts: int = 6
    first_backoff: float = 0.1
    """The wait before the second attempt, doubled after each."""


def _path_for(request: type[Message]) -> str:
    for service in request.DESCRIPTOR.file.services_by_name.values():
        for method in service.methods:
            if method.input_type.full_name == request.DESCRIPTOR.full_name:
                return f"/{service.full_name}/{method.name}"
    raise InvalidArgumentError(f"no RPC takes a {request.__name__}")


class Transport:
    """Thread-safe. Every request of the API is safe to repeat."""

    def __init__(self, channel: grpc.Channel, token: str | None, retries: Retries) -> None:
        self.channel = channel
        self.retries = retries
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._unary_methods: dict[type[Message], Callable[..., bytes]] = {}

    def call(self, request: Message, reply: type[Reply], deadline: float | None = None) -> Reply:
        return reply.FromString(self.send(type(request), request.SerializeToString(), deadline))

    def send(self, request: type[Message], payload: bytes, deadline: float | None = None) -> bytes:
        """The same, with both messages encoded."""
        return self._retry(self._unary(request, payload), deadline)

    def delete(self, request: Message) -> None:
        send = self._unary(type(request), request.SerializeToString())
        attempts = 0

        def attempt(timeout: float) -> bytes:
            nonlocal attempts
            attempts += 1
            return send(timeout)

        try:
            self._retry(attempt)
        except NotFoundError:
            # The attempt whose reply was lost may have done it.
            if attempts == 1:
                raise

    def pages(self, request: Any, reply: type[Reply]) -> Iterator[Reply]:  # noqa: ANN401
        """Goes through a request that has a `page_size` and a `page_token`.

        The daemon makes each page while the one before is decoded and used.
        """
        request.page_size = _FIRST_PAGE_SIZE
        page = self.send(type(request), request.SerializeToString())
        while token := PageEnd.FromString(page).next_page_token:
            request.page_token = token
            request.page_size = min(2 * request.page_size, _PAGE_SIZE)
            coming = self._begin(type(request), request.SerializeToString())
            yield reply.FromString(page)
            page = self._retry(coming)
        yield reply.FromString(page)

    def upload(
        self, request: type[Message], pieces: Callable[[], Iterator[Message]], reply: type[Reply]
    ) -> Reply:
        method: Callable[..., bytes] = self.channel.stream_unary(_path_for(request))

        def attempt(timeout: float) -> bytes:
            encoded = (piece.SerializeToString() for piece in pieces())
            return method(encoded, timeout, self._metadata)

        return reply.FromString(self._retry(attempt, self.retries.model_deadline))

    def download(self, request: Message, reply: type[Reply]) -> list[Reply]:
        return self._retry(
            lambda timeout: list(self._stream(request, reply, timeout)), self.retries.model_deadline
        )

    def follow(self, request: Message, reply: type[Reply]) -> Generator[Reply, None, None]:
        """Opens the stream again, with `request` as it then is, while the daemon speaks."""

        def attempt(timeout: float) -> tuple[Reply | None, Generator[Reply, None, None]]:
            stream = self._stream(request, reply, timeout)
            return next(stream, None), stream

        while True:
            first, stream = self._retry(attempt)
            try:
                if first is not None:
                    yield first
                yield from stream
                return
            except grpc.RpcError as error:
                lost = (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.UNAVAILABLE)
                if error.code() not in lost:
                    raise error_for(error.code(), error.details() or "") from None
            finally:
                stream.close()

    def _unary(self, request: type[Message], payload: bytes) -> Callable[[float], bytes]:
        if request not in self._unary_methods:
            self._unary_methods[request] = self.channel.unary_unary(_path_for(request))
        method = self._unary_methods[request]
        return lambda timeout: method(payload, timeout, self._metadata)

    def _begin(self, request: type[Message], payload: bytes) -> Callable[[float], bytes]:
        """As `_unary`, but the first attempt is already under way."""
        method: Any = self.channel.unary_unary(_path_for(request))
        under_way = [method.future(payload, self.retries.deadline, self._metadata)]
        again = self._unary(request, payload)
        return lambda timeout: under_way.pop().result() if under_way else again(timeout)

    def _stream(
        self, request: Message, reply: type[Reply], timeout: float
    ) -> Generator[Reply, None, None]:
        method = self.channel.unary_stream(_path_for(type(request)))
        call = method(request.SerializeToString(), timeout, self._metadata)
        try:
            yield from map(reply.FromString, call)
        finally:
            call.cancel()

    def _retry(self, attempt: Callable[[float], Result], deadline: float | None = None) -> Result:
        end = time.monotonic() + (self.retries.deadline if deadline is None else deadline)
        attempts, backoff = 1, self.retries.first_backoff
        while True:
            try:
                return attempt(end - time.monotonic())
            except grpc.RpcError as error:
                if (
                    error.code() != grpc.StatusCode.UNAVAILABLE
                    or attempts >= self.retries.max_attempts
                    or time.monotonic() + backoff >= end
                ):
                    raise error_for(error.code(), error.details() or "") from None
            self._pause(backoff)
            attempts, backoff = attempts + 1, 2 * backoff

    def _pause(self, seconds: float) -> None:
        # gRPC reconnects only while some call is waiting, or else every five seconds.
        end = time.monotonic() + seconds
        with contextlib.suppress(grpc.RpcError):
            self.channel.unary_unary(HEALTH_CHECK)(b"", seconds, wait_for_ready=True)
        time.sleep(max(0, end - time.monotonic()))


class Calls:
    """What the calls of each service build on."""

    _transport: Transport
