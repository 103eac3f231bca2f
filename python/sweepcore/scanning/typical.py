"""Single figures that stand for a scenario's priors, and the sizes that a scan takes from them."""

import numpy as np

from sweepcore.learning.model import Model
from sweepcore.scanning.history_fit import expected_spectrum
from sweepcore.scanning.spectrum import Bins
from sweepcore.scenarios import History, Scenario
from sweepcore.scenarios.history import resolve
from sweepcore.scenarios.maps import overall_rate

MUTATION, RECOMBINATION = "population.mutation_rate", "population.recombination_rate"
_CELL_RHO = 16


def typical_history(scenario: Scenario) -> History:
    epochs = tuple((e.generations_ago.middle, e.size.middle, e.gradual) for e in scenario.epochs)
    return resolve(scenario.priors["population.size"].middle, epochs)


def typical_recombination(scenario: Scenario) -> float:
    if scenario.recombination_map is None:
        return scenario.priors[RECOMBINATION].middle
    return overall_rate(scenario.recombination_map.markers)


def typical_scenario(model: Model) -> Scenario:
    """What the model was trained on, with the mean rate in place of a map that may have moved."""
    scenario = model.scenarios[0]
    if scenario.recombination_map is None or "recombination_rate" not in model.record:
        return scenario
    return scenario.replace({RECOMBINATION: model.record["recombination_rate"]})


def cell_size(scenario: Scenario, window: int, step: int) -> int:
    """The step of the search: about 16 units of 4Nr, in round numbers."""
    rho = 4 * _typical_size(scenario) * typical_recombination(scenario)
    wanted = min(max(_CELL_RHO / (rho or 1e-30), window / 2000), window / 100, step / 2)
    power = 10 ** np.floor(np.log10(wanted))
    return max(1, int(max(each * power for each in (1, 2, 5) if each * power <= wanted * 1.001)))


def usual_simulations(scenario: Scenario, window: int) -> int:
    """10,000, or fewer where each is slow, which 4N(μ + r) per window tells."""
    rates = scenario.priors[MUTATION].middle + typical_recombination(scenario)
    events = 4 * _typical_size(scenario) * rates * window
    return int(np.round(np.clip(10_000 * np.sqrt(5000 / events), 4000, 10_000), -2))


def _typical_size(scenario: Scenario) -> float:
    """The constant size that gives as many SNPs, and so as many crossovers, in the sample."""
    history, count = typical_history(scenario), Bins.for_sample(scenario.haplotypes).sample_size
    branches = expected_spectrum(np.array(history.times), np.array(history.sizes), count)
    return float(branches.sum() / (4 / np.arange(1, count)).sum())
