//! The observed calls around a SNP, laid out for the walks that fill its missing ones.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{i8x64, mask8x64, prelude::*};
use sweepcore_haplotypes::{Haplotypes, bits};

use crate::neighbours::FILL_CONTEXT;
use crate::planes::{Shape, to_planes};
use crate::quad::Quad;

/// The calls at consecutive SNPs, in planes.
pub struct Observed<'a> {
    pub shape: Shape,
    pub sites: Vec<usize>,
    pub positions: Vec<f64>,
    /// Rows for all sites from the first SNP to the last.
    rows: Cow<'a, [u64]>,
    gaps: Cow<'a, [u64]>,
}

impl<'a> Observed<'a> {
    /// `sites` are one or more SNPs of haplotypes that have missing calls.
    pub fn new(haplotypes: &'a Haplotypes, sites: Vec<usize>) -> Self {
        let samples = haplotypes.samples();
        let words = samples.words_per_site();
        let covered = sites[0] * words..(sites[sites.len() - 1] + 1) * words;
        Self {
            shape: Shape::of(samples),
            positions: sites
                .iter()
                .map(|&site| haplotypes.positions()[site])
                .collect(),
            sites,
            rows: to_planes(samples, &haplotypes.alleles()[covered.clone()]),
            gaps: to_planes(samples, &haplotypes.missing().unwrap_or_default()[covered]),
        }
    }

    #[inline(always)]
    pub fn row(&self, snp: usize) -> &[u64] {
        &self.rows[self.offset(snp)..][..self.shape.words_per_site()]
    }

    /// The first plane, which marks the units that lack any of their calls.
    #[inline(always)]
    pub fn gaps(&self, snp: usize) -> &[u64] {
        &self.gaps[self.offset(snp)..][..self.shape.words_per_plane]
    }

    #[inline(always)]
    fn offset(&self, snp: usize) -> usize {
        (self.sites[snp] - self.sites[0]) * self.shape.words_per_site()
    }
}

/// A SNP's place in the panel.
pub type Slot = u16;
const SLOTS: usize = 2 * FILL_CONTEXT + 1;

/// The sets of each SNP: the units without a call, all units, and those at each level, which is
/// the number of planes that a call sets.
const UNCALLED: usize = 0;
const EVERYONE: usize = 1;
const LEVELS: usize = 2;

/// A ring of the SNPs within reach of one.
pub struct Panel<'a> {
    observed: &'a Observed<'a>,
    /// The length of a set of units.
    pub quads: usize,
    pub levels: usize,
    sets: Vec<Quad>,
    /// Slot × unit: the set of those that do not differ from it, which is everyone if it is uncalled.
    set_of: Vec<i8>,
    next_snp: usize,
}

impl<'a> Panel<'a> {
    pub fn new(observed: &'a Observed<'a>) -> Self {
        let (quads, levels) = (
            observed.shape.words_per_plane.div_ceil(4),
            observed.shape.planes + 1,
        );
        let slots = SLOTS.min(observed.sites.len());
        Self {
            observed,
            quads,
            levels,
            sets: vec![Quad([u64::MAX; 4]); slots * (LEVELS + levels) * quads],
            set_of: vec![0; slots * quads * 256],
            next_snp: 0,
        }
    }

    #[inline(always)]
    pub fn slot(snp: usize) -> Slot {
        (snp as u32 % SLOTS as u32) as Slot
    }

    /// Brings in these SNPs. No call may ask for earlier ones than the last did.
    #[inline(always)]
    pub fn reach<S: Simd>(&mut self, simd: S, snps: Range<usize>) {
        let end = snps.end.min(self.observed.sites.len());
        for snp in self.next_snp.max(snps.start)..end {
            self.add(simd, snp);
        }
        self.next_snp = end;
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, snp: usize) {
        let (shape, quads, slot) = (
            self.observed.shape,
            self.quads,
            usize::from(Self::slot(snp)),
        );
        let (row, gaps) = (self.observed.row(snp), self.observed.gaps(snp));
        let sets = &mut self.sets[slot * (LEVELS + self.levels) * quads..];
        let set_of = self.set_of[slot * quads * 256..][..quads * 256].chunks_exact_mut(64);
        for (word, set_of) in set_of.enumerate() {
            let units = bits::below(shape.units, word);
            let mut at_least = gaps.get(word).map_or(0, |gaps| units & !gaps);
            sets[UNCALLED * quads + word / 4].0[word % 4] = !at_least;
            let mut indices = i8x64::splat(simd, EVERYONE as i8);
            for level in 0..self.levels {
                // A set lane of a mask is -1.
                indices -= mask8x64::from_bitmask(simd, at_least).to_vector();
                let above = row
                    .get(level * shape.words_per_plane + word)
                    .map_or(0, |plane| at_least & plane);
                sets[(LEVELS + level) * quads + word / 4].0[word % 4] = at_least & !above;
                at_least = above;
            }
            indices.store_slice(set_of);
        }
    }

    #[inline(always)]
    pub fn sets(&self) -> Sets<'_> {
        Sets {
            quads: self.quads,
            levels: self.levels,
            units: &self.sets,
            set_of: &self.set_of,
        }
    }
}

/// A view of a [`Panel`], whose sizes a caller may restate as constants.
#[derive(Clone, Copy)]
pub struct Sets<'a> {
    pub quads: usize,
    pub levels: usize,
    units: &'a [Quad],
    set_of: &'a [i8],
}

impl<'a> Sets<'a> {
    /// Also has the bits past the last unit.
    #[inline(always)]
    pub fn uncalled(self, slot: Slot) -> &'a [Quad] {
        self.set(slot, UNCALLED)
    }

    #[inline(always)]
    pub fn at_level(self, slot: Slot, level: usize) -> &'a [Quad] {
        self.set(slot, LEVELS + level)
    }

    /// The units with this one's call, or everyone if it has none.
    #[inline(always)]
    pub fn like(self, slot: Slot, unit: usize) -> &'a [Quad] {
        self.set(slot, self.index_of(slot, unit))
    }

    #[inline(always)]
    pub fn is_called(self, slot: Slot, unit: usize) -> bool {
        self.index_of(slot, unit) != EVERYONE
    }

    #[inline(always)]
    fn index_of(self, slot: Slot, unit: usize) -> usize {
        usize::from(self.set_of[usize::from(slot) * self.quads * 256 + unit] as u8)
    }

    #[inline(always)]
    fn set(self, slot: Slot, index: usize) -> &'a [Quad] {
        let start = (usize::from(slot) * (LEVELS + self.levels) + index) * self.quads;
        &self.units[start..start + self.quads]
    }
}
