"""The connection to formula, and the call on whose behalf each thread runs."""

import _signal  # type: ignore[import-not-found]  # the signal module is slow to import
import _thread
import itertools
import os
import struct
import sys

from sidecar import TYPE_CHECKING, ending, msgpack

if TYPE_CHECKING:
    from typing import Any, BinaryIO, Callable, Dict, List, Optional

    Message = List[Any]

# The modules queue and threading are slow to import.
if sys.version_info < (3, 7):  # noqa: UP036
    from queue import Queue
else:
    from _queue import SimpleQueue as Queue

REQUEST, RESPONSE, NOTIFICATION = range(3)
MOST_BYTES = 64 << 20


class Refused(Exception):
    """formula's answer to a question was an error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call:
    """One request from formula, with what it has read of grains, pillar and opts."""

    def __init__(self, params: Dict[str, Any]) -> None:
        self.id: int = params["call"]
        self.test: bool = params["test"]
        self.saltenv: str = params["saltenv"]
        self.read: Dict[Any, Any] = {}


class Link:
    """A request made while formula answers a question goes to the thread that asked, as a plain call would."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO, answer: Callable[[str, Dict[str, Any]], bytes]) -> None:
        self.requests, self.replies, self.answer = requests, replies, answer
        self.pid = os.getpid()
        self.writing = _thread.allocate_lock()
        self.ids = itertools.count(1)
        self.waiting: Dict[int, Queue[Message]] = {}
        self.for_main: Queue[Message] = Queue()
        self.main_is_busy = _thread.allocate_lock()
        self.local = _thread._local()
        self.open_calls: List[Call] = []

    def serve(self) -> None:
        """Requests run in the main thread, where signals work, unless states run in parallel."""
        _signal.signal(_signal.SIGTERM, self.unwind)
        _thread.start_new_thread(self.receive, ())
        try:
            while True:
                message = self.for_main.get()
                reply = self.work(message)
                self.main_is_busy.release()
                self.send(reply)
        finally:
            ending.finish()

    def unwind(self, number: int, _frame: object) -> None:
        """Stops the call in hand by an exception, so that its with statements close their files."""
        if os.getpid() != self.pid:
            os._exit(128 + number)
        if not ending.begun.locked():
            raise SystemExit("stopped by a signal")

    def receive(self) -> None:
        try:
            while True:
                (size,) = struct.unpack(">I", self.requests.read(4))
                self.route(msgpack.unpack(self.requests.read(size)))
        finally:
            self.main_is_busy.acquire(timeout=1)  # formula has hung up, and the call in hand may be unwinding
            ending.finish()

    def route(self, message: Message) -> None:
        if message[0] == RESPONSE:
            self.waiting.pop(message[1]).put(message)
        elif message[3]["within"] in self.waiting:
            self.waiting[message[3]["within"]].put(message)
        elif self.main_is_busy.acquire(blocking=False):
            self.for_main.put(message)
        else:
            _thread.start_new_thread(lambda: self.send(self.work(message)), ())

    def work(self, message: Message) -> bytes:
        _, number, method, params = message
        outer = getattr(self.local, "call", None)
        call = self.local.call = Call(params)
        self.open_calls.append(call)
        result = self.answer(method, params)
        if os.getpid() != self.pid:
            os._exit(0)  # a forked child that returned
        self.open_calls.remove(call)
        self.local.call = outer
        return msgpack.counted(0xDD, [msgpack.pack(RESPONSE), msgpack.pack(number), msgpack.pack(None), result])

    def send(self, data: bytes) -> None:
        if len(data) > MOST_BYTES:
            raise ValueError(f"the data is over the limit of {MOST_BYTES >> 20} MB")
        with self.writing:
            self.replies.write(struct.pack(">I", len(data)) + data)
            self.replies.flush()

    def current(self) -> Call:
        """A thread that a module started counts as part of the latest call."""
        call: Optional[Call] = getattr(self.local, "call", None)
        if call is None and not self.open_calls:
            raise RuntimeError("formula cannot be called after the function that it called has returned")
        return call or self.open_calls[-1]


connection: Link


def serve(requests: BinaryIO, replies: BinaryIO, answer: Callable[[str, Dict[str, Any]], bytes]) -> None:
    global connection
    connection = Link(requests, replies, answer)
    connection.serve()


def current() -> Call:
    return connection.current()


def ask(method: str, **params: Any) -> Any:
    """Calls formula, and serves the calls that it makes in turn."""
    if os.getpid() != connection.pid:
        raise RuntimeError("formula cannot be called from a forked process")
    number, call = next(connection.ids), current()
    request = msgpack.pack([REQUEST, number, method, dict(params, call=call.id, test=call.test, question=number)])
    inbox = connection.waiting[number] = Queue()
    connection.send(request)
    message = inbox.get()
    while message[0] == REQUEST:
        connection.send(connection.work(message))
        message = inbox.get()
    if message[2]:
        raise Refused(message[2]["code"], message[2]["message"])
    return message[3]


def tell(method: str, **params: Any) -> None:
    if os.getpid() == connection.pid:
        connection.send(msgpack.pack([NOTIFICATION, method, params]))
