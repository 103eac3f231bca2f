"""The network's inputs: the same channels at each octave of distance from the centre.

A stronger sweep looks like a weaker one moved up the ladder, so one set of weights serves all s.
"""

from collections.abc import Sequence

import numpy as np

from sweepcore.learning.encoding import MAP, RichEncoding, areas, lineage_summaries
from sweepcore.learning.learner import Inputs, bundle
from sweepcore.learning.scales import fold, rescale
from sweepcore.learning.task import Floats
from sweepcore.observation import RADIAL_STATISTICS, Arrays, Observer

# Every third radius doubles the distance, and matches an octave of the splits.
_RUNGS = slice(0, None, 3)


class LadderEncoding(RichEncoding):
    def encode(self, arrays: Arrays, observer: Observer, features: Sequence[str]) -> Inputs:
        """`ladder` is rung × channel, and `summary` holds what belongs to no one distance."""
        radial = rescale(
            arrays["radial"][:, :, _RUNGS], features, observer.widths("radial")[_RUNGS]
        )
        local = rescale(arrays["local"], features, observer.widths("local"))
        channels = [radial[..., 2], *_mirrored(radial), *_mirrored(_octave_means(local))]
        if "spectra" in features:
            channels.append(_densities(arrays))
        if "splits" in features:
            splits = arrays["splits"].reshape(len(radial), -1, radial.shape[2])
            channels += [np.sqrt(splits), np.log1p(splits.cumsum(axis=2))]
        if MAP in features:
            channels += _mirrored(np.log(arrays["rates"][:, None, _RUNGS] + 1e-11))
        parts = areas(arrays, observer, features) + lineage_summaries(arrays, observer, features)
        # The accessible share keeps the summary from being empty.
        rows = [part.reshape(len(radial), -1) for part in (*parts, radial[:, 0, -1])]
        return bundle(
            ladder=np.concatenate(channels, axis=1, dtype=np.float32).swapaxes(1, 2),
            summary=np.concatenate(rows, axis=1, dtype=np.float32),
        )


def _mirrored(sides: Floats) -> list[Floats]:
    mean, difference = fold(sides, np.ones(len(sides), int))
    return [mean, abs(difference)]


def _octave_means(values: Floats) -> Floats:
    """Along the third axis: the first radius, then the mean of each further three."""
    thirds = values[:, :, 1::3] + values[:, :, 2::3] + values[:, :, 3::3]
    return np.concatenate([values[:, :, :1], thirds / 3], axis=2)


def _densities(arrays: Arrays) -> Floats:
    """SNPs per accessible base, by frequency and octave."""
    reached = arrays["radial"][:, None, RADIAL_STATISTICS.index("bases"), :, 2]
    bases = _octave_means(np.diff(reached, prepend=np.float32(0)))
    bases[bases < 0.3] = np.nan
    counts = _octave_means(arrays["spectra"].sum(axis=-1))
    return np.asarray(np.log((counts + 0.1) / bases))
