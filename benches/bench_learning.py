"""Training and prediction. With a GPU, the torch learners are timed there too."""

import pytest
import torch

import sweepcore
from benches.learning.plan import SMALL
from sweepcore.learning.neural.fitting import Schedule
from sweepcore.learning.neural.modules import PaperCnn

COUNT = 1500
LEARNERS = {"lightgbm": sweepcore.Trees(), "network": sweepcore.Network(epochs=10)}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return sweepcore.simulate_dataset(SMALL, COUNT, tmp_path_factory.mktemp("learning") / "data")


def time_training(benchmark, dataset, rounds=1, **settings):
    benchmark.pedantic(sweepcore.train, args=(dataset,), kwargs=settings, rounds=rounds)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("learner", LEARNERS)
def test_train(benchmark, dataset, learner, threads):
    benchmark.group = f"train `{learner}` on {COUNT:,} replicates"
    time_training(benchmark, dataset, 2, learner=LEARNERS[learner], device="cpu", threads=threads)


@pytest.mark.parametrize("threads", [1, 2])
def test_predict(benchmark, dataset, tmp_path, threads):
    benchmark.group = "predict for 200 ms replicates"
    model = sweepcore.train(dataset.head(600))
    sweepcore.export_simulations(SMALL, 200, path := tmp_path / "sweeps.ms", seed=2)
    settings = {"length": SMALL.length, "threads": threads}
    benchmark.pedantic(sweepcore.predict, args=(path, model), kwargs=settings, rounds=3)


@needs_gpu
@pytest.mark.parametrize("learner", ["network", "cnn"])
def test_train_on_gpu(benchmark, dataset, learner):
    benchmark.group, benchmark.extra_info["variant"] = "train on a GPU", f"`{learner}`"
    time_training(benchmark, dataset, 2, learner=learner, device="cuda")


@needs_gpu
def test_peer_plain_cnn(benchmark, dataset):
    """The paper's two networks, fed from the host by a DataLoader."""
    benchmark.group, benchmark.extra_info["peer"] = "train on a GPU", "the CNN, trained plainly"
    grids = torch.from_numpy(dataset.array("grid")[: COUNT * 4 // 5, :7]).nan_to_num()
    schedule = Schedule()
    loader = torch.utils.data.DataLoader(grids, schedule.batch_size, shuffle=True)

    def train():
        for outputs in (1, 3):
            module = PaperCnn().module(grids.shape[1:], outputs).cuda()
            optimiser = torch.optim.AdamW(module.parameters())
            for _ in range(schedule.epochs):
                for batch in loader:
                    optimiser.zero_grad()
                    module(batch.cuda()).square().mean().backward()
                    optimiser.step()
        torch.cuda.synchronize()

    benchmark.pedantic(train, rounds=2)


@needs_gpu
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_answer_on_gpu(benchmark, dataset, device):
    benchmark.group, benchmark.extra_info["variant"] = "score with `cnn`", device
    model = sweepcore.train(dataset, learner=PaperCnn(schedule=Schedule(epochs=1)))
    inputs = model.encoder(next(dataset.batches()).arrays).inputs
    benchmark(model.using(threads=1, device=device).scores, inputs)
