"""Coverage-guided fuzzing of the decoder: ``python benchmarks/fuzz_decoder.py [SECONDS]`` (needs atheris).

Besides crashes, hangs and memory growth, it fails if chunking changes the frames, if a byte is unaccounted for,
or if an impossible point comes out.
"""

import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np
import pydantic  # noqa: F401 (imported here so that it is not instrumented)
import yaml  # noqa: F401

with atheris.instrument_imports(include=["jcas_pipelines"]):
    from jcas_pipelines.radar.frame import MAX_RANGE_M, Frame
    from jcas_pipelines.radar.ti import LAYOUTS, MAGIC, Decoder, Profile, encode_frame
    from jcas_pipelines.radar.ti.framing import MAX_FRAME_BYTES

CHOICES = [*LAYOUTS, *[None] * len(LAYOUTS)]
PROFILE = Profile((), doppler_step_mps=0.125)


def decode(stream: bytes, layout: str | None, chunk: int) -> tuple[list[Frame], Decoder]:
    decoder, frames = Decoder(layout, PROFILE), []
    for start in range(0, len(stream), chunk):
        frames += decoder.feed(stream[start : start + chunk])
        assert decoder.buffered <= MAX_FRAME_BYTES + len(MAGIC)
    return frames + decoder.finish(), decoder


def check(data: bytes) -> None:
    """The first byte chooses the layout or detection, the second the chunk size; the rest is the stream."""
    if len(data) < 3:
        return
    layout, stream = CHOICES[data[0] % len(CHOICES)], data[2:]
    whole, decoder = decode(stream, layout, len(stream))
    chunked, other = decode(stream, layout, data[1] + 1)
    assert [(f.number, f.points.tobytes()) for f in whole] == [(f.number, f.points.tobytes()) for f in chunked]
    assert decoder.counts == other.counts
    assert decoder.counts.frames + decoder.counts.frames_dropped == stream.count(MAGIC)
    assert 0 <= decoder.counts.bytes_skipped <= len(stream) - 36 * len(whole)
    assert decoder.buffered == 0
    assert (decoder.problem() is None) == any(len(frame.points) for frame in whole)
    for frame in whole:
        assert (np.linalg.norm(frame.points[:, :3], axis=1) <= MAX_RANGE_M * 1.001).all()
        assert not np.isinf(frame.points).any()


def main() -> None:
    seconds = int(sys.argv[1]) if len(sys.argv) > 1 else 600
    points = np.random.default_rng(0).uniform([-2, 2, -1, -1, 5], [2, 6, 1, 1, 30], (5, 5))
    with tempfile.TemporaryDirectory() as corpus:
        for index, layout in enumerate(LAYOUTS):
            stream = b"".join(encode_frame(layout, n, points[:size], PROFILE) for n, size in enumerate((0, 1, 4, 5)))
            for choice in (index, len(LAYOUTS)):
                Path(corpus, f"{layout}-{choice}").write_bytes(bytes([choice, 60]) + stream)
        limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=1024", "-max_len=4096"]
        atheris.Setup([sys.argv[0], corpus, *limits, "-print_final_stats=1"], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
