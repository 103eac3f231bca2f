//! Records, with their calls packed into rows of bits.

use std::ops::Range;
use std::sync::Arc;

use sweepcore_haplotypes::bits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// Not in the region, but a sign of how far apart records lie beside it.
    Beside,
    /// Not in the region, and of no use.
    #[default]
    Outside,
    Filtered,
    NoGenotypes,
    /// No alternative allele is listed.
    Invariant,
    /// Some alternative allele concerns the base at this position.
    Snp,
    /// Every alternative allele is an indel or the like.
    Other,
}

/// What the fixed columns show, in the region or not. At one position the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listed {
    #[default]
    Failed,
    Invariant,
    /// Invariant, with an END or LEN that reaches past REF.
    Block,
    Variant,
}

/// The sets of allele copies that a record tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Alternate0,
    Alternate1,
    Alternate2,
    /// Carriers of an indel or the like, who have the reference base at this position.
    Indel,
    /// Carriers of an allele that deletes or hides the base. They are among the missing too.
    Hidden,
    Missing,
    /// Slots beyond a call's ploidy.
    Absent,
    /// Slots of calls without chromosome-wide phase.
    Unphased,
}

impl Row {
    pub const COUNT: usize = 8;
    pub const ALTERNATES: [Self; 3] = [Self::Alternate0, Self::Alternate1, Self::Alternate2];
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// 0-based; `end` is past the last base that the record vouches for.
    pub start: f64,
    pub end: f64,
    pub status: Status,
    pub listed: Listed,
    /// How many more like it are folded into it.
    pub repeats: u16,
    pub reference: u8,
    /// 0 when unknown.
    pub ancestral: u8,
    /// The base of each of [`Row::ALTERNATES`], or 0.
    pub alternates: [u8; 3],
    /// Slots for each sample: a power of two, at least 2.
    pub stride: u8,
    /// A bit for each [`Row`] that is stored; the others are empty.
    pub(super) rows: u8,
    pub(super) offset: u32,
}

// Reading narrow files is measurably slower with larger records.
const _: () = assert!(size_of::<Record>() == 32);

#[inline(always)]
pub(super) fn offset(words: usize) -> u32 {
    u32::try_from(words).expect("a table is under 32 GiB")
}

impl Record {
    #[inline(always)]
    pub fn has(&self, row: Row) -> bool {
        self.rows >> row as u8 & 1 == 1
    }

    pub fn has_carriers(&self) -> bool {
        Row::ALTERNATES.iter().any(|&row| self.has(row))
    }

    pub fn has_calls(&self) -> bool {
        self.stride > 0
    }
}

/// A heterozygous call whose phase holds within the named set only.
#[derive(Clone, Copy, Debug)]
pub struct PhaseSet {
    pub record: usize,
    pub sample: usize,
    pub name: u64,
}

#[derive(Clone, Debug)]
pub struct ContigRun {
    pub name: Arc<str>,
    /// Whether the region, if there is one, is on this contig.
    pub wanted: bool,
    /// The line or record with which the run starts.
    pub number: u64,
    first: usize,
}

/// Consecutive records, with their rows packed one after another.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub samples: usize,
    pub records: Vec<Record>,
    pub(super) words: Vec<u64>,
    contigs: Vec<ContigRun>,
    pub phase_sets: Vec<PhaseSet>,
    pub rejected_calls: u64,
    pub has_depth: bool,
    pub has_quality: bool,
    /// Whether any record is [`Status::Outside`] or [`Status::Beside`].
    pub has_outsiders: bool,
    /// The last line, if the input ends in it with no line end.
    pub unterminated: Option<u64>,
}

impl Table {
    pub fn new(samples: usize) -> Self {
        Self {
            samples,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn words_of(&self, record: &Record, row: Row) -> Range<usize> {
        let width = bits::words_for(self.samples * usize::from(record.stride));
        let earlier = (record.rows & ((1 << row as u8) - 1)).count_ones() as usize;
        let start = record.offset as usize + earlier * width;
        start..start + width
    }

    /// One bit for each slot of each sample; an empty slice if none is set.
    #[inline(always)]
    pub fn row(&self, record: &Record, row: Row) -> &[u64] {
        if record.has(row) {
            &self.words[self.words_of(record, row)]
        } else {
            &[]
        }
    }

    /// A record with a [`PhaseSet`] always stores its unphased row.
    pub fn unphase(&mut self, call: PhaseSet) {
        let record = self.records[call.record];
        let words = self.words_of(&record, Row::Unphased);
        let slot = call.sample * usize::from(record.stride) + 1;
        bits::set(&mut self.words[words], slot);
    }

    pub(super) fn start_run(&mut self, name: Arc<str>, wanted: bool, number: u64) {
        self.contigs.push(ContigRun {
            name,
            wanted,
            number,
            first: self.records.len(),
        });
    }

    /// Takes the count of lines or records before the table's.
    pub fn renumber(&mut self, earlier: u64) {
        let starts = self.contigs.iter_mut().map(|run| &mut run.number);
        (starts.chain(&mut self.unterminated)).for_each(|number| *number += earlier);
    }

    pub fn contig_runs(&self) -> impl Iterator<Item = (&ContigRun, Range<usize>)> {
        let ends = self.contigs.iter().skip(1).map(|run| run.first);
        let runs = self.contigs.iter().zip(ends.chain([self.records.len()]));
        runs.map(|(run, end)| (run, run.first..end))
    }

    fn offset_of(&self, index: usize) -> usize {
        (self.records.get(index)).map_or(self.words.len(), |record| record.offset as usize)
    }

    #[inline]
    pub(super) fn rows_of(&self, index: usize) -> &[u64] {
        &self.words[self.offset_of(index)..self.offset_of(index + 1)]
    }

    pub fn extend(&mut self, other: &Self, indices: Range<usize>) {
        let words = other.offset_of(indices.start)..other.offset_of(indices.end);
        let moved = |record: &Record| Record {
            offset: offset(record.offset as usize - words.start + self.words.len()),
            ..*record
        };
        self.records
            .extend(other.records[indices].iter().map(moved));
        self.words.extend_from_slice(&other.words[words]);
    }

    pub fn part(&self, indices: Range<usize>) -> Self {
        let mut part = Self::new(self.samples);
        part.extend(self, indices);
        part
    }

    /// The memory that a record takes.
    pub fn bytes(&self, index: usize) -> usize {
        size_of::<Record>() + size_of_val(self.rows_of(index))
    }
}
