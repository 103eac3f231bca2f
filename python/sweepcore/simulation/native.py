"""The built-in engine."""

from sweepcore import _core
from sweepcore.haplotypes import Haplotypes
from sweepcore.simulation.draws import Draw
from sweepcore.simulation.engines import Failed, Outcome, Rejected


class NativeEngine:
    """Draws the sweep's trajectory forwards, then the sample's ancestry backwards."""

    name = "native"
    version = "3"

    def run(
        self, draw: Draw, *, seed: int, cancel: _core.Cancel | None = None
    ) -> Outcome | Rejected | Failed:
        result = _core.simulator.simulate(draw, seed, cancel)
        if isinstance(result, str):
            if result == "hard" or result == "early":
                return Rejected(result)
            return Failed(result)
        packed, summary = result
        haplotypes = Haplotypes._wrap(packed)
        if summary is None:
            return Outcome(haplotypes=haplotypes)
        standing = draw.mode == "sgv"
        return Outcome(
            haplotypes=haplotypes,
            origins=summary["origins"],
            lineages_at_onset=summary["lineages_at_onset"] if standing else None,
            duration=summary["duration"],
            standing_duration=summary["standing_duration"] if standing else None,
            sample_frequency=summary["carriers"] / draw.haplotypes,
        )
