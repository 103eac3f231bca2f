"""Slow, obvious versions of the statistics, written from their definitions."""

import itertools
import math
from collections import Counter

import numpy as np

FILL_CONTEXT = 128


def harmonic(n, power=1):
    return sum(1 / i**power for i in range(1, n))


def snp_rows(matrix):
    return [index for index, row in enumerate(matrix) if 0 in row and 1 in row]


def frequency_statistics(matrix, bases):
    sites = [[call for call in matrix[index] if call >= 0] for index in snp_rows(matrix)]
    pi = sum(np.mean([a != b for a, b in itertools.combinations(calls, 2)]) for calls in sites)
    theta_w = sum(1 / harmonic(len(calls)) for calls in sites)
    theta_h = sum(2 * int(sum(calls)) ** 2 / (len(calls) * (len(calls) - 1)) for calls in sites)
    return {
        "snps": len(sites),
        "singletons": sum(min(Counter(calls).values()) == 1 for calls in sites),
        "pi": pi / bases,
        "theta_w": theta_w / bases,
        "fay_wu_h": (pi - theta_h) / bases,
        "tajimas_d": (pi - theta_w) / tajimas_deviation([len(calls) for calls in sites]),
    }


def tajimas_deviation(sample_sizes):
    snps = len(sample_sizes)
    n = math.floor(np.mean(sample_sizes) + 0.5) if snps else 0
    if n < 4:
        return math.nan
    a1, a2 = harmonic(n), harmonic(n, 2)
    c1 = (n + 1) / (3 * (n - 1)) - 1 / a1
    c2 = 2 * (n**2 + n + 3) / (9 * n * (n - 1)) - (n + 2) / (a1 * n) + a2 / a1**2
    return math.sqrt(c1 / a1 * snps + c2 / (a1**2 + a2) * snps * (snps - 1))


def unit_statistics(units):
    """`units` is sites × haplotypes, or sites × individuals holding allele counts."""
    groups = Counter(tuple(column) for column in units.T)
    p = sorted((size / units.shape[1] for size in groups.values()), reverse=True)
    h1 = sum(each**2 for each in p)
    varying = [row for row in units if len(set(row)) > 1]
    pairs = np.triu_indices(len(varying), 1)
    return {
        "haplotypes": len(p),
        "h1": h1,
        "h12": sum(p[:2]) ** 2 + sum(each**2 for each in p[2:]),
        "h123": sum(p[:3]) ** 2 + sum(each**2 for each in p[3:]),
        "h2_h1": (h1 - p[0] ** 2) / h1,
        "zns": np.mean(np.corrcoef(varying)[pairs] ** 2) if len(varying) > 1 else math.nan,
    }


def spectrum(matrix, size):
    counts = np.zeros(size + 1)
    for row in matrix:
        ones, zeros = int(sum(row == 1)), int(sum(row == 0))
        if ones + zeros >= size:
            for drawn in range(size + 1):
                ways = math.comb(ones, drawn) * math.comb(zeros, size - drawn)
                counts[drawn] += ways / math.comb(ones + zeros, size)
    return counts[1:-1]


def scaling(matrix, size):
    """What makes up for the SNPs with under `size` calls."""
    calls = [(matrix[site] >= 0).sum() for site in snp_rows(matrix)]
    weights = [1 / sum(1 / i for i in range(1, n)) for n in calls]
    entered = sum(weight for weight, n in zip(weights, calls, strict=True) if n >= size)
    if 2 * entered < sum(weights):
        return np.nan
    return sum(weights) / entered if weights else 1


def fill(matrix, positions):
    """Phased calls with the missing ones filled; sites that do not segregate become zeros."""
    filled = np.zeros_like(matrix)
    snps = snp_rows(matrix)
    for rank, site in enumerate(snps):
        left = snps[max(0, rank - FILL_CONTEXT) : rank][::-1]
        around = left + snps[rank + 1 : rank + 1 + FILL_CONTEXT]
        around.sort(key=lambda other: abs(positions[other] - positions[site]))
        filled[site] = matrix[site]
        called = np.flatnonzero(matrix[site] >= 0)
        for owner in np.flatnonzero(matrix[site] < 0):
            donors = called
            for row in matrix[around]:
                if row[owner] >= 0 and (row[donors] == row[owner]).any():
                    donors = donors[row[donors] != 1 - row[owner]]
            picked = lot(positions[site], matrix[around, owner] >= 0) * len(donors)
            filled[site, owner] = picked < matrix[site, donors].sum()
    return filled


def lot(position, called):
    state = int(np.float64(position).view(np.uint64))
    for flag in [0, *called, 0]:
        state ^= int(flag)
        state = (state ^ state >> 32) * 0x9E3779B97F4A7C15 % 2**64
    return (state >> 11) / 2**53


def minor_allele_distances(matrix, positions, center, depth):
    distances = np.full((2, depth, matrix.shape[1]), np.inf)
    for haplotype in range(matrix.shape[1]):
        minor = [
            position - center
            for position, row in zip(positions, matrix, strict=True)
            if np.mean(row == row[haplotype]) < 0.5
        ]
        for side, offsets in enumerate(
            [[-x for x in minor if x < 0], [x for x in minor if x >= 0]]
        ):
            nearest = sorted(offsets)[:depth]
            distances[side, : len(nearest), haplotype] = nearest
    return distances


def splits(matrix, positions, center):
    """Rows of distance, smaller part and larger part, for both sides."""
    found = []
    for side in (np.flatnonzero(positions < center)[::-1], np.flatnonzero(positions >= center)):
        groups = [np.arange(matrix.shape[1])]
        for site in side:
            parts = [
                [group[matrix[site, group] == allele] for allele in (0, 1)] for group in groups
            ]
            sizes = [sorted(map(len, pair)) for pair in parts]
            found += [(abs(positions[site] - center), *pair) for pair in sizes if pair[0]]
            groups = [part for pair in parts for part in pair if len(part)]
    return np.array(sorted(found)).reshape(-1, 3)
