//! Groups the units that are identical over a window.
//!
//! Hashes propose the groups, and a comparison of the calls themselves confirms each member. A
//! hash collision therefore costs time and never changes a result, so 32 bits are enough.

use std::ops::Range;

use fearless_simd::prelude::*;
use sweepcore_haplotypes::vectorised;

use crate::blocks::Blocks;
use crate::genotypes::Genotypes;

/// The groups of one window.
#[derive(Default)]
pub struct Classes<'a> {
    units: usize,
    pub distinct: f64,
    /// The three highest frequencies, highest first.
    pub top: [f64; 3],
    pub homozygosity: f64,
    pub homozygosity_of_rest: f64,
    /// The size of each group of two or more.
    sizes: &'a [u32],
}

impl<'a> Classes<'a> {
    #[inline(always)]
    fn new(units: usize, sizes: &'a [u32]) -> Self {
        let (mut grouped, mut squares, mut top) = (0, 0, [1; 3]);
        for &size in sizes {
            grouped += size as usize;
            squares += u64::from(size) * u64::from(size);
            let second = top[0].min(size);
            top = [
                top[0].max(size),
                top[1].max(second),
                top[2].max(top[1].min(second)),
            ];
        }
        let alone = units - grouped;
        let (distinct, squares, all) = (alone + sizes.len(), squares + alone as u64, units as f64);
        let share = |rank: usize| {
            if rank < distinct {
                f64::from(top[rank]) / all
            } else {
                0.0
            }
        };
        Self {
            units,
            distinct: distinct as f64,
            top: [share(0), share(1), share(2)],
            homozygosity: squares as f64 / (all * all),
            homozygosity_of_rest: (squares - u64::from(top[0]).pow(2)) as f64 / (all * all),
            sizes,
        }
    }

    /// The share of units whose group has at most so many members.
    pub fn rare(&self, copies: u32) -> f64 {
        let above = |&size: &u32| if size > copies { size } else { 0 };
        1.0 - f64::from(self.sizes.iter().map(above).sum::<u32>()) / self.units as f64
    }
}

/// Classifies the windows of a stretch, which must come in the order of their starts.
pub struct Classifier<'a> {
    blocks: Blocks<'a>,
    units: usize,
    unit_bits: u32,
    /// Of the units that are not yet in a group.
    hashes: Vec<u32>,
    /// For the same units, the low bits of the hash above the unit's index.
    keys: Vec<u32>,
    /// For the same units, a slot of the table, and then the key that won it.
    slots: Vec<u32>,
    /// Sparse, with no probing: the last unit written to a slot leads it.
    table: Vec<u32>,
    /// Units that have the hash of their slot's leader, and those leaders.
    followers: Vec<u32>,
    leaders: Vec<u32>,
    /// For each unit, how many others are known to equal it and follow it.
    following: Vec<u32>,
    sizes: Vec<u32>,
}

impl<'a> Classifier<'a> {
    /// For windows of up to `longest` sites.
    pub fn new(genotypes: &'a Genotypes<'a>, longest: usize) -> Self {
        let blocks = Blocks::new(genotypes, longest);
        let column = || vec![0; blocks.width + 16];
        Self {
            units: genotypes.shape.units,
            unit_bits: blocks.width.next_power_of_two().ilog2(),
            hashes: column(),
            keys: column(),
            slots: column(),
            table: vec![0; (blocks.width * 8).next_power_of_two().max(1 << 12)],
            followers: column(),
            leaders: column(),
            following: column(),
            sizes: column(),
            blocks,
        }
    }

