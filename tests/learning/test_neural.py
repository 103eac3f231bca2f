"""The learners that train with torch."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import sweepcore
from sweepcore import InputError, Model
from sweepcore.learning.learner import Examples
from sweepcore.learning.network import Network
from sweepcore.learning.neural.fitting import Schedule
from sweepcore.learning.neural.modules import PaperCnn, TorchLearner, image_bounds, paper_cnn
from sweepcore.learning.trees import Trees


@pytest.fixture(scope="module")
def network_file(training):
    path = training.path.with_name("network.model")
    sweepcore.train(training, path, learner=Network(epochs=10))
    return path


def linear(shape, outputs):
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(int(np.prod(shape)), outputs))


def test_the_network_learns_and_answers_as_it_did_in_torch(network_file, validation):
    metrics = sweepcore.evaluate(network_file, validation).metrics
    assert metrics["mode"]["accuracy"] > 0.65
    assert metrics["s"]["rmse"] < 0.3
    record = Model.load(network_file).record
    in_torch = record["curves"][0]["parameters"]["held_out"][-1] ** 0.5
    assert record["held_out"]["s"]["rmse"] == pytest.approx(in_torch, rel=0.05)


def test_without_torch_the_network_answers_and_training_names_the_extra(network_file, validation):
    program = f"""
import sys; sys.modules["torch"] = None
import sweepcore
print(len(sweepcore.evaluate({str(network_file)!r}, {str(validation.path)!r}).predictions))
try: sweepcore.train({str(validation.path)!r}, learner="network")
except sweepcore.MissingDependencyError as error: print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.startswith("600\n")
    assert "'.[torch]'" in printed


def test_the_cnn_is_the_papers_and_loads_by_name(training, validation, tmp_path):
    shapes = [tuple(each.shape) for each in paper_cnn((7, 21, 21), 3).parameters()]
    assert shapes[::2] == [(128, 7, 2, 2), (64, 128, 2, 2), (3, 64 * 6 * 6)]
    sweepcore.train(training, tmp_path / "model", learner=PaperCnn(schedule=Schedule(epochs=2)))
    assert sweepcore.evaluate(tmp_path / "model", validation).metrics["s"]["rmse"] < 0.45


def test_the_papers_bounds_give_way_on_another_scale():
    grids = np.ones((9, 2, 3, 3), np.float32) * np.float32([3000, 0.0005])[:, None, None]
    bounds = image_bounds(Examples(grids, ["snps", "pi"], None, None))
    assert bounds == [(0, 4216), (0, pytest.approx(0.0005))]


def test_a_users_module_trains_and_must_be_given_again(training, validation, tmp_path):
    learner, state = TorchLearner(linear, Schedule(epochs=8)), torch.get_rng_state()
    trained = sweepcore.train(training, tmp_path / "model", learner=learner, stats="pi,h1,h12")
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(InputError, match="learner="):
        Model.load(tmp_path / "model")
    found = sweepcore.evaluate(Model.load(tmp_path / "model", learner=learner), validation)
    assert found.predictions.equals(sweepcore.evaluate(trained, validation).predictions)
    assert found.metrics["s"]["rmse"] < 0.45
    with pytest.raises(InputError, match="the module gave"):
        sweepcore.train(validation, learner=TorchLearner(lambda shape, _: linear(shape, 9)))


def test_an_unusable_device_is_explained(validation):
    with pytest.raises(InputError, match="cannot use the device 'cuda:99'"):
        sweepcore.train(validation, learner="network", device="cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("learner", ["cnn", "network"])
def test_a_model_from_the_gpu_answers_alike_on_the_cpu(training, validation, learner, tmp_path):
    sweepcore.train(training, tmp_path / "model", learner=learner, device="cuda")
    on_gpu, on_cpu = (
        sweepcore.evaluate(tmp_path / "model", validation, device=device).predictions
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(on_gpu["s"], on_cpu["s"], rtol=0.02)


def test_a_blend_is_the_mean_of_its_parts(training, validation, tmp_path):
    parts = Network(epochs=2), Trees({"num_iterations": 8})
    sweepcore.train(training, tmp_path / "model", learner=sweepcore.Blend(*parts))
    models = [
        Model.load(tmp_path / "model"),
        *(sweepcore.train(training, learner=each) for each in parts),
    ]
    arrays = next(validation.batches()).arrays
    blend, network, trees = (each.scores(each.encoder(arrays).inputs).values for each in models)
    np.testing.assert_allclose(blend, (network + trees) / 2, atol=1e-5)


@pytest.mark.parametrize("stats", ["pi", "splits", "tracts,spectra"])
def test_the_network_takes_any_choice_of_statistics(validation, stats):
    model = sweepcore.train(validation, learner=Network(epochs=4, depth=1), stats=stats)
    assert model.record["held_out"]["s"]["rmse"] < 0.5
