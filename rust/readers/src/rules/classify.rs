//! Decides what each position is in each population, and packs the sites that are kept.

use std::ops::Range;

use sweepcore_haplotypes::{Builder, Intervals, Samples};

use super::layout::{Layout, Layouts};
use super::mark::{Mark, widen};
use super::members::Members;
use super::merge::{Merger, Position};
use crate::records::{Record, Status, Table, slots};
use crate::{Options, Outcome, Tally};

/// In fewer haplotypes than this, allele counts are too alike to be a sign of a sweep.
const FEW_HAPLOTYPES: usize = 8;

/// Some records, as one population sees them.
pub struct Part {
    /// Its missing calls end with the last site that has any.
    pub sites: Builder,
    pub marks: Vec<Mark>,
    /// The bases from the first edge to the last. Edges are not among the marks.
    pub edges: Option<Range<f64>>,
    /// Whether any mark is short or has calls without phase.
    pub is_irregular: bool,
    pub tally: Tally,
}

pub struct Classifier<'a> {
    pub layouts: &'a Layouts,
    pub allowed: Option<&'a Intervals>,
    pub options: &'a Options,
}

impl Classifier<'_> {
    pub fn run(&self, table: &Table) -> Vec<Part> {
        // Rows are a few words long, so this gains from popcount, and loses by wide vectors.
        #[cfg(target_arch = "x86_64")]
        if let Some(narrow) = sweepcore_haplotypes::simd::level().as_sse4_2() {
            return fearless_simd::Simd::vectorize(
                narrow,
                #[inline(always)]
                || self.parts(table),
            );
        }
        self.parts(table)
    }

    #[inline(always)]
    fn parts(&self, table: &Table) -> Vec<Part> {
        let (layouts, records) = (self.layouts, &table.records);
        let mut parts: Vec<_> = (layouts.samples.iter())
            .map(|samples| Part::new(samples, records.len()))
            .collect();
        let (mut merger, mut scratch) = (Merger::default(), Scratch::default());
        let first = records.first().map_or(0.0, |record| record.start);
        let mut allowed = (self.allowed).map(|all| all.within(first..f64::INFINITY).peekable());
        for records in records.chunk_by(|a, b| a.start == b.start) {
            let start = records[0].start;
            let end = match records {
                [record] => record.end,
                _ => shared_end(records, &mut parts),
            };
            let masked = end - start <= 1.0
                && allowed.as_mut().is_some_and(|ranges| {
                    while ranges.next_if(|range| range.end <= start).is_some() {}
                    ranges.peek().is_none_or(|range| start < range.start)
                });
            let position = merger.merge(table, records, layouts.least_stride);
            let Some(position) = position.as_ref().filter(|_| !masked) else {
                let outcome = match records[0].status {
                    _ if masked => Outcome::Masked,
                    Status::Filtered => Outcome::Filtered,
                    _ => Outcome::NoGenotypes,
                };
                for part in &mut parts {
                    part.add(Mark::new(start, end, outcome));
                }
                continue;
            };
            let layout = layouts.with_stride(position.stride);
            scratch.find_unusable(position, layout);
            for (part, members) in parts.iter_mut().zip(&layout.populations) {
                let mut mark = Mark::new(start, end, Outcome::Kept);
                mark.outcome = scratch.judge(position, members, self.options, part, &mut mark);
                part.add(mark);
            }
        }
        parts
    }
}

/// A record without calls vouches for no base beside one that has them: it is only an edge.
fn shared_end(records: &[Record], parts: &mut [Part]) -> f64 {
    let start = records[0].start;
    let furthest = records
        .iter()
        .fold(start, |end, record| end.max(record.end));
    let called = records.iter().filter(|record| record.has_calls());
    let end = called
        .map(|record| record.end)
        .reduce(f64::max)
        .unwrap_or(furthest);
    if end < furthest {
        for part in parts {
            widen(&mut part.edges, start..furthest);
        }
    }
    end
}

