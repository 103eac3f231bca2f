"""The figures that show how good a model is."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from sweepcore.learning.metrics import reliability, roc
from sweepcore.learning.task import NEUTRAL, Target
from sweepcore.plots.style import GREY, PALETTE, colour_of, panels

if TYPE_CHECKING:
    from sweepcore.learning.evaluation import Evaluation
    from sweepcore.learning.model import Model


def evaluation_figures(evaluation: "Evaluation", model: "Model") -> dict[str, Figure]:
    """By name, each figure that the evaluation has the data for."""
    table, metrics, classes = evaluation.predictions, evaluation.metrics, list(model.task.classes)
    figures = {
        f"true_against_inferred_{target.column}": _estimates(table, target, metrics[target.column])
        for target in model.task.targets
        if target.column in metrics
    }
    mode = metrics.get("mode", {})
    classified = table.filter(pl.col("true_mode").is_in(classes))
    if mode:
        figures["confusion"] = _confusion(mode["confusion"], classes)
        figures["calibration"] = _calibration(classified, classes, mode["calibration_error"])
    curves = {
        f"{name} (AUC {auc:.3f})": (classified[f"p_{name}"], classified["true_mode"] == name, name)
        for name, auc in mode.get("auc", {}).items()
    }
    if detection := metrics.get("detection"):
        label = f"any sweep (AUC {detection['auc']:.3f})"
        curves[label] = (table["log_ratio"], table["true_mode"] != NEUTRAL, NEUTRAL)
    if curves:
        figures["roc"] = _roc(curves)
    figures["learning_curves"] = _learning_curves(model.record["curves"])
    return figures


def _estimates(table: pl.DataFrame, target: Target, errors: dict[str, Any]) -> Figure:
    name, scale = target.column, "log" if target.logarithmic else "linear"
    figure, axes = panels(len(errors["by_mode"]))
    ends = target.unscale(np.array([target.low, target.high]))
    for each, (mode, own) in zip(axes, errors["by_mode"].items(), strict=True):
        rows = table.filter(pl.col("true_mode") == mode)
        style: dict[str, Any] = {"s": 4, "alpha": 0.3, "linewidths": 0, "rasterized": True}
        each.scatter(rows[f"true_{name}"], rows[name], color=colour_of(mode), **style)
        each.plot(ends, ends, color="black", linewidth=0.7)
        each.set(xscale=scale, yscale=scale, xlabel=f"true {name}", ylabel=f"inferred {name}")
        each.set_title(f"{mode}: RMSE {own['rmse']:.3f}{' in log10' * target.logarithmic}")
    return figure


def _confusion(counts: dict[str, dict[str, int]], classes: list[str]) -> Figure:
    figure, (axes,) = panels()
    shares = np.array(
        [[row[name] / sum(row.values()) for name in classes] for row in counts.values()]
    )
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.5 else "black"
        axes.text(column, row, f"{share:.1%}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes)
    axes.set_yticks(range(len(counts)), list(counts))
    axes.set(xlabel="inferred mode", ylabel="true mode")
    return figure


def _calibration(table: pl.DataFrame, classes: list[str], error: float) -> Figure:
    figure, (axes,) = panels()
    bins = reliability(table, classes)
    accuracy = bins["accuracy"].to_numpy()
    spread = 1.96 * np.sqrt(accuracy * (1 - accuracy) / bins["count"].to_numpy())
    axes.plot([1 / len(classes), 1], [1 / len(classes), 1], color=GREY, linewidth=0.7)
    axes.errorbar(bins["confidence"], accuracy, spread, marker="o", color=PALETTE[1])
    axes.set(xlabel="probability of the inferred mode", ylabel="share correct, with 95% interval")
    axes.set_title(f"expected calibration error {error:.3f}")
    return figure


def _roc(curves: dict[str, tuple[pl.Series, pl.Series, str]]) -> Figure:
    figure, (axes,) = panels()
    for label, (scores, positive, mode) in curves.items():
        axes.plot(*roc(scores.to_numpy(), positive.to_numpy()), label=label, color=colour_of(mode))
    axes.set(xlabel="false positive rate", ylabel="true positive rate")
    axes.legend(frameon=False, loc="lower right")
    return figure


def _learning_curves(members: list[dict[str, dict[str, list[float]]]]) -> Figure:
    figure, axes = panels(len(members[0]))
    for each, loss in zip(axes, members[0], strict=True):
        for member in members:
            for (name, values), colour in zip(member[loss].items(), PALETTE, strict=False):
                label = name.replace("_", " ") if member is members[0] else None
                each.plot(range(1, len(values) + 1), values, color=colour, label=label)
        scale = "log" if min(members[0][loss]["held_out"]) > 0 else "linear"
        each.set(xlabel="round or epoch", ylabel="loss", yscale=scale, title=loss.replace("_", " "))
    axes[0].legend(frameon=False)
    return figure
