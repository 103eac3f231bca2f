//! The calls turned on their side, so that the units can be hashed and compared over any window.
//!
//! A block is 64 sites, and a band is four blocks. Bands are turned as the windows reach them and
//! overwrite those left behind, so the memory follows the longest window.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{prelude::*, u64x4};
use sweepcore_haplotypes::bits;

use crate::genotypes::Genotypes;
use crate::quad::Quad;

const BAND: usize = 4 * 64;
/// Buffers up to this size stay with their thread, since fresh pages cost more than filling them.
const MOST_SPARE_WORDS: usize = 1 << 20;

#[derive(Default)]
struct Ring {
    /// Block × plane × unit.
    lines: Vec<u64>,
    /// The same bits as band × plane × unit, where two units compare in one instruction.
    strips: Vec<Quad>,
    /// For each block and unit, the sum of the hashes of all earlier blocks.
    hashes_before: Vec<u32>,
}

thread_local!(static SPARE: Cell<Ring> = Cell::default());

pub struct Blocks<'a> {
    genotypes: &'a Genotypes<'a>,
    /// The units, rounded up to whole vectors.
    pub width: usize,
    ring: Ring,
    /// A power of two.
    ring_bands: usize,
    turned_bands: usize,
    running_hashes: Vec<u32>,
}

impl<'a> Blocks<'a> {
    /// For windows of up to `longest` sites, which must come in the order of their starts.
    pub fn new(genotypes: &'a Genotypes<'a>, longest: usize) -> Self {
        let shape = genotypes.shape;
        let width = shape.units.next_multiple_of(16);
        let ring_bands = (longest.div_ceil(BAND) + 1).next_power_of_two();
        let bands = ring_bands.min(genotypes.rows.len().div_ceil(BAND * shape.words_per_site()));
        let mut ring = SPARE.take();
        grow(&mut ring.lines, 4 * bands * shape.planes * width);
        grow(&mut ring.strips, bands * shape.planes * width);
        grow(&mut ring.hashes_before, 4 * bands * width);
        Self {
            genotypes,
            width,
            ring,
            ring_bands,
            turned_bands: 0,
            running_hashes: vec![0; width],
        }
    }

    /// Each unit's hash over a window that has sites.
    #[inline(always)]
    pub fn hash(&mut self, sites: &Range<usize>, hashes: &mut [u32]) {
        while self.turned_bands * BAND < sites.end {
            self.turn_band();
        }
        let (first, last) = (sites.start / 64, (sites.end - 1) / 64);
        let before = |block| &self.ring.hashes_before[self.hashes_of(block)];
        let inner = before(last).iter().zip(before(last.min(first + 1)));
        for (hash, (to, from)) in hashes.iter_mut().zip(inner) {
            *hash = to.wrapping_sub(*from);
        }
        let masks = [
            mask(sites, first),
            if first < last { mask(sites, last) } else { 0 },
        ];
        for plane in 0..self.genotypes.shape.planes {
            let keys = [key(first, plane), key(last, plane)];
            let line = |block| &self.ring.lines[self.line_of(block, plane)];
            for (hash, (head, tail)) in hashes.iter_mut().zip(line(first).iter().zip(line(last))) {
                let ends = nh(head & masks[0], keys[0]).wrapping_add(nh(tail & masks[1], keys[1]));
                *hash = hash.wrapping_add(fold(ends));
            }
        }
    }

    /// Whether each of the `units` equals the one of `others` beside it, in the window that was
    /// hashed last.
    #[inline(always)]
    pub fn all_equal<S: Simd>(
        &self,
        simd: S,
        sites: &Range<usize>,
        units: &[u32],
        others: &[u32],
    ) -> bool {
        let zero = u64x4::splat(simd, 0);
        let mut in_window = zero;
        for band in sites.start / BAND..sites.end.div_ceil(BAND) {
            let mut differences = zero;
            for plane in 0..self.genotypes.shape.planes {
                let strips = &self.ring.strips[self.strips_of(band, plane)];
                for (&unit, &other) in units.iter().zip(others) {
                    differences |=
                        strips[unit as usize].load(simd) ^ strips[other as usize].load(simd);
                }
            }
            if band * BAND < sites.start || (band + 1) * BAND > sites.end {
                differences &= u64x4::from_fn(simd, |lane| mask(sites, 4 * band + lane));
            }
            in_window |= differences;
        }
        in_window.simd_eq(zero).all_true()
    }

    #[inline(always)]
    fn turn_band(&mut self) {
        let (band, shape) = (self.turned_bands, self.genotypes.shape);
        let words = shape.words_per_site();
        for block in 4 * band..4 * band + 4 {
            let rows = self
                .genotypes
                .rows
                .get(block * 64 * words..)
                .unwrap_or_default();
            let before = self.hashes_of(block);
            self.ring.hashes_before[before].copy_from_slice(&self.running_hashes);
            for plane in 0..shape.planes {
                let (place, key) = (self.line_of(block, plane), key(block, plane));
                let line = &mut self.ring.lines[place];
                bits::transpose_block(rows, words, plane * shape.words_per_plane, line);
                for (hash, &word) in self.running_hashes.iter_mut().zip(&*line) {
                    *hash = hash.wrapping_add(fold(nh(word, key)));
                }
            }
        }
        for plane in 0..shape.planes {
            let strips = self.strips_of(band, plane);
            let [a, b, c, d] = [0, 1, 2, 3].map(|block| self.line_of(4 * band + block, plane));
            let lines = &self.ring.lines;
            let fours = lines[a]
                .iter()
                .zip(&lines[b])
                .zip(lines[c].iter().zip(&lines[d]));
            for (strip, ((&a, &b), (&c, &d))) in self.ring.strips[strips].iter_mut().zip(fours) {
                *strip = Quad([a, b, c, d]);
            }
        }
        self.turned_bands += 1;
    }

    #[inline(always)]
    fn hashes_of(&self, block: usize) -> Range<usize> {
        self.row(block & (4 * self.ring_bands - 1))
    }

    #[inline(always)]
    fn line_of(&self, block: usize, plane: usize) -> Range<usize> {
        self.row((block & (4 * self.ring_bands - 1)) * self.genotypes.shape.planes + plane)
    }

    #[inline(always)]
    fn strips_of(&self, band: usize, plane: usize) -> Range<usize> {
        self.row((band & (self.ring_bands - 1)) * self.genotypes.shape.planes + plane)
    }

    #[inline(always)]
    fn row(&self, index: usize) -> Range<usize> {
        index * self.width..(index + 1) * self.width
    }
}

impl Drop for Blocks<'_> {
    fn drop(&mut self) {
        if self.ring.lines.len() <= MOST_SPARE_WORDS {
            SPARE.set(std::mem::take(&mut self.ring));
        }
    }
}

fn grow<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    if buffer.len() < length {
        *buffer = vec![T::default(); length];
    }
}

/// The bits of a block that lie in a window.
#[inline(always)]
fn mask(sites: &Range<usize>, block: usize) -> u64 {
    bits::below(sites.end, block) & !bits::below(sites.start, block)
}

#[inline(always)]
fn key(block: usize, plane: usize) -> u64 {
    let key = ((block << 5 | plane) as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (key ^ key >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

/// The NH hash, which takes one 32-bit multiplication for each word.
#[inline(always)]
fn nh(word: u64, key: u64) -> u64 {
    let keyed = word ^ key;
    (keyed & 0xFFFF_FFFF) * (keyed >> 32)
}

#[inline(always)]
fn fold(hash: u64) -> u32 {
    (hash >> 32 ^ hash) as u32
}
