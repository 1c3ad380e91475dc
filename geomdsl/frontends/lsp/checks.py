"""Runs checks beside the server, so that it goes on answering, and stops those that nobody awaits."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable

from geomdsl.errors import Source
from geomdsl.frontends.lsp import checker
from geomdsl.frontends.lsp.checker import Finding

# Typing must pause this long before a check starts, and findings are sent at most this often.
_PAUSE_SECONDS, _BATCH_SECONDS = 0.15, 0.25
_LONGEST_LINE = 1 << 24


async def _start() -> Process:
    # With -P, a geomdsl.py or json.py among the user's files is not taken for a module.
    command = (sys.executable, "-P", "-m", checker.__name__)
    return await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, start_new_session=True, limit=_LONGEST_LINE
    )


async def _stop(process: Process) -> None:
    """With the workers that it has forked."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    await process.communicate()


class Checks:
    """At most one check for each document."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._running: dict[str, asyncio.Task[None]] = {}
        self._spare: asyncio.Task[Process] | None = None

    def start(self, uri: str, source: Source, publish: Callable[[list[Finding]], None]) -> None:
        """`publish` is given all findings so far, for the last time when the check ends."""
        self.drop(uri)
        self._spare = self._spare or asyncio.create_task(_start())
        self._running[uri] = asyncio.create_task(self._check(source, publish))

    def drop(self, uri: str) -> None:
        if task := self._running.pop(uri, None):
            task.cancel()

    async def close(self) -> None:
        tasks = list(self._running.values())
        for uri in list(self._running):
            self.drop(uri)
        await asyncio.gather(*tasks, return_exceptions=True)
        if spare := self._spare:
            self._spare = None
            await _stop(await spare)

    async def _check(self, source: Source, publish: Callable[[list[Finding]], None]) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        starting, self._spare = self._spare, asyncio.create_task(_start())
        assert starting
        try:
            await self._listen(await asyncio.shield(starting), source, publish)
        finally:
            await _stop(await starting)

    async def _listen(
        self, process: Process, source: Source, publish: Callable[[list[Finding]], None]
    ) -> None:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps([*source, self._timeout]).encode())
        process.stdin.close()
        found: dict[Finding, None] = {}
        loop = asyncio.get_running_loop()
        # The first batch, even an empty one, takes the old text's verdicts away.
        batch = loop.call_later(_BATCH_SECONDS, lambda: publish(list(found)))
        try:
            async for line in process.stdout:
                found[Finding(*json.loads(line))] = None
                if batch.when() < loop.time():
                    batch.cancel()
                    delay = _BATCH_SECONDS * (1 + len(found) / 200)  # each batch repeats the earlier ones
                    batch = loop.call_later(delay, lambda: publish(list(found)))
        finally:
            batch.cancel()
        if await process.wait():
            found[
                Finding(0, 0, "Warning", "unknown", "the check stopped early: please report this script")
            ] = None
        publish(list(found))
