"""Translates s from a scaled-down population to the real one."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweepcore.arguments import check_number
from sweepcore.errors import InputError
from sweepcore.scenarios import Scenario
from sweepcore.simulation.replicates import simulate

REPLICATES = 200
MAX_SIZE = 10**9
MAX_GENERATIONS = 200_000
_POINTS_PER_DECADE = 5


def rescale_selection(
    s: ArrayLike, *, size: float, real_size: float, dominance: float = 0.5, diffusion: bool = False
) -> NDArray[np.float64]:
    """The s whose sweep among `real_size` diploids lasts `real_size / size` times as many
    generations as a sweep of `s` among `size`. NaN stays NaN.

    Dividing by that factor is right only for weak sweeps. Durations are means over simulated hard
    sweeps, which makes the result good to about 2%. With `diffusion`, the real sweep is instead
    taken to last 4 ln(2Ns)/s generations. That is too short for strong sweeps, and is what gives
    the figures of Caldas, Clark & Messer (2022).

    >>> rescale_selection([2.41, 41.7], size=50_000, real_size=401_500).round(2).tolist()
    [0.16, 0.36]
    """
    values = np.asarray(s, np.float64)
    check_number("size", size, least=2, most=MAX_SIZE)
    check_number("real_size", real_size, least=size, most=MAX_SIZE)
    if (values <= 0).any() or np.isinf(values).any():
        raise InputError("s must be a finite number above 0")

    if diffusion and dominance != 0.5:
        raise InputError("the diffusion formula holds only for a dominance of 0.5")

    def log_duration(point: int, diploids: float) -> float:
        strength = 10 ** (point / _POINTS_PER_DECADE)
        if diffusion and diploids == real_size:
            return float(np.log(4 * np.log(2 * diploids * strength) / strength))
        return _log_duration(strength, round(diploids), dominance)

    def rescaled(point: int) -> float:
        wanted = log_duration(point, size) + np.log(real_size / size)
        if wanted > np.log(MAX_GENERATIONS):
            raise InputError(
                f"at a real size of {real_size:,.0f}, the sweep would last over "
                f"{MAX_GENERATIONS:,} generations, which is too long to simulate"
            )
        while log_duration(point, real_size) < wanted:
            point -= 1
            if 10 ** (point / _POINTS_PER_DECADE) * real_size < 1:
                raise InputError(f"s = {np.nanmin(values):.3g} is too weak to tell from drift")
        ends = [point + 1, point]
        return float(np.interp(wanted, [log_duration(each, real_size) for each in ends], ends))

    points = np.log10(values) * _POINTS_PER_DECADE
    known = np.floor(points[~np.isnan(points)]).astype(int)
    needed = np.union1d(known, known + 1).tolist() or [0]
    mapped = np.interp(points, needed, [rescaled(point) for point in needed])
    return np.where(np.isnan(values), np.nan, 10 ** (mapped / _POINTS_PER_DECADE))


@lru_cache(maxsize=1024)
def _log_duration(s: float, size: int, dominance: float) -> float:
    scenario = Scenario.from_dict(
        {
            "population": {"size": size, "mutation_rate": 0, "recombination_rate": 0},
            "sample": {"haplotypes": 2},
            "locus": {"length": 1},
            "sweep": {"modes": ["hard"], "selection_coefficient": s, "dominance": dominance},
        }
    )
    sweeps = (simulate(scenario, seed=1, index=index) for index in range(REPLICATES))
    return float(np.log(np.mean([float(each.parameters["duration"] or 0) for each in sweeps])))
