//! What the first records of a contig show: ploidy, phase and inbreeding.

use sweepcore_haplotypes::MAX_PLOIDY;

use super::contig::{Contig, LOOK_AHEAD};
use super::counts::SlotCounts;
use super::layout::LayoutCache;
use super::merge::{Merger, Position};
use crate::error::{Result, bail};
use crate::records::{Record, Row, slots};
use crate::{Calls, Options};

/// The fewest heterozygous calls, seen or expected, on which anything is judged.
const ENOUGH_CALLS: f64 = 30.0;
/// Calls are phased if no more than this share of the heterozygous ones lack phase.
const STRAY_SHARE: f64 = 0.1;
/// Lines are inbred if they have under this share of the expected heterozygous calls.
const INBRED_SHARE: f64 = 0.1;
/// Haploids that were called or imputed as diploids can have up to this share.
const HAPLOID_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Default)]
struct Heterozygotes {
    seen: f64,
    unphased: f64,
    /// Under random mating within the sample's population.
    expected: f64,
}

impl std::ops::AddAssign for Heterozygotes {
    fn add_assign(&mut self, other: Self) {
        self.seen += other.seen;
        self.unphased += other.unphased;
        self.expected += other.expected;
    }
}

#[derive(Default)]
pub struct Evidence {
    samples: Vec<Heterozygotes>,
    pub called_records: usize,
    with_slashes: usize,
    snps: usize,
    polarised: usize,
}

