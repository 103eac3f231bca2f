//! Allele counts, site by site.

use std::ops::Range;

use sweepcore_haplotypes::{Haplotypes, bits, vectorised};

pub struct Counts {
    /// Copies of allele 1.
    pub ones: Vec<u32>,
    /// Calls that are not missing.
    pub called: Vec<u32>,
}

pub fn count_alleles(haplotypes: &Haplotypes, sites: Range<usize>) -> Counts {
    let samples = haplotypes.samples();
    let (all, words) = (samples.haplotypes() as u32, samples.words_per_site());
    let count = |rows: &[u64]| count_rows(&rows[sites.start * words..sites.end * words], words);
    Counts {
        ones: count(haplotypes.alleles()),
        called: match haplotypes.missing() {
            Some(missing) => count(missing).into_iter().map(|gaps| all - gaps).collect(),
            None => vec![all; sites.len()],
        },
    }
}

/// The sites of a range that segregate. They are found a batch at a time, from either end.
pub fn snps_in(
    haplotypes: &Haplotypes,
    sites: Range<usize>,
) -> impl DoubleEndedIterator<Item = usize> {
    const SITES_AT_ONCE: usize = 256;
    sites.clone().step_by(SITES_AT_ONCE).flat_map(move |start| {
        let batch = start..sites.end.min(start + SITES_AT_ONCE);
        let Counts { ones, called } = count_alleles(haplotypes, batch.clone());
        batch.filter(move |site| segregates(ones[site - start], called[site - start]))
    })
}

#[inline(always)]
pub(crate) fn segregates(ones: u32, called: u32) -> bool {
    (ones != 0) & (ones != called)
}

fn count_rows(rows: &[u64], words: usize) -> Vec<u32> {
    let mut counts = vec![0; rows.len() / words];
    vectorised!(with_short_rows_unrolled!(words, {
        for (count, row) in counts.iter_mut().zip(rows.chunks_exact(words)) {
            *count = bits::count(row);
        }
    }));
    counts
}

/// Repeats a block with `words` as a constant for the usual row lengths: a loop over so few
/// words costs more than its body.
macro_rules! with_short_rows_unrolled {
    ($words:ident, $body:block) => {
        with_short_rows_unrolled!($words, $body, 1 2 3 4 5 6 7 8)
    };
    ($words:ident, $body:block, $($length:literal)*) => {
        match $words {
            $($length => {
                let $words = $length;
                $body
            })*
            _ => $body,
        }
    };
}
pub(crate) use with_short_rows_unrolled;
