"""What a user would assemble today: DBSCAN on the pooled points, then Stone Soup's Kalman tracker."""

import datetime as dt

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


def room_points(folder):
    """Every radar's moving points inside the room, in room coordinates."""
    site, tables = yaml.safe_load((folder / "site.yaml").read_text()), []
    for radar in site["radars"]:
        points = pd.read_csv(folder / radar["file"])
        (c, s), (ct, st) = ((np.cos(a), np.sin(a)) for a in np.radians([radar["yaw_deg"], radar.get("tilt_deg", 0)]))
        axes = np.array([[c, s, 0], [-s * ct, c * ct, -st], [-s * st, c * st, ct]])
        points[["x", "y", "z"]] = points[["x", "y", "z"]].to_numpy() @ axes + radar["position"]
        inside = points.x.between(*site["room"]["x"]) & points.y.between(*site["room"]["y"]) & points.z.between(0, 2.2)
        tables.append(points[inside & (points.doppler != 0)])
    return pd.concat(tables)


def track(points, period, eps, min_samples, coast_s):
    """Positions from a table of ``time``, ``x`` and ``y``."""
    epoch = dt.datetime(2020, 1, 1)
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