impl Part {
    fn new(samples: &Samples, records: usize) -> Self {
        Self {
            sites: Builder::with_capacity(samples.clone(), records),
            marks: Vec::with_capacity(records),
            edges: None,
            is_irregular: false,
            tally: Tally::default(),
        }
    }

    #[inline(always)]
    fn add(&mut self, mark: Mark) {
        self.tally.outcomes[mark.outcome as usize] += 1;
        self.is_irregular |= mark.short | (mark.unphased_share > 0.0);
        if mark.is_edge() {
            widen(&mut self.edges, mark.start..mark.end);
        } else {
            self.marks.push(mark);
        }
    }
}

/// Rows for the position in hand. They are empty when no call is out of the ordinary.
#[derive(Default)]
struct Scratch {
    /// Slots that give no allele.
    unusable: Vec<u64>,
    // The first slots of samples that count once but are heterozygous; of called samples with
    // too few copies; of called haploids; and of haploids with more copies.
    heterozygous: Vec<u64>,
    short: Vec<u64>,
    haploid: Vec<u64>,
    doubled: Vec<u64>,
}

#[inline(always)]
fn count_in(members: &Members, row: &[u64]) -> u32 {
    let words = row.iter().zip(&members.slots);
    words.map(|(word, slots)| (word & slots).count_ones()).sum()
}

impl Scratch {
    #[inline(always)]
    fn find_unusable(&mut self, position: &Position, layout: &Layout) {
        for row in [
            &mut self.unusable,
            &mut self.heterozygous,
            &mut self.short,
            &mut self.haploid,
            &mut self.doubled,
        ] {
            row.clear();
        }
        if layout.is_plain && position.absent.is_empty() {
            if !position.missing.is_empty() {
                self.unusable.extend_from_slice(position.missing);
            }
            return;
        }
        let stride = layout.stride;
        for (index, (&written, &single)) in layout.written.iter().zip(&layout.single).enumerate() {
            let called = position.called(index);
            let heterozygous = position.heterozygous(index) & single;
            let excess = slots::any(called & !written, stride);
            let lacking = slots::any(slots::word(position.absent, index) & written, stride);
            let haploid = single & !(written >> 1) & called;
            let overfull = slots::spread(excess & !single, stride);
            self.unusable.push(!called | heterozygous | overfull);
            self.heterozygous.push(heterozygous);
            self.short.push(lacking & called & !single);
            self.haploid.push(haploid);
            self.doubled.push(haploid & excess);
        }
    }

    /// Adds the site to the part if it is kept.
    #[inline(always)]
    fn judge(
        &self,
        position: &Position,
        members: &Members,
        options: &Options,
        part: &mut Part,
        mark: &mut Mark,
    ) -> Outcome {
        let haplotypes = part.sites.samples.haplotypes();
        if !self.short.is_empty() {
            let samples = part.sites.samples.ploidy().len();
            mark.short = 20 * count_in(members, &self.short) as usize >= samples;
            if 2 * count_in(members, &self.doubled) > count_in(members, &self.haploid) {
                return Outcome::Pseudoautosomal;
            }
            let heterozygous = count_in(members, &self.heterozygous);
            part.tally.heterozygous_haploid_calls += u64::from(heterozygous);
        }
        let missing = count_in(members, &self.unusable);
        if missing > 0 && options.too_many_missing(missing, haplotypes) {
            return Outcome::TooManyMissing;
        } else if position.conflicting {
            return Outcome::Conflicting;
        } else if position.status == Status::Other {
            return Outcome::NotSnp;
        }
        let called = haplotypes as u32 - missing;
        let count = |allele: usize| self.count_usable(members, position.alternates[allele]);
        let counts = [count(0), count(1), count(2)];
        let (allele, other_base) = match two_alleles(position, counts, called) {
            Ok(pair) => pair,
            Err(outcome) => return outcome,
        };
        let is_ancestral = position.bases[allele] == position.ancestral;
        let polarised = is_ancestral || other_base == position.ancestral;
        let flip = if is_ancestral { u64::MAX } else { 0 };
        let (carriers, unusable) = (position.alternates[allele], &self.unusable);
        let sites = &mut part.sites;
        let row = sites.alleles.len();
        if missing > 0 {
            sites.missing.resize(row, 0);
            members.gather(&mut sites.missing, unusable.iter().copied());
            let words = carriers.iter().zip(unusable);
            members.gather(
                &mut sites.alleles,
                words.map(|(word, lost)| (word ^ flip) & !lost),
            );
        } else {
            members.gather(&mut sites.alleles, carriers.iter().map(|word| word ^ flip));
        }
        sites.positions.push(mark.start);
        sites.polarised.push(polarised);
        if haplotypes >= FEW_HAPLOTYPES {
            mark.minor_copies = counts[allele].min(called - counts[allele]);
        }
        if mark.minor_copies == 1 {
            let missing = sites.missing.get(row..).unwrap_or_default();
            let is_one = (counts[allele] == 1) != is_ancestral;
            mark.carrier = first_carrier(&sites.alleles[row..], missing, is_one);
        }
        if part.sites.samples.phased() && !position.unphased.is_empty() {
            part.tally.unphased_calls += u64::from(self.count_unphased(position, members, mark));
        }
        part.tally.polarised += u64::from(polarised);
        part.tally.calls += haplotypes as u64;
        part.tally.missing_calls += u64::from(missing);
        Outcome::Kept
    }

