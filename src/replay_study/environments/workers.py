"""A game in this process or in its own, behind one interface. ALE holds the GIL."""

import atexit
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from replay_study.errors import UserError


class InProcess:
    def __init__(self, make_game: Callable[[], Any]) -> None:
        self._game = make_game()
        self._reply: Any = None

    def send(self, method: str, *arguments: Any) -> None:
        self._reply = getattr(self._game, method)(*arguments)

    def receive(self) -> Any:
        return self._reply

    def close(self) -> None:
        pass


def _serve(pipe: Connection, make_game: Callable[[], Any]) -> None:
    # Ctrl-C and Slurm signal the whole job, and the trainer still needs us for its checkpoint.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    game = make_game()
    with suppress(EOFError, ConnectionError):  # the trainer has gone
        while True:
            method, arguments = pipe.recv()
            pipe.send(getattr(game, method)(*arguments))


class Worker:
    def __init__(self, make_game: Callable[[], Any]) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, make_game), daemon=True)
        self.process.start()
        far_end.close()  # so that a dead worker reads as end of file
        # Python would end an open worker with the SIGTERM that it ignores, and wait for ever.
        atexit.register(self.close)

    def _died(self) -> UserError:
        return UserError(
            f"emulator worker {self.process.pid} died; the same command resumes from the last "
            "checkpoint"
        )

    def send(self, method: str, *arguments: Any) -> None:
        try:
            self._pipe.send((method, arguments))
        except ConnectionError:
            raise self._died() from None

    def receive(self) -> Any:
        try:
            return self._pipe.recv()
        except EOFError, ConnectionError:
            raise self._died() from None

    def close(self) -> None:
        atexit.unregister(self.close)
        self._pipe.close()
        self.process.kill()
        self.process.join()
