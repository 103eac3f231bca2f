"""Training, storing, evaluating and using models."""

import json
import pickle
import zipfile
from functools import partial

import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore import InputError, Model
from sweepcore.learning.encoding import DEFAULT_FEATURES
from sweepcore.learning.task import Task
from sweepcore.learning.trees import Trees
from sweepcore.observation import Locus
from tests.learning.scenarios import SMALL

COLUMNS = "chrom start end center s s_low s_high mode p_hard p_rnm p_sgv"
HASTY = Trees({"num_iterations": 8, "learning_rate": 0.3})


@pytest.fixture(scope="module")
def ms_file(validation, tmp_path_factory):
    path = tmp_path_factory.mktemp("ms") / "sweeps.ms"
    sweepcore.export_simulations(SMALL, 12, path, seed=validation.seed)
    return path


def test_trees_learn_strength_and_mode(cli, model_file, validation, tmp_path):
    printed = cli("evaluate", model_file, validation.path, "-o", tmp_path).stdout
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    # Guessing gives 0.33 and 0.58.
    assert metrics["mode"]["accuracy"] > 0.65
    assert metrics["s"]["rmse"] < 0.3
    assert metrics["s"]["coverage"] == pytest.approx(0.9, abs=0.05)
    assert f"mode.accuracy\t{metrics['mode']['accuracy']}" in printed
    plots = {"true_against_inferred_s", "confusion", "roc", "calibration", "learning_curves"}
    assert {path.stem for path in tmp_path.glob("*.png")} == plots


def test_a_file_gets_the_answers_of_its_simulations(cli, model_file, validation, ms_file):
    printed = cli("predict", ms_file, "--length", "100kb", "--model", model_file).stdout_bytes
    table = pl.read_csv(printed, separator="\t")
    assert table.columns == COLUMNS.split()
    assert table.row(11)[:4] == (12, 0, 100_000, 50_001)
    simulated = sweepcore.evaluate(model_file, validation).predictions[:12]
    for column in ("s", "s_low", "p_hard"):
        np.testing.assert_allclose(table[column], simulated[column], rtol=0.02)
    np.testing.assert_allclose(table.select("p_hard", "p_rnm", "p_sgv").sum_horizontal(), 1)
    assert table["s"].is_between(table["s_low"], table["s_high"]).all()


@pytest.mark.parametrize("learner", [Trees(), sweepcore.Network(), sweepcore.Blend()])
def test_a_locus_and_its_mirror_image_get_one_answer(learner, validation):
    haplotypes, observer = validation.haplotypes(0), validation.observer
    positions = 100_000 - haplotypes.positions[::-1]
    mirror = sweepcore.Haplotypes(haplotypes.to_numpy()[::-1], positions, length=100_000)
    loci = [Locus(each, np.array([50_000.0])) for each in (haplotypes, mirror)]
    inputs = learner.encode(observer.measure(loci, threads=1), observer, DEFAULT_FEATURES)
    np.testing.assert_allclose(*inputs.view(np.float32).reshape(2, -1), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": "100kb", "calls": "unphased"}, "30 unphased individuals.*60 phased"),
        ({"length": "10kb"}, "under 95% of the bases"),
        ({"length": "10mb"}, "far fewer SNPs"),
    ],
)
def test_a_model_refuses_data_unlike_its_training(model_file, ms_file, options, message):
    with pytest.raises(InputError, match=message):
        sweepcore.predict(ms_file, model_file, **options)


def test_another_sample_size_is_refused_everywhere(model_file, training, tmp_path):
    scenario = SMALL.replace({"sample.haplotypes": 40})
    other = sweepcore.simulate_dataset(scenario, 3, tmp_path / "other")
    sweepcore.export_simulations(scenario, 1, tmp_path / "other.vcf")
    for call in (
        lambda: sweepcore.evaluate(model_file, other),
        lambda: sweepcore.train([training, other]),
        lambda: sweepcore.predict(tmp_path / "other.vcf", model_file, center="1:50000"),
    ):
        with pytest.raises(InputError, match="40 phased haplotypes"):
            call()


def test_evaluation_never_counts_what_the_model_was_fitted_to(model_file, training, caplog):
    metrics = sweepcore.evaluate(model_file, training).metrics
    assert metrics["replicates"] == 300
    assert metrics["s"]["rmse"] == pytest.approx(
        Model.load(model_file).record["held_out"]["s"]["rmse"]
    )
    assert "another --seed" in caplog.text


def test_a_repeated_dataset_counts_once(validation):
    model = sweepcore.train([validation, validation], learner=HASTY)
    assert len(model.fingerprints) + model.record["held_out"]["replicates"] == len(validation)


