from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from sweepcore.scanning.damage import Damage

from . import Packed

@final
class Forest:
    def __new__(cls, text: str) -> Self: ...
    @property
    def outputs(self) -> int: ...
    def score(self, rows: NDArray[np.float32], width: int) -> NDArray[np.float64]: ...

@final
class Pyramid:
    def __new__(cls, centers: NDArray[np.float64], cell: float, length: float) -> Self: ...
    def windows(self) -> NDArray[np.float64]: ...
    def encode(
        self, values: NDArray[np.float32], signs: Sequence[float]
    ) -> NDArray[np.float32]: ...

@final
class Search:
    def __new__(
        cls,
        packed: Packed,
        centers: NDArray[np.float64],
        sizes: tuple[float, float, float],
        limits: tuple[float, float],
    ) -> Self: ...
    def cells(self) -> NDArray[np.float64]: ...
    def peaks(self, logits: NDArray[np.float64]) -> NDArray[np.float64]: ...

def damaged(
    packed: Packed, damage: Damage, accessible: NDArray[np.float64], seed: int
) -> Packed: ...
