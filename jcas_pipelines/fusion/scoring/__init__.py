"""How well tracks match the truth. ``score`` judges their places, and ``score_tracks`` their identities too."""

from jcas_pipelines.fusion.scoring.alignment import CUTOFF_M, WARM_UP_S
from jcas_pipelines.fusion.scoring.distances import CLOSE_M, Score, score
from jcas_pipelines.fusion.scoring.summary import score_tracks

__all__ = ["CLOSE_M", "CUTOFF_M", "WARM_UP_S", "Score", "score", "score_tracks"]
