"""The tracked mode beside what a user would assemble today: DBSCAN on the pooled points, then Stone Soup's tracker.

JCAS_TEST_DATA=FOLDER python benchmarks/tracking.py [SCENE ...]

Needs the ``benchmarks`` extra. Both go from a capture's folder to a table of positions. They take turns, and each has
the shortest wall-clock time of its runs. The peer has the best of a small grid of settings for each scene; ours has its
defaults, and runs every radar's node. The step is one update of all nodes, in CPU time.
"""

import datetime as dt
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml
from sklearn.cluster import DBSCAN
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import KalmanUpdater

from jcas_pipelines.fusion.batch import fuse_capture
from jcas_pipelines.fusion.cleaning import clean_frames
from jcas_pipelines.fusion.network import Network
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.capture import open_capture

RUNS = 3
PEER_SETTINGS = {  # period, eps, min_samples, coast_s
    "dense": (0.01, 0.07, 50, 0.3),
    "pair": (0.1, 0.12, 4, 1.0),
    "crossing": (0.1, 0.12, 3, 0.6),
    "crowd": (0.1, 0.1, 4, 0.6),
    "thin": (0.05, 0.25, 2, 0.6),
}
DOPPLER_FAULTS = {
    "right": lambda doppler: doppler,
    "none": lambda doppler: doppler * np.nan,
    "half": lambda doppler: doppler / 2,
    "double": lambda doppler: doppler * 2,
    "reversed": lambda doppler: -doppler,
    "in bins": lambda doppler: np.round(doppler * 8),
    "aliased at ±0.7 m/s": lambda doppler: np.where(doppler == 0, 0, (doppler + 0.7) % 1.4 - 0.7),
    "unsigned": np.abs,
}


def room_points(folder):
    """Every radar's moving points inside the room, in room coordinates."""
    site, tables = yaml.safe_load((folder / "site.yaml").read_text()), []
    for radar in site["radars"]:
        points, yaw = pd.read_csv(folder / radar["file"]), np.radians(radar["yaw_deg"])
        turn = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        points[["x", "y", "z"]] = points[["x", "y", "z"]].to_numpy() @ turn + radar["position"]
        inside = points.x.between(*site["room"]["x"]) & points.y.between(*site["room"]["y"]) & points.z.between(0, 2.2)
        tables.append(points[inside & (points.doppler != 0)])
    return pd.concat(tables)


def peer(folder, period, eps, min_samples, coast_s):
    points, epoch = room_points(folder), dt.datetime(2020, 1, 1)
    sensor = LinearGaussian(4, (0, 2), np.eye(2) * 0.07**2)
    updater = KalmanUpdater(sensor)
    predictor = KalmanPredictor(CombinedLinearGaussianTransitionModel([ConstantVelocity(1.0)] * 2))
    nearest = GNNWith2DAssignment(DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=4))

    def detections():
        for tick, cloud in points.groupby((points.time / period).round()):
            now, xy = epoch + dt.timedelta(seconds=tick * period), cloud[["x", "y"]].to_numpy()
            labels = DBSCAN(eps=eps, min_samples=min_samples).fit_predict(xy)
            centres = (xy[labels == label].mean(0) for label in range(labels.max() + 1))
            yield now, {Detection(centre, timestamp=now, measurement_model=sensor) for centre in centres}

    births = MultiMeasurementInitiator(
        GaussianState([0, 0, 0, 0], np.diag([0, 1.0, 0, 1.0])),
        deleter=UpdateTimeStepsDeleter(2),
        data_associator=nearest,
        updater=updater,
        measurement_model=sensor,
        min_points=4,
    )
    deaths = UpdateTimeStepsDeleter(round(coast_s / period))
    rows = [
        ((now - epoch).total_seconds(), track.id, *track.state_vector[[0, 2], 0])
        for now, tracks in MultiTargetTracker(births, deaths, detections(), nearest, updater)
        for track in tracks
    ]
    return pd.DataFrame(rows, columns=["time", "track", "x", "y"])


