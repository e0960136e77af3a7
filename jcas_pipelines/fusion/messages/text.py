"""The paper's wire form: JSON, with every number written as a 64-bit float.

{"version": 1, "sender": 0, "time": 0.1, "kind": "points", "sizes": [1], "points": [[2.0, 3.0, 1.1]]}
{"version": 1, "sender": 0, "time": 0.1, "kind": "posterior", "Q": 25, "M": 1,
 "components": [{"beta": 1.0, "mu": [2.0, 3.0, 1.0], "sigma": [0.01, 0, 0, 0, 0.01, 0, 0, 0, 0.1], "Q": 25}]}
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from jcas_pipelines.fusion.header import SERVER, VERSION, Kind, MalformedMessage
from jcas_pipelines.fusion.messages.bodies import MAX_COORDINATE_M, MAX_COUNT, MAX_POINTS, Message, Points, Posterior
from jcas_pipelines.fusion.messages.factors import from_rows, to_rows

_Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Envelope(_Strict):
    version: int = Field(ge=VERSION, le=VERSION)
    sender: int = Field(ge=0, le=SERVER)
    time: float


class _Points(_Envelope):
    kind: Literal["points"]
    sizes: list[Annotated[int, Field(ge=1, le=MAX_POINTS)]]
    points: list[tuple[_Coordinate, _Coordinate, _Coordinate]]


class _Component(_Strict):
    beta: float
    mu: list[float] = Field(min_length=3, max_length=3)
    sigma: list[float] = Field(min_length=9, max_length=9)
    Q: int = Field(ge=0, le=MAX_COUNT)


class _Posterior(_Envelope):
    kind: Literal["posterior", "scene"]
    Q: int
    M: int
    components: list[_Component]


_EITHER: TypeAdapter[_Points | _Posterior] = TypeAdapter(Annotated[_Points | _Posterior, Field(discriminator="kind")])


def encode(message: Message) -> bytes:
    """A message of points or of a posterior as JSON."""
    body = message.body
    content = {"version": VERSION, "kind": message.kind.name.lower(), "sender": message.sender, "time": message.time}
    if message.kind is Kind.POINTS:
        content |= {"sizes": body.sizes, "points": body.xyz.tolist()}
    else:
        counts = [min(count, MAX_COUNT) for count in body.counts]
        components = [
            {"beta": weight, "mu": mean, "sigma": covariance.ravel().tolist(), "Q": count}
            for weight, mean, covariance, count in zip(
                body.mixture.weights.tolist(),
                body.mixture.means.tolist(),
                body.mixture.covariances,
                counts,
                strict=True,
            )
        ]
        content |= {"Q": sum(counts), "M": len(counts), "components": components}
    return _EITHER.dump_json(_EITHER.validate_python(content, strict=False))


def decode(message: bytes) -> Message:
    """The content of a JSON message."""
    try:
        content = _EITHER.validate_json(message)
    except ValidationError as error:
        raise MalformedMessage(f"not a JSON message of version {VERSION}: {error.errors()[0]['type']}") from error
    body = _points(content) if isinstance(content, _Points) else _posterior(content)
    return Message(Kind[content.kind.upper()], content.sender, content.time, body)


def _points(content: _Points) -> Points:
    if sum(content.sizes) != len(content.points):
        raise MalformedMessage("the cluster sizes do not match the points")
    return Points(np.array(content.points, np.float32).reshape(-1, 3), content.sizes)


def _posterior(content: _Posterior) -> Posterior:
    counts = [component.Q for component in content.components]
    if (sum(counts), len(counts)) != (content.Q, content.M):
        raise MalformedMessage("Q and M do not match the components")
    weights = np.array([component.beta for component in content.components])
    means = np.array([component.mu for component in content.components]).reshape(-1, 3)
    covariances = np.array([component.sigma for component in content.components]).reshape(-1, 3, 3)
    mixture = from_rows(to_rows(weights, means, covariances))
    if (np.abs(mixture.covariances - covariances) > 1e-5).any():
        raise MalformedMessage("a covariance is not symmetric and positive definite")
    return Posterior(mixture, counts)
