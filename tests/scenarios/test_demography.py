import demes
import msprime
import numpy as np
import pytest

from sweepcore.errors import ScenarioError
from sweepcore.scenarios import Scenario, preset_text
from sweepcore.simulation import draw_parameters

HUMAN = Scenario.load("human")
DEMES = """
time_units: years
generation_time: 25
demes:
  - name: ancestors
    epochs: [{start_size: 8000, end_time: 100000}]
  - name: living
    ancestors: [ancestors]
    epochs:
      - {start_size: 2000, end_size: 4000, end_time: 50000, size_function: linear}
      - {start_size: 1000, end_size: 90000, end_time: 0}
"""


def history_of(scenario):
    return draw_parameters(scenario, seed=1).history


def test_a_demes_file_beside_the_scenario(tmp_path):
    (tmp_path / "history.yaml").write_text(DEMES)
    text = preset_text("paper").replace("size = 50_000", 'demes = "history.yaml"', 1)
    (tmp_path / "mine.toml").write_text(text)
    scenario = Scenario.load(tmp_path / "mine.toml")
    history, graph = history_of(scenario), demes.loads(DEMES).in_generations()
    for time in range(0, 5000, 7):
        expected = graph["living" if time < 4000 else "ancestors"].size_at(time)
        assert history.size_at(time) == pytest.approx(expected, rel=0.02)
    (tmp_path / "history.yaml").unlink()
    (tmp_path / "mine.toml").write_text(scenario.to_toml())
    assert Scenario.load(tmp_path / "mine.toml") == scenario


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEMES + "  - name: other\n    epochs: [{start_size: 5}]\n", "side by side"),
        (DEMES.replace("end_time: 0", "end_time: 0, selfing_rate: 0.9"), "selfing"),
        ("demes: [", "not a valid Demes file"),
    ],
)
def test_demes_files_that_cannot_be_simulated(tmp_path, text, message):
    (tmp_path / "history.yaml").write_text(text)
    with pytest.raises(ScenarioError, match=f"history.yaml.*{message}"):
        HUMAN.replace({"population.demes": tmp_path / "history.yaml"})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "population"), [("Africa_1T12", "AFR"), ("OutOfAfrica_3G09", "CEU")]
)
def test_a_stdpopsim_population_keeps_its_diversity(model, population):
    stdpopsim = pytest.importorskip("stdpopsim")
    choice = {"species": "HomSap", "model": model, "population": population}
    history = history_of(HUMAN.replace({"population.stdpopsim": choice}))
    pairs = msprime.sim_ancestry(
        {population: 1},
        demography=stdpopsim.get_species("HomSap").get_demographic_model(model).model,
        num_replicates=10_000,
        random_seed=1,
    )
    time = np.mean([pair.max_root_time for pair in pairs])
    assert 2 * history.effective_size == pytest.approx(time, rel=0.04)


@pytest.mark.filterwarnings("ignore")
def test_the_mutation_rate_defaults_to_the_one_that_a_model_was_fitted_with():
    pytest.importorskip("stdpopsim")
    named = {"population.stdpopsim": {"species": "HomSap", "model": "Africa_1T12"}}
    key = "population.mutation_rate"
    assert HUMAN.replace(named | {key: None}).priors[key].high == 2.36e-8
    assert HUMAN.replace(named).priors[key] == HUMAN.priors[key]


@pytest.mark.filterwarnings("ignore")
def test_unknown_stdpopsim_names():
    pytest.importorskip("stdpopsim")
    choice = {"species": "HomSap", "model": "OutOfAfrica_3G09"}
    with pytest.raises(ScenarioError, match="population is missing; choose from YRI, CEU, CHB"):
        HUMAN.replace({"population.stdpopsim": choice})
    with pytest.raises(ScenarioError, match="did you mean 'HomSap'"):
        HUMAN.replace({"population.stdpopsim": {"species": "homsap"}})


def test_epochs_may_have_priors():
    epochs = [{"generations_ago": {"integer_uniform": [50, 90]}, "size": 700}]
    draw = draw_parameters(HUMAN.replace({"population.epochs": epochs}), seed=1)
    assert draw.history.times == (0, draw.parameters["epoch_1_generations_ago"])
    assert draw.history.sizes == (draw.parameters["size"], 700)
    with pytest.raises(ScenarioError, match="youngest to the oldest"):
        HUMAN.replace({"population.epochs": [*epochs, {"generations_ago": 60, "size": 9}]})
