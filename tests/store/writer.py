"""Writes small two-table results, in a test's process or as a program: writer.py HOME CAPTURE FIRST COUNT [ROWS]."""

import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd

from jcas_pipelines.store.layout import Partition
from jcas_pipelines.store.provenance import Origin
from jcas_pipelines.store.results import Result
from jcas_pipelines.tables import TABLES

PAIR = ("positions", "capture_truth")


def rows(table, value, count):
    """``count`` rows whose ``time`` is ``value``."""
    noise = np.random.default_rng(0).integers(10**6, size=count)
    columns = {c.name: noise.astype(str) if c.type == "VARCHAR" else noise for c in TABLES[table].columns}
    return pd.DataFrame(columns | {"time": float(value)})


def write(home, capture, value, count=3, tables=PAIR, planned=None, run_id=None, input_hash="abc"):
    result = Result(home, Partition.of("captures", capture), run_id or uuid.uuid4().hex)
    for table in tables:
        draft = result.draft(TABLES[table], Origin(result.run_id, {"value": value}, seed=7, input_hash=input_hash))
        draft.append(rows(table, value, count))
        draft.close()
        folder = result.hand_over(table, planned or tables)
    return folder


if __name__ == "__main__":
    home, capture, first, count, *size = sys.argv[1:]
    for value in range(int(first), int(first) + int(count)):
        write(Path(home), capture, value, *map(int, size))
        print(value, flush=True)
