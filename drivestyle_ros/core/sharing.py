"""Jobs shared between this process and further ones, each of which joins in once it is ready.

So a short list never waits for a process to start. They are not forked, which can deadlock once
Polars or Numba has threads, nor spawned by `multiprocessing`, which runs a user's script again.
"""

import gc
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def shared_map[Job, Result](
    work: Callable[[Job], Result],
    items: Sequence[Job],
    processes: int,
    prepare: Callable[[], object] | None,
    advance: Callable[[int], object],
) -> list[Result]:
    """Each further process calls `prepare` first. `advance` is told how many more are done."""
    results: dict[int, Result] = {}
    waiting, lock = range(len(items)), Lock()
    news: SimpleQueue[BaseException | None] = SimpleQueue()

    def take(share: float) -> range:
        nonlocal waiting
        with lock:
            size = max(int(share * len(waiting)), 1)
            taken, waiting = waiting[:size], waiting[size:]
        return taken

    def feed(process: subprocess.Popen[bytes]) -> None:
        try:
            _ask(process, (work, prepare))
            # Several at a time, since this thread waits its turn behind the work done here.
            while taken := take(0.25 / processes):
                results.update(zip(taken, _ask(process, [items[k] for k in taken]), strict=True))
                advance(len(taken))
                news.put(None)
        except Exception as error:
            take(1)
            news.put(error)

    command, pipe = [sys.executable, "-c", _SERVE, *sys.path], subprocess.PIPE
    others = [
        subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        for _ in range(processes - 1)
    ]
    feeders = [Thread(target=feed, args=[process]) for process in others]
    try:
        for feeder in feeders:
            feeder.start()
        while own := take(0):
            results[own[0]] = work(items[own[0]])
            advance(1)
        while len(results) < len(items):
            if error := news.get():
                raise error
    finally:
        for process, feeder in zip(others, feeders, strict=True):
            with suppress(BrokenPipeError), process:
                process.kill()
                feeder.join()
    return [results[k] for k in range(len(items))]


def serve() -> None:
    """The other end. It stops when the process that started it does, however that ends."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a job prints must not get among the replies
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        os._exit(0)

    Thread(target=listen, daemon=True).start()
    gc.set_threshold(100_000)  # Numba makes many lasting objects
    try:
        work, prepare = pickle.loads(requests.get())
        if prepare:
            prepare()
        _send(replies, None)
        while True:
            _send(replies, [work(item) for item in pickle.loads(requests.get())])
    except Exception as error:
        error.add_note(traceback.format_exc())
        _send(replies, error)
        os._exit(1)


def _ask(process: subprocess.Popen[bytes], request: object) -> Any:
    assert process.stdin
    assert process.stdout
    try:
        _send(process.stdin, request)
        reply = pickle.loads(pickle.load(process.stdout))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        raise OSError(f"a worker process ended with status {process.wait()}") from error
    if isinstance(reply, Exception):
        raise reply
    return reply


def _send(pipe: IO[bytes], value: object) -> None:
    """As one string of bytes, so that receiving it imports nothing."""
    pickle.dump(pickle.dumps(value), pipe)
    pipe.flush()
