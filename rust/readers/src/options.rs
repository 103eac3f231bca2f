use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use sweepcore_haplotypes::Intervals;

use crate::bytes::PIECE_BYTES;
use crate::names::ByContig;

pub const EVERYWHERE: Range<f64> = 0.0..f64::INFINITY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    Phased,
    Unphased,
    /// Each sample is one haplotype, and a heterozygous call is missing.
    Inbred,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub contig: String,
    /// 0-based and half-open.
    pub bases: Range<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ancestral {
    /// INFO/AA, where a record has it.
    #[default]
    Info,
    Reference,
    Unknown,
    Fasta(PathBuf),
}

/// Bounds outside which a call is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    pub min_dp: Option<i32>,
    pub max_dp: Option<i32>,
    pub min_gq: Option<i32>,
}

impl Depth {
    pub(crate) fn bounds_depth(&self) -> bool {
        self.min_dp.is_some() || self.max_dp.is_some()
    }
}

/// Intervals on named contigs.
#[derive(Clone, Debug)]
pub struct Mask(Arc<ByContig<Intervals>>);

impl Mask {
    pub fn new(contigs: impl IntoIterator<Item = (String, Intervals)>) -> Self {
        Self(Arc::new(contigs.into_iter().collect()))
    }

    pub fn has(&self, contig: &str) -> bool {
        self.0.get(contig).is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// For each population, the indices of its samples.
    pub populations: Vec<Vec<usize>>,
    pub region: Option<Region>,
    /// The only bases that are accessible.
    pub mask: Option<Mask>,
    /// Bases that are not accessible.
    pub exclude: Option<Mask>,
    /// `None` decides from the first records.
    pub calls: Option<Calls>,
    /// What was decided for an earlier file of the same data, and must hold in this one.
    pub earlier_calls: Option<Calls>,
    /// Samples that count once on contigs where they have few heterozygous calls.
    pub haploid: Vec<usize>,
    pub max_missing: f64,
    pub depth: Depth,
    pub ancestral: Ancestral,
    /// The length of a simulated contig, every base of which is accessible.
    pub length: Option<f64>,
    /// How many ms replicates came before this file's.
    pub earlier_replicates: u64,
    /// How much decompressed input one thread takes at a time.
    pub piece_bytes: usize,
}

impl Options {
    pub fn new(populations: Vec<Vec<usize>>) -> Self {
        Self {
            populations,
            region: None,
            mask: None,
            exclude: None,
            calls: None,
            earlier_calls: None,
            haploid: vec![],
            max_missing: 0.15,
            depth: Depth::default(),
            ancestral: Ancestral::default(),
            length: None,
            earlier_replicates: 0,
            piece_bytes: PIECE_BYTES,
        }
    }

    pub(crate) fn bases(&self) -> Range<f64> {
        let region = self.region.as_ref();
        region.map_or(EVERYWHERE, |region| region.bases.clone())
    }

    /// The bases of a contig that the masks leave; `None` without masks.
    pub(crate) fn allowed(&self, contig: &str) -> Option<Intervals> {
        let listed = |mask: &Mask| mask.0.get(contig).cloned().unwrap_or_default();
        let good = self.mask.as_ref().map(listed);
        let not_bad = (self.exclude.as_ref()).map(|mask| listed(mask).complement(EVERYWHERE));
        match (good, not_bad) {
            (Some(good), Some(not_bad)) => Some(good.intersection(&not_bad)),
            (good, not_bad) => good.or(not_bad),
        }
    }

    pub(crate) fn too_many_missing(&self, missing: u32, haplotypes: usize) -> bool {
        missing as usize >= haplotypes || f64::from(missing) / haplotypes as f64 > self.max_missing
    }
}
