//! The FORMAT and sample columns of VCF lines.

use fearless_simd::Simd;
use sweepcore_haplotypes::bits;

use super::columns::{Columns, field, nth_field};
use super::genotypes::{read_any, read_heads};
use crate::bytes::lanes::{Field, padded};
use crate::bytes::text::{count, parse_whole, same_short};
use crate::error::{Error, Result, bail, quoted};
use crate::records::{Encoder, PHASE_SET_KEYS, phase_set_name};

/// Where the keys that matter are in a FORMAT.
#[derive(Default)]
struct Format<'a> {
    text: &'a [u8],
    keys: usize,
    has_genotype: bool,
    depth: Option<usize>,
    quality: Option<usize>,
    phase_set: Option<usize>,
}

impl<'a> Format<'a> {
    fn parse(text: &'a [u8]) -> Result<Self> {
        let place = |key: &str| place_of(key, text);
        if place("GT").is_some_and(|place| place > 0) {
            bail!("GT must come first in FORMAT, which is {}", quoted(text));
        } else if place("").is_some() {
            bail!("FORMAT {} has an empty key", quoted(text));
        }
        Ok(Self {
            text,
            keys: count(b':', text) + 1,
            has_genotype: place("GT").is_some(),
            depth: place("DP"),
            quality: place("GQ"),
            phase_set: PHASE_SET_KEYS.into_iter().find_map(place),
        })
    }
}

fn place_of(key: &str, format: &[u8]) -> Option<usize> {
    let mut keys = format.split(|&byte| byte == b':');
    keys.position(|other| other == key.as_bytes())
}

/// The longest LEN, which since VCF 4.5 may stand for the END of a reference block; or 0.
pub fn block_length(format: &[u8], calls: &[u8]) -> u64 {
    let longest = |place| {
        let columns = calls.split(|&byte| byte == b'\t');
        (columns.filter_map(|column| parse_whole(nth_field(column, place)))).max()
    };
    place_of("LEN", format).and_then(longest).unwrap_or(0)
}

pub struct SampleReader<'a> {
    names: &'a [String],
    format: Format<'a>,
    columns: Columns,
    /// The first four bytes of each column.
    heads: Vec<[u8; 4]>,
}

