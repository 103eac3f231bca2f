"""Runs the methods on the windows of one kind of sample."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.progress import log
from sweepcore.statistics.jobs import Job, are_gaps, compute, compute_genealogy_summaries
from sweepcore.statistics.spectra import whole_spectra
from sweepcore.theta.methods import METHODS, Methods, usual_method
from sweepcore.theta.moments import Classes, Floats
from sweepcore.theta.store import SHIPPED_SAMPLE_SIZE, NoNetworkError

CANDIDATE = np.dtype(
    [
        ("method", np.uint8),
        ("gap", np.bool_),
        *((name, np.float64) for name in ("theta", "theta_low", "theta_high", "bases")),
    ]
)
"""An estimate for a window. `method` is an index into `METHODS`."""

DefaultSize = Callable[[Sequence[Job]], int]
"""Chooses the sample size of spectra, given the first jobs."""


class SampleEstimator:
    """The estimators for one population, on the contigs where it has so many haplotypes."""

    def __init__(
        self,
        methods: Methods,
        jobs: Sequence[Job],
        folded: bool,
        default_size: DefaultSize,
        threads: int | None,
    ) -> None:
        self._count, self._threads = jobs[0].haplotypes.shape[1], threads
        self._methods, self._windows = methods, Counter[str]()
        wanted = methods.options.get("sample_size")
        if self._count < 2:
            raise InputError("θ needs at least 2 haplotypes, and the sample has 1")
        if wanted is not None and wanted > self._count:
            raise InputError(f"sample_size is {wanted:,}, but there are {self._count:,} haplotypes")
        self.classes = Classes(int(wanted or default_size(jobs)), folded)
        try:
            self._of_spectra = {
                name: methods.of_spectra(name, self.classes)
                for name in methods.names
                if name not in ("pi", "haplotype")
            }
            if "haplotype" in methods.names:
                self._of_haplotypes = methods.of_haplotypes(int(wanted or self._count))
        except NoNetworkError as error:
            if self.classes.n <= SHIPPED_SAMPLE_SIZE or methods.options.get("rho") is not None:
                raise
            raise NoNetworkError(
                f"{error}, or use the built-in one with --sample-size {SHIPPED_SAMPLE_SIZE}"
            ) from None

    def estimate(self, jobs: Sequence[Job]) -> NDArray[np.void]:
        """Window × candidate: one for each method and, for `auto`, then that of `pi`."""
        *per_base, bases = compute(jobs, ["pi", "theta_w", "bases"], threads=self._threads).T
        found = list(self._columns(jobs, *(each * bases for each in per_base)))
        candidates = np.zeros((len(bases), len(found)), CANDIDATE)
        candidates["gap"] = are_gaps(jobs, bases, threads=self._threads)[:, None]
        for index, columns in enumerate(found):
            for name, values in (columns | {"bases": bases}).items():
                candidates[name][:, index] = values
        return candidates

    def _columns(
        self, jobs: Sequence[Job], pi: Floats, watterson: Floats
    ) -> Iterator[dict[str, Any]]:
        if self._of_spectra:
            spectra, unusable = whole_spectra(
                jobs, sample_size=self.classes.n, folded=self.classes.folded, threads=self._threads
            )
            spectra[np.isnan(spectra[:, 0])] = 0
            self._windows.update(all=len(unusable), unusable=int(unusable.sum()))
        for name in self._methods.candidates:
            method = METHODS.index(usual_method(self.classes) if name == "auto" else name)
            if name == "pi":
                yield {"method": method, "theta": pi}
            elif name == "haplotype":
                net = self._of_haplotypes
                summaries = compute_genealogy_summaries(
                    jobs, sample_size=net.classes.n, threads=self._threads
                )
                theta, low, high = net(summaries).T
                yield {"method": method, "theta": theta, "theta_low": low, "theta_high": high}
            else:
                yield {
                    "method": np.where(unusable, METHODS.index("watterson"), method),
                    "theta": np.where(unusable, watterson, self._of_spectra[name](spectra)),
                }

    def log_notes(self, population: str | None) -> None:
        whose = of_population(population)
        if self._of_spectra:
            names = [usual_method(self.classes) if n == "auto" else n for n in self._of_spectra]
            source = f", projected from {self._count:,}" * (self.classes.n < self._count)
            log.info(f"θ{whose} is by {', '.join(names)}, on {self.classes}{source}.")
        if unusable := self._windows["unusable"]:
            causes = "" if self.classes.folded else " or no ancestral allele"
            log.warning(
                f"In {unusable:,} of {self._windows['all']:,} windows{whose} most SNPs "
                f"have under {self.classes.n:,} calls{causes}. These windows have Watterson's θ, "
                "from each SNP's own number of calls; see --sample-size and --folded."
            )


def of_population(population: str | None) -> str:
    return "" if population is None else f" of {population}"