    pub fn classes(&mut self, sites: &Range<usize>) -> Classes<'_> {
        let groups = vectorised!(simd => {
            if sites.is_empty() {
                self.following[0] = self.units as u32 - 1;
            } else {
                self.blocks.hash(sites, &mut self.hashes);
                self.group(simd, sites);
            }
            self.take_sizes(simd)
        });
        Classes::new(self.units, &self.sizes[..groups])
    }

    /// From `hashes` to `following`.
    #[inline(always)]
    fn group<S: Simd>(&mut self, simd: S, sites: &Range<usize>) {
        let keys = self.keys[..self.blocks.width].iter_mut().zip(&self.hashes);
        for (unit, (key, hash)) in keys.enumerate() {
            *key = hash << self.unit_bits | unit as u32;
        }
        let mut waiting = self.units;
        while waiting > 0 {
            let pairs = self.propose(simd, waiting);
            let (followers, leaders) = (&self.followers[..pairs], &self.leaders[..pairs]);
            waiting = 0;
            if self.blocks.all_equal(simd, sites, followers, leaders) {
                count_each(leaders, &mut self.following);
                break;
            }
            for (&unit, &leader) in followers.iter().zip(leaders) {
                if self.blocks.all_equal(simd, sites, &[unit], &[leader]) {
                    self.following[leader as usize] += 1;
                } else {
                    // It can only equal the others that differ from the same leader.
                    (self.hashes[waiting], self.keys[waiting]) = (leader, unit);
                    waiting += 1;
                }
            }
        }
    }

    /// Pairs each waiting unit with the leader of its hash, unless it leads, and counts the pairs.
    #[inline(always)]
    fn propose<S: Simd>(&mut self, simd: S, mut waiting: usize) -> usize {
        let lanes = S::u32s::LEN;
        let (index_mask, shift) = ((1 << self.unit_bits) - 1, 32 - self.table.len().ilog2());
        let (mut pairs, mut multiplier) = (0, 0x9E37_79B1_u32);
        let (hashes, keys, slots) = (
            &mut self.hashes[..],
            &mut self.keys[..],
            &mut self.slots[..],
        );
        let (followers, leaders) = (&mut self.followers[..], &mut self.leaders[..]);
        // Each round settles the slots' leaders and their followers; the rest try other slots.
        while waiting > 0 {
            let vectors = (0..waiting).step_by(lanes);
            for at in vectors.clone() {
                store((load(simd, hashes, at) * multiplier) >> shift, slots, at);
            }
            store(load(simd, keys, waiting), slots, waiting);
            elect(&mut self.table, &mut slots[..waiting], keys);
            waiting = 0;
            for at in vectors {
                let (key, leader) = (load(simd, keys, at), load(simd, slots, at));
                let displaced = (key ^ leader).simd_gt(index_mask);
                let follows = key.simd_ne(leader) & !displaced;
                store((key & index_mask).compress(follows), followers, pairs);
                store((leader & index_mask).compress(follows), leaders, pairs);
                pairs += follows.to_bitmask().count_ones() as usize;
                store(load(simd, hashes, at).compress(displaced), hashes, waiting);
                store(key.compress(displaced), keys, waiting);
                waiting += displaced.to_bitmask().count_ones() as usize;
            }
            multiplier = multiplier.wrapping_mul(0x85EB_CA6B);
        }
        pairs
    }

    /// Moves `following` into `sizes`, and counts those.
    #[inline(always)]
    fn take_sizes<S: Simd>(&mut self, simd: S) -> usize {
        let mut groups = 0;
        for at in (0..self.units).step_by(S::u32s::LEN) {
            let following = load(simd, &self.following, at);
            let leads = following.simd_ne(0);
            store((following + 1).compress(leads), &mut self.sizes, groups);
            groups += leads.to_bitmask().count_ones() as usize;
            store(S::u32s::splat(simd, 0), &mut self.following, at);
        }
        groups
    }
}

/// Replaces each slot by the last key that falls in it. Kept out of the vectorised caller, where
/// it would compile to slower gather instructions.
#[inline(never)]
fn elect(table: &mut [u32], slots: &mut [u32], keys: &[u32]) {
    let Some(last) = table.len().checked_sub(1) else {
        return;
    };
    for (&slot, &key) in slots.iter().zip(keys) {
        table[slot as usize & last] = key;
    }
    for slot in slots {
        *slot = table[*slot as usize & last];
    }
}

#[inline(always)]
fn count_each(indices: &[u32], counts: &mut [u32]) {
    for &index in indices {
        counts[index as usize] += 1;
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[u32], at: usize) -> S::u32s {
    S::u32s::from_slice(simd, &values[at..at + S::u32s::LEN])
}

#[inline(always)]
fn store<S: Simd, V: SimdBase<S, Element = u32>>(vector: V, values: &mut [u32], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::planes::Shape;

    #[test]
    fn colliding_hashes_do_not_merge_different_units() {
        // Units 0 and 1 are alike, as are 2 and 3; 4 and 5 are each alone.
        let mut rows = vec![0; 600];
        (rows[100], rows[300], rows[301]) = (0b00_1100, 0b01_0000, 0b10_0000);
        let shape = Shape {
            units: 6,
            planes: 1,
            words_per_plane: 1,
        };
        let genotypes = Genotypes {
            shape,
            rows: rows.into(),
        };
        let mut classifier = Classifier::new(&genotypes, 600);
        classifier.blocks.hash(&(0..600), &mut classifier.hashes);
        classifier.hashes.fill(0);
        let groups = vectorised!(simd => {
            classifier.group(simd, &(0..600));
            classifier.take_sizes(simd)
        });
        assert_eq!(classifier.sizes[..groups], [2, 2]);
    }
}
