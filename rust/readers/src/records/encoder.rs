//! Packs the calls of one record after another into a [`Table`].

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use fearless_simd::{Level, prelude::*, u8x64};
use sweepcore_haplotypes::{MAX_PLOIDY, bits, simd};

use super::table::offset;
use super::{
    Alleles, Listed, MAX_POSITION, PhaseSet, Record, Row, Status, Table, code, slots, unsorted,
};
use crate::bytes::lanes::equal;
use crate::error::{Result, bail};
use crate::names::same_contig;
use crate::{Ancestral, Depth, Options, Region};

/// The FORMAT keys that name a phase set, in order of preference.
pub const PHASE_SET_KEYS: [&str; 3] = ["PS", "PID", "PSL"];

/// PSL has a name for each allele, of which the first that is given counts.
pub fn phase_set_name(text: &[u8]) -> Option<u64> {
    let mut names = text.split(|&byte| byte == b',');
    let mut hasher = DefaultHasher::new();
    hasher.write(names.find(|name| !matches!(*name, b"" | b"."))?);
    Some(hasher.finish())
}

/// The options that act while records are decoded.
#[derive(Clone, Debug)]
pub struct Settings {
    pub samples: usize,
    pub region: Option<Region>,
    /// Whether a contig may differ from the region's in its `chr` prefix.
    pub loose_names: bool,
    pub depth: Depth,
    pub ancestral: Ancestral,
    pub level: Level,
}

impl Settings {
    pub fn new(samples: usize, options: &Options) -> Self {
        Self {
            samples,
            region: options.region.clone(),
            loose_names: true,
            depth: options.depth,
            ancestral: options.ancestral.clone(),
            level: simd::level(),
        }
    }

    #[inline(always)]
    pub fn reads_ancestral(&self) -> bool {
        matches!(self.ancestral, Ancestral::Info)
    }

    fn wants(&self, contig: &str) -> bool {
        self.region.as_ref().is_none_or(|region| {
            region.contig == contig || self.loose_names && same_contig(&region.contig, contig)
        })
    }
}

/// A format sets the contig and `alleles`, calls [`Self::begin`], and, if that says so, fills
/// `codes` and calls [`Self::finish`].
pub struct Encoder<'a> {
    pub settings: &'a Settings,
    pub table: Table,
    pub alleles: Alleles,
    /// `stride` [`code`]s for each sample, then padding up to a whole word of slots.
    pub codes: Vec<u8>,
    pub stride: usize,
    contig: Arc<str>,
    contig_wanted: bool,
    last_start: f64,
    rows: [Vec<u64>; Row::COUNT],
    /// A bit for each of `rows` that is in use.
    filled: u8,
}

