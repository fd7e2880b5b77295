"""Each event's time and the times at which its marker was sent, as lines of JSON."""

import json
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple


class Marked(NamedTuple):
    time_s: float
    trial: int | None
    event: str
    code: int | None
    sendings: Mapping[str, Future[float | None]]
    """By the kind of output."""


class EventLog:
    """Writes from a thread of its own. Lines that cannot be written wait for the next try."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure: str | None = None
        self._started = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self._zero_s = time.perf_counter()
        self._unwritten: list[str] = []
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="events")
        self.retry()

    def add(self, marked: Marked) -> None:
        self._thread.submit(self._add, marked)

    def retry(self) -> None:
        self._thread.submit(self._write).result()

    def close(self) -> None:
        self.retry()
        self._thread.shutdown()

    def _add(self, marked: Marked) -> None:
        line = {
            "started": self._started,
            "time_s": self._since_start(marked.time_s),
            "trial": marked.trial,
            "event": marked.event,
            "code": marked.code,
        }
        for kind, sending in marked.sendings.items():
            line[f"{kind}_sent_s"] = self._since_start(sending.result())
        self._unwritten.append(json.dumps(line) + "\n")
        self._write()

    def _since_start(self, time_s: float | None) -> float | None:
        return None if time_s is None else round(time_s - self._zero_s, 6)

    def _write(self) -> None:
        try:
            with self.path.open("ab", buffering=0) as file:
                whole_size = file.tell()
                content = "".join(self._unwritten).encode()
                if file.write(content) < len(content):
                    file.truncate(whole_size)
                    raise OSError("the disk is full")
        except OSError as error:
            self.failure = error.strerror or str(error)
        else:
            self._unwritten, self.failure = [], None
