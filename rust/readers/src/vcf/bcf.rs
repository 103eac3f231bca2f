//! BCF 2 records.

use fearless_simd::{Simd, dispatch};
use sweepcore_haplotypes::Cancel;

use super::Decoded;
use super::header::{self, Header};
use super::typed::{CHARACTER, Cursor, INT8, Values, damaged};
use crate::bytes::lanes::{equal, load, lowest};
use crate::bytes::{MAX_RECORD_BYTES, Stream, record_too_long};
use crate::error::{Result, bail, invalid};
use crate::records::{
    Encoder, PHASE_SET_KEYS, Settings, Status, ancestral_base, code, phase_set_name,
};

const MISSING_INT8: u8 = 0x80;

pub fn read_header(stream: &mut Stream, cancel: &Cancel) -> Result<Header> {
    let mut start = Cursor(stream.peek(9, cancel)?);
    if start.take(5)?[3] != 2 {
        bail!("only version 2 of BCF is read");
    }
    let end = 9 + start.word()? as usize;
    header::check_length(end)?;
    let header = Header::parse(stream.peek(end, cancel)?.get(9..end).ok_or_else(damaged)?)?;
    stream.consume(end);
    Ok(header)
}

/// The lengths of the shared and the per-sample part of the next record.
#[inline(always)]
fn lengths(bytes: &mut Cursor) -> Result<(usize, usize)> {
    Ok((bytes.word()? as usize, bytes.word()? as usize))
}

/// A record that claims to be past the limit is not waited for, but left for `decode` to refuse.
pub fn whole_records(bytes: &[u8], _known: usize) -> usize {
    let mut end = 0;
    while let Ok((shared, calls)) = lengths(&mut Cursor(&bytes[end..])) {
        match 8 + shared + calls {
            length if length > MAX_RECORD_BYTES => return end + 8,
            length if end + length > bytes.len() => break,
            length => end += length,
        }
    }
    end
}

pub fn decode(piece: &[u8], header: &Header, settings: &Settings) -> Decoded {
    let key = |name| header.keys.number(name).map(|number| number as i32);
    let [ps, pid, psl] = PHASE_SET_KEYS;
    let mut decoder = Decoder {
        encoder: Encoder::new(settings),
        header,
        contig: None,
        ancestral: key("AA").filter(|_| settings.reads_ancestral()),
        format: ["GT", "DP", "GQ", ps, pid, psl].map(key),
        records: 0,
    };
    let read = dispatch!(settings.level, simd => decoder.read_records(simd, Cursor(piece)));
    (read.map(|()| decoder.encoder.table), decoder.records)
}

struct Decoder<'a> {
    encoder: Encoder<'a>,
    header: &'a Header,
    contig: Option<u32>,
    ancestral: Option<i32>,
    /// The numbers of GT, DP, GQ and the keys of phase sets.
    format: [Option<i32>; 6],
    records: u64,
}

