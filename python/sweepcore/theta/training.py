"""The `train-theta` job."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sweepcore._core import Cancel
from sweepcore.arguments import check_number
from sweepcore.errors import import_extra
from sweepcore.files import PathLike, check_output
from sweepcore.learning.learner import Resources
from sweepcore.progress import log
from sweepcore.provenance import provenance
from sweepcore.theta import model_based
from sweepcore.theta.accuracy import class_bounds, class_errors, class_of
from sweepcore.theta.methods import NETWORKS, method_name
from sweepcore.theta.moments import Classes, Floats
from sweepcore.theta.networks import SpectrumNet, Weights, excess_scale, spectrum_inputs
from sweepcore.theta.reweighting import reweighted
from sweepcore.theta.simulations import HaplotypeLoci, Loci, SpectrumLoci, in_batches
from sweepcore.theta.store import NetworkName, network_folder
from sweepcore.threads import thread_count

MAX_RHO = 10_000
_SHARE_COMPARED = 0.2


class Trained(NamedTuple):
    weights: Weights
    record: dict[str, Any]


def train_theta(
    sample_size: int,
    *,
    method: str = "adaptive",
    folded: bool = False,
    rho: float | None = None,
    simulations: int | None = None,
    networks: PathLike | None = None,
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Train a network for so many haplotypes, and save it where the estimators look for it.

    That is `networks`, or else $SWEEPCORE_NETWORKS, or else the user's own folder for sweepcore.
    `adaptive` also saves the `linear` network that it has to match. `haplotype` needs no ancestral
    alleles, so `folded` changes nothing for it. By default ρ varies. Returns the file.
    """
    method = method_name(method, NETWORKS)
    if simulations is None:
        simulations = 600_000 if rho is None else 200_000
    check_number("the number of haplotypes", sample_size, whole=True, least=4, most=5000)
    check_number("simulations", simulations, least=10_000, most=10_000_000)
    check_number("seed", seed, whole=True)
    check_number("rho", rho, most=MAX_RHO)
    threads = thread_count(threads)
    # The nets are so small that more threads would only wait for each other.
    resources = Resources(threads=1, device="cpu")
    import_extra("torch", "torch")
    folder = network_folder(networks)
    classes, count = Classes(int(sample_size), folded), int(simulations)
    check_output(folder / NetworkName(method, classes, rho).file_name)
    if method == "haplotype":
        batches = in_batches(HaplotypeLoci(classes.n, rho), count, seed=seed, threads=threads)
        nets = {method: train_haplotype_net(_joined(batches), classes, seed, resources)}
    else:
        spectra = simulate_spectra(classes, rho, count, seed=seed, threads=threads)
        nets = train_spectrum_nets(spectra, classes, seed, resources, adaptive=method == "adaptive")
    settings = provenance(simulations=count, seed=seed)
    for name, (weights, record) in nets.items():
        path = NetworkName(name, classes, rho).save(weights, settings | record, folder)
        log.info(f"Saved the {name} network as {path}.")
    return path


class Spectra(NamedTuple):
    loci: Loci
    scale: Floats
    rivals: Floats
    """A column for each of Watterson's and the two iterated estimators."""


@dataclass(frozen=True)
class _Summarised:
    """Keeps only what training needs, as whole spectra of a large sample would fill the memory."""

    simulate: SpectrumLoci

    def __call__(self, count: int, rng: np.random.Generator, cancel: Cancel) -> Spectra:
        loci, classes = self.simulate(count, rng, cancel), self.simulate.classes
        spectra = loci.inputs.astype(np.float64)
        rivals = [model_based.iterated(spectra, classes, shrunk=each) for each in (False, True)]
        return Spectra(
            loci._replace(inputs=spectrum_inputs(loci.inputs)),
            excess_scale(spectra, classes),
            np.column_stack([model_based.watterson(spectra, classes), *rivals]),
        )


def simulate_spectra(
    classes: Classes, rho: float | None, count: int, *, seed: int, threads: int | None
) -> Spectra:
    batches = in_batches(_Summarised(SpectrumLoci(classes, rho)), count, seed=seed, threads=threads)
    loci, scales, rivals = zip(*batches, strict=True)
    return Spectra(_joined(loci), np.concatenate(scales), np.concatenate(rivals))


def train_spectrum_nets(
    spectra: Spectra, classes: Classes, seed: int, resources: Resources, *, adaptive: bool = True
) -> dict[str, Trained]:
    from sweepcore.theta import fitting

    loci, bounds = spectra.loci, class_bounds(classes.n)
    known = round(len(loci.theta) * (1 - _SHARE_COMPARED))
    training = Loci._make(each[:known] for each in loci)
    inputs, theta, scale = loci.inputs[known:], loci.theta[known:], spectra.scale[known:]

    def train(class_weights: Floats, hidden: bool = True) -> tuple[Weights, Floats]:
        of_loci = class_weights[class_of(training.theta, bounds)]
        weights = fitting.fit_spectrum_net(training, of_loci, hidden=hidden)
        estimates = SpectrumNet(classes, weights).answer(inputs, scale)
        return weights, class_errors(estimates, theta, bounds)

    with fitting.seeded(seed, resources):
        linear, errors = train(np.ones(len(bounds) - 1), hidden=False)
        nets = {"linear": Trained(linear, {})}
        if adaptive:
            rivals = [class_errors(each, theta, bounds) for each in spectra.rivals[known:].T]
            benchmarks = np.min([errors, *rivals], axis=0)
            weights, rounds = reweighted(train, benchmarks, np.random.default_rng(seed))
            nets["adaptive"] = Trained(weights, rounds._asdict())
    return nets


def train_haplotype_net(loci: Loci, classes: Classes, seed: int, resources: Resources) -> Trained:
    from sweepcore.theta import fitting

    with fitting.seeded(seed, resources):
        return Trained(fitting.fit_haplotype_net(loci, classes), {})


def _joined(batches: Iterable[Loci]) -> Loci:
    return Loci(*map(np.concatenate, zip(*batches, strict=True)))
