import math
import re

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, stats

from jcas_pipelines.autoencoder import evaluate, resolve_experiment, train
from jcas_pipelines.autoencoder.evaluation.published import push_apart
from jcas_pipelines.errors import InputError
from jcas_pipelines.report.curve_figures import curves_figure, roc_figure
from jcas_pipelines.report.for_papers import latex, write_for_paper

SMALL = {
    "messages": 2,
    "max_targets": 2,
    "false_alarm_rate": 0.05,
    "training": {"epochs_per_stage": 1, "batches_per_block": 1, "batch_size": 64, "learning_rate": 1e-4},
    "evaluation": {"scenes": 5000, "snapshots": [1]},
}


@pytest.fixture(scope="module")
def model():
    return train(resolve_experiment("best", overrides=SMALL))


@pytest.fixture(scope="module")
def evaluated(model):
    along = {"radar_snr_db": np.array([0, 40]), "clutter": [{"scatterers": 1, "sector_deg": (40, 40)}]}
    return evaluate(model, along=along, scenes=2500)


def values(curves, metric, method="model"):
    return curves.value[(curves.metric == metric) & (curves.method == method)].tolist()


@pytest.mark.parametrize("method", ["model", "maximum_likelihood"])
def test_the_training_threshold_holds_its_rate_at_any_strength_and_beside_clutter(evaluated, method):
    assert values(evaluated.curves, "p_f", method) == pytest.approx([0.05] * 4, abs=0.02)
    given, weak, strong, cluttered = values(evaluated.curves, "p_d", method)
    assert weak < given == pytest.approx(cluttered, abs=0.02) and given < strong
    assert (np.array(values(evaluated.curves, "p_found", method)) < [given, weak, strong, cluttered]).all()


def test_the_roc_rises_and_passes_through_the_working_point(evaluated):
    roc, (p_f, p_d) = evaluated.roc.query("method == 'model'"), (values(evaluated.curves, m)[0] for m in ("p_f", "p_d"))
    assert roc.p_f.is_monotonic_increasing and roc.p_d.is_monotonic_increasing
    assert np.interp(p_f, roc.p_f, roc.p_d) == pytest.approx(p_d, abs=0.003)


def test_error_rates_are_those_of_bpsk_in_fast_and_in_slow_rayleigh_fading(model):
    along = {"link.coherence_symbols": [16]}
    curves = evaluate(model, {"comm_snr_db": 0}, along, scenes=6000, baselines=False).curves
    snr = model.channel.gain(model.signal.beam, torch.linspace(*model.experiment.comm_sector, 100)).double().numpy()
    ber = np.mean(1 - np.sqrt(snr / (1 + snr))) / 2
    slow = integrate.quad(
        lambda fade: np.mean(1 - stats.norm.cdf(np.sqrt(2 * snr * fade)) ** 16) * math.exp(-fade), 0, 30
    )
    assert values(curves, "ber") == pytest.approx([ber, ber], rel=0.1)
    assert values(curves, "bler") == pytest.approx([1 - (1 - ber) ** 16, slow[0]], rel=0.08)
    fast_margin, slow_margin = (curves.high - curves.low)[curves.metric == "ber"]
    assert slow_margin > 1.5 * fast_margin


def test_recalibration_restores_the_rate_that_a_changed_channel_breaks(model):
    clutter = {"clutter": {"scatterers": 1, "sector_deg": [0, 0]}}
    held, anew = (
        values(
            evaluate(model, clutter, {"snapshots": [2]}, scenes=1000, baselines=False, recalibrate=each).curves, "p_f"
        )
        for each in (False, True)
    )
    assert min(held) > 0.3
    assert anew == pytest.approx([0.05, 0.05], abs=0.025)


@pytest.mark.parametrize(
    ("along", "cause"),
    [
        ({"antennas": [16, 8]}, "built into a trained model"),
        ({"radar_snr": [0]}, "radar_snr_db"),
        ({"swerling": [1, 7]}, "swerling = 7"),
        ({"snapshots": [0]}, "whole number"),
        ({"swerling": []}, "along"),
    ],
)
def test_an_impossible_point_is_refused_before_any_work(model, along, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(model, along=along, progress=lambda *_: pytest.fail("it started"))


def test_the_published_protocol_moves_only_targets_that_are_too_close():
    angles, present = (
        torch.tensor([[0.3, 0.29, 0.28], [0.1, -0.2, 0], [0, 0.01, 0]]),
        torch.tensor([[3], [2], [2]]) > torch.arange(3),
    )
    expected = torch.tensor([[0.2, 0.25, 0.3], [-0.2, 0.1, 0], [0, 0.05, 0]])
    torch.testing.assert_close(push_apart(angles, present, 0.05, 0.3), expected)


def test_files_for_a_paper_are_a_column_wide_embed_their_fonts_and_replace_nothing_else(evaluated, tmp_path):
    curves = pd.concat(evaluated.curves.assign(experiment=name) for name in ("a", r"$\broken$"))
    figures = {
        "curves": curves_figure(curves[curves.setting != "clutter"], ["p_d", "p_f"]),
        "roc": roc_figure(evaluated.roc),
    }
    assert [line.get_label() for line in figures["curves"].axes[0].lines] == ["a", r"$\broken$", "maximum likelihood"]
    files = write_for_paper(tmp_path, figures, {"roc": evaluated.roc})
    assert [file.name for file in files][1:] == ["curves-p_f-against-radar_snr_db.pdf", "roc.pdf", "roc.csv", "roc.tex"]
    content = files[0].read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 252 ", content) and b"/FontFile2" in content and b"/Type3" not in content
    np.testing.assert_allclose(pd.read_csv(tmp_path / "roc.csv").p_d, evaluated.roc.p_d)
    write_for_paper(tmp_path, {}, {"roc": evaluated.roc})
    (tmp_path / "roc.tex").write_text("mine")
    with pytest.raises(InputError, match="overwritten"):
        write_for_paper(tmp_path, {}, {"roc": evaluated.roc})


def test_text_stays_text_in_latex():
    lines = latex(pd.DataFrame({"a_b": ["[1] \\input{x}\n& 5%"], "x": [0.123456]})).splitlines()
    assert lines[1] == r"\begin{tabular}{lr}"
    assert lines[3::2][:2] == [r"a\_b & x \\", r"{[}1{]} \textbackslash{}input\{x\} \& 5\% & 0.1235 \\"]
