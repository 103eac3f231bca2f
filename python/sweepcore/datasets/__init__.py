"""Datasets: folders of simulated replicates that can be resumed, extended and exported."""

from sweepcore.datasets.dataset import Batch, Dataset
from sweepcore.datasets.export import export_dataset, export_simulations
from sweepcore.datasets.generate import recompute_features, simulate_dataset
from sweepcore.datasets.summary import summarise_replicates

__all__ = [
    "Batch",
    "Dataset",
    "export_dataset",
    "export_simulations",
    "recompute_features",
    "simulate_dataset",
    "summarise_replicates",
]
