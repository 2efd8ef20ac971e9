# SPDX-License-Identifier: MIT
"""A shell in a guest that stays up, so that one boot serves many commands."""

import contextlib
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from typing import IO, Any

from stuck import give_up

END_MARK = "guest-shell-status"
# Only there to end a hang.
TIMEOUT = 600


class GuestError(Exception):
    """A command failed, or the guest ended under it."""


class GuestShell:
    def __init__(self, process: "subprocess.Popen[str]", stderr: IO[bytes]) -> None:
        self.process = process
        self.stderr_file = stderr

    def run(self, *words: object) -> str:
        """Runs a command, which must succeed, and returns its stdout and stderr together."""
        return self.script(shlex.join(map(str, words)))

    def script(self, text: str) -> str:
        """As run(), for a line of shell."""
        with self.deadline():
            output, status = self.exchange(text)
        if status is None:
            raise GuestError(f"the guest ended or hung during: {text}\n{output}{self.stderr()}")
        if status:
            raise GuestError(f"status {status} from: {text}\n{output}")
        return output

    @contextlib.contextmanager
    def deadline(self) -> Iterator[None]:
        """Ends a guest that hangs. vpmu then says on its stderr where that was."""
        timer = threading.Timer(TIMEOUT, give_up, [self.process])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def exchange(self, text: str) -> tuple[str, int | None]:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(f"({text}) </dev/null 2>&1; echo {END_MARK} $?\n")
            self.process.stdin.flush()
        output = ""
        for line in self.process.stdout:
            before, mark, status = line.partition(END_MARK)
            output += before
            if mark:
                return output, int(status)
        return output, None

    def finish(self) -> str:
        """Lets the shell exit, and returns all that `vpmu run` wrote on stderr."""
        with self.deadline():
            self.process.communicate()
        if self.process.returncode:
            raise GuestError(f"vpmu ended with status {self.process.returncode}\n{self.stderr()}")
        return self.stderr()

    def stderr(self) -> str:
        self.stderr_file.seek(0)
        return self.stderr_file.read().decode(errors="replace")


@contextlib.contextmanager
def guest_shell(vpmu_run: Sequence[object], **popen_options: Any) -> Iterator[GuestShell]:
    """Boots a guest. `vpmu_run` is a whole command line, but for the `sh` at its end."""
    with tempfile.TemporaryFile("a+b") as stderr:
        process = subprocess.Popen([*map(str, vpmu_run), "/bin/sh"], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=stderr, text=True,
                                   errors="replace", **popen_options)
        try:
            shell = GuestShell(process, stderr)
            shell.run("true")
            yield shell
        finally:
            process.kill()
            process.communicate()