def timed(seconds, function, *arguments):
    """Call the function, and append its wall-clock and CPU times to ``seconds``."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result


def steps(capture):
    """Milliseconds of each update, and bytes of each message."""
    settings = FusionSettings()
    frames = list(clean_frames(capture.tables(), capture.site, settings))
    milliseconds, sizes, start = [], [], time.thread_time()
    for update in Network(capture.site, capture.period, settings).run(frames):
        milliseconds.append(1e3 * (time.thread_time() - start))
        sizes += [len(seen.message) for _, _, seen in update.observations]
        start = time.thread_time()
    return milliseconds[1:], sizes


def accuracy(positions, capture):
    result = score(positions, capture.truth, capture.period)
    return f"{result.gospa_m:.3f} / {result.mae_m:.3f} / {result.unresolved:.1%} / {result.switches}"


def wrong_doppler(folder):
    """GOSPA of a scene's first two radars from 2 s to 30 s, for each of DOPPLER_FAULTS."""
    capture = open_capture(folder)
    site = capture.site.model_copy(update={"radars": capture.site.radars[:2]})
    points = pd.concat(capture.tables())
    points = points[points["radar"].isin([radar.name for radar in site.radars]) & (points["time"] < 30)]
    truth = capture.truth.query("1.5 <= time < 30")  # scoring skips another 0.5 s
    for fault in DOPPLER_FAULTS.values():
        tables = [points.assign(doppler=fault(points["doppler"]))]
        spoiled = SimpleNamespace(site=site, period=capture.period, tables=lambda _, tables=tables: tables)
        yield score(fuse_capture(spoiled).positions.query("time >= 1.5"), truth, capture.period).gospa_m


def main(data, scenes):
    print(f"Tracks in the empty room: {fuse_capture(data / 'scenes/empty').positions['track'].nunique()}")
    tracks = fuse_capture(data / "mars-one-person").positions.groupby("time").size()
    print(f"Updates with exactly one track on mars-one-person: {(tracks == 1).sum()}")
    capture, lossy = open_capture(data / "scenes/crossing"), FusionSettings(sidelink={"loss": 0.2, "delay_s": 0.05})
    print(f"crossing, 20% lost and 50 ms late: {accuracy(fuse_capture(capture, lossy).positions, capture)}")
    print(f"GOSPA of two radars whose Doppler is: {', '.join(DOPPLER_FAULTS)}")
    for scene in ("pair", "crossing", "thin"):
        print(scene, *(f"{gospa:.2f}" for gospa in wrong_doppler(data / "scenes" / scene)))
    print("\nAccuracy is GOSPA / MAE / unresolved / switches; bytes are the mean / the most in a message.")
    print("| Scene | Peer | Ours | Peer's time | Ours | Ratio | In CPU time | Step, median / 99% | Bytes |")
    print("|---" * 9 + "|")
    for scene in scenes:
        folder = data / "scenes" / scene
        capture, their_runs, our_runs = open_capture(folder), [], []
        for _ in range(RUNS):
            theirs = timed(their_runs, peer, folder, *PEER_SETTINGS[scene])
            ours = timed(our_runs, fuse_capture, folder)
        (their_seconds, their_cpu), (our_seconds, our_cpu) = np.min(their_runs, axis=0), np.min(our_runs, axis=0)
        milliseconds, sizes = steps(capture)
        print(
            f"| `{scene}` | {accuracy(theirs, capture)} | {accuracy(ours.positions, capture)} | {their_seconds:.1f} s "
            f"| {our_seconds:.2f} s | {their_seconds / our_seconds:.1f} | {their_cpu / our_cpu:.1f} "
            f"| {np.median(milliseconds):.2f} / {np.percentile(milliseconds, 99):.2f} ms "
            f"| {np.mean(sizes):.0f} / {max(sizes)} |",
            flush=True,
        )


if __name__ == "__main__":
    if not os.environ.get("JCAS_TEST_DATA"):
        sys.exit("Set JCAS_TEST_DATA to the folder that holds scenes/ and mars-one-person/.")
    main(Path(os.environ["JCAS_TEST_DATA"]), sys.argv[1:] or PEER_SETTINGS)
