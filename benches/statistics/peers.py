"""The same jobs with scikit-allel and NumPy."""

import allel
import numpy as np


def seven_statistics(matrix, positions, windows, *, phased=True):
    """Alleles are counted once, and each window is a slice."""
    units = haplotypes = allel.HaplotypeArray(matrix)
    if not phased:
        units = allel.HaplotypeArray(haplotypes.to_genotypes(2).to_n_alt())
    counts, rows = haplotypes.count_alleles(), []
    for (start, end), (first, last) in zip(windows, positions.searchsorted(windows), strict=True):
        if first == last:
            rows.append([0, 0, np.nan, 1, 1, 1, 0])
            continue
        own, shares = counts[first:last], units[first:last].distinct_frequencies()
        h1 = np.square(shares).sum()
        h12, h2_h1 = h1 + 2 * shares[0] * shares[1:2].sum(), 1 - shares[0] ** 2 / h1
        pi = allel.mean_pairwise_difference(own).sum() / (end - start)
        d = allel.tajima_d(own, min_sites=1)
        rows.append([own.count_segregating(), pi, d, len(shares), h1, h12, h2_h1])
    return np.array(rows)


def sliding(statistic, matrix, positions, edges):
    """By scikit-allel's own functions for windows, whose bounds are 1-based and inclusive."""
    calls, places = allel.HaplotypeArray(matrix), positions.astype(int) + 1
    windows = np.column_stack([edges[:-1] + 1, edges[1:]])
    if statistic == "h12":
        return allel.windowed_statistic(
            places, calls, lambda block: allel.garud_h(block)[1], windows=windows
        )[0]
    counts = calls.count_alleles(max_allele=1)
    if statistic == "sfs":
        derived = np.asarray(counts[:, 1])
        return allel.windowed_statistic(
            places, derived, lambda own: allel.sfs(own, calls.shape[1])[1:-1], windows=windows
        )[0]
    function = allel.windowed_diversity if statistic == "pi" else allel.windowed_tajima_d
    return function(places, counts, windows=windows)[0]


def ms_replicates(path, length):
    """Each replicate's sites × haplotypes and positions."""
    for block in path.read_bytes().split(b"positions:")[1:]:
        line, _, rest = block.partition(b"\n")
        positions = np.array(line.split(), float) * length
        width = len(positions) + 1
        end = rest.find(b"\n\n") + 1 or len(rest)
        rows = np.frombuffer(rest, np.int8, end).reshape(-1, width)
        yield np.ascontiguousarray(rows[:, :-1].T) - ord("0"), positions
