"""A sentence about simulated replicates, and about the draws that were not kept."""

import polars as pl


def summarise_replicates(parameters: pl.DataFrame) -> str:
    """How many replicates of each mode a table of true parameters has, and at what loss."""
    modes = parameters.group_by("mode", maintain_order=True).len().rows()
    counts = ", ".join(f"{count:,} {mode}" for mode, count in modes)
    phrases = [f"{len(parameters):,} replicates ({counts})"]
    if rejected := parameters["rejected_draws"].sum():
        phrases.append(f"{rejected:,} other draws were discarded as hard or too early")
    if failed := parameters["failed_draws"].sum():
        phrases.append(f"{failed:,} parameter sets gave no sweep and were drawn again")
    return "; ".join(phrases)
