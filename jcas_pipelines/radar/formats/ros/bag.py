"""ROS 1 and ROS 2 bags, through the ``rosbags`` library."""

import re
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from jcas_pipelines.errors import InputError
from jcas_pipelines.progress import Progress
from jcas_pipelines.radar.formats.ros.messages import SCAN_FIELDS, Cloud, RosSource
from jcas_pipelines.radar.formats.source import BATCH_POINTS, Batch

METADATA = "metadata.yaml"
PARTS = re.compile(r"metadata\.yaml|.*\.(db3|mcap)(\.zstd)?")

_CLOUD = "sensor_msgs/msg/PointCloud2"
_SCAN = "/RadarScan"
_OF_A_RADAR = re.compile(r"mmwave|radar|[ia]wr", re.IGNORECASE)


class BagSource(RosSource):
    """One radar's topic. RadarScan goes before PointCloud2, which older drivers publish without Doppler or times."""

    format = "ros-bag"
    _topic_is_named = False

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        """A ROS 1 bag, the folder of a ROS 2 bag, or the storage file in one."""
        if path.is_dir():
            return (path / METADATA).is_file()
        stored = head.startswith(b"\x89MCAP") or (head.startswith(b"SQLite format 3") and path.suffix == ".db3")
        return stored or head.startswith(b"#ROSBAG V")

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """Read the bag."""
        with self._opened() as bag:
            connections = self._connections(bag)
            total = sum(connection.msgcount for connection in connections)
            gather = self._clouds if connections[0].msgtype == _CLOUD else self._gather_scans
            part: list[Any] = []
            points = 0
            for done, (connection, received, data) in enumerate(bag.messages(connections)):
                message = bag.deserialize(data, connection.msgtype)
                header = getattr(message, "header", message)
                if not self._is_wanted(getattr(header, "frame_id", "")):
                    continue
                stamp: Any = getattr(header, "stamp", None)
                seconds = (stamp.sec + stamp.nanosec / 1e9 if hasattr(stamp, "sec") else 0) or received / 1e9
                if connection.msgtype == _CLOUD:
                    fields = tuple((field.name, field.offset, field.datatype) for field in message.fields)
                    size = message.width * message.height
                    part.append(Cloud(seconds, fields, message.is_bigendian, message.point_step, size, message.data))
                    points += size
                else:
                    part.append((message.point_id, seconds, *[getattr(message, name, None) for name in SCAN_FIELDS]))
                if points + len(part) >= BATCH_POINTS:
                    yield gather(part)
                    part, points = [], 0
                    progress(f"reading {self.path.name}", done, total)
            yield gather(part)

    def _gather_scans(self, messages: Any) -> Batch:
        rows = np.array(messages, np.float64).reshape(-1, 7)
        return self._scans(rows[:, 0], rows[:, 1], rows[:, 2:])

    def _chosen_radar(self) -> str | None:
        return None if self._topic_is_named else self.options.topic

    def _connections(self, bag: Any) -> list[Any]:
        """Those of the named topic. Otherwise ``topic`` is a ``frame_id``, as radars may share one topic."""
        usable = [each for each in bag.connections if each.msgcount and each.msgtype.endswith((_CLOUD, _SCAN))]
        named = [each for each in usable if each.topic.strip("/") == (self.options.topic or "").strip("/")]
        self._topic_is_named = bool(named)
        scans = [each for each in usable if each.msgtype.endswith(_SCAN)]
        clouds = [each for each in usable if each.msgtype == _CLOUD and _OF_A_RADAR.search(each.topic)]
        # Before Iron a bag has no definitions, and forks of the driver have changed RadarScan.
        chosen = named or (scans if scans and scans[0].msgdef.data else clouds or scans)
        topics = sorted({each.topic for each in chosen})
        if not topics or (len(topics) > 1 and self.options.topic and "/" in self.options.topic.strip("/")):
            listed = ", ".join(sorted({each.topic for each in usable or bag.connections}))[:300] or "none"
            raise InputError(
                f"{self.path}: no topic is known to be the radar's (there are {listed}). "
                "Name one of RadarScan or PointCloud2 messages as 'topic' in site.yaml, or with --topic."
            )
        if len(topics) > 1 and not self.options.topic:
            raise self._several(topics)
        return chosen

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        if find_spec("rosbags") is None:
            raise InputError(f"{self.path}: this is a ROS bag. To read it: pip install 'jcas-pipelines[ros]'.")
        from jcas_pipelines.radar.formats.ros.library import open_bag

        try:
            with open_bag(self.path) as bag:
                yield bag
        except (InputError, CancelledError):
            raise
        except Exception as error:  # the library lets the errors of its parsers, decompressors and SQLite through
            raise InputError(
                f"{self.path}: this ROS bag cannot be read ({str(error)[:200].rstrip('.') or type(error).__name__}). "
                "If its recording was cut off, mend it with 'rosbag reindex' or 'ros2 bag reindex'."
            ) from error
