"""Training, keeping and finding networks."""

import numpy as np
import pytest

from sweepcore import (
    InputError,
    StorageError,
    SweepcoreError,
    estimate_theta,
    train_theta,
    window_theta,
)
from sweepcore._core import Cancel
from sweepcore.theta.moments import Classes
from sweepcore.theta.networks import spectrum_inputs
from sweepcore.theta.reweighting import reweighted
from sweepcore.theta.simulations import SpectrumLoci, neutral_locus
from sweepcore.theta.store import SHIPPED, NetworkName


def test_weights_rise_only_in_the_classes_that_fall_short():
    seen = []

    def train(weights):
        seen.append(weights)
        return len(seen), np.array([1.0, 1.01, 1 + 0.5 / weights[2] ** 4, 0.5])

    net, rounds = reweighted(train, np.ones(4), np.random.default_rng(1))
    steps = np.diff(seen, axis=0)
    assert net == rounds.rounds == len(seen) > 2
    assert not steps[:, [0, 1, 3]].any()
    assert ((steps[:, 2] >= 0.25) & (steps[:, 2] <= 0.5)).all()
    with pytest.raises(SweepcoreError, match="200 rounds"):
        reweighted(lambda _: (None, np.full(2, 1.03)), np.ones(2), np.random.default_rng(1))


def test_spectra_that_share_a_genealogy_have_their_own_theta():
    loci = SpectrumLoci(Classes(11, True), 5)(6001, np.random.default_rng(1), Cancel())
    assert loci.inputs.shape == (6001, 5)
    for rows in (loci.theta < 30, loci.theta > 70):
        per_theta = loci.inputs[rows].sum(axis=0) / loci.theta[rows].sum()
        np.testing.assert_allclose(per_theta, Classes(11, True).mean, rtol=0.08)


def test_wide_spectra_are_binned_without_loss():
    inputs = spectrum_inputs(np.eye(999))
    assert inputs.shape[1] <= 64
    assert (inputs.sum(axis=1) == 1).all()
    assert (inputs[:5, :5] == np.eye(5)).all()


def test_a_trained_network_is_found_again(cli, network_folder, monkeypatch):
    monkeypatch.setattr("sweepcore.theta.reweighting.MARGIN", 10)  # one round
    spectra, theta, _ = SpectrumLoci(Classes(12, True), 0)(8000, np.random.default_rng(9), Cancel())
    options = {"folded": True, "sample_size": 12, "rho": 0}
    with pytest.raises(InputError, match="`sweepcore train-theta 12 --folded --rho 0`"):
        estimate_theta(spectra, "adaptive", **options)
    cli("train-theta", 12, "--folded", "--rho", 0, "--simulations", 20_000, "--threads", 1)
    assert len(list(network_folder.iterdir())) == 2
    wattersons = estimate_theta(spectra, "watterson", folded=True, sample_size=12) - theta
    for method in ("linear", "adaptive"):
        errors = estimate_theta(spectra, method, **options) - theta
        assert np.mean(errors**2 / theta) < 0.9 * np.mean(wattersons**2 / theta)


def test_a_haplotype_network_for_more_haplotypes_than_its_panel(tmp_path):
    train_theta(70, method="haplotype", rho=0, simulations=10_000, networks=tmp_path, threads=1)
    options = {"method": "haplotype,watterson", "rho": 0, "networks": tmp_path}
    loci = (neutral_locus(70, 30, np.zeros(1), seed, Cancel()) for seed in range(60))
    estimates = np.array([window_theta(each, [0], [1], **options)["theta"] for each in loci])
    ours, wattersons = ((estimates - 30) ** 2).mean(axis=0)
    assert ours < 0.8 * wattersons


def test_training_depends_on_the_seed_alone(tmp_path):
    def train(name, **options):
        folder = tmp_path / name
        path = train_theta(
            5, method="linear", rho=1, simulations=10_000, networks=folder, **options
        )
        return path.read_bytes()

    assert train("a", threads=1) == train("b", threads=2) != train("c", threads=1, seed=2)


@pytest.mark.parametrize("damage", ["cut", "renamed"])
def test_a_damaged_network_is_named(network_folder, damage):
    content = (SHIPPED / "linear-40.safetensors").read_bytes()
    network_folder.mkdir()
    (network_folder / "linear-10.safetensors").write_bytes(
        content[: 99 if damage == "cut" else None]
    )
    with pytest.raises(StorageError, match=r"linear-10.*train-theta 10 --method linear"):
        estimate_theta(np.ones(9), "linear")


def test_a_flipped_bit_in_a_network_is_noticed(network_folder):
    name = NetworkName("linear", Classes(10))
    path = name.save({"output.weight": np.ones((1, 9), np.float32)}, {}, network_folder)
    assert estimate_theta(np.ones(9), "linear") == pytest.approx(9)
    content = path.read_bytes()
    path.write_bytes(content[:-2] + bytes([content[-2] ^ 1]) + content[-1:])
    with pytest.raises(StorageError, match="is damaged"):
        estimate_theta(np.ones(9), "linear")


@pytest.mark.parametrize(
    "arguments",
    [[3], [5001], [10, "--simulations", 5], [10, "--rho", 1e9], [10, "--method", "pi"]],
)
def test_training_refuses_at_once_what_it_cannot_do(cli, network_folder, arguments):
    cli("train-theta", *arguments, exit_code=1)
    assert not network_folder.exists()


@pytest.mark.parametrize("path", sorted(SHIPPED.iterdir()), ids=lambda path: path.stem)
def test_the_built_in_networks_have_checksums(network_folder, path):
    name = NetworkName(path.stem.split("-")[0], Classes(40, "folded" in path.stem))
    assert name.load(None)
    content = path.read_bytes()
    network_folder.mkdir()
    for damaged in (
        content[:-1] + bytes([content[-1] ^ 1]),
        content.replace(b"checksum", b"whatever"),
    ):
        (network_folder / path.name).write_bytes(damaged)
        with pytest.raises(StorageError, match="is damaged"):
            name.load(None)
