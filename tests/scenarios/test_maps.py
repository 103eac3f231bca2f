import gzip
import pickle

import msprime
import numpy as np
import pytest

from sweepcore.errors import ScenarioError
from sweepcore.scenarios import Scenario, Stretch
from sweepcore.simulation import draw_parameters

BASE = Scenario.load("human").replace({"locus.length": 1000, "sweep.position": None})
HEADER = "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n"
HAPMAP = HEADER + "chr2\t100\t1.0\t0.0\nchr2\t1100\t3.0\t0.001\nchr2\t2100\t0\t0.004\n"
PLINK = "2 a 0 100\n2 b 0.001 1100\n2 c 0.004 2100\n"


def with_map(path, text, **keys):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return BASE.replace({"population.recombination_map": {"path": path, **keys}})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.txt.gz", HAPMAP),
        ("windows.txt", "\ufeff" + HAPMAP.replace("\n", "\r\n") + "\r\n"),
        ("plink.map", PLINK),
        ("sheet.csv", HAPMAP.replace("\t", ",") + "Total,3300,4,0.005\n"),
        ("unsorted.map", "".join(reversed(PLINK.splitlines(keepends=True)))),
        ("shapeit.txt", "pos chr cM\n100 2 0\n1100 2 0.001\n2100 2 0.004\n"),
        (
            "impute.txt",
            "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n100 1 0\n1100 3 .001\n2100 0 .004",
        ),
    ],
)
def test_formats_give_the_same_map(tmp_path, name, text):
    scenario = with_map(tmp_path / name, text)
    assert scenario == with_map(tmp_path / "clean.txt", HAPMAP)
    stretch = scenario.recombination_map.stretch(1000, 0.25)
    assert stretch == Stretch((0, 750, 1000), pytest.approx((1e-8, 3e-8)))


def test_stretches_are_uniform_over_chromosomes(tmp_path):
    text = PLINK + "3 a 0 0\n3 b 0.02 4000\n4 a 0 0\n4 b 0.008 999\n"
    scenario = with_map(tmp_path / "plink.map", text)
    draws = [draw_parameters(scenario, seed=1, index=index) for index in range(1000)]
    rates = np.array([draw.parameters["recombination_rate"] for draw in draws])
    assert np.isclose(rates, 5e-8, atol=0).mean() == pytest.approx(0.75, abs=0.04)
    assert rates[rates < 4e-8].mean() == pytest.approx(2e-8, rel=0.06)
    only = with_map(tmp_path / "plink.map", text, chromosome="chr2")
    assert only == with_map(tmp_path / "plink.map", PLINK)


def test_a_scenario_outlives_its_map_file(tmp_path):
    path = tmp_path / "map.txt"
    scenario = with_map(path, HAPMAP)
    stored, pickled = scenario.to_dict(), pickle.dumps(scenario)
    expected = draw_parameters(scenario, seed=1)
    assert draw_parameters(Scenario.from_dict(stored), seed=1) == expected
    path.write_text(HAPMAP.replace("0.004", "0.005"))
    with pytest.raises(ScenarioError, match="no longer the map"):
        draw_parameters(Scenario.from_dict(stored), seed=1)
    path.unlink()
    assert Scenario.from_dict(stored) == scenario
    assert draw_parameters(pickle.loads(pickled), seed=1) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no map"),
        (HEADER, "two markers"),
        (HAPMAP.replace("0.001", "0,001"), "line 3"),
        (HAPMAP.replace("0.004", "0.0001"), "line 4: the position in centimorgans falls"),
        (HAPMAP.removeprefix(HEADER), "starts with the header"),
        ("2 a 0 100\n2 b 0 9000\n", "does not hold its genetic positions"),
        ("2 a 0 100\n2 b 0.001 900\n", "spans the 1,000 bases"),
    ],
)
def test_bad_maps(tmp_path, text, message):
    with pytest.raises(ScenarioError, match=f"map.txt.*{message}"):
        draw_parameters(with_map(tmp_path / "map.txt", text), seed=1)


def test_a_real_map_reads_as_in_msprime(public_data):
    path = public_data / "real" / "genetic_map_GRCh37_chr2.txt.gz"
    markers = BASE.replace({"population.recombination_map": path}).recombination_map.markers
    bases, morgans = markers["2"]
    rates = msprime.RateMap.read_hapmap(path)
    assert rates.get_cumulative_mass(bases) == pytest.approx(morgans, abs=1e-9)


def test_variation_keeps_the_mean_rate_and_has_its_spread():
    changes = {"population.recombination_variation": 1.5, "population.recombination_rate": 1e-8}
    scenario = Scenario.load("human").replace(changes)
    rates = np.array(
        [draw_parameters(scenario, seed=1, index=i).recombination.rates for i in range(40)]
    )
    np.testing.assert_allclose(rates.mean(axis=1), 1e-8)
    assert np.log(rates).std(axis=1).mean() == pytest.approx(1.5, rel=0.05)