impl<'a> SampleReader<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self {
            names,
            format: Format::default(),
            columns: Columns::default(),
            heads: vec![],
        }
    }

    /// Fills the encoder's codes, and says whether the record has genotypes.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        format: &'a [u8],
        calls: Field,
        encoder: &mut Encoder,
    ) -> Result<bool> {
        if self.format.keys == 0 || !same_short(format, self.format.text) {
            self.format = Format::parse(format)?;
            encoder.table.has_depth |= self.format.depth.is_some();
            encoder.table.has_quality |= self.format.quality.is_some();
        }
        let (samples, keys) = (self.names.len(), self.format.keys);
        encoder.set_ploidy(2)?;
        if keys == 1 && self.format.has_genotype && calls.length + 1 == 4 * samples {
            let mut unread = 0;
            for (group, codes) in encoder.codes.as_chunks_mut().0.iter_mut().enumerate() {
                let heads = &calls.onwards[128 * group..];
                unread |= read_heads::<S, true>(simd, heads, samples - 32 * group, codes);
            }
            if unread == 0 {
                return Ok(true);
            }
        }
        let wants_zeros = self.format.depth.is_some() && !encoder.settings.depth.bounds_depth();
        if !self.columns.find(simd, calls, samples, wants_zeros) {
            bail!("the number of samples differs from the header's");
        } else if self.columns.colons > samples * (keys - 1) {
            bail!("a sample has more fields than FORMAT lists");
        }
        if self.format.has_genotype {
            self.read_genotypes(simd, calls, encoder)?;
            self.read_fields(simd, calls, encoder)?;
        }
        Ok(self.format.has_genotype)
    }

    #[inline(always)]
    fn read_genotypes<S: Simd>(
        &mut self,
        simd: S,
        calls: Field,
        encoder: &mut Encoder,
    ) -> Result<()> {
        let samples = self.names.len();
        self.heads.resize(samples.next_multiple_of(32), [0; 4]);
        for (head, &start) in self.heads.iter_mut().zip(self.columns.starts(samples)) {
            *head = match calls.onwards.get(start as usize..start as usize + 4) {
                Some(&[a, b, c, d]) => [a, b, c, d],
                _ => padded(calls.onwards, start as usize),
            };
        }
        // The last column is made to end as the others do.
        let last = self.columns.get(calls, samples - 1);
        if let Some(end) = self.heads[samples - 1].get_mut(last.length) {
            *end = b'\t';
        }
        for (group, heads) in self.heads.chunks_exact(32).enumerate() {
            let (first, codes) = (32 * group, &mut encoder.codes.as_chunks_mut().0[group]);
            let unread = read_heads::<S, false>(simd, heads.as_flattened(), samples - first, codes);
            for slot in bits::ones_in_word(unread) {
                if self.read_one(first + slot / 2, calls, encoder)? {
                    return self.read_polyploids(calls, encoder);
                }
            }
        }
        Ok(())
    }

    /// Says whether the call needed more slots, which loses the calls before it.
    #[inline(never)]
    fn read_one(&self, sample: usize, calls: Field, encoder: &mut Encoder) -> Result<bool> {
        let genotype = nth_field(self.columns.get(calls, sample).bytes(), 0);
        let (alleles, stride) = (encoder.alleles.rows.len(), encoder.stride);
        let named = |error| self.named(sample, error);
        let ploidy = read_any(genotype, alleles, encoder.call(sample)).map_err(named)?;
        if ploidy > stride {
            encoder.set_ploidy(ploidy).map_err(named)?;
        }
        Ok(ploidy > stride)
    }

    fn read_polyploids(&self, calls: Field, encoder: &mut Encoder) -> Result<()> {
        let mut sample = 0;
        while sample < self.names.len() {
            let starts_again = self.read_one(sample, calls, encoder)?;
            sample = if starts_again { 0 } else { sample + 1 };
        }
        Ok(())
    }

    #[inline(always)]
    fn read_fields<S: Simd>(&self, simd: S, calls: Field, encoder: &mut Encoder) -> Result<()> {
        let (bounds, format) = (encoder.settings.depth, &self.format);
        // Without bounds only a DP of 0 matters.
        for &sample in &self.columns.with_zero {
            if let Some(place) = format.depth
                && matches!(field(simd, self.columns.get(calls, sample), place), b"0")
            {
                encoder.check_depth(sample, 0);
            }
        }
        let depth = format.depth.filter(|_| bounds.bounds_depth());
        let quality = format.quality.filter(|_| bounds.min_gq.is_some());
        if depth.or(quality).or(format.phase_set).is_none() {
            return Ok(());
        }
        for sample in 0..self.names.len() {
            let column = self.columns.get(calls, sample);
            if let Some(place) = depth
                && let Some(depth) = self.number(sample, field(simd, column, place))?
            {
                encoder.check_depth(sample, depth);
            }
            if let Some(place) = quality
                && let Some(quality) = self.number(sample, field(simd, column, place))?
            {
                encoder.check_quality(sample, quality);
            }
            if let Some(place) = format.phase_set
                && encoder.needs_phase_set(sample)
                && let Some(name) = phase_set_name(field(simd, column, place))
            {
                encoder.set_phase_set(sample, name);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn number(&self, sample: usize, text: &[u8]) -> Result<Option<i32>> {
        match parse_whole(text) {
            Some(whole) => Ok(Some(whole.try_into().unwrap_or(i32::MAX))),
            None if matches!(text, b"" | b".") => Ok(None),
            None => truncated(text).map_err(|error| self.named(sample, error)),
        }
    }

    #[cold]
    fn named(&self, sample: usize, error: Error) -> Error {
        error.at(&format!("sample {}", self.names[sample]))
    }
}

fn truncated(text: &[u8]) -> Result<Option<i32>> {
    match fast_float2::parse::<f64, _>(text) {
        // Negative values are missing, as they are in BCF and Zarr.
        Ok(value) => Ok((value >= 0.0).then_some(value as i32)),
        Err(_) => bail!("DP and GQ must be numbers, not {}", quoted(text)),
    }
}
