"""The tables and figures of docs/reproduction.md."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import sweepcore
from benches.learning import flies
from benches.learning.pages import accuracy_of, by_mode, fill, table
from benches.learning.plan import REPLICATES, SIZE, STRESS
from benches.learning.studio import Studio
from sweepcore.plots.style import colour_of, panels, save_figure
from sweepcore.statistics.names import SEVEN

MODES = ("hard", "rnm", "sgv")
# Each stress test's name, and the paper's mode accuracy and remark on s.
PAPER_STRESS = {
    "r-times-3": ("r × 3", "73.9%", "too low"),
    "r-over-3": ("r ÷ 3", "75.6%", "too high"),
    "n-times-2": ("N × 2", "77.3%", "too high"),
    "n-over-2": ("N ÷ 2", "80.5%", "too low"),
    "bottleneck-5": ("bottleneck to 5%", "71.5%", "too high if weak"),
    "bottleneck-1": ("bottleneck to 1%", "70%", "too high if weak"),
    "off-500": ("0.5 kb off centre", "80.6%", "MRE 17.3%"),
    "off-10000": ("10 kb off centre", "55%", "MRE 17.8%"),
    "partial": ("partial sweeps", "chance", "too low"),
}


def write(studio: Studio, data: Path, docs: Path) -> None:
    tables = {
        "main": _main(studio),
        "variants": _variants(studio),
        "statistics": _statistics(studio),
        "stress": _stress(studio),
        "neutral": _neutral(studio, data),
        "rescaling": _rescaling(),
        "stand-in": _stand_in(studio),
    }
    fill(docs / "reproduction.md", tables)
    figures = {"bins": _bins, "stress": _stress_figure, "signatures": _signatures}
    for name, draw in figures.items():
        save_figure(draw(studio), docs / "figures" / f"reproduction-{name}.png", dpi=80)


def _main(studio: Studio) -> str:
    cnn, trees = studio.metrics("cnn"), studio.metrics("trees-on-grid")
    rows = [
        (
            "RMSE of log10 s: all (hard, rnm, sgv)",
            "0.110 (0.088, 0.081, 0.149)",
            by_mode(cnn, "rmse", ".3f"),
            "0.135 (0.102, 0.097, 0.187)",
            by_mode(trees, "rmse", ".3f"),
        ),
        (
            "mean relative error (MRE) of s",
            "16.9% (14.7%, 13.8%, 22.2%)",
            by_mode(cnn, "mean_relative_error", ".1%"),
            "",
            by_mode(trees, "mean_relative_error", ".1%"),
        ),
        ("mode accuracy", "80.8%", accuracy_of(cnn), "80.5%", accuracy_of(trees)),
        (
            "mean AUC",
            "0.936",
            f"{cnn['mode']['mean_auc']:.3f}",
            "",
            f"{trees['mode']['mean_auc']:.3f}",
        ),
    ]
    return table("|CNN, paper|CNN, ours|trees, paper|trees, ours", rows)


def _variants(studio: Studio) -> str:
    soft, origin = (studio.metrics(name, "test-3000") for name in ("cnn-hard-soft", "cnn-rnm-sgv"))
    partial = studio.metrics("cnn-partial", "partial")
    # The paper balanced the two classes; here their probabilities are reweighted to that end.
    answers = studio.predictions("cnn-hard-soft", "test-3000")
    right = (pl.col("p_hard") > 1 / 3) == (pl.col("true_mode") == "hard")
    balanced = answers.group_by("true_mode").agg(right=right.mean())["right"].mean()
    repeats = [studio.metrics(f"cnn-seed-{seed}", "test-3000") for seed in REPLICATES]
    shares, errors = np.transpose(
        [(each["mode"]["accuracy"], each["s"]["rmse"]) for each in repeats]
    )
    spread = (
        f"{shares.mean():.1%} (SD {100 * shares.std(ddof=1):.1f}), "
        f"RMSE {errors.mean():.3f} (SD {errors.std(ddof=1):.3f})"
    )
    rows = [
        (
            "hard against soft, balanced",
            "82.9%, AUC 0.905",
            f"{balanced:.1%}, AUC {soft['mode']['mean_auc']:.3f}",
            soft["epochs"],
        ),
        (
            "rnm against sgv",
            "96.1%, AUC 0.993",
            f"{accuracy_of(origin)}, AUC {origin['mode']['mean_auc']:.3f}",
            origin["epochs"],
        ),
        (
            "trained and tested on partial sweeps",
            "74.6%",
            f"{accuracy_of(partial)}, RMSE {partial['s']['rmse']:.3f}",
            partial["epochs"],
        ),
        (f"{len(repeats)} trainings on different splits", "", spread, repeats[0]["epochs"]),
    ]
    return table("model|paper|ours|our epochs", rows)


def _statistics(studio: Studio) -> str:
    def cells(name: str) -> list[str]:
        metrics = studio.metrics(name, "test-3000")
        return [f"{metrics['mode']['accuracy']:.1%}", f"{metrics['s']['rmse']:.3f}"]

    rows = [
        (f"`{name}`", *cells(f"cnn-only-{name}"), *cells(f"cnn-without-{name}")) for name in SEVEN
    ]
    return table("statistic|alone: mode|alone: RMSE|left out: mode|left out: RMSE", rows)


def _stress(studio: Studio) -> str:
    rows = []
    for test, (name, accuracy, remark) in PAPER_STRESS.items():
        metrics, answers = studio.metrics("cnn", test), studio.predictions("cnn", test)
        weak = answers.filter(pl.col("true_s") < 1).select(
            (pl.col("s") / pl.col("true_s")).median()
        )
        ours = f"× {weak.item():.2f}, MRE {metrics['s']['mean_relative_error']:.0%}"
        best = accuracy_of(studio.metrics("best", test))
        rows.append((name, accuracy, accuracy_of(metrics), remark, ours, best))
    return table("data|mode, paper|mode, ours|s, paper|s, ours|mode, our `blend`", rows)


def _neutral(studio: Studio, data: Path) -> str:
    answers = {
        "neutral simulations": studio.predictions("cnn", "neutral"),
        "the same, with the CNN for partial sweeps": studio.predictions("cnn-partial", "neutral"),
        "DGRP, start of 3R": flies.real_windows(studio, data),
    }
    rows = [
        (
            name,
            len(each),
            *(f"{(each['mode'] == mode).mean():.0%}" for mode in MODES),
            "{:.3f} ({:.3f}–{:.3f})".format(*np.quantile(each["s"], [0.5, 0.05, 0.95])),
        )
        for name, each in answers.items()
    ]
    return table("data|windows|hard|rnm|sgv|s: median (5–95%)", rows)


def _rescaling() -> str:
    scaled, sizes = [2.41, 7.13, 41.7], {"size": SIZE, "real_size": flies.REAL_SIZE}
    found = [
        sweepcore.rescale_selection(scaled, **sizes, diffusion=each).round(3)
        for each in (True, False)
    ]
    rows = zip(scaled, ["0.14", "0.21", "0.28"], *found, strict=True)
    return table("s at N = 50,000|paper|ours, `diffusion=True`|ours", rows)


def _stand_in(studio: Studio) -> str:
    style = "{locus}|{true_mode}, {true_s}|{mode}|{s:.3g} ({s_low:.3g}–{s_high:.3g})|{s_real:.2f}"
    rows = [
        style.format(**row).split("|") if row["s"] else [row["locus"], "", row["mode"], "", ""]
        for row in flies.stand_in(studio).iter_rows(named=True)
    ]
    return table("stand-in for|simulated mode and s|mode|s (90% interval)|`s_real`", rows)


def _scatter(axes, answers: pl.DataFrame, title: str) -> None:
    for (mode,), rows in answers.group_by("true_mode", maintain_order=True):
        axes.scatter(
            rows["true_s"], rows["s"], s=3, color=colour_of(mode), label=mode, linewidths=0
        )
    axes.plot([0.01, 100], [0.01, 100], color="black", linewidth=0.7)
    axes.set(xscale="log", yscale="log", xlabel="true s", ylabel="inferred s", title=title)


def _bins(studio: Studio) -> Figure:
    figure, (scatter, accuracy, error) = panels(3)
    answers = studio.predictions("cnn")
    _scatter(scatter, answers.head(3000), "the CNN")
    scatter.legend(frameon=False, markerscale=4)
    middle = 10 ** (((pl.col("true_s").log10() * 2).floor() + 0.5) / 2)
    for name in ("cnn", "trees-on-grid"):
        bins = (
            studio.predictions(name)
            .group_by(middle=middle)
            .agg(
                right=(pl.col("mode") == pl.col("true_mode")).mean(),
                error=(pl.col("s") / pl.col("true_s") - 1).abs().mean(),
            )
            .sort("middle")
        )
        accuracy.semilogx(bins["middle"], bins["right"], "o-", label=name)
        error.semilogx(bins["middle"], bins["error"], "o-")
    accuracy.set(xlabel="true s", ylabel="mode accuracy")
    accuracy.legend(frameon=False)
    error.set(xlabel="true s", ylabel="mean relative error of s", ylim=0)
    return figure


def _stress_figure(studio: Studio) -> Figure:
    figure, axes = panels(5, 2, width=2.5, height=2.4)
    for each, test in zip(axes, filter(PAPER_STRESS.get, STRESS), strict=False):
        _scatter(each, studio.predictions("cnn", test), PAPER_STRESS[test][0])
    _scatter(axes[-1], studio.predictions("cnn-partial", "partial").head(600), "partial, retrained")
    return figure


def _signatures(studio: Studio) -> Figure:
    names = ("pi", "tajimas_d", "h12", "h2_h1")
    figure, axes = panels(len(names), len(MODES), width=2.8, height=2)
    for (mode, decade), rows in studio.signatures().group_by("mode", "decade", maintain_order=True):
        for column, name in enumerate(names):
            each = axes[MODES.index(mode) * len(names) + column]
            each.plot(rows["offset"] / 1000, rows[name], label=f"s from {10**decade:g}")
            each.set(title=f"{mode}: {name}", xlabel="kb from the site")
    figure.legend(
        *axes[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=4
    )
    return figure
