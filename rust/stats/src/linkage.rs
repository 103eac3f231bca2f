//! Linkage disequilibrium: r² between alleles or, without phase, between allele counts.

use std::ops::Range;

use sweepcore_haplotypes::{Cancel, Cancelled, bits, vectorised};

use crate::counts::with_short_rows_unrolled;
use crate::genotypes::Genotypes;

struct Snp<'a> {
    row: &'a [u64],
    sum: f64,
    inverse_spread: f64,
}

/// Kelly's (1997) mean r² over all pairs of SNPs; NaN with fewer than two.
pub fn mean_r_squared(
    genotypes: &Genotypes,
    sites: Range<usize>,
    cancel: &Cancel,
) -> Result<f64, Cancelled> {
    vectorised!(over_pairs(genotypes, sites, cancel))
}

#[inline(always)]
fn over_pairs(
    genotypes: &Genotypes,
    sites: Range<usize>,
    cancel: &Cancel,
) -> Result<f64, Cancelled> {
    let (units, words) = (
        genotypes.shape.units as f64,
        genotypes.shape.words_per_plane,
    );
    let mut snps = Vec::new();
    for row in sites.map(|site| genotypes.row(site)) {
        let sum = f64::from(bits::count(row));
        let spread = units * dot(row, row, words) - sum * sum;
        if spread > 0.0 {
            snps.push(Snp {
                row,
                sum,
                inverse_spread: spread.recip(),
            });
        }
    }
    let mut total = 0.0;
    for (index, snp) in snps.iter().enumerate() {
        cancel.check()?;
        let mut with_earlier = 0.0;
        with_short_rows_unrolled!(words, {
            for other in &snps[..index] {
                let covariance = units * dot(snp.row, other.row, words) - snp.sum * other.sum;
                with_earlier += covariance * covariance * other.inverse_spread;
            }
        });
        total += with_earlier * snp.inverse_spread;
    }
    let count = snps.len() as f64;
    Ok(total / (count * (count - 1.0) / 2.0))
}

/// The sum over units of the product of their counts at two sites.
#[inline(always)]
fn dot(row: &[u64], other: &[u64], words: usize) -> f64 {
    let mut sum = 0;
    for plane in row.chunks_exact(words) {
        for other_plane in other.chunks_exact(words) {
            for word in 0..words {
                sum += (plane[word] & other_plane[word]).count_ones();
            }
        }
    }
    f64::from(sum)
}
