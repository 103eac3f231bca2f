"""The geometry of the grid: log-spaced window sizes, each tiled around one centre."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweepcore.arguments import check_number
from sweepcore.errors import InputError
from sweepcore.sizes import MAX_BASES

MAX_DIMENSION = 201


@dataclass(frozen=True, kw_only=True)
class Grid:
    """`dimension` sizes, each with `dimension` windows that overlap by half.

    The sizes run evenly in log from `smallest` to the size whose windows just cover `length`.

    >>> Grid(length=8000, dimension=3, smallest=1000).sizes.tolist()
    [1000.0, 2000.0, 4000.0]
    """

    length: int = 1_000_000
    dimension: int = 21
    smallest: int = 1000

    def __post_init__(self) -> None:
        check_number("the grid's length", self.length, least=1, most=MAX_BASES)
        check_number(
            "the grid's dimension", self.dimension, whole=True, least=2, most=MAX_DIMENSION
        )
        check_number("the grid's smallest window", self.smallest, least=1)
        if self.smallest > self.largest:
            raise InputError(
                f"the grid's smallest window must be from 1 to {self.largest:,.0f} bases for a "
                f"length of {self.length:,} and dimension {self.dimension}, not {self.smallest:,}"
            )

    @classmethod
    def over(
        cls, length: int, *, dimension: int | None = None, smallest: int | None = None
    ) -> Self:
        """The paper's grid, with its proportions kept on a locus of another length."""
        check_number("the grid's length", length, least=1, most=MAX_BASES)
        return cls(
            length=length,
            dimension=cls.dimension if dimension is None else dimension,
            smallest=max(1, length * cls.smallest // cls.length) if smallest is None else smallest,
        )

    @property
    def largest(self) -> float:
        """The size whose windows just cover the locus."""
        return 2 * self.length / (self.dimension + 1)

    @property
    def sizes(self) -> NDArray[np.float64]:
        """The window sizes in whole bases, small first."""
        return np.round(np.geomspace(self.smallest, self.largest, self.dimension))

    def windows(self, centers: ArrayLike) -> NDArray[np.float64]:
        """For each centre: size × position × (start, end)."""
        return np.add.outer(np.asarray(centers, np.float64), _offsets(self))

    def arrange(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Views a row for each of `windows` as centre × value × size × position."""
        by_center = rows.reshape(-1, self.dimension, self.dimension, rows.shape[-1])
        return by_center.transpose(0, 3, 1, 2)


@lru_cache(maxsize=16)
def _offsets(grid: Grid) -> NDArray[np.float64]:
    middles = (np.arange(grid.dimension) - (grid.dimension - 1) / 2) / 2
    return np.multiply.outer(grid.sizes, np.add.outer(middles, [-0.5, 0.5]))
