//! From a replicate's haplotypes to one population's sites.

use rayon::prelude::*;
use sweepcore_haplotypes::{Builder, Haplotypes, Intervals, Samples, bits};

use super::replicate::Replicate;
use crate::error::Result;
use crate::rules::halfway;
use crate::{Ancestral, Options, Outcome, Tally};

/// The output words that one thread turns at a time.
const WORDS_PER_TASK: usize = 1 << 12;

/// No haplotypes when the region lies past the end of the locus.
pub type Selected = (Option<Haplotypes>, Tally);

pub fn select(
    replicate: &Replicate,
    members: &[usize],
    samples: &Samples,
    allowed: Option<&Intervals>,
    options: &Options,
) -> Result<Selected> {
    let length = options.length.expect("the reader has set it");
    let region = options.bases();
    let (span, mut tally) = (region.start..region.end.min(length), Tally::default());
    if span.is_empty() {
        return Ok((None, tally));
    }
    let all = replicate.rows();
    let rows = |kind: usize| -> Vec<_> {
        let present = members.iter().map_while(|&row| all.get(row));
        present.map(|row| row[kind]).collect()
    };
    let highest = length.next_down();
    let scaled = replicate.positions.iter().map(|x| {
        if x * length < highest {
            x * length
        } else {
            highest
        }
    });
    let polarised = options.ancestral != Ancestral::Unknown;
    let mut sites = Builder::new(samples.clone());
    sites.positions = scaled.collect();
    sites.polarised = vec![polarised; sites.positions.len()];
    sites.alleles = transpose(&rows(0), sites.positions.len());
    if replicate.has_missing() {
        sites.missing = transpose(&rows(1), sites.positions.len());
    }
    let lost = lost_to_missing_calls(&sites, length, options);
    let mut haplotypes = sites.finish(0.0..length, None)?;
    if span != (0.0..length) {
        haplotypes = haplotypes.slice(span.clone());
    }
    let lost = lost?.complement(span.clone());
    let usable = replicate.has_missing().then_some(&lost);
    for (outcome, accessible) in [
        (Outcome::Masked, allowed),
        (Outcome::TooManyMissing, usable),
    ] {
        if let Some(accessible) = accessible {
            let before = haplotypes.site_count();
            haplotypes = haplotypes.restrict(accessible);
            tally.outcomes[outcome as usize] = (before - haplotypes.site_count()) as u64;
        }
    }
    let kept = haplotypes.site_count() as u64;
    tally.outcomes[Outcome::Kept as usize] = kept;
    tally.polarised = kept * u64::from(polarised);
    tally.calls = kept * samples.haplotypes() as u64;
    tally.missing_calls = haplotypes.missing().map_or(0, bits::count).into();
    tally.spanned_bases = span.end - span.start;
    tally.accessible_bases = haplotypes.accessible().bases_in(&span);
    Ok((Some(haplotypes), tally))
}

/// The bases that sites with too many missing calls stand for.
fn lost_to_missing_calls(sites: &Builder, length: f64, options: &Options) -> Result<Intervals> {
    let rows = sites.missing.chunks(sites.samples.words_per_site());
    let dropped = rows
        .zip(&sites.positions)
        .filter(|(row, _)| options.too_many_missing(bits::count(row), sites.samples.haplotypes()));
    let positions = &sites.positions;
    let bases = dropped.map(|(_, &position)| {
        let earlier = positions[..positions.partition_point(|&other| other < position)].last();
        let later = positions.get(positions.partition_point(|&other| other <= position));
        earlier.map_or(0.0, |earlier| halfway(&(earlier.next_up()..position)))
            ..later.map_or(length, |&later| halfway(&(position.next_up()..later)))
    });
    Ok(Intervals::new(bases)?)
}

/// A row of bits for each site, from one for each haplotype, in which an empty slice has none set.
fn transpose(rows: &[&[u64]], sites: usize) -> Vec<u64> {
    let words = bits::words_for(rows.len()).max(1);
    let width = WORDS_PER_TASK.div_ceil(64 * words);
    let mut packed = vec![0; sites * words];
    let tasks = packed.par_chunks_mut(64 * width * words).enumerate();
    tasks.for_each(|(task, packed)| {
        let sites = packed.len() / words;
        let own = task * width..task * width + bits::words_for(sites);
        let mut band = vec![0; rows.len() * own.len()];
        for (copy, row) in band.chunks_exact_mut(own.len()).zip(rows) {
            if let Some(part) = row.get(own.clone()) {
                copy.copy_from_slice(part);
            }
        }
        packed.copy_from_slice(&bits::transpose(&band, sites));
    });
    packed
}