impl<'a> Encoder<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            table: Table::new(settings.samples),
            alleles: Alleles::default(),
            codes: vec![],
            stride: 0,
            contig: Arc::default(),
            contig_wanted: false,
            last_start: f64::NEG_INFINITY,
            rows: Default::default(),
            filled: 0,
        }
    }

    /// Takes the number of the contig's first line or record.
    pub fn set_contig(&mut self, name: Arc<str>, number: u64) {
        self.contig_wanted = self.settings.wants(&name);
        self.table
            .start_run(name.clone(), self.contig_wanted, number);
        (self.contig, self.last_start) = (name, f64::NEG_INFINITY);
    }

    /// Adds a record, and says whether its calls are needed.
    #[inline(always)]
    pub fn begin(&mut self, start: f64, end: f64, passed: bool) -> Result<bool> {
        if end > MAX_POSITION as f64 {
            bail!("the position is past the limit of {MAX_POSITION}");
        } else if start < self.last_start {
            return Err(unsorted(&self.contig, start, self.last_start));
        }
        self.last_start = start;
        let overlaps = |region: &Region| end > region.bases.start && start < region.bases.end;
        // Position 0 stands for a telomere, and has no base.
        let is_inside = self.settings.region.as_ref().is_none_or(overlaps);
        let status = match (is_inside, passed) {
            _ if !self.contig_wanted || start < 0.0 => Status::Outside,
            (false, false) => Status::Outside,
            (false, true) => Status::Beside,
            (true, false) => Status::Filtered,
            (true, true) => Status::NoGenotypes,
        };
        let listed = match self.alleles.status {
            _ if !passed => Listed::Failed,
            Status::Invariant if end - start > self.alleles.length as f64 => Listed::Block,
            Status::Invariant => Listed::Invariant,
            _ => Listed::Variant,
        };
        self.table.has_outsiders |= matches!(status, Status::Outside | Status::Beside);
        self.table.records.push(Record {
            start,
            end,
            status,
            listed,
            offset: offset(self.table.words.len()),
            ..Record::default()
        });
        Ok(status == Status::NoGenotypes && self.settings.samples > 0)
    }

    /// Sizes `codes` for calls of up to `ploidy` copies.
    #[inline(always)]
    pub fn set_ploidy(&mut self, ploidy: usize) -> Result<()> {
        if ploidy > MAX_PLOIDY.into() {
            bail!("a call has {ploidy} alleles, and the limit on ploidy is {MAX_PLOIDY}");
        }
        let stride = ploidy.max(2).next_power_of_two();
        if stride != self.stride {
            self.set_stride(stride);
        }
        Ok(())
    }

    #[cold]
    fn set_stride(&mut self, stride: usize) {
        let width = bits::words_for(self.settings.samples * stride);
        self.stride = stride;
        self.codes.clear();
        self.codes.resize(width * 64, code::PADDING);
        self.rows.iter_mut().for_each(|row| row.resize(width, 0));
    }

    #[inline(always)]
    pub fn call(&mut self, sample: usize) -> &mut [u8] {
        &mut self.codes[sample * self.stride..][..self.stride]
    }

    /// Makes a call missing if its DP is out of bounds, or is 0 under a reference call as GATK
    /// writes it. One with phase was imputed, and a `min_dp` of 0 asks for them all.
    #[inline(always)]
    pub fn check_depth(&mut self, sample: usize, depth: i32) {
        let Depth { min_dp, max_dp, .. } = self.settings.depth;
        let is_empty = |call: &[u8]| code::is_reference(call) && !code::is_phased(call);
        if min_dp.is_some_and(|least| depth < least)
            || max_dp.is_some_and(|most| depth > most)
            || depth == 0 && min_dp.is_none() && is_empty(self.call(sample))
        {
            self.reject(sample);
        }
    }

    #[inline(always)]
    pub fn check_quality(&mut self, sample: usize, quality: i32) {
        if (self.settings.depth.min_gq).is_some_and(|least| quality < least) {
            self.reject(sample);
        }
    }

    fn reject(&mut self, sample: usize) {
        self.table.rejected_calls += u64::from(self.call(sample)[0] >= code::REFERENCE);
        for copy in self.call(sample) {
            if *copy != code::ABSENT {
                *copy = code::MISSING;
            }
        }
    }

    /// Only the phase of a heterozygous call matters.
    #[inline(always)]
    pub fn needs_phase_set(&mut self, sample: usize) -> bool {
        let call = self.call(sample);
        code::is_phased(call) && code::is_heterozygous(call)
    }

    pub fn set_phase_set(&mut self, sample: usize, name: u64) {
        let record = self.table.records.len() - 1;
        self.filled |= 1 << Row::Unphased as u8;
        self.table.phase_sets.push(PhaseSet {
            record,
            sample,
            name,
        });
    }

    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, ancestral: u8) -> Result<()> {
        self.pack(simd)?;
        let record = self.table.records.last_mut().expect("a record was begun");
        record.status = self.alleles.status;
        record.reference = self.alleles.reference;
        record.alternates = self.alleles.alternates;
        record.ancestral = match self.settings.ancestral {
            Ancestral::Reference => self.alleles.reference,
            _ => ancestral,
        };
        record.stride = self.stride as u8;
        record.rows = std::mem::take(&mut self.filled);
        for row in bits::ones_in_word(record.rows.into()) {
            self.table.words.extend_from_slice(&self.rows[row]);
        }
        Ok(())
    }

    /// Overwrites the rows that most records have, and leaves the others to `pack_rare`.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S) -> Result<()> {
        let later_slots = !slots::firsts(self.stride);
        let is_snp = self.alleles.rows[1] == Some(Row::Alternate0);
        let words = self.codes.as_chunks::<64>().0;
        let [first, _, _, _, _, missing, absent, unphased] = &mut self.rows;
        let (first, missing) = (&mut first[..words.len()], &mut missing[..words.len()]);
        let (absent, unphased) = (&mut absent[..words.len()], &mut unphased[..words.len()]);
        let (mut any, mut rare) = ([0; 4], 0);
        for (index, codes) in words.iter().enumerate() {
            let codes = u8x64::load_array_ref(simd, codes);
            let alleles = codes & !code::PHASED;
            let found = [
                if is_snp {
                    equal(alleles, code::of_allele(1))
                } else {
                    0
                },
                equal(alleles, code::MISSING),
                equal(alleles, code::ABSENT & !code::PHASED),
                codes.simd_eq(alleles).to_bitmask() & later_slots,
            ];
            [first[index], missing[index], absent[index], unphased[index]] = found;
            any = [
                any[0] | found[0],
                any[1] | found[1],
                any[2] | found[2],
                any[3] | found[3],
            ];
            rare |= !(equal(alleles, code::REFERENCE) | found[0] | found[1] | found[2]);
        }
        let rows = [Row::Alternate0, Row::Missing, Row::Absent, Row::Unphased];
        for (row, any) in rows.into_iter().zip(any) {
            self.filled |= u8::from(any != 0) << row as u8;
        }
        if rare != 0 {
            self.pack_rare(simd, is_snp)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn pack_rare<S: Simd>(&mut self, simd: S, is_snp: bool) -> Result<()> {
        for row in [Row::Alternate1, Row::Alternate2, Row::Indel, Row::Hidden] {
            self.rows[row as usize].fill(0);
        }
        let least = code::of_allele(1 + usize::from(is_snp));
        for (index, codes) in self.codes.as_chunks::<64>().0.iter().enumerate() {
            let alleles = u8x64::load_array_ref(simd, codes) & !code::PHASED;
            let mut rest =
                alleles.simd_ge(least).to_bitmask() & !self.rows[Row::Absent as usize][index];
            while rest != 0 {
                let found = codes[rest.trailing_zeros() as usize] & !code::PHASED;
                let (allele, carriers) = (usize::from(found / 2 - 1), equal(alleles, found));
                let Some(&row) = self.alleles.rows.get(allele) else {
                    bail!("a GT names allele {allele}, which ALT does not list");
                };
                let also = (row == Some(Row::Hidden)).then_some(Row::Missing);
                for row in row.into_iter().chain(also) {
                    self.rows[row as usize][index] |= carriers;
                    self.filled |= 1 << row as u8;
                }
                rest &= !carriers;
            }
        }
        Ok(())
    }
}
