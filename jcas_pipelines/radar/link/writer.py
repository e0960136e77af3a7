"""A capture that grows in a hidden folder of the inbox, is usable at every moment, and is published by one rename."""

import io
import json
import os
import queue
import re
import shutil
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from jcas_pipelines.radar.link.reader import Event, SerialReader
from jcas_pipelines.radar.link.stream import Chunk
from jcas_pipelines.radar.site import write_site

PREFIX = ".recording-"
LOG = "recording.jsonl"
LOG_VERSION = 1
BACKLOG_CHUNKS = 100_000  # at least half a minute of three radars
SYNC_INTERVAL_S = 2.0


class CaptureWriter:
    """Keeps a reader's raw bytes and their arrival times. A thread writes them, so a slow disk holds up no port.

    Create it before the reader starts, call ``begin`` once it streams, and ``finish`` after it has stopped.
    """

    def __init__(self, reader: SerialReader, inbox: Path, name: str | None = None) -> None:
        label = _safe(name) if name else f"{_safe(reader.site_path.resolve().stem)}-{time.strftime('%Y%m%d-%H%M%S')}"
        inbox.mkdir(parents=True, exist_ok=True)
        self.folder = inbox / f"{PREFIX}{uuid.uuid4().hex[:8]}-{label}"
        self.failure: OSError | None = None  # why nothing more is being written
        self._reader = reader
        self._stems = [f"{number}-{_safe(radar.name)}" for number, radar in enumerate(reader.site.radars, 1)]
        self._backlog: queue.Queue[Chunk | Event | None] = queue.Queue()
        self._writer = threading.Thread(target=self._write, name="recording", daemon=True)
        self._lock = _lock(self.folder)
        self._lock.acquire()
        self.folder.mkdir()
        reader.listeners.append(self._add)
        reader.event_listeners.append(self._add)

    def begin(self) -> None:
        """Write the site and the profiles as they were loaded, and from then on whatever arrives."""
        radars = []
        for radar, stem in zip(self._reader.site.radars, self._stems, strict=True):
            (self.folder / f"{stem}.cfg").write_text("\n".join(self._reader.script(radar.name).lines) + "\n", "utf-8")
            files = {"file": f"{stem}.bin", "times": f"{stem}.times.csv", "cfg": f"{stem}.cfg"}
            radars.append(radar.model_copy(update={**files, "command_port": None, "data_port": None}))
        write_site(self._reader.site.model_copy(update={"radars": tuple(radars)}), self.folder / "site.yaml")
        self._writer.start()

    def finish(self) -> Path | None:
        """Write what is left and publish the capture. Without a byte to keep there is none."""
        if self._writer.is_alive():
            self._backlog.put(None)
            self._writer.join()
        try:
            return _publish(self.folder)
        finally:
            _release(self._lock)

    def _add(self, item: Chunk | Event) -> None:
        if self.failure is None and self._backlog.qsize() >= BACKLOG_CHUNKS:
            self.failure = OSError("the disk does not keep up with the radars")
        if self.failure is None:
            self._backlog.put(item._replace(frames=[]) if isinstance(item, Chunk) else item)

    def _write(self) -> None:
        try:
            with ExitStack() as stack:

                def create(name: str) -> io.FileIO:
                    return stack.enter_context(io.FileIO(self.folder / name, "x"))

                raw = [create(f"{stem}.bin") for stem in self._stems]
                times = [create(f"{stem}.times.csv") for stem in self._stems]
                self._drain(raw, times, create(LOG))
        except OSError as error:
            self.failure = error

    def _drain(self, raw: list[io.FileIO], times: list[io.FileIO], log: io.FileIO) -> None:
        for file in times:
            _append(file, b"offset,time\n")
        _note(log, {"version": LOG_VERSION})
        synced = time.monotonic()
        while (item := self._backlog.get()) is not None:
            if isinstance(item, Event):
                _note(log, item._asdict())
                continue
            _append(raw[item.radar], item.data)
            _append(times[item.radar], f"{raw[item.radar].tell()},{item.time:.6f}\n".encode())
            if time.monotonic() - synced > SYNC_INTERVAL_S:
                _sync([*raw, *times])
                synced = time.monotonic()
        for radar in self._reader.statistics():
            _note(log, {**asdict(radar), "gaps": [gap._asdict() for gap in radar.gaps]})
        _sync([*raw, *times, log])


def publish_abandoned(inbox: Path) -> list[Path]:
    """Publish the recordings whose process died, and return their folders. Those in progress are left alone."""
    published = []
    for folder in sorted(inbox.glob(f"{PREFIX}{'[0-9a-f]' * 8}-*")):
        if not folder.is_dir():
            continue
        with suppress(Timeout):
            lock = _lock(folder)
            lock.acquire(blocking=False)
            try:
                if folder.is_dir() and (capture := _publish(folder)):
                    published.append(capture)
            finally:
                _release(lock)
    return published


def _publish(folder: Path) -> Path | None:
    if not any(file.stat().st_size for file in folder.glob("*.bin")):
        shutil.rmtree(folder)
        return None
    label = folder.name.removeprefix(PREFIX).partition("-")[2] or "recording"
    targets = (folder.with_name(label if number == 1 else f"{label}-{number}") for number in count(1))
    while True:
        target = next(targets)
        try:
            if not os.path.lexists(target):
                return folder.rename(target)
        except OSError:
            if not os.path.lexists(target):  # otherwise another recording has just taken the name
                raise


def _lock(folder: Path) -> FileLock:
    """The system frees it when its process dies. It lies beside the folder: Windows renames none with an open file."""
    return FileLock(folder.with_name(f"{folder.name}.lock"), thread_local=False)


def _release(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:48].strip("_-") or "radar"


def _append(file: io.FileIO, data: bytes) -> None:
    """Unbuffered, so that a killed process loses nothing. A disk that is filling up takes only a part."""
    while data:
        data = data[file.write(data) :]


def _note(log: io.FileIO, entry: dict[str, object]) -> None:
    _append(log, json.dumps(entry).encode() + b"\n")


def _sync(files: list[io.FileIO]) -> None:
    for file in files:
        os.fsync(file.fileno())
