"""The tables and figure of docs/accuracy.md."""

from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from benches.learning.pages import accuracy_of, by_mode, fill, table
from benches.learning.plan import CURVES, DATA, MODELS
from benches.learning.studio import Studio
from sweepcore.plots.style import GREY, panels, save_figure


def write(studio: Studio, docs: Path) -> None:
    tables = {
        "learners": _learners(studio),
        "standing": _standing(studio),
        "intervals": _intervals(studio),
        "harder": _harder(studio),
        "slim": _slim(studio),
    }
    fill(docs / "accuracy.md", tables)
    save_figure(_curves(studio), docs / "figures" / "accuracy.png", dpi=90)


def _learners(studio: Studio) -> str:
    rows = [["the paper", "15,000", "80.8%", "96.1%", "0.110 (0.088, 0.081, 0.149)", "", ""]]
    largest = [f"{learner}-{counts[-1]}" for learner, counts in CURVES.items()]
    for name in ("lightgbm-1500", "lightgbm-15000", "network-15000", *largest, "best"):
        metrics, training = studio.metrics(name), MODELS[name]
        rows.append(
            [
                f"`{training.learner}`",
                f"{training.count or DATA[training.data].count:,}",
                accuracy_of(metrics),
                f"{metrics['mode']['pairs']['rnm_against_sgv']:.1%}",
                by_mode(metrics, "rmse", ".3f"),
                f"{metrics['mode']['calibration_error']:.3f}",
                f"{metrics['seconds']:.0f}",
            ]
        )
    header = "learner|simulations|mode|rnm against sgv|RMSE of log10 s (hard, rnm, sgv)"
    return table(f"{header}|calibration error|training, CPU s", rows)


def _intervals(studio: Studio) -> str:
    cells = studio.metrics("best")["s"]["by_predicted_mode_and_decade"]
    rows: dict[str, list[str]] = {}
    for cell in cells:
        if cell["from"] >= 0.01:
            text = f"{cell['coverage']:.1%}, × {10 ** cell['interval_width']:.2f}"
            rows.setdefault(cell["mode"], [f"`{cell['mode']}`"]).append(text)
    return table("inferred mode|s from 0.01|from 0.1|from 1|from 10", rows.values())


def _harder(studio: Studio) -> str:
    cases = [
        ("partial sweeps", "74.6%", "best-partial", "partial"),
        ("r × 3, trained on r from ÷ 4 to × 4", "73.9%", "best-any-r", "r-times-3"),
        ("r ÷ 3, the same model", "75.6%", "best-any-r", "r-over-3"),
    ]
    rows = []
    for name, paper, model, test in cases:
        metrics, counts = (
            studio.metrics(model, test),
            (DATA[each].count for each in (MODELS[model].data, test)),
        )
        strength = f"{metrics['s']['rmse']:.3f}"
        rows.append((name, "{:,} and {:,}".format(*counts), paper, accuracy_of(metrics), strength))
    return table("sweeps|to train and to test|mode, paper|mode|RMSE of log10 s", rows)


def _slim(studio: Studio) -> str:
    rows = []
    for learner in ("cnn", "lightgbm", "blend"):
        both = [studio.metrics(f"small-{learner}", test) for test in ("test-small", "test-slim")]
        rows.append(
            (
                f"`{learner}`",
                *map(accuracy_of, both),
                *(f"{each['s']['rmse']:.3f}" for each in both),
            )
        )
    return table("learner|mode, native|mode, SLiM|RMSE, native|RMSE, SLiM", rows)


def _standing(studio: Studio) -> str:
    """A copy escapes loss with a chance of about s, so this product counts those that do."""
    truth = studio.dataset("test").parameters.select("size", "initial_frequency")
    chance = 1 - (-pl.col("true_s")).exp()
    product = 2 * pl.col("size") * pl.col("initial_frequency") * chance
    rows = (
        studio.predictions("best")
        .hstack(truth)
        .filter(true_mode="sgv")
        .group_by(decade=product.log10().floor().clip(-1, 2))
        .agg(share=pl.len() / (len(truth) / 3), right=(pl.col("mode") == "sgv").mean())
        .sort("decade")
    )
    lines = [
        [name, *(f"{each:.0%}" for each in rows[column])]
        for name, column in (("share of `sgv` sweeps", "share"), ("called `sgv`", "right"))
    ]
    return table("copies expected to escape loss|under 1|1–10|10–100|over 100", lines)


def _curves(studio: Studio) -> Figure:
    figure, axes = panels(2, 2, width=4.2, height=2.9)
    for learner, counts in CURVES.items():
        found = [studio.metrics(f"{learner}-{count}") for count in counts]
        minutes = [
            (count * studio.seconds_per_sweep() + each["seconds"]) / 60
            for count, each in zip(counts, found, strict=True)
        ]
        scores = [each["mode"]["accuracy"] for each in found], [each["s"]["rmse"] for each in found]
        for index, each in enumerate(axes):
            each.semilogx((counts, minutes)[index % 2], scores[index // 2], "o-", label=learner)
    for index, each in enumerate(axes):
        each.axhline((0.808, 0.110)[index // 2], color=GREY, linestyle="--", label="the paper")
        each.set_xlabel(("simulations", "minutes on one core, to simulate and train")[index % 2])
        each.tick_params(which="minor", labelbottom=False)
        each.set_ylabel(("mode accuracy", "RMSE of log10 s")[index // 2])
    axes[0].legend(frameon=False)
    return figure
