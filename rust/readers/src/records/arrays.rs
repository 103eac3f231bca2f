//! Records from arrays, such as those of VCF Zarr and tree sequences.

use fearless_simd::dispatch;
use sweepcore_haplotypes::Cancel;

use super::{Encoder, Numbering, Settings, Source, Table, ancestral_base, code};
use crate::Options;
use crate::error::{Result, bail};

/// Consecutive records of one contig. Optional arrays are empty when not there.
#[derive(Clone, Debug, Default)]
pub struct ArrayBlock {
    pub contig: String,
    /// The 0-based, half-open bases that each record vouches for.
    pub starts: Vec<f64>,
    pub ends: Vec<f64>,
    /// Each record's alleles, the reference first, joined by commas.
    pub alleles: Vec<String>,
    pub passed: Vec<bool>,
    /// Optional: each record's ancestral allele.
    pub ancestral: Vec<String>,
    pub ploidy: usize,
    /// Records × samples × ploidy: an allele's index, -1 for missing, or -2 for padding.
    pub genotypes: Vec<i8>,
    /// Records × samples.
    pub phased: Vec<bool>,
    /// Optional, records × samples, and negative where missing.
    pub depths: Vec<i32>,
    pub qualities: Vec<i32>,
    pub phase_sets: Vec<i32>,
}

impl ArrayBlock {
    fn check_shapes(&self, samples: usize) -> Result<()> {
        let (records, calls) = (self.starts.len(), self.starts.len() * samples);
        let optional = [&self.depths, &self.qualities, &self.phase_sets];
        if [self.ends.len(), self.alleles.len(), self.passed.len()] != [records; 3]
            || ![0, records].contains(&self.ancestral.len())
            || self.ploidy == 0
            || self.genotypes.len() != calls * self.ploidy
            || self.phased.len() != calls
            || (optional.iter()).any(|values| ![0, calls].contains(&values.len()))
        {
            bail!("the arrays differ in their numbers of records or samples");
        } else if !(self.starts.iter().zip(&self.ends)).all(|(start, end)| start < end) {
            bail!("a record has no valid position");
        }
        Ok(())
    }

    fn encode(&self, index: usize, encoder: &mut Encoder) -> Result<()> {
        let mut alleles = self.alleles[index].split(',').map(str::as_bytes);
        let reference = alleles.next().unwrap_or_default();
        encoder.alleles.read(reference, alleles)?;
        if !encoder.begin(self.starts[index], self.ends[index], self.passed[index])? {
            return Ok(());
        }
        encoder.set_ploidy(self.ploidy)?;
        for sample in 0..encoder.settings.samples {
            let call = index * encoder.settings.samples + sample;
            let genotype = &self.genotypes[call * self.ploidy..][..self.ploidy];
            for (slot, copy) in encoder.call(sample).iter_mut().enumerate() {
                *copy = match genotype.get(slot) {
                    Some(&allele @ 0..) => {
                        code::of_allele(allele as usize) | u8::from(self.phased[call])
                    }
                    Some(-1) => code::MISSING,
                    _ => code::ABSENT,
                };
            }
            if let Some(&depth @ 0..) = self.depths.get(call) {
                encoder.check_depth(sample, depth);
            }
            if let Some(&quality @ 0..) = self.qualities.get(call) {
                encoder.check_quality(sample, quality);
            }
            if let Some(&name @ 0..) = self.phase_sets.get(call)
                && encoder.needs_phase_set(sample)
            {
                encoder.set_phase_set(sample, name as u64);
            }
        }
        let ancestral = (self.ancestral.get(index)).filter(|_| encoder.settings.reads_ancestral());
        let ancestral =
            ancestral.map_or(0, |text| ancestral_base(text.as_bytes(), reference.len()));
        dispatch!(encoder.settings.level, simd => encoder.finish(simd, ancestral))
    }
}

type Blocks = Box<dyn Iterator<Item = Result<ArrayBlock>> + Send>;

pub struct ArraySource {
    pub samples: Vec<String>,
    blocks: Blocks,
}

impl ArraySource {
    pub fn new(samples: Vec<String>, blocks: Blocks) -> Self {
        Self { samples, blocks }
    }

    pub fn start(self, options: &Options) -> Box<dyn Source> {
        let mut settings = Settings::new(self.samples.len(), options);
        settings.loose_names = false;
        Box::new(Started {
            blocks: self.blocks,
            settings,
            records: 0,
        })
    }
}

struct Started {
    blocks: Blocks,
    settings: Settings,
    records: u64,
}

impl Source for Started {
    fn numbering(&self) -> Numbering {
        Numbering::Records
    }

    fn next(
        &mut self,
        meanwhile: &mut (dyn FnMut() + Send),
        _: &Cancel,
    ) -> Result<Option<Vec<Table>>> {
        meanwhile();
        let Some(block) = self.blocks.next().transpose()? else {
            return Ok(None);
        };
        block.check_shapes(self.settings.samples)?;
        let mut encoder = Encoder::new(&self.settings);
        encoder.set_contig(block.contig.as_str().into(), self.records + 1);
        encoder.table.has_depth = !block.depths.is_empty();
        encoder.table.has_quality = !block.qualities.is_empty();
        for index in 0..block.starts.len() {
            self.records += 1;
            (block.encode(index, &mut encoder))
                .map_err(|error| error.at(&Numbering::Records.place(self.records)))?;
        }
        Ok(Some(vec![encoder.table]))
    }
}
