//! Visits the SNPs on one side of a position, nearest first, turned on their side.

use std::ops::ControlFlow;

use sweepcore_haplotypes::{Cancel, Cancelled, Haplotypes, bits};

use crate::counts::{count_alleles, segregates, with_short_rows_unrolled};
use crate::genotypes::Genotypes;
use crate::planes::Shape;

/// Sites are prepared a batch at a time, as a walk may end long before its reach.
const SITES_AT_ONCE: usize = 512;

/// Up to 64 steps of a walk. A step is one plane of a SNP, taken from the minor allele's end, so
/// that the coding of the alleles decides nothing.
pub struct Steps {
    pub positions: Vec<f64>,
    /// A bit for each step that tells who carries a minor allele: a SNP's first, unless its two
    /// alleles are equally common.
    pub of_carriers: u64,
    /// For each unit, a bit for each step, set on the minor allele's side.
    pub calls: Vec<u64>,
}

/// Walks from `center` to `center + reach`, so a negative reach goes left.
pub fn walk_outwards(
    haplotypes: &Haplotypes,
    center: f64,
    reach: f64,
    cancel: &Cancel,
    mut visit: impl FnMut(&Steps) -> ControlFlow<()>,
) -> Result<(), Cancelled> {
    let shape = Shape::of(haplotypes.samples());
    let words = shape.words_per_plane;
    let mut steps = Steps {
        positions: Vec::with_capacity(64),
        of_carriers: 0,
        calls: vec![0; shape.units],
    };
    let mut rows = vec![0; 64 * words];
    let mut flush = |steps: &mut Steps, rows: &[u64]| {
        bits::transpose_block(
            &rows[..steps.positions.len() * words],
            words,
            0,
            &mut steps.calls,
        );
        let flow = visit(steps);
        steps.positions.clear();
        steps.of_carriers = 0;
        flow
    };
    let leftwards = reach < 0.0;
    let mut left = haplotypes.sites_in(&(center + reach.min(0.0)..center + reach.max(0.0)));
    while !left.is_empty() {
        cancel.check()?;
        let count = left.len().min(SITES_AT_ONCE);
        let batch = if leftwards {
            left.end -= count;
            left.end..left.end + count
        } else {
            left.start += count;
            left.start - count..left.start
        };
        let counts = count_alleles(haplotypes, batch.clone());
        let genotypes = Genotypes::new(haplotypes, batch.clone(), cancel)?;
        for index in (0..count).map(|step| if leftwards { count - 1 - step } else { step }) {
            let (ones, called) = (counts.ones[index], counts.called[index]);
            if !segregates(ones, called) {
                continue;
            }
            steps.of_carriers |= u64::from(2 * ones != called) << steps.positions.len();
            let flip = u64::from(2 * ones <= called).wrapping_sub(1);
            for plane in 0..shape.planes {
                let plane = if flip == 0 {
                    plane
                } else {
                    shape.planes - 1 - plane
                };
                let row = &genotypes.row(index)[plane * words..][..words];
                let step = &mut rows[steps.positions.len() * words..][..words];
                with_short_rows_unrolled!(words, {
                    for word in 0..words {
                        step[word] = row[word] ^ flip;
                    }
                });
                steps
                    .positions
                    .push(haplotypes.positions()[batch.start + index]);
                if steps.positions.len() == 64 && flush(&mut steps, &rows).is_break() {
                    return Ok(());
                }
            }
        }
    }
    let _ = flush(&mut steps, &rows);
    Ok(())
}
