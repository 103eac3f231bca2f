"""Whatever a scenario says, it is either refused by name or usable."""

import json
import tomllib

import demes
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepcore.errors import ScenarioError
from sweepcore.scenarios import MODES, Scenario, preset_text, schema
from sweepcore.simulation import draw_parameters

PAPER = Scenario.load("paper")
EDGES = [0, 1, 2, -1, 0.5, 1e-99, 5e-324, 1e9, 1e10, 2**63, 10**400, 1e308]
NUMBERS = st.sampled_from(EDGES) | st.floats() | st.floats(0, 1) | st.integers(0, 10**6)
WORDS = st.sampled_from(
    [
        *MODES,
        *("uniform", "log_uniform", "integer_uniform", "mixture", "weights", "path", "sha256"),
        *(
            "generations_ago",
            "size",
            "gradual",
            "1mb",
            "",
            ".",
            "~nobody-at-all/x",
            "a\0",
            "x" * 300,
        ),
    ]
)
JUNK = st.recursive(
    NUMBERS | WORDS | st.booleans() | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
RANGES = st.dictionaries(
    st.sampled_from(["uniform", "log_uniform", "integer_uniform"]),
    st.lists(NUMBERS, min_size=2, max_size=2).map(sorted),
    min_size=1,
    max_size=1,
)
PRIORS = NUMBERS | RANGES | st.fixed_dictionaries({"mixture": st.lists(NUMBERS | RANGES)})
EPOCHS = st.lists(
    st.fixed_dictionaries({"generations_ago": PRIORS, "size": PRIORS, "gradual": st.booleans()}),
    max_size=2,
)
KEYS = st.sampled_from([key for key in schema.KEYS if "stdpopsim" not in key])


def use(load):
    try:
        scenario = load()
    except ScenarioError as error:
        message = str(error)
    else:
        assert Scenario.from_dict(tomllib.loads(scenario.to_toml())) == scenario
        assert Scenario.restore(json.loads(json.dumps(scenario.to_dict()))) == scenario
        for index in range(len(scenario.modes)):
            json.dumps(draw_parameters(scenario, seed=1, index=index).parameters, allow_nan=False)
        return
    assert len(message) < 1500


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "file"


def edits(text, insertions):
    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 12), st.sampled_from(insertions))

    def apply(chosen):
        edited = text
        for at, cut, inserted in chosen:
            edited = edited[:at] + inserted + edited[at + cut :]
        return edited

    return st.lists(edit, min_size=1, max_size=3).map(apply)


@settings(max_examples=300)
@given(KEYS, JUNK | PRIORS)
def test_any_value_of_any_key(key, value):
    use(lambda: PAPER.replace({key: value}))


@given(EPOCHS)
def test_any_epochs(epochs):
    use(lambda: PAPER.replace({"population.epochs": epochs}))


@given(edits(PAPER.to_toml(), ["", *"[]{}=,.\"'\n#-e09\0é", "inf", "nan", "0x", "1979-05-27"]))
def test_any_slip_in_a_file(file, text):
    file.write_text(text, encoding="utf-8")
    use(lambda: Scenario.load(file))


DEMES = """time_units: years
generation_time: 25
defaults: {epoch: {start_size: &size 900}}
demes:
- {name: old, epochs: [{start_size: *size, end_time: 10000}]}
- name: new
  ancestors: [old]
  epochs: [{end_size: 4000, end_time: 5000, size_function: linear}, {end_size: 200}]
"""


@given(edits(DEMES, ["", *"[]{}:,-\n#&*!09", ".inf", "e-320", "e300", "null", "<<: "]))
def test_any_slip_in_a_demes_file(file, text):
    file.write_text(text, encoding="utf-8")
    use(lambda: PAPER.replace({"population.demes": file}))


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.integers(1000, 10**5),
            *[st.integers(200, 10**5)] * 2,
            st.sampled_from(["linear", "exponential"]),
        ),
        max_size=3,
    )
)
def test_sizes_are_those_that_demes_gives(file, spans):
    epochs, time = [], 0
    for span, start, end, shape in spans:
        epochs.append({"end_time": time, "start_size": start, "end_size": end})
        epochs[-1]["size_function"] = shape
        time += span * 100
    builder = demes.Builder()
    builder.add_deme("only", epochs=[{"end_time": time, "start_size": 5000}, *epochs[::-1]])
    demes.dump(graph := builder.resolve(), file)
    history = draw_parameters(PAPER.replace({"population.demes": file}), seed=1).history
    for ago in range(0, time + 1000, time // 50 + 7):
        assert history.size_at(ago) == pytest.approx(graph["only"].size_at(ago), rel=0.02)


def nested_aliases(levels):
    lines = [f"k{n + 1}: &k{n + 1} {{a: *k{n}, b: *k{n}}}" for n in range(levels)]
    return "\n".join(["demes: &k0 {a: 1}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested_aliases(60), "too many values"),
        ("demes: &a {b: *a}", "not a valid Demes file"),
        ("#" * 10**6, "limit"),
        ("demes: !!python/object/apply:print [x]", "not a valid Demes file"),
        (DEMES.replace("end_size: 200", "end_size: 0.2"), "must be from 2"),
        (DEMES + "migrations: [{demes: [old, new], rate: 0.1}]", "side by side"),
    ],
    ids=range(6),
)
def test_demes_files_past_a_limit(file, text, message):
    file.write_text(text, encoding="utf-8")
    with pytest.raises(ScenarioError, match=message):
        PAPER.replace({"population.demes": file})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a." * 500_000 + "a = 1", "nested"),
        ('"sample.haplotypes" = 9\n' + preset_text("paper"), "given twice"),
        ("[sample]\nhaplotypes = " + "9" * 10**6, "too long"),
    ],
    ids=range(3),
)
def test_files_past_a_limit(file, text, message):
    file.write_text(text, encoding="utf-8")
    with pytest.raises(ScenarioError, match=message):
        Scenario.load(file)


def test_endless_gradual_change_is_refused():
    sizes = [2, 10**9] * 5000
    epochs = [
        {"generations_ago": 10**4 * number, "size": size, "gradual": True}
        for number, size in enumerate(sizes, 1)
    ]
    with pytest.raises(ScenarioError, match="steps"):
        PAPER.replace({"population.epochs": epochs})


def test_recent_growth_counts_towards_the_size_of_a_large_sample():
    grown = {
        "population.size": 10**9,
        "population.epochs": [{"generations_ago": 20_000, "size": 1000}],
        "sample.haplotypes": 20_000,
        "population.recombination_rate": 1e-9,
    }
    with pytest.raises(ScenarioError, match="SNPs"):
        PAPER.replace(grown)
    assert PAPER.replace(grown | {"sample.haplotypes": 200})


def test_a_map_counts_towards_the_limit_on_recombination(file):
    file.write_text("1 a 0 1\n1 b 5000 2000001\n")
    with pytest.raises(ScenarioError, match="4NrL"):
        PAPER.replace({"population.recombination_map": file, "population.size": 10**6})


def test_a_stored_scenario_is_not_held_to_the_limits():
    tables = PAPER.to_dict()
    tables["population"]["recombination_rate"] = 0.001
    assert Scenario.restore(tables).to_dict() == tables
