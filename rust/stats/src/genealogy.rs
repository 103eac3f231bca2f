//! What a window's haplotypes show of their genealogy and of recombination, for estimating θ.
//!
//! Nothing here depends on which allele is ancestral. Distances are in accessible bases, as a
//! share of the window's.

use std::ops::Range;

use sweepcore_haplotypes::{Cancel, Cancelled, Haplotypes, bits, vectorised};

use crate::clustering::{Distances, MAX_LEAVES};
use crate::counts::count_alleles;
use crate::genotypes::Genotypes;
use crate::plan::{Job, for_each_stretch};

/// A window with more SNPs is thinned at random, which only lowers its mutation rate.
const MOST_SNPS: usize = 512;
const MOST_PAIRED_SNPS: usize = 64;
const SPECTRUM_BINS: usize = 12;
const FREQUENCY_BINS: usize = 6;
const REPEAT_BINS: usize = 6;
const DISTANCE_BINS: usize = 6;
const HEIGHT_BINS: usize = 10;
/// Trees are built for the window, and for its parts when it is cut into so many.
const CUTS: [usize; 4] = [1, 3, 7, 16];

const TOTALS: usize = 3;
const BRANCHES: usize = FREQUENCY_BINS * (REPEAT_BINS + 2);
const LINKAGE: usize = 3 * DISTANCE_BINS + 2;
const TREES: usize = 2 * HEIGHT_BINS + 4;
/// The first is the number of SNPs.
pub const GENEALOGY_SUMMARIES: usize =
    TOTALS + SPECTRUM_BINS + BRANCHES + LINKAGE + CUTS.len() * TREES;

/// A SNP in the panel: up to 64 of the sampled haplotypes.
#[derive(Clone, Copy)]
struct Snp {
    /// From 0 to 1.
    place: f64,
    /// Of the minor allele.
    carriers: u64,
}

/// One row of summaries for each window, of `sample_size` evenly spaced phased haplotypes with
/// their missing calls filled; NaN where no base is accessible.
pub fn genealogy_summaries(
    jobs: &[Job],
    sample_size: usize,
    cancel: &Cancel,
) -> Result<Vec<f64>, Cancelled> {
    for_each_stretch(jobs, GENEALOGY_SUMMARIES, cancel, |stretch| {
        let haplotypes = stretch.haplotypes;
        let sample = Sample::new(haplotypes, stretch.sites, sample_size, cancel)?;
        for window in stretch.windows {
            cancel.check()?;
            if haplotypes.accessible().bases_in(window.bounds) <= 0.0 {
                window.output.fill(f64::NAN);
            } else {
                sample.summarise(window.bounds, window.sites.clone(), window.output);
            }
        }
        Ok(())
    })
}

/// The sampled haplotypes at the sites of a stretch.
struct Sample<'a> {
    haplotypes: &'a Haplotypes,
    positions: &'a [f64],
    size: usize,
    leaves: usize,
    called: Vec<u32>,
    minor_copies: Vec<usize>,
    panel_carriers: Vec<u64>,
}

impl<'a> Sample<'a> {
    fn new(
        haplotypes: &'a Haplotypes,
        sites: Range<usize>,
        size: usize,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let (all, leaves) = (haplotypes.samples().haplotypes(), size.min(MAX_LEAVES));
        let column = |index: usize| index * all / size;
        let mut chosen = vec![0; bits::words_for(all)];
        (0..size).for_each(|index| bits::set(&mut chosen, column(index)));
        let panel: Vec<_> = (0..leaves).map(|at| column(at * size / leaves)).collect();

        let genotypes = Genotypes::new(haplotypes, sites.clone(), cancel)?;
        let rows = (0..sites.len()).map(|site| genotypes.row(site));
        let (minor_copies, panel_carriers) = rows
            .map(|row| {
                let in_sample = row.iter().zip(&chosen).map(|(word, mask)| word & mask);
                let ones = in_sample.map(u64::count_ones).sum::<u32>() as usize;
                let carriers = if all == leaves {
                    row[0]
                } else {
                    let gather = |word, &column| word << 1 | u64::from(bits::get(row, column));
                    panel.iter().rev().fold(0, gather)
                };
                (ones.min(size - ones), minor_allele(carriers, leaves))
            })
            .unzip();
        Ok(Self {
            haplotypes,
            positions: &haplotypes.positions()[sites.clone()],
            size,
            leaves,
            called: count_alleles(haplotypes, sites).called,
            minor_copies,
            panel_carriers,
        })
    }

