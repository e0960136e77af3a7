import numpy as np
import pytest
import torch

from jcas_pipelines.autoencoder import Narrowband, preset_names, resolve_experiment, snapshot_sweep, train, validate
from jcas_pipelines.autoencoder.channels.channel import channel_of
from jcas_pipelines.autoencoder.channels.draws import Draws
from jcas_pipelines.autoencoder.receivers.paper import PaperReceiver
from jcas_pipelines.autoencoder.runtime import fixed_threads, workers
from jcas_pipelines.autoencoder.training import stages
from jcas_pipelines.autoencoder.training.checkpoint import Checkpoint
from jcas_pipelines.autoencoder.training.stages import train_stage
from jcas_pipelines.errors import InputError
from jcas_pipelines.settings import merge

TINY = {
    "training": {"epochs_per_stage": 1, "batches_per_block": 2, "batch_size": 64},
    "evaluation": {"scenes": 2000, "sweep_scenes": 2000, "snapshots": [1]},
}


def tiny(preset="paper", **overrides):
    return resolve_experiment(preset, overrides=merge(TINY, overrides))


@pytest.mark.parametrize(
    "experiment",
    [
        *(tiny(name) for name in preset_names() if name.startswith(("paper", "single"))),
        tiny(name="eight", max_targets=8, antennas=24, messages=16, training={"batches_per_block": 1}),
        tiny(name="least", max_targets=1, antennas=2, messages=2, radar_sector_deg=[-90, 90]),
        tiny(name="parts", networks={"inputs": "parts"}, array={"coupling": 0.1}, training={"snapshots": [1, 3]}),
        tiny(name="voting", encoding="one_hot_mended", evaluation={"snapshots": [2]}),
    ],
    ids=lambda experiment: experiment.name,
)
def test_every_variant_trains_and_validates(experiment):
    model = train(experiment)
    metrics = validate(model).set_index("metric").value
    assert np.isfinite(metrics[["bmi_bits", "p_d", "p_f", "gospa_rad", f"p_d_slot_{experiment.max_targets}"]]).all()
    assert model.history.stage.tolist() == [1, 2, 3]
    assert set(model.checkpoint.thresholds) == set(snapshot_sweep(model).snapshots)
    if experiment.encoding == "counting":
        assert metrics.p_f < 0.03


def test_each_stage_trains_its_own_networks():
    experiment, previous, changed = tiny(), None, []
    before = stages.Trainer(Narrowband(experiment), PaperReceiver).checkpoint().weights
    for stage in (1, 2, 3):
        previous, history = train_stage(experiment, stage, previous)
        assert history.stage.tolist() == [stage]
        changed.append({name.split(".")[1] for name, old in before.items() if not old.equal(previous.weights[name])})
        before = previous.weights
    always = {"encoder", "beamformer", "decoder"}
    assert changed == [always | {"estimator"}, always | {"detector"}, always | {"estimator", "detector"}]


def test_the_seed_alone_decides_the_result():
    digests = []
    for seed, threads in ((0, 1), (0, 2), (1, 1)):
        with fixed_threads(threads):
            torch.rand(1)
            model = train(tiny(seed=seed, training={"batch_size": 3000}))
            digests.append((model.checkpoint.digest, validate(model).to_csv()))
            assert torch.get_num_threads() == threads
    assert digests[0] == digests[1]
    assert digests[0][1] != digests[2][1]


def test_an_interrupted_run_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "SAVE_INTERVAL_S", 0)
    experiment = tiny(training={"epochs_per_stage": 3, "final_rate_share": 0.1})
    checkpoint = None
    for stage in (1, 2, 3):
        seen = []

        def interrupt(what, done, total, seen=seen):
            seen.append(done)
            if len(seen) == 15:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            train_stage(experiment, stage, checkpoint, tmp_path, interrupt)
        checkpoint, history = train_stage(experiment, stage, checkpoint, tmp_path, interrupt)
        assert (seen[15], len(history)) == (13, 3)
        checkpoint = Checkpoint.from_bytes(checkpoint.to_bytes())
    assert checkpoint.to_bytes() == train(experiment).checkpoint.to_bytes()
    assert not list(tmp_path.iterdir())


def test_a_stage_refuses_the_wrong_checkpoint():
    first, _ = train_stage(tiny(), 1, None)
    with pytest.raises(InputError, match="checkpoint of stage 2"):
        train_stage(tiny(), 3, first)
    with pytest.raises(InputError, match="other settings"):
        train_stage(tiny(seed=1), 2, first)


def test_a_model_trained_with_a_factory_never_loads_as_the_built_in_receiver():
    class Changed(PaperReceiver):
        pass

    with pytest.raises(InputError, match="factory="):
        train(tiny(), factory=Changed).checkpoint.model()


def test_a_batch_may_lack_scenes_with_targets_or_scenes_without():
    trainer = stages.Trainer(channel_of(tiny(training={"stages": False})), PaperReceiver)
    draws = Draws(trainer.experiment, "validation")
    with workers(1) as pool:
        for most_targets in (0, 1, 1, 1, 1, 1):
            trainer.batch = trainer.channel.links(draws, 4), trainer.channel.scenes(draws, 1, 2, most_targets)
            trainer.advance(pool)
    assert all(weight.isfinite().all() for weight in trainer.checkpoint().weights.values())


def test_divergence_is_reported_and_not_saved_as_a_model():
    class Broken(PaperReceiver):
        def demap(self, z, kappa, constellation):
            return super().demap(z, kappa, constellation) * torch.nan

    with pytest.raises(InputError, match="diverged at step 1"):
        train(tiny(), factory=Broken)