impl Evidence {
    pub fn new(samples: usize) -> Self {
        Self {
            samples: vec![Heterozygotes::default(); samples],
            ..Self::default()
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (total, &more) in self.samples.iter_mut().zip(&other.samples) {
            *total += more;
        }
        self.called_records += other.called_records;
        self.with_slashes += other.with_slashes;
        self.snps += other.snps;
        self.polarised += other.polarised;
    }

    fn total(&self) -> Heterozygotes {
        let mut total = Heterozygotes::default();
        self.samples.iter().for_each(|&sample| total += sample);
        total
    }

    fn unphased_sample(&self) -> Option<usize> {
        let mut samples = self.samples.iter();
        samples
            .position(|sample| sample.seen >= ENOUGH_CALLS && 2.0 * sample.unphased > sample.seen)
    }

    pub fn calls(&self) -> Calls {
        let total = self.total();
        if total.expected >= ENOUGH_CALLS && total.seen < INBRED_SHARE * total.expected {
            Calls::Inbred
        } else if total.unphased > STRAY_SHARE * total.seen
            || self.unphased_sample().is_some()
            || total.seen == 0.0 && 2 * self.with_slashes > self.called_records
        {
            Calls::Unphased
        } else {
            Calls::Phased
        }
    }

    /// Refuses only what is far from the decision, so that chance stops no read.
    pub fn check_agrees(&self, calls: Calls, names: &[String]) -> Result<()> {
        let total = self.total();
        let is_telling = total.seen >= ENOUGH_CALLS;
        match calls {
            Calls::Inbred if is_telling && 2.0 * total.seen > total.expected => bail!(
                "the samples are heterozygous here, but looked like inbred lines before; \
                 choose with --calls"
            ),
            Calls::Phased if is_telling && 2.0 * total.unphased > total.seen => {
                bail!("{}", super::track::PHASE_ENDS)
            }
            Calls::Phased => match self.unphased_sample() {
                Some(sample) => bail!("sample {}: {}", names[sample], super::track::PHASE_ENDS),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    pub fn any_polarised(&self) -> bool {
        self.polarised > 0
    }

    pub fn mostly_polarised(&self) -> bool {
        2 * self.polarised > self.snps
    }

    fn count_kinds<'a>(&mut self, records: impl Iterator<Item = &'a Record>) {
        for record in records {
            self.called_records += 1;
            self.with_slashes += usize::from(record.has(Row::Unphased) && !record.has(Row::Absent));
            if record.has_carriers() {
                self.snps += 1;
                self.polarised += usize::from(record.ancestral != 0);
            }
        }
    }
}

/// The chance that two of the members' copies differ. Also adds to `calls` the first slots
/// of their heterozygous calls, and the second slots of those among them that lack phase.
#[inline(always)]
fn heterozygosity(position: &Position, members: &[u64], calls: &mut [u64]) -> f64 {
    let (mut copies, mut carriers) = (0, 0);
    for (index, (&members, calls)) in members.iter().zip(calls).enumerate() {
        let called = position.called(index) & members;
        let [a, b, c] = position.alternates;
        let alternates = slots::word(a, index) | slots::word(b, index) | slots::word(c, index);
        copies += called.count_ones();
        carriers += (called & alternates).count_ones();
        let unphased = slots::any(slots::word(position.unphased, index), position.stride);
        // Haploids have no second slot among the members.
        let heterozygous = position.heterozygous(index) & members & members >> 1;
        *calls |= heterozygous | (heterozygous & unphased) << 1;
    }
    let pairs = f64::from(copies) * (f64::from(copies) - 1.0);
    2.0 * f64::from(carriers) * f64::from(copies - carriers) / pairs.max(1.0)
}

pub struct Survey {
    pub written_ploidy: Vec<u8>,
    pub evidence: Evidence,
}

impl Survey {
    pub fn of(contig: &Contig, layouts: &LayoutCache) -> Result<Self> {
        let ploidy = written_ploidy(contig, layouts.samples);
        let written = layouts.get(&ploidy, &ploidy)?;
        let (mut evidence, mut merger) = (Evidence::new(layouts.samples), Merger::default());
        evidence.count_kinds(contig.first_records().map(|(_, record)| record));
        let mut expected = vec![0.0; layouts.populations.len()];
        let mut counts = SlotCounts::new(layouts.samples);
        let variable = (contig.first_records()).filter(|(_, record)| record.has_carriers());
        for (table, record) in variable.take(LOOK_AHEAD) {
            if let Some(position) = merger.merge(table, &[*record], written.least_stride) {
                let populations = &written.with_stride(position.stride).populations;
                let calls = counts.new_row(position.stride);
                for (expected, members) in expected.iter_mut().zip(populations) {
                    *expected += heterozygosity(&position, &members.slots, calls);
                }
            }
        }
        let counts = counts.finish();
        for (members, expected) in layouts.populations.iter().zip(expected) {
            for &sample in members.iter().filter(|&&sample| ploidy[sample] > 1) {
                evidence.samples[sample] += Heterozygotes {
                    seen: counts.get(sample, 0).into(),
                    unphased: counts.get(sample, 1).into(),
                    expected,
                };
            }
        }
        Ok(Self {
            written_ploidy: ploidy,
            evidence,
        })
    }

    /// How many haplotypes each sample gives.
    pub fn counted_ploidy(
        &self,
        calls: Calls,
        options: &Options,
        is_sex_chromosome: bool,
    ) -> Vec<u8> {
        let mut ploidy = self.written_ploidy.clone();
        if calls == Calls::Inbred {
            ploidy.fill(1);
        }
        let mut named = Heterozygotes::default();
        (options.haploid.iter()).for_each(|&sample| named += self.evidence.samples[sample]);
        let could_be_haploid = named.seen < (HAPLOID_SHARE * named.expected).max(1.0);
        if could_be_haploid && (is_sex_chromosome || named.expected >= ENOUGH_CALLS) {
            options
                .haploid
                .iter()
                .for_each(|&sample| ploidy[sample] = 1);
        }
        ploidy
    }

    /// A stretch of homozygosity in an outbred sample could look the same, so these samples are
    /// only reported.
    pub fn seemingly_haploid(&self, counted_ploidy: &[u8]) -> Vec<usize> {
        let looks_haploid = |&sample: &usize| {
            let Heterozygotes { seen, expected, .. } = self.evidence.samples[sample];
            counted_ploidy[sample] > 1
                && expected >= 3.0 * ENOUGH_CALLS
                && seen < HAPLOID_SHARE * expected
        };
        (0..counted_ploidy.len()).filter(looks_haploid).collect()
    }
}

/// For each sample, the lowest ploidy that it has in a fifth of its calls or in a thousand.
fn written_ploidy(contig: &Contig, samples: usize) -> Vec<u8> {
    if (contig.first_records()).all(|(_, record)| record.stride == 2 && !record.has(Row::Absent)) {
        return vec![2; samples];
    }
    // A call that starts with an allele counts in each slot that it fills.
    let mut counts = SlotCounts::new(samples);
    for (table, record) in contig.first_records() {
        let stride = usize::from(record.stride);
        let (missing, absent) = (
            table.row(record, Row::Missing),
            table.row(record, Row::Absent),
        );
        for (index, word) in counts.new_row(stride).iter_mut().enumerate() {
            let (missing, absent) = (slots::word(missing, index), slots::word(absent, index));
            *word = slots::spread(!(missing | absent), stride) & !absent;
        }
    }
    let counts = counts.finish();
    let lowest = (0..samples).map(|sample| {
        let at_least = |ploidy: u8| counts.get(sample, usize::from(ploidy) - 1);
        (1..=MAX_PLOIDY).find(|&ploidy| {
            let count = at_least(ploidy).saturating_sub(at_least(ploidy + 1));
            count > 0 && (5 * count >= at_least(1) || count >= 1000)
        })
    });
    let lowest: Vec<_> = lowest.collect();
    let usual = lowest.iter().flatten().copied().max().unwrap_or(2);
    (lowest.iter().map(|ploidy| ploidy.unwrap_or(usual))).collect()
}
