"""θ from site frequency spectra that are already at hand."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from sweepcore.errors import InputError
from sweepcore.matrices import numbers
from sweepcore.statistics.spectrum_array import kinds_in
from sweepcore.theta.constant_size import SizeCheck, three_estimates
from sweepcore.theta.methods import Methods, ThetaOptions, method_name
from sweepcore.theta.moments import Classes, Floats
from sweepcore.theta.store import SHIPPED_SAMPLE_SIZE, NoNetworkError

_FEWEST_CLASSES_TO_JUDGE = 9
_ENOUGH_SNPS = 10
_TOO_MANY = np.float64(2**63)


def estimate_theta(
    spectra: ArrayLike, method: str = "auto", **options: Unpack[ThetaOptions]
) -> Floats:
    """One θ = 4NμL for each spectrum, in the shape of `spectra` less its last axis.

    A spectrum is n − 1 counts, of the SNPs with 1 to n − 1 derived copies. With `folded=True` it
    is n // 2 counts of minor copies, and `sample_size` must give n. The result of `sfs` brings
    both as defaults. Counts may be fractional. A spectrum that is NaN throughout, as `sfs` gives
    for a gap, has the estimate NaN.

    `auto` is `pi` if the spectra together reject a constant size; otherwise `adaptive` for
    n = 40 and `watterson` for other n. Also: `modified_watterson`, `iterated_fu`,
    `iterated_futschik_gach`, `linear`, and with `theta`, `fu` and `futschik_gach`.

    >>> estimate_theta([[7, 3, 2, 0, 1, 0, 0, 1, 0]], "iterated_fu").round(3).tolist()
    [5.985]
    """
    name = method_name(method)
    if name == "haplotype":
        raise InputError("the method haplotype needs more than spectra: use window_theta")
    methods = Methods.parse(name, options)
    counts = numbers("spectra", spectra)
    if (counts.size == 1 and np.ndim(spectra) == 0) or np.ma.is_masked(spectra):
        raise InputError(
            "spectra must be rows of n − 1 counts, with none masked; "
            "leave out the monomorphic classes 0 and n"
        )
    options = _with_remembered(options, spectra)
    classes = _classes(counts.shape[-1], options)
    rows = counts.reshape(-1, len(classes))
    _check_counts(rows)
    gaps = np.isnan(rows[:, 0])
    rows = rows[~gaps] if gaps.any() else rows
    if options.get("sample_size") is None:
        _refuse_monomorphic_classes(rows)
    if name == "auto":
        check = SizeCheck(classes.n)
        check.add(rows @ three_estimates(classes))
        name = "pi" if check.misleads(methods.names, "The spectrum") else name
    try:
        estimator = methods.of_spectra(name, classes)
    except NoNetworkError as error:
        if options.get("sample_size") or classes.n == SHIPPED_SAMPLE_SIZE:
            raise
        raise NoNetworkError(
            f"spectra of {len(classes):,} counts are for n = {classes.n:,}, and {error}. The "
            f"built-in networks expect {SHIPPED_SAMPLE_SIZE - 1} counts "
            f"(n = {SHIPPED_SAMPLE_SIZE}), without the monomorphic classes 0 and n"
        ) from None
    estimates = np.full(len(gaps), np.nan)
    estimates[~gaps] = estimator(rows)
    return estimates.reshape(counts.shape[:-1])[()]


def _with_remembered(options: ThetaOptions, spectra: ArrayLike) -> ThetaOptions:
    """What the user gives comes first, as they may have folded or projected the spectra."""
    if not (kinds := kinds_in(spectra)):
        return options
    if len(kinds) > 1:
        mixed = " and ".join(str(Classes(*kind)) for kind in sorted(kinds)[:2])
        raise InputError(f"these are {mixed}; give sfs one sample_size and folded for all")
    n, folded = kinds.pop()
    given = options.get("folded")
    return options | {
        "sample_size": options.get("sample_size") or n,
        "folded": folded if given is None else given,
    }


def _classes(length: int, options: ThetaOptions) -> Classes:
    n, folded = options.get("sample_size"), bool(options.get("folded"))
    if length == 0:
        raise InputError("the spectra are empty; expected n − 1 counts in each")
    if n is None and folded:
        raise InputError(
            f"a folded spectrum of {length:,} counts may be of {2 * length:,} or "
            f"{2 * length + 1:,} haplotypes; say which with sample_size"
        )
    classes = Classes(length + 1 if n is None else int(n), folded)
    if length == len(classes):
        return classes
    hint = "; the last axis must hold all the classes, and sample_size must be theirs"
    if length in (len(classes) + 1, len(classes) + 2, classes.n + 1):
        hint = "; leave out the monomorphic classes"
    elif length == classes.n // 2:
        hint = "; for folded spectra give folded=True"
    raise InputError(
        f"expected {len(classes):,} counts in {classes}, for 1 to {len(classes):,} copies, "
        f"but there are {length:,}{hint}"
    )


def _check_counts(rows: Floats) -> None:
    # As whole numbers, the bits of negative values and of NaN lie above those of all counts.
    if rows.view(np.uint64).max(initial=0) < _TOO_MANY.view(np.uint64):
        return
    wrong = ~((rows >= 0) & (rows < _TOO_MANY) | np.isnan(rows).all(axis=1, keepdims=True))
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"spectrum {row} has the count {rows[row, column]:g} in class {column + 1}; "
            "expected finite counts that are not negative"
        )


def _refuse_monomorphic_classes(rows: Floats) -> None:
    """Without n the length cannot give them away, but their counts usually do."""
    if rows.shape[1] < _FEWEST_CLASSES_TO_JUDGE:
        return
    first, second, *middle, last = np.ones(len(rows)) @ rows
    inner = second + sum(middle)
    if first == last == 0 and second >= _ENOUGH_SNPS and inner >= 3 * _ENOUGH_SNPS:
        sign = "are zero at both ends"
    elif max(first, last) > 10 * inner >= 10 * _ENOUGH_SNPS:
        sign = "have nearly all their sites at one end"
    else:
        return
    raise InputError(
        f"the spectra {sign}, as if the monomorphic classes 0 and n were left on. Expected "
        f"n − 1 counts, for 1 to n − 1 copies: pass spectra[..., 1:-1], or if they are right as "
        f"they are, sample_size={rows.shape[1] + 1}"
    )
