"""How well a model's answers match the truth."""

import itertools
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.learning.task import DETECTED, DISTANCE, NEUTRAL, Target, Task, column_of

CALIBRATION_BINS = 10
FALSE_CALL_RATES = (0.01, 0.001)


def with_truth(answers: pl.DataFrame, parameters: pl.DataFrame, task: Task) -> pl.DataFrame:
    """The answers, after `true_mode` (as a class of the task) and a `true_` column per target."""
    classes = {mode: name for name, modes in task.classes.items() for mode in modes}
    truth = {"true_mode": parameters["mode"].replace(classes)} | {
        f"true_{each.column}": pl.Series(column_of(parameters, each.parameter), nan_to_null=True)
        for each in task.targets
    }
    return pl.DataFrame(truth).hstack(answers)


def measure(table: pl.DataFrame, task: Task) -> dict[str, Any]:
    """The metrics of a table from `with_truth`. Those that it has no rows for are left out."""
    metrics: dict[str, Any] = {"replicates": len(table)}
    sweeps = table.filter(pl.col("true_mode") != NEUTRAL)
    if task.detects and 0 < len(sweeps) < len(table):
        metrics["detection"] = _detection(table)
    if task.locates:
        sweeps = sweeps.filter(pl.col("log_ratio") > DETECTED)
    classified = sweeps.filter(pl.col("true_mode").is_in(list(task.classes)))
    for target in task.targets:
        known = sweeps.drop_nulls(f"true_{target.column}")
        # Modes that the model has dropped are listed apart, and count only if there are no others.
        own = (classified if len(classified) else sweeps).drop_nulls(f"true_{target.column}")
        if len(own):
            metrics[target.column] = _errors(own, target) | {
                "by_mode": {
                    mode: _errors(rows, target) for (mode,), rows in _groups(known, "true_mode")
                },
                "by_predicted_mode_and_decade": _by_prediction(own, target),
            }
    if len(classified) and len(task.classes) > 1:
        metrics["mode"] = _classification(classified, list(task.classes))
    return metrics


def headline(metrics: dict[str, Any]) -> str:
    parts = []
    if mode := metrics.get("mode"):
        parts.append(f"mode accuracy {mode['accuracy']:.1%}")
    if strength := metrics.get("s"):
        parts.append(f"RMSE of log10 s {strength['rmse']:.3f}")
        parts.append(f"90% interval covers {strength['coverage']:.1%}")
    if detection := metrics.get("detection"):
        parts.append(f"power {detection['power']['0.01']:.1%} at 1% false calls")
    return ", ".join(parts) or "no sweeps to measure"


def roc(scores: NDArray[Any], positive: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The false and the true positive rate at each threshold."""
    _, levels = np.unique(-scores, return_inverse=True)
    counts = [np.append(0, np.bincount(levels, rows).cumsum()) for rows in (~positive, positive)]
    return np.array([each / each[-1] for each in counts])


def reliability(table: pl.DataFrame, classes: list[str]) -> pl.DataFrame:
    """In equal bins of the predicted class's probability: its mean, the accuracy, and the count."""
    confidence = pl.max_horizontal(f"p_{name}" for name in classes)
    return (
        table.group_by((confidence * CALIBRATION_BINS).ceil().alias("bin"))
        .agg(confidence=confidence.mean(), accuracy=_correct().mean(), count=pl.len())
        .sort("bin")
    )


def _correct() -> pl.Expr:
    return pl.col("mode") == pl.col("true_mode")


def _decade(column: str) -> pl.Expr:
    # The top of a prior, such as s = 100, belongs to the decade below it.
    return (pl.col(column).log10() - 1e-9).floor().cast(pl.Int64).alias("decade")


def _groups(table: pl.DataFrame, *keys: str) -> list[tuple[tuple[Any, ...], pl.DataFrame]]:
    return sorted(table.partition_by(keys, as_dict=True).items())


def _errors(table: pl.DataFrame, target: Target) -> dict[str, float]:
    name = target.column
    raw = table.select(f"true_{name}", name, f"{name}_low", f"{name}_high").to_numpy().T
    truth, estimate, low, high = target.scale(raw)
    if target.parameter == DISTANCE:
        low = np.minimum(low, truth)
    errors = {
        "count": len(table),
        "rmse": float(np.sqrt(np.mean((estimate - truth) ** 2))),
        "bias": float(np.mean(estimate - truth)),
        "coverage": float(np.mean((low <= truth + 1e-9) & (truth - 1e-9 <= high))),
        "interval_width": float(np.mean(high - low)),
    }
    if target.logarithmic:
        errors["mean_relative_error"] = float(np.mean(np.abs(raw[1] / raw[0] - 1)))
    return errors


def _by_prediction(table: pl.DataFrame, target: Target) -> list[dict[str, Any]]:
    if not target.logarithmic:
        return []
    return [
        {"mode": mode, "from": 10.0**decade, **_errors(rows, target)}
        for (mode, decade), rows in _groups(
            table.with_columns(_decade(target.column)), "mode", "decade"
        )
    ]


def _auc(scores: pl.Series, positive: pl.Series) -> float:
    false, true = roc(scores.to_numpy(), positive.to_numpy())
    return float(np.trapezoid(true, false))


def _classification(table: pl.DataFrame, classes: list[str]) -> dict[str, Any]:
    truth = table["true_mode"]
    present = [name for name in classes if (truth == name).any()]
    bins = reliability(table, classes)
    by_decade = table.group_by(_decade("true_s")).agg(accuracy=_correct().mean(), count=pl.len())
    metrics = {
        "accuracy": table.select(_correct().mean()).item(),
        "calibration_error": float(
            np.average((bins["confidence"] - bins["accuracy"]).abs(), weights=bins["count"])
        ),
        "confusion": {
            true: {name: ((truth == true) & (table["mode"] == name)).sum() for name in classes}
            for true in present
        },
        "by_decade": [
            {"from": 10.0**decade, "accuracy": accuracy, "count": count}
            for decade, accuracy, count in by_decade.sort("decade").rows()
        ],
    }
    if len(present) > 1:
        auc = {name: _auc(table[f"p_{name}"], truth == name) for name in present}
        pairs = {
            f"{first}_against_{second}": table.filter(truth.is_in([first, second]))
            .select(
                (
                    (pl.col(f"p_{first}") > pl.col(f"p_{second}")) == (pl.col("true_mode") == first)
                ).mean()
            )
            .item()
            for first, second in itertools.combinations(present, 2)
        }
        metrics |= {"auc": auc, "mean_auc": float(np.mean(list(auc.values()))), "pairs": pairs}
    return metrics


def _detection(table: pl.DataFrame) -> dict[str, Any]:
    sweep = table["true_mode"] != NEUTRAL
    false, true = roc(table["log_ratio"].to_numpy(), sweep.to_numpy())
    power = {str(rate): float(true[false <= rate].max()) for rate in FALSE_CALL_RATES}
    ratios = table["log_ratio"]
    # The lower quartile of the sweeps that score above every neutral replicate.
    clear = ratios.filter(ratios > ratios.filter(~sweep).max()).quantile(0.25)
    return {"auc": _auc(ratios, sweep), "power": power, "clear_log_ratio": clear}
