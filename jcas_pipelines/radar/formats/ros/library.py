"""Opening a bag with ``rosbags``, which is an extra: import this module only once a bag has been recognised."""

import os
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.rosbag1 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from jcas_pipelines.radar.formats.blocks import read_head

RADAR_SCAN = """
std_msgs/Header header
uint16 point_id
float32 x
float32 y
float32 z
float32 range
float32 velocity
uint16 doppler_bin
float32 bearing
float32 intensity
"""
"""The driver's message, for ROS 2 bags that do not define their own."""


@contextmanager
def open_bag(path: Path) -> Iterator[AnyReader]:
    """The open bag."""
    first_version = path.is_file() and read_head(path, 7) == b"#ROSBAG"
    bag = AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) if not first_version else _first(path)
    with bag:
        for connection in bag.connections:
            if connection.msgtype.endswith("/RadarScan") and connection.msgtype not in bag.typestore.fielddefs:
                bag.typestore.register(get_types_from_msg(RADAR_SCAN, connection.msgtype))
        yield bag


def _first(path: Path) -> AnyReader:
    """A ROS 1 bag, whatever its suffix, by which the library would tell the version."""
    bag = AnyReader.__new__(AnyReader)
    bag.paths, bag.is2, bag.stack, bag.connections, bag.default_typestore = [path], False, None, [], None
    bag.readers = [_ChunkByChunk(path)]
    return bag


class _ChunkByChunk(Reader):
    """Holds the index of one chunk at a time. The whole index of a bag of single points is larger than the bag."""

    def open(self) -> None:
        super().open()
        counts: dict[int, int] = defaultdict(int)
        for chunk in self.chunk_infos:
            for connection, count in chunk.connection_counts.items():
                counts[connection] += count
        self.connections = [each._replace(msgcount=counts[each.id]) for each in self.connections]

    def read_index_data(self, pos: int, indexes: Any) -> None:
        assert self.bio
        for _ in ("header", "data"):
            self.bio.seek(struct.unpack("<I", self.bio.read(4))[0], os.SEEK_CUR)

    def messages(self, connections: Any = (), start: int | None = None, stop: int | None = None) -> Any:
        assert self.bio
        wanted = {connection.id for connection in connections}
        for chunk in self.chunk_infos:
            if wanted & chunk.connection_counts.keys():
                self.bio.seek(self.chunks[chunk.pos].datapos + self.chunks[chunk.pos].datasize)
                self.indexes = defaultdict(list)
                for _ in chunk.connection_counts:
                    super().read_index_data(chunk.pos, self.indexes)
                yield from super().messages(connections, start, stop)
