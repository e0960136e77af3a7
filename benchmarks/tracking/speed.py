"""The tracked mode's speed beside Stone Soup's, its step time and its message sizes.

JCAS_TEST_DATA=FOLDER python -m benchmarks.tracking.speed

Both go from a capture's folder to a table of positions. They take turns, and each has the shortest time of its runs.
Ours runs every radar's node. The step is one update of all nodes, in CPU time.
"""

import time

import numpy as np

from benchmarks.tracking import cases, stone_soup
from benchmarks.tracking.peers import STONE_SOUP
from jcas_pipelines.fusion.batch import fuse_capture

RUNS = 3


def timed(seconds, function, *arguments):
    """Call the function, and append its wall-clock and CPU times to ``seconds``."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result


def steps(case):
    """Milliseconds of each update, and bytes of each message."""
    updates, milliseconds, sizes = case.network().run(case.clouds), [], []
    start = time.thread_time()
    for update in updates:
        milliseconds.append(1e3 * (time.thread_time() - start))
        sizes += [len(seen.message) for _, _, seen in update.observations]
        start = time.thread_time()
    return milliseconds[1:], sizes


def peer(folder, settings):
    return stone_soup.track(stone_soup.room_points(folder), *settings)


if __name__ == "__main__":
    print("| Scene | Times faster, on the clock | In CPU time | Step, median / 99% | Bytes, mean / most |")
    print("|---" * 5 + "|")
    for name in cases.SCENES + cases.WAVES:
        theirs, ours = [], []
        for _ in range(RUNS):
            timed(theirs, peer, cases.data() / name, STONE_SOUP[name].settings)
            timed(ours, fuse_capture, cases.data() / name)
        wall, cpu = np.min(theirs, axis=0) / np.min(ours, axis=0)
        milliseconds, sizes = steps(cases.load(name))
        step = f"{np.median(milliseconds):.2f} / {np.percentile(milliseconds, 99):.2f} ms"
        print(f"| `{name}` | {wall:.0f} | {cpu:.0f} | {step} | {np.mean(sizes):.0f} / {max(sizes)} |", flush=True)