    #[inline(always)]
    fn count_usable(&self, members: &Members, row: &[u64]) -> u32 {
        let words = row.iter().zip(&members.slots).zip(&self.unusable);
        let unusable =
            words.map(|((word, slots), unusable)| (word & slots & unusable).count_ones());
        count_in(members, row) - unusable.sum::<u32>()
    }

    /// Counts the heterozygous calls that lack phase, and notes their share in the mark.
    #[inline(always)]
    fn count_unphased(&self, position: &Position, members: &Members, mark: &mut Mark) -> u32 {
        let (mut all, mut unphased) = (0, 0);
        for (index, (&word, slots)) in position.unphased.iter().zip(&members.slots).enumerate() {
            let heterozygous =
                position.heterozygous(index) & slots & !slots::word(&self.unusable, index);
            all += heterozygous.count_ones();
            unphased += (heterozygous & slots::any(word, position.stride)).count_ones();
        }
        if unphased > 0 {
            mark.unphased_share = unphased as f32 / all as f32;
        }
        unphased
    }
}

/// The first haplotype that is called as allele 1, or else as allele 0.
#[inline(always)]
fn first_carrier(alleles: &[u64], missing: &[u64], of_one: bool) -> u32 {
    let flip = if of_one { 0 } else { u64::MAX };
    let mut words = alleles.iter().enumerate();
    let first = words.find_map(|(index, word)| {
        let carriers = (word ^ flip) & !slots::word(missing, index);
        (carriers != 0).then(|| 64 * index as u32 + carriers.trailing_zeros())
    });
    first.unwrap_or(0)
}

/// The alternative allele that is to be allele 1, and the base of allele 0. Without the
/// reference, they go by the alphabet, so that the order of ALT does not matter.
#[inline(always)]
fn two_alleles(position: &Position, counts: [u32; 3], called: u32) -> Result<(usize, u8), Outcome> {
    let (references, bases) = (called - counts.iter().sum::<u32>(), position.bases);
    let mut carried = (0..3).filter(|&allele| counts[allele] > 0);
    match (carried.next(), carried.next(), carried.next()) {
        (Some(only), None, _) if references > 0 => Ok((only, position.reference)),
        (_, None, _) => Err(Outcome::Invariant),
        (Some(a), Some(b), None) if references == 0 && bases[a] < bases[b] => Ok((b, bases[a])),
        (Some(a), Some(b), None) if references == 0 => Ok((a, bases[b])),
        _ => Err(Outcome::Multiallelic),
    }
}
