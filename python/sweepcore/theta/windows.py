"""θ in windows of haplotypes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sweepcore.arguments import check_number
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.in_memory import window_stats
from sweepcore.statistics.jobs import Job
from sweepcore.statistics.spectra import is_polarised, must_fold, usual_sample_size
from sweepcore.statistics.streaming import Piece, placed
from sweepcore.theta.genome_check import GenomeCheck
from sweepcore.theta.methods import METHODS, Methods, ThetaOptions
from sweepcore.theta.samples import CANDIDATE, DefaultSize, SampleEstimator, of_population

_VALUES_AT_ONCE = 2**22
_OWN_COLUMNS = ("if_rejected", *(CANDIDATE.names or ()))


def window_theta(
    haplotypes: Haplotypes,
    starts: ArrayLike,
    ends: ArrayLike,
    *,
    method: str | Iterable[str] = "auto",
    population_size: float | None = None,
    threads: int | None = None,
    **options: Unpack[ThetaOptions],
) -> pl.DataFrame:
    """The table of `theta_track` for 0-based windows [start, end), in the order given.

    The default `sample_size` is that of `sfs`, from all the SNPs.

    >>> haplotypes = Haplotypes([[0, 0, 1], [0, 1, 1], [1, 0, 0]], [2, 5, 7])
    >>> window_theta(haplotypes, [0], [10], method="watterson").row(0)
    (0, 10, 2.0, 0.2, 10.0, 'watterson')
    """
    places = window_stats(haplotypes, starts, ends, stats="bases", threads=threads).drop("bases")
    polarised = is_polarised(haplotypes)
    methods = Methods.parse(method, options)
    estimator = WindowEstimator(
        methods,
        population_size,
        haplotypes.phased,
        polarised,
        lambda _: usual_sample_size(haplotypes),
        threads,
    )
    job = Job(haplotypes, np.array(places.to_numpy(), np.float64, order="C"))
    most = windows_at_once(haplotypes.shape[1])
    tables = [
        estimator.candidates([Piece("", None, part)], places.slice(index * most, most))
        for index, part in enumerate(job.split(most))
    ]
    candidates = pl.concat([estimator.candidates([], places), *tables])
    return estimator.finish(candidates, estimator.conclude())


def windows_at_once(haplotypes: int) -> int:
    return max(1, _VALUES_AT_ONCE // max(haplotypes, 256))


class WindowEstimator:
    """Estimates batch after batch. For `auto` it keeps two candidates for each window, and
    chooses between them once it has seen all the data."""

    def __init__(
        self,
        methods: Methods,
        population_size: float | None,
        phased: bool,
        polarised: bool,
        default_size: DefaultSize,
        threads: int | None,
    ) -> None:
        check_number("population_size", population_size, least=1)
        self._folded = must_fold(methods.options.get("folded"), polarised=polarised)
        if "haplotype" in methods.names and not phased:
            raise InputError(
                "the method haplotype needs phased calls, and these are not; the others do without"
            )
        self.methods, self._population_size, self._threads = methods, population_size, threads
        self._default_size = default_size
        self._samples: dict[tuple[str | None, int], SampleEstimator] = {}
        self._checks: dict[str | None, GenomeCheck] = {}

    def candidates(self, pieces: Sequence[Piece], places: pl.DataFrame) -> pl.DataFrame:
        """`places` has a row for each window of the pieces."""
        groups = defaultdict(list)
        for index, piece in enumerate(pieces):
            groups[piece.population, piece.job.haplotypes.shape[1]].append(index)
        owners, *_ = placed(pieces)
        each = len(self.methods.candidates)
        found = np.empty((len(owners), each), CANDIDATE)
        for (population, count), group in groups.items():
            jobs = [pieces[index].job for index in group]
            if (population, count) not in self._samples:
                sample = SampleEstimator(
                    self.methods, jobs, self._folded, self._default_size, self._threads
                )
                self._samples[population, count] = sample
            found[np.isin(owners, group)] = self._samples[population, count].estimate(jobs)
            check = self._checks.setdefault(population, GenomeCheck(count))
            check.add_windows([pieces[index] for index in group], self._threads)
        rows, ranks = np.divmod(np.arange(found.size), each)
        columns = [pl.Series(name, found[name].flatten()) for name in CANDIDATE.names or ()]
        return places[rows].hstack([pl.Series("if_rejected", ranks > 0), *columns])

    def conclude(self) -> list[str | None]:
        """Says what was done, and returns the populations that reject a constant size."""
        rejecting = [
            population
            for population, check in self._checks.items()
            if check.misleads(self.methods.names, f"The spectrum{of_population(population)}")
        ]
        for (population, _), sample in self._samples.items():
            if population not in rejecting or self.methods.names != ("auto",):
                sample.log_notes(population)
        return rejecting

    def finish(self, candidates: pl.DataFrame, rejecting: list[str | None]) -> pl.DataFrame:
        if self.methods.names == ("auto",):
            rejected = pl.lit(bool(rejecting))
            if "population" in candidates.columns:
                rejected = pl.col("population").is_in(pl.lit(rejecting, pl.List(pl.String)))
            candidates = candidates.filter(pl.col("if_rejected") == rejected)
        has_value, has_bounds = ~pl.col("gap"), pl.col("method") == METHODS.index("haplotype")
        theta = pl.when(has_value).then("theta")
        low, high = (
            pl.when(has_value & has_bounds).then(f"theta_{end}") for end in ("low", "high")
        )
        per_base = theta / pl.col("bases")
        columns: list[pl.Expr] = (
            [theta, low, high] if "haplotype" in self.methods.names else [theta]
        )
        columns.append(per_base.alias("theta_per_base"))
        if self._population_size is not None:
            columns.append((per_base / (4 * self._population_size)).alias("mu"))
        method = pl.lit(pl.Series("method", METHODS)).gather(pl.col("method"))
        return candidates.select(pl.exclude(_OWN_COLUMNS), *columns, "bases", method)

    def describe(self) -> list[dict[str, object]]:
        return [
            {
                "population": population,
                "haplotypes": count,
                "n": sample.classes.n,
                "folded": sample.classes.folded,
                "constant_size_rejected": self._checks[population].rejected,
            }
            for (population, count), sample in self._samples.items()
        ]
