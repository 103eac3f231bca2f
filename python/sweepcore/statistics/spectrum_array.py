"""An array of spectra that knows what its counts are of."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class Spectra(np.ndarray[tuple[Any, ...], np.dtype[np.float64]]):
    """The NumPy array that `sfs` returns, with the attributes `sample_size` and `folded`.

    Counts alone cannot tell a folded spectrum from an unfolded one of half the sample. Slices,
    arithmetic, sums over windows, concatenation and pickles keep both attributes; `np.asarray`
    and `np.save` drop them.
    """

    sample_size: int | None
    folded: bool | None

    @classmethod
    def of(cls, counts: NDArray[Any], sample_size: int | None, folded: bool | None) -> Self:
        """A view of the counts, with these attributes."""
        spectra = counts.view(cls)
        spectra.sample_size, spectra.folded = sample_size, folded
        return spectra

    def __array_finalize__(self, parent: NDArray[Any] | None, /) -> None:
        self.sample_size = getattr(parent, "sample_size", None)
        self.folded = getattr(parent, "folded", None)

    def __array_wrap__(
        self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /
    ) -> Any:
        # A total is a number, and not an array without axes.
        return array[()] if return_scalar else super().__array_wrap__(array, context, False)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Iterable[type],
        args: Iterable[Any],
        kwargs: Mapping[str, Any],
    ) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        # These return plain arrays. `np.stack` and its kin call the first.
        if function in (np.concatenate, np.where, np.copy) and type(result) is np.ndarray:
            kinds = kinds_in(list(args))
            return self.of(result, *kinds.pop()) if len(kinds) == 1 else result
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (np.asarray(self), self.sample_size, self.folded)


def kinds_in(values: object) -> set[tuple[int, bool]]:
    """The sample size and folding of an array of `Spectra`, or of those in nested lists."""
    if isinstance(values, Spectra) and values.sample_size is not None:
        return {(values.sample_size, bool(values.folded))}
    # Looking at the first item spares a walk through lists of plain numbers.
    if isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
        return set().union(*map(kinds_in, values))
    return set()
