"""Makes each dataset, model and result once, and keeps it in a folder."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock

import sweepcore
from benches.learning.plan import DATA, MODELS
from sweepcore.learning.learner import Learner, get_learner
from sweepcore.learning.neural.fitting import Schedule
from sweepcore.learning.neural.modules import PaperCnn
from sweepcore.learning.task import Floats
from sweepcore.observation import Arrays, Observer
from sweepcore.progress import log
from sweepcore.provenance import write_json
from sweepcore.statistics.names import SEVEN


class TreesOnGrid(sweepcore.Trees):
    """Boosted trees on the 3,087 values that the paper gave its own."""

    name = "trees-on-grid"
    features = SEVEN

    def arrays(self, features: Sequence[str]) -> tuple[str, ...]:
        return ("grid",)

    def encode(self, arrays: Arrays, observer: Observer, features: Sequence[str]) -> Floats:
        return arrays["grid"][:, : len(SEVEN)].reshape(len(arrays["grid"]), -1)


@dataclass(frozen=True)
class Studio:
    """Several processes may share the folder; one waits for what another is making."""

    folder: Path
    full: bool
    device: str
    threads: int | None

    def dataset(self, name: str, count: int | None = None) -> sweepcore.Dataset:
        if name == "test-3000":
            return self.dataset("test", 3000)
        data, path = DATA[name], self.folder / "datasets" / name
        with FileLock(path.with_suffix(".lock")):
            # One that an earlier version of the engine made serves as well.
            with suppress(sweepcore.StorageError):
                kept = sweepcore.Dataset.open(path)
                same = (kept.scenario, kept.seed) == (data.scenario, data.seed)
                if same and len(kept) >= (count or data.count):
                    return kept.head(count or data.count)
            settings = {"seed": data.seed, "engine": data.engine, "threads": self.threads}
            sweepcore.simulate_dataset(data.scenario, data.count, path, **settings)
        return self.dataset(name, count)

    def model(self, name: str) -> sweepcore.Model:
        training, path = MODELS[name], self.folder / "models" / name
        learner = self._learner(name)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                dataset = self.dataset(training.data, training.count)
                log.info(f"Training {name}.")
                start = time.process_time()
                resources: dict[str, Any] = {"device": self.device, "threads": self.threads}
                model = sweepcore.train(dataset, learner=learner, **resources, **training.settings)
                model.record["seconds"] = time.process_time() - start
                model.save(path)
        return sweepcore.Model.load(path, learner=learner)

    def metrics(self, model: str, test: str = "test") -> dict[str, Any]:
        """Those of `evaluate`, with the training's CPU `seconds` and `epochs`."""
        path = self.folder / "results" / f"{model}.{test}.json"
        if not path.exists():
            trained, dataset = self.model(model), self.dataset(test)
            found = sweepcore.evaluate(trained, dataset, device=self.device, threads=self.threads)
            columns = pl.col("true_mode", "true_s", "s", "mode", "^p_.*$")
            compact = found.predictions.select(columns).cast({pl.Float64: pl.Float32})
            self.table(f"{model}.{test}", lambda: compact)
            losses = next(iter(trained.record["curves"][0].values()))
            cost = {"seconds": trained.record["seconds"], "epochs": len(losses["held_out"])}
            write_json(found.metrics | cost, path)
        metrics: dict[str, Any] = json.loads(path.read_text())
        return metrics

    def predictions(self, model: str, test: str = "test") -> pl.DataFrame:
        self.metrics(model, test)
        return pl.read_parquet(self.folder / "results" / f"{model}.{test}.parquet")

    def table(self, name: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        path = self.folder / "results" / f"{name}.parquet"
        if not path.exists():
            sweepcore.write_table(make(), path)
        return pl.read_parquet(path)

    def seconds_per_sweep(self) -> float:
        """To simulate and measure one of `paper`, on one core."""

        def make() -> pl.DataFrame:
            start, count = time.process_time(), 300
            for index in range(count):
                replicate = sweepcore.simulate(DATA["paper"].scenario, seed=1, index=index)
                Observer().observe(replicate.haplotypes, seed=1, index=index)
            return pl.DataFrame({"seconds": [(time.process_time() - start) / count]})

        return float(self.table("seconds-per-sweep", make).item())

    def signatures(self) -> pl.DataFrame:
        """Each statistic's mean along the grid's row of 12 kb windows, by mode and decade of s."""

        def make() -> pl.DataFrame:
            dataset = self.dataset("paper", 15_000)
            rows = dataset.array("grid")[:, : len(SEVEN), 11]
            decade = np.floor(np.log10(dataset.parameters["selection_coefficient"].to_numpy()))
            table = pl.DataFrame({"mode": dataset.parameters["mode"], "decade": decade})
            table = table.with_columns(**dict(zip(SEVEN, rows.swapaxes(0, 1), strict=True)))
            offsets = dataset.observer.grid.windows(0)[11].mean(axis=1)
            long = table.with_columns(offset=np.tile(offsets, (len(table), 1)))
            long = long.explode("offset", *SEVEN).fill_nan(None)
            return long.group_by("mode", "decade", "offset").mean().sort("mode", "decade", "offset")

        return self.table("signatures", make)

    def _learner(self, name: str) -> Learner:
        training = MODELS[name]
        if training.learner == "cnn" and not self.full:
            return PaperCnn(schedule=Schedule(epochs=training.epochs))
        return (
            TreesOnGrid() if training.learner == TreesOnGrid.name else get_learner(training.learner)
        )