    fn summarise(&self, window: &Range<f64>, sites: Range<usize>, output: &mut [f64]) {
        let (totals, rest) = output.split_at_mut(TOTALS);
        let (spectrum, rest) = rest.split_at_mut(SPECTRUM_BINS);
        let all = self.haplotypes.samples().haplotypes() as f64;
        let (mut count, mut missing, mut in_panel) = (0.0, 0.0, Vec::new());
        let bins = log_bins(self.size / 2, SPECTRUM_BINS);
        for site in sites.filter(|&site| self.minor_copies[site] > 0) {
            count += 1.0;
            missing += 1.0 - f64::from(self.called[site]) / all;
            spectrum[bins[self.minor_copies[site]]] += 1.0;
            if self.panel_carriers[site] != 0 {
                in_panel.push(site);
            }
        }
        if count == 0.0 {
            return;
        }
        totals.copy_from_slice(&[count, missing / count, in_panel.len() as f64 / count]);
        divide(spectrum, count);

        let accessible = self.haplotypes.accessible();
        let bases = accessible.bases_in(window);
        let snps: Vec<_> = thinned(in_panel, MOST_SNPS)
            .into_iter()
            .map(|site| Snp {
                place: accessible.bases_in(&(window.start..self.positions[site])) / bases,
                carriers: self.panel_carriers[site],
            })
            .collect();
        if !snps.is_empty() {
            vectorised!(summarise_panel(&snps, self.leaves, rest));
        }
    }
}

#[inline(always)]
fn summarise_panel(snps: &[Snp], leaves: usize, output: &mut [f64]) {
    let (of_branches, rest) = output.split_at_mut(BRANCHES);
    let (of_linkage, of_trees) = rest.split_at_mut(LINKAGE);
    branches(snps, leaves, of_branches);
    linkage(snps, leaves, of_linkage);
    for (parts, output) in CUTS.into_iter().zip(of_trees.chunks_exact_mut(TREES)) {
        trees(snps, leaves, parts, output);
    }
}

/// SNPs with the same carriers fell on one branch, and many of them mark a long one. By the
/// number of carriers: the SNPs on branches of each length, and two ways to count the branches.
#[inline(always)]
fn branches(snps: &[Snp], leaves: usize, output: &mut [f64]) {
    let mut patterns: Vec<_> = snps.iter().map(|snp| snp.carriers).collect();
    patterns.sort_unstable();
    let bins = log_bins(leaves / 2, FREQUENCY_BINS);
    for branch in patterns.chunk_by(PartialEq::eq) {
        let row = &mut output[bins[branch[0].count_ones() as usize] * (REPEAT_BINS + 2)..];
        let length = branch.len().next_power_of_two().ilog2() as usize;
        row[length.min(REPEAT_BINS - 1)] += branch.len() as f64;
        row[REPEAT_BINS] += 1.0;
        row[REPEAT_BINS + 1] += (branch.len() as f64).sqrt();
    }
    divide(output, snps.len() as f64);
}

/// For pairs of SNPs that are not singletons, by their distance: their share of all pairs, their
/// mean r², and the share that has all four gametes. Then a bound on the number of crossovers
/// (Hudson & Kaplan 1985), as a logarithm and per SNP.
#[inline(always)]
fn linkage(snps: &[Snp], leaves: usize, output: &mut [f64]) {
    let shared = snps.iter().filter(|snp| snp.carriers.count_ones() > 1);
    let shared: Vec<_> = shared.copied().collect();
    let (mut crossovers, mut block) = (0.0_f64, 0);
    for (index, snp) in shared.iter().enumerate() {
        let mut earlier = shared[block..index].iter();
        if earlier.any(|other| four_gametes(snp.carriers, other.carriers)) {
            (crossovers, block) = (crossovers + 1.0, index);
        }
    }
    let (by_distance, bounds) = output.split_at_mut(3 * DISTANCE_BINS);
    bounds.copy_from_slice(&[crossovers.ln_1p(), crossovers / snps.len() as f64]);

    let paired = thinned(shared, MOST_PAIRED_SNPS);
    let size = leaves as f64;
    let copies = |carriers: u64| f64::from(carriers.count_ones());
    let scales: Vec<_> = (paired.iter().map(|snp| copies(snp.carriers)))
        .map(|copies| (copies * (size - copies)).recip())
        .collect();
    for (index, snp) in paired.iter().enumerate() {
        for (other, scale) in paired[..index].iter().zip(&scales) {
            let (first, second) = (snp.carriers, other.carriers);
            let covariance = size * copies(first & second) - copies(first) * copies(second);
            let steps = ((snp.place - other.place) * f64::from(1 << DISTANCE_BINS)) as u32;
            let bin = (steps.max(1).ilog2() as usize).min(DISTANCE_BINS - 1);
            by_distance[3 * bin] += 1.0;
            by_distance[3 * bin + 1] += covariance * covariance * scale * scales[index];
            by_distance[3 * bin + 2] += f64::from(four_gametes(first, second));
        }
    }
    let pairs = (paired.len() * paired.len().saturating_sub(1) / 2).max(1) as f64;
    for bin in by_distance.chunks_exact_mut(3) {
        let (count, sums) = bin.split_at_mut(1);
        divide(sums, count[0] + 1.0);
        divide(count, pairs);
    }
}