impl Decoder<'_> {
    #[inline(always)]
    fn read_records<S: Simd>(&mut self, simd: S, mut bytes: Cursor) -> Result<()> {
        while !bytes.0.is_empty() {
            self.records += 1;
            let (shared, calls) = lengths(&mut bytes)?;
            if 8 + shared + calls > MAX_RECORD_BYTES {
                return Err(record_too_long());
            }
            self.read(
                simd,
                Cursor(bytes.take(shared)?),
                Cursor(bytes.take(calls)?),
            )?;
        }
        Ok(())
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, mut shared: Cursor, calls: Cursor) -> Result<()> {
        let (contig, start, length) = (shared.word()?, shared.word()? as i32, shared.word()?);
        let (_quality, counts, sample_counts) = (shared.word()?, shared.word()?, shared.word()?);
        if self.contig != Some(contig) {
            let name = self.header.contigs.name(contig as usize);
            let name = name.ok_or_else(|| invalid!("the contig is not in the header"))?;
            self.encoder.set_contig(name.into(), self.records);
            self.contig = Some(contig);
        }
        if (sample_counts & 0xff_ffff) as usize != self.header.samples.len() {
            bail!("the number of samples differs from the header's");
        }
        let (_id, reference) = (shared.values(1)?, shared.values(1)?.bytes);
        self.read_alleles(reference, &mut shared, counts >> 16)?;
        // PASS is always the first key, and a missing value stands for `.`.
        let filters = shared.values(1)?;
        let passed = (0..filters.each).all(|index| filters.number(index).unwrap_or(0) == 0);
        let is_block = self.encoder.alleles.status == Status::Invariant;
        let end = f64::from(start) + f64::from(if is_block { length.max(1) } else { 1 });
        if !self.encoder.begin(start.into(), end, passed)?
            || !self.read_calls(simd, calls, sample_counts >> 24)?
        {
            return Ok(());
        }
        let mut ancestral = 0;
        for _ in 0..self.ancestral.map_or(0, |_| counts & 0xffff) {
            let (key, value) = (shared.integer()?, shared.values(1)?);
            if Some(key) == self.ancestral {
                ancestral = ancestral_base(value.text(0), reference.len());
                break;
            }
        }
        self.encoder.finish(simd, ancestral)
    }

    #[inline(always)]
    fn read_alleles(&mut self, reference: &[u8], shared: &mut Cursor, count: u32) -> Result<()> {
        let (mut again, mut last) = (Cursor(shared.0), &[][..]);
        for _ in 1..count {
            last = shared.values(1)?.bytes;
        }
        if count == 2 && self.encoder.alleles.read_snp(reference, last) {
            return Ok(());
        }
        // An empty string stands for `.`.
        let alternates = (1..count).map(|_| match again.values(1) {
            Ok(allele) if !allele.bytes.is_empty() => allele.bytes,
            _ => b".",
        });
        self.encoder.alleles.read(reference, alternates)
    }

    /// Fills the encoder's codes, and says whether the record has genotypes.
    #[inline(always)]
    fn read_calls<S: Simd>(&mut self, simd: S, mut calls: Cursor, keys: u32) -> Result<bool> {
        let (samples, encoder) = (self.header.samples.len(), &mut self.encoder);
        let mut fields = [None; 6];
        for _ in 0..keys {
            let (key, values) = (calls.integer()?, calls.values(samples)?);
            if let Some(place) = self.format.iter().position(|&known| known == Some(key)) {
                fields[place] = Some(values).filter(|values| !values.bytes.is_empty());
            }
        }
        let [Some(genotypes), depths, qualities, phase_sets @ ..] = &fields else {
            return Ok(false);
        };
        encoder.set_ploidy(genotypes.each)?;
        let is_as_ours = genotypes.kind == INT8 && genotypes.each == encoder.stride;
        if is_as_ours && memchr::memchr(MISSING_INT8, genotypes.bytes).is_none() {
            encoder.codes[..genotypes.bytes.len()].copy_from_slice(genotypes.bytes);
        } else {
            recode(genotypes, encoder);
        }
        encoder.table.has_depth |= depths.is_some();
        encoder.table.has_quality |= qualities.is_some();
        if let Some(depths) = depths {
            check_depths(simd, depths, encoder);
        }
        if let Some(qualities) = qualities.filter(|_| encoder.settings.depth.min_gq.is_some()) {
            for (sample, quality) in qualities.first_numbers(samples) {
                encoder.check_quality(sample, quality);
            }
        }
        if let Some(names) = phase_sets.iter().flatten().next() {
            read_phase_sets(names, encoder);
        }
        Ok(true)
    }
}

/// BCF 2.1 pads a short call with missing values, where 2.2 has a mark for its end.
fn recode(genotypes: &Values, encoder: &mut Encoder) {
    let calls = encoder.codes.chunks_exact_mut(encoder.stride);
    for (sample, call) in calls.take(encoder.settings.samples).enumerate() {
        for (slot, copy) in call.iter_mut().enumerate() {
            let stored =
                (slot < genotypes.each).then(|| genotypes.number(sample * genotypes.each + slot));
            *copy = match stored.flatten() {
                Some(stored @ 2..) => code::of_allele(stored as usize / 2 - 1) | stored as u8 & 1,
                None if slot > 0 => code::ABSENT,
                _ => code::MISSING,
            };
        }
    }
}

#[inline(always)]
fn check_depths<S: Simd>(simd: S, depths: &Values, encoder: &mut Encoder) {
    let samples = encoder.settings.samples;
    if encoder.settings.depth.bounds_depth() {
        for (sample, depth) in depths.first_numbers(samples) {
            encoder.check_depth(sample, depth);
        }
        return;
    }
    // Only a DP of 0 matters, and that starts with a byte of 0.
    let width = depths.bytes.len() / samples;
    let firsts = if width == 2 { u64::MAX / 3 } else { u64::MAX };
    for start in (0..depths.bytes.len()).step_by(64) {
        let inside = lowest(depths.bytes.len() - start) & firsts;
        let zeros = equal(load(simd, depths.bytes, start), 0) & inside;
        for offset in sweepcore_haplotypes::bits::ones_in_word(zeros) {
            let sample = (start + offset) / width;
            if depths.number(sample * depths.each) == Some(0) {
                encoder.check_depth(sample, 0);
            }
        }
    }
}

fn read_phase_sets(names: &Values, encoder: &mut Encoder) {
    for sample in 0..encoder.settings.samples {
        let name = || match names.kind {
            CHARACTER => phase_set_name(names.text(sample)),
            _ => names.number(sample * names.each).map(|name| name as u64),
        };
        if encoder.needs_phase_set(sample)
            && let Some(name) = name()
        {
            encoder.set_phase_set(sample, name);
        }
    }
}
