//! Pairwise differences between up to 64 haplotypes, and the UPGMA tree that they give.

use sweepcore_haplotypes::bits;

pub const MAX_LEAVES: usize = 64;
/// Small enough to survive averaging, and above any real distance.
const FAR: f32 = 1e30;

#[derive(Clone)]
pub struct Distances {
    leaves: usize,
    rows: [[f32; MAX_LEAVES]; MAX_LEAVES],
}

impl Distances {
    /// Each site is a word with one bit for each leaf.
    #[inline(always)]
    pub fn of(sites: &[u64], leaves: usize) -> Self {
        let mut rows = [[0.0; MAX_LEAVES]; MAX_LEAVES];
        for block in sites.chunks(64) {
            let mut haplotypes = [0; MAX_LEAVES];
            bits::transpose_block(block, 1, 0, &mut haplotypes);
            for (row, &own) in rows[..leaves].iter_mut().zip(&haplotypes) {
                for (distance, other) in row.iter_mut().zip(haplotypes) {
                    *distance += (own ^ other).count_ones() as f32;
                }
            }
        }
        Self { leaves, rows }
    }

    /// Writes the distances at which the `leaves - 1` mergers of average linkage take place,
    /// largest first. Follows chains of nearest neighbours, so the time is quadratic.
    #[inline(always)]
    pub fn merger_heights(mut self, heights: &mut [f32]) {
        let mut sizes = [1.0_f32; MAX_LEAVES];
        // Added to a row, this hides the clusters that no longer exist.
        let mut gone = [FAR; MAX_LEAVES];
        gone[..self.leaves].fill(0.0);
        for (leaf, row) in self.rows.iter_mut().enumerate() {
            row[leaf] = FAR;
        }
        let (mut chain, mut length, mut merged) = ([0; MAX_LEAVES], 1, 0);
        while merged + 1 < self.leaves {
            let last = chain[length - 1];
            let nearest = nearest(&self.rows[last], &gone);
            let before = chain[length.saturating_sub(2)];
            if rank(self.rows[last][nearest]) < rank(self.rows[last][before]) {
                chain[length] = nearest;
                length += 1;
                continue;
            }
            heights[merged] = self.rows[last][before];
            merged += 1;
            self.merge(before, last, sizes[last] / (sizes[before] + sizes[last]));
            sizes[before] += sizes[last];
            gone[last] = FAR;
            length = (length - 2).max(1);
        }
        heights.sort_unstable_by_key(|height| !height.to_bits());
    }

    #[inline(always)]
    fn merge(&mut self, kept: usize, absorbed: usize, share: f32) {
        let mut mean = self.rows[kept];
        for (own, other) in mean.iter_mut().zip(self.rows[absorbed]) {
            *own += share * (other - *own);
        }
        mean[kept] = FAR;
        self.rows[kept] = mean;
        for (row, distance) in self.rows[..self.leaves].iter_mut().zip(mean) {
            row[kept] = distance;
        }
    }
}

/// Orders distances as their bits do, less the last six, which can then hold a cluster's number.
#[inline(always)]
fn rank(distance: f32) -> u32 {
    distance.to_bits() & !63
}

#[inline(always)]
fn nearest(row: &[f32; MAX_LEAVES], gone: &[f32; MAX_LEAVES]) -> usize {
    let mut least = u32::MAX;
    for cluster in 0..MAX_LEAVES {
        least = least.min(rank(row[cluster] + gone[cluster]) | cluster as u32);
    }
    (least & 63) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heights_are_mean_distances_between_clusters() {
        let sites = [0b0001, 0b0011, 0b0011, 0b0011, 0b0100, 0b1000];
        let mut heights = [0.0; 3];
        Distances::of(&sites, 4).merger_heights(&mut heights);
        assert_eq!(heights, [4.5, 2.0, 1.0]);
    }

    #[test]
    fn identical_haplotypes_merge_at_zero() {
        let mut heights = [1.0; 63];
        Distances::of(&[], 64).merger_heights(&mut heights);
        assert_eq!(heights, [0.0; 63]);
    }
}
