import io

import numpy as np
import pandas as pd
import pytest

from jcas_pipelines.fusion.batch import fuse
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.frame import Frame, to_table
from jcas_pipelines.radar.site import Radar, Site
from jcas_pipelines.report.fusion_figures import MAX_MARKS, fits_figure, load_figure, positions_figure, top_view

NAME = r"_$\notmath$"
SITE = Site(radars=[Radar(name=NAME, position=(0, 0, 1))])


def fused(points):
    random, settings = np.random.default_rng(0), FusionSettings(mode="federation")
    frames = [Frame(n, n / 10, random.normal((1, 2, 0, 1, 20), 0.04, (points, 5))) for n in range(10)]
    (cleaned,) = clean([to_table(frames, [0] * 10, [NAME])], SITE, settings)
    (result,) = fuse([cleaned], SITE, 0.1, settings)
    return cleaned, result


def lines(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return {line.get_label(): line.get_xydata() for line in figure.axes[0].get_lines()}


def test_the_top_view_shows_the_person_where_they_are():
    cleaned, result = fused(30)
    truth = pd.DataFrame({"time": np.arange(10) / 10, "x": 1.0, "y": 2.0})
    figure = top_view(SITE, cleaned, result.posteriors, result.positions, truth)
    np.testing.assert_allclose(lines(figure)["positions"], lines(figure)["truth"], atol=0.05)
    (image,) = figure.axes[0].images
    row, column = np.unravel_index(image.get_array().argmax(), (100, 100))
    left, right, bottom, top = image.get_extent()
    peak = left + (right - left) * column / 99, bottom + (top - bottom) * row / 99
    assert peak == pytest.approx((1, 2), abs=0.06)


def test_points_without_labels_are_not_drawn_as_outliers():
    cleaned, _ = fused(30)
    assert "outliers" in lines(top_view(SITE, cleaned.assign(cluster=np.arange(len(cleaned)) % 2 - 1)))
    unlabelled = lines(top_view(SITE, cleaned.assign(cluster=-1)))
    assert "outliers" not in unlabelled
    assert max(map(len, unlabelled.values())) >= 30


def test_the_load_is_in_kilobits_a_second():
    figure = load_figure(fused(30)[1].load)
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    np.testing.assert_allclose(figure.axes[0].get_lines()[0].get_ydata(), 38 * 8 * 10 / 1000)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [NAME]


def test_an_empty_room_draws():
    cleaned, result = fused(0)
    assert "positions" not in lines(top_view(SITE, cleaned, result.posteriors, result.positions))
    for figure in (fits_figure(result.fits), positions_figure(result.positions), load_figure(result.load[:0])):
        assert not any(len(marks) for marks in lines(figure).values())
        assert figure.axes[0].get_title().endswith("none")


def test_large_tables_are_sampled():
    _, result = fused(30)
    for draw, table in ((fits_figure, result.fits), (positions_figure, result.positions)):
        large = table.iloc[np.arange(100_000) % len(table)]
        assert sum(map(len, lines(draw(large)).values())) == MAX_MARKS