/// The heights of the UPGMA trees of a window's equal parts, from the root down, as they are and
/// as logarithms; then how the parts differ in SNPs and in distinct haplotypes.
#[inline(always)]
fn trees(snps: &[Snp], leaves: usize, parts: usize, output: &mut [f64]) {
    let part_of = |snp: &Snp| ((snp.place * parts as f64) as usize).min(parts - 1);
    let (total, share) = (snps.len() as f64, (parts as f64).recip());
    let bins = log_bins(leaves - 1, HEIGHT_BINS);
    let (mut sites, mut heights) = (Vec::new(), vec![0.0; leaves - 1]);
    for part in snps.chunk_by(|a, b| part_of(a) == part_of(b)) {
        sites.clear();
        sites.extend(part.iter().map(|snp| snp.carriers));
        Distances::of(&sites, leaves).merger_heights(&mut heights);
        let mut sums = [0.0; HEIGHT_BINS];
        for (&height, &bin) in heights.iter().zip(&bins[1..]) {
            sums[bin] += height;
        }
        for (bin, sum) in sums.into_iter().enumerate() {
            output[bin] += f64::from(sum) / total;
            output[HEIGHT_BINS + bin] += f64::from((1.0 + sum).ln()) * share;
        }
        let count = part.len() as f64;
        let distinct = 1.0 + heights.partition_point(|&height| height > 0.0) as f64;
        let rest = &mut output[2 * HEIGHT_BINS..];
        rest[0] += (count / total).powi(2);
        rest[1] += (count * share / total).sqrt();
        rest[2] += distinct.ln() * share;
        rest[3] += distinct / total;
    }
}

/// Of two equally common alleles, the one that the first haplotype lacks.
fn minor_allele(carriers: u64, leaves: usize) -> u64 {
    let others = !carriers & (u64::MAX >> (64 - leaves));
    std::cmp::min_by_key(carriers, others, |set| (set.count_ones(), set & 1))
}

/// Two minor alleles that overlap leave a haplotype with neither, so three checks suffice.
#[inline(always)]
fn four_gametes(first: u64, second: u64) -> bool {
    (first & second != 0) & (first & !second != 0) & (second & !first != 0)
}

/// The bin of each count up to `most`: of equal width in the logarithm, but none left empty.
fn log_bins(most: usize, bins: usize) -> Vec<usize> {
    let ratio = ((most + 1) as f64).powf((bins as f64).recip());
    let (mut table, mut edge) = (vec![0], 1.0);
    for bin in 0..bins {
        edge *= ratio;
        table.resize((edge.ceil() as usize).max(table.len() + 1), bin);
    }
    table
}

/// At most `most` of the items, in order, chosen by a fixed pseudo-random sequence.
fn thinned<T>(mut items: Vec<T>, most: usize) -> Vec<T> {
    let (mut left, mut wanted, mut state) = (items.len() as u64, most as u64, 0_u64);
    items.retain(|_| {
        state =
            (state.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1_442_695_040_888_963_407);
        let keep = ((state >> 32) * left) >> 32 < wanted;
        (left, wanted) = (left - 1, wanted - u64::from(keep));
        keep
    });
    items
}

#[inline(always)]
fn divide(values: &mut [f64], divisor: f64) {
    for value in values {
        *value /= divisor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_exactly_so_many_in_order() {
        let kept = thinned((0..1000).collect(), 100);
        assert!(kept.len() == 100 && kept.is_sorted() && kept[50] > 300 && kept[50] < 700);
        assert_eq!(thinned(vec![1, 2, 3], 5), [1, 2, 3]);
    }

    #[test]
    fn every_count_has_a_bin() {
        for most in [1, 2, 20, 63, 2500] {
            let table = log_bins(most, 6);
            assert!(table.len() > most && table.is_sorted() && table[1] == 0 && table[most] < 6);
        }
    }

    #[test]
    fn the_minor_allele_does_not_depend_on_the_coding() {
        assert_eq!(minor_allele(0b0111, 4), 0b1000);
        assert_eq!(minor_allele(0b0011, 4), minor_allele(0b1100, 4));
    }
}