def test_classes_targets_statistics_and_ensembles(training, validation, tmp_path):
    settings = {"classes": "hard, soft=rnm+sgv", "targets": ["final_frequency"], "stats": "pi,h12"}
    sweepcore.train(training, tmp_path / "model", learner=HASTY, ensemble=2, **settings)
    model = pickle.loads(pickle.dumps(Model.load(tmp_path / "model")))
    table = sweepcore.evaluate(model, validation).predictions
    assert (model.features, len(model.members)) == (("pi", "h12"), 2)
    assert model.members[0] != model.members[1]
    assert set(table["true_mode"]) == set(table["mode"]) == {"hard", "soft"}
    assert np.corrcoef(table["final_frequency"], table["true_final_frequency"])[0, 1] > 0.2
    soft_only = sweepcore.train(training, learner=HASTY, classes="rnm,sgv")
    assert len(soft_only.fingerprints) == 800


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classes": "hard,soft"}, "no replicate has the mode 'soft'"),
        ({"classes": "hard,x=hard+sgv"}, "more than one class"),
        ({"targets": ["dominance"]}, "never varies"),
        ({"targets": ["final_frequncy"]}, "did you mean 'final_frequency'"),
        ({"stats": "h13"}, "no statistic 'h13'"),
        ({"learner": "lightgmb"}, "did you mean 'lightgbm'"),
    ],
)
def test_bad_settings_are_explained(validation, settings, message):
    with pytest.raises(InputError, match=message):
        sweepcore.train(validation, **settings)


def test_threads_do_not_change_a_model(validation, tmp_path):
    for threads in (1, 2):
        model = sweepcore.train(validation, learner=HASTY, threads=threads)
        model.save(tmp_path / str(threads))
    first, second = (sweepcore.evaluate(tmp_path / name, validation).predictions for name in "12")
    assert first.equals(second)


def test_a_model_file_holds_its_scenario_and_no_pickle(model_file):
    assert Model.load(model_file).scenarios == [SMALL]
    with zipfile.ZipFile(model_file) as archive:
        assert json.loads(archive.read("model.json"))["format_version"] == 1
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {
            "json",
            "txt",
            "bin",
            "safetensors",
            "SHA256SUMS",
        }


def test_predict_rescales_s_for_the_real_population(model_file, ms_file):
    table = sweepcore.predict(ms_file, model_file, length="100kb", region="1", real_size=8000)
    scaled = table.select("s", "s_low", "s_high").row(0)
    expected = sweepcore.rescale_selection(scaled, size=2000, real_size=8000)
    np.testing.assert_allclose(table.select("s_real", "s_real_low", "s_real_high").row(0), expected)


def test_the_head_of_a_dataset_is_the_smaller_dataset(training, tmp_path):
    head, smaller = training.head(7), sweepcore.simulate_dataset(SMALL, 7, tmp_path / "seven")
    assert head.parameters.equals(smaller.parameters)
    np.testing.assert_array_equal(head.array("radial"), smaller.array("radial"))


@pytest.mark.parametrize(
    "classes",
    ["soft=rnm,hard,soft=sgv", ["soft=rnm+sgv", "hard"], {"soft": ["rnm", "sgv"], "hard": "hard"}],
)
def test_classes_and_targets_may_be_written_in_several_ways(validation, classes):
    task = Task.of(validation.parameters, classes=classes, targets="final_frequency")
    assert task.classes == {"soft": ("rnm", "sgv"), "hard": ("hard",)}
    assert [each.column for each in task.targets] == ["s", "final_frequency"]


def test_dropped_modes_stay_out_of_the_totals(training, validation):
    model = sweepcore.train(training.head(300), learner=HASTY, classes="hard")
    errors = sweepcore.evaluate(model, validation).metrics["s"]
    assert errors["rmse"] == errors["by_mode"]["hard"]["rmse"] != errors["by_mode"]["sgv"]["rmse"]


def test_predict_takes_arrays_of_centres_and_no_region_that_cuts_the_locus(model_file, ms_file):
    predict = partial(sweepcore.predict, ms_file, model_file)
    whole = predict(center=np.array(["1:50001", "2:50001"]))
    assert predict(region="2:1-100000")["s"].to_list() == [whole["s"][1]]
    for settings, message in [
        ({"region": "2:40001-60000"}, "looks at 2:1-100000"),
        ({"center": 0}, "1-based text"),
        ({"real_size": float("inf")}, "real_size must be a finite"),
        ({"real_size": 1e9}, "too long to simulate"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(**settings)


def test_training_for_unphased_data_and_on_sweeps_off_centre(cli, ms_file, tmp_path):
    (scenario := tmp_path / "s.toml").write_text(SMALL.replace({"sweep.position": 45e3}).to_toml())
    cli("simulate", scenario, "-n", 60, "--unphased", "-o", tmp_path / "data")
    assert "all at 45,000" in cli("train", tmp_path / "data", "-o", tmp_path / "model").stderr
    assert len(sweepcore.predict(ms_file, tmp_path / "model", calls="unphased")) == 12
