//! Tells a gap in the data from a stretch that only lacks SNPs.

use std::collections::BTreeSet;

use super::mark::Mark;

/// The records on each side of a run that give the local spacing.
pub const FLANK: usize = 32;
const LEAST_FLANK: usize = 8;
/// No shorter run is a gap.
pub const LEAST_BASES: f64 = 2000.0;
/// A gap has room for this many records.
const LEAST_SPACINGS: f64 = 50.0;
/// Singletons on this many haplotypes are not just those of lineages that escaped a sweep.
const MANY_CARRIERS: usize = 8;

/// Whether the `bases` without records before `marks[next]` are a gap.
pub fn is_gap(marks: &[Mark], next: usize, bases: f64) -> bool {
    let before = &marks[next.saturating_sub(FLANK + 1)..next];
    let after = &marks[next..(next + FLANK + 1).min(marks.len())];
    let sparser = [before, after]
        .into_iter()
        .filter_map(spacing)
        .reduce(f64::max);
    bases >= LEAST_BASES && sparser.is_some_and(|spacing| bases > LEAST_SPACINGS * spacing)
}

/// The mean distance between records, not counting most singletons or SNPs whose allele count is
/// that of most. The SNPs beside a sweep's desert can be dense, but sit on the lineages that
/// escaped it.
fn spacing(marks: &[Mark]) -> Option<f64> {
    let records: Vec<_> = marks.iter().filter(|mark| !mark.is_edge()).collect();
    let mut distances: Vec<_> = records
        .windows(2)
        .map(|pair| pair[1].start - pair[0].start)
        .collect();
    if distances.len() < LEAST_FLANK {
        return None;
    }
    // The longest may be gaps themselves, as between the islands of a centromere.
    distances.sort_by(f64::total_cmp);
    distances.truncate(distances.len() - distances.len() / 16);
    let with = |copies| {
        records
            .iter()
            .filter(|mark| mark.minor_copies == copies)
            .count()
    };
    let others = records
        .iter()
        .map(|mark| mark.minor_copies)
        .filter(|&copies| copies > 1);
    let alike = others.map(with).find(|&count| 2 * count > records.len());
    let common = records.len() - with(1) - alike.unwrap_or(0);
    let telling = (common + telling_singletons(&records)).max(1);
    let mean = distances.iter().sum::<f64>() / distances.len() as f64;
    Some(mean * records.len() as f64 / telling as f64)
}

/// One for each haplotype that has any, if many do.
fn telling_singletons(records: &[&Mark]) -> usize {
    let singletons = records.iter().filter(|mark| mark.minor_copies == 1);
    let carriers: BTreeSet<_> = singletons.map(|mark| mark.carrier).collect();
    if carriers.len() < MANY_CARRIERS {
        0
    } else {
        carriers.len()
    }
}
