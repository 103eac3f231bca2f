//! The calls unit by unit.
//!
//! A unit is a haplotype or, without phase, an individual. An individual's call is spread over
//! planes, of which the first `d` are set when it has `d` copies of allele 1; one of lower
//! ploidy is scaled up, so that a haploid equals a homozygote.

use std::borrow::Cow;

use sweepcore_haplotypes::{Samples, bits, vectorised};

#[derive(Clone, Copy)]
pub struct Shape {
    pub units: usize,
    pub planes: usize,
    pub words_per_plane: usize,
}

impl Shape {
    pub fn of(samples: &Samples) -> Self {
        let (units, planes) = if samples.phased() {
            (samples.haplotypes(), 1)
        } else {
            (
                samples.ploidy().len(),
                samples
                    .ploidy()
                    .iter()
                    .copied()
                    .max()
                    .map_or(1, usize::from),
            )
        };
        Self {
            units,
            planes,
            words_per_plane: bits::words_for(units),
        }
    }

    #[inline(always)]
    pub fn words_per_site(self) -> usize {
        self.planes * self.words_per_plane
    }
}

/// Turns rows with a bit for each haplotype into rows of planes.
pub fn to_planes<'a>(samples: &Samples, rows: &'a [u64]) -> Cow<'a, [u64]> {
    let shape = Shape::of(samples);
    match shape.planes {
        1 => rows.into(),
        2 if samples.haplotypes() == 2 * shape.units => of_diploids(samples, shape, rows).into(),
        _ => of_any_ploidy(samples, shape, rows).into(),
    }
}

fn of_diploids(samples: &Samples, shape: Shape, rows: &[u64]) -> Vec<u64> {
    const ROWS_AT_ONCE: usize = 64;
    let (words, new_words) = (samples.words_per_site(), shape.words_per_site());
    let mut planes = vec![0; rows.len() / words * new_words];
    let mut halves = Vec::new();
    for (rows, planes) in rows
        .chunks(ROWS_AT_ONCE * words)
        .zip(planes.chunks_mut(ROWS_AT_ONCE * new_words))
    {
        halves.resize(rows.len(), 0);
        vectorised!(for (halves, &word) in halves.iter_mut().zip(rows) {
            *halves = either_and_both(word);
        });
        for (halves, planes) in halves
            .chunks_exact(words)
            .zip(planes.chunks_exact_mut(new_words))
        {
            let (either, both) = planes.split_at_mut(shape.words_per_plane);
            for (pair, (either, both)) in halves.chunks(2).zip(either.iter_mut().zip(both)) {
                let (low, high) = (pair[0], pair.get(1).copied().unwrap_or(0));
                (*either, *both) = (
                    low & 0xFFFF_FFFF | high << 32,
                    low >> 32 | high & !0xFFFF_FFFF,
                );
            }
        }
    }
    planes
}

/// For 32 pairs of bits: in the low half whether either is set, and in the high half whether both are.
#[inline(always)]
fn either_and_both(pairs: u64) -> u64 {
    const EVEN: u64 = u64::MAX / 3;
    let mut word = pairs & (pairs << 1) & !EVEN | (pairs | pairs >> 1) & EVEN;
    // Swapping the middle quarters of ever longer runs moves the even bits down and the odd up.
    for shift in [1, 2, 4, 8, 16] {
        let second_quarters =
            (u64::MAX / ((1 << (2 * shift)) + 1)) & !(u64::MAX / ((1 << shift) + 1));
        let moved = (word ^ word >> shift) & second_quarters;
        word ^= moved | moved << shift;
    }
    word
}

fn of_any_ploidy(samples: &Samples, shape: Shape, rows: &[u64]) -> Vec<u64> {
    // With a row for each haplotype, 64 sites are sorted within an individual at once.
    let sites = rows.len() / samples.words_per_site();
    let length = bits::words_for(sites);
    let by_haplotype = bits::transpose(rows, samples.haplotypes());
    let mut by_unit = vec![0; shape.words_per_site() * 64 * length];
    let plane_length = shape.words_per_plane * 64 * length;
    let mut at_least = vec![0; shape.planes + 1];
    for (unit, copies) in samples.individuals().enumerate() {
        for word in 0..length {
            at_least.fill(0);
            at_least[0] = u64::MAX;
            for haplotype in copies.clone() {
                for count in (1..=copies.len()).rev() {
                    at_least[count] |=
                        at_least[count - 1] & by_haplotype[haplotype * length + word];
                }
            }
            for plane in 0..shape.planes {
                by_unit[plane * plane_length + unit * length + word] =
                    at_least[plane * copies.len() / shape.planes + 1];
            }
        }
    }
    bits::transpose(&by_unit, sites)
}

/// Turns rows of planes into rows of haplotypes, with an individual's copies of allele 1 first.
pub fn from_planes(samples: &Samples, rows: &[u64]) -> Vec<u64> {
    let shape = Shape::of(samples);
    let sites = rows.len() / shape.words_per_site();
    let (by_plane, length) = (
        bits::transpose(rows, shape.words_per_site() * 64),
        bits::words_for(sites),
    );
    let mut by_haplotype = Vec::with_capacity(samples.haplotypes() * length);
    for (unit, copies) in samples.individuals().enumerate() {
        for copy in 0..copies.len() {
            let plane = (copy * shape.planes).div_ceil(copies.len());
            let row = plane * shape.words_per_plane * 64 + unit;
            by_haplotype.extend_from_slice(&by_plane[row * length..][..length]);
        }
    }
    bits::transpose(&by_haplotype, sites)
}
