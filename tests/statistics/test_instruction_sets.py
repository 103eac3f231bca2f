"""Each level of vector instructions gives the same bits as the portable code."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sweepcore
from sweepcore._core import SIMD_LEVEL
from sweepcore.observation import Observer
from sweepcore.statistics import names
from sweepcore.statistics.jobs import Job, compute_genealogy_summaries
from tests.statistics.samples import random_windows, related_calls, write_vcf

ROOT = Path(__file__).parents[2]


def results(vcf):
    yield sweepcore.read(vcf).to_numpy()
    yield sweepcore.feature_grids(ROOT / "tests/data/hard_sweep.ms.gz", length="1mb").values
    windows, observer = random_windows(1, 30), Observer(grid=sweepcore.Grid.over(1000))
    for count, ploidy, dtype in [(9, 1, "i1"), (300, 1, "i2"), (1100, 2, "i4"), (24, 3, "i8")]:
        for missing, order in [(0, "C"), (0.05, "F")]:
            matrix, positions = related_calls(count, haplotypes=count, sites=700, missing=missing)
            options = {"ploidy": ploidy, "phased": ploidy == 1, "polarised": True, "length": 1000}
            haplotypes = sweepcore.Haplotypes(matrix.astype(dtype, order), positions, **options)
            wanted = [names.column_name(name, phased=ploidy == 1) for name in names.OFFERED]
            yield haplotypes.filled().to_numpy()
            yield sweepcore.window_stats(haplotypes, *windows, stats=wanted).to_numpy()
            yield sweepcore.sfs(haplotypes, *windows, sample_size=8)
            yield from observer.observe(haplotypes, seed=0, index=0).values()
            if ploidy == 1:
                job = Job(haplotypes, np.column_stack(windows).astype(float))
                yield compute_genealogy_summaries([job], sample_size=count, threads=1)


def digests(vcf):
    # The sign of a NaN is not a result.
    plain = (np.nan_to_num(each, nan=-99) for each in results(vcf))
    return [hashlib.sha256(each.tobytes()).hexdigest()[:12] for each in plain]


@pytest.mark.parametrize("level", ["portable", "sse4.2", "avx2"])
def test_a_lower_level_gives_the_same_bits(level, tmp_path):
    matrix, _ = related_calls(1, haplotypes=150, sites=300)
    vcf = write_vcf(tmp_path / "in.vcf", {"1": (matrix, np.arange(300))})
    command = [sys.executable, "-m", "tests.statistics.test_instruction_sets", vcf]
    environment = os.environ | {"SWEEPCORE_SIMD": level}
    used, *found = subprocess.check_output(command, cwd=ROOT, env=environment, text=True).split()
    if used != level != "portable":
        pytest.skip(f"this CPU has no {level}")
    assert used == level
    assert found == digests(vcf)


if __name__ == "__main__":
    print(SIMD_LEVEL, *digests(sys.argv[1]))
