//! What a position with records says about the bases around it.

use std::ops::Range;

use crate::Outcome;

/// What says that a base is accessible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// It lies between records, and not in a gap.
    Inferred,
    /// The mask lists it. Gaps are looked for only beyond the first and last record.
    Masked,
    /// It has a record.
    AllSites,
    /// The data is simulated.
    Complete,
}

/// A position that has records.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub start: f64,
    pub end: f64,
    pub outcome: Outcome,
    /// The copies of a site's rarer allele; 0 if it is not kept, or has few haplotypes.
    pub minor_copies: u32,
    /// The haplotype that has the rarer allele, if it has one copy.
    pub carrier: u32,
    /// Whether many calls have fewer alleles than their samples' ploidy.
    pub short: bool,
    pub unphased_share: f32,
}

impl Mark {
    #[inline(always)]
    pub fn new(start: f64, end: f64, outcome: Outcome) -> Self {
        Self {
            start,
            end,
            outcome,
            minor_copies: 0,
            carrier: 0,
            short: false,
            unphased_share: 0.0,
        }
    }

    pub fn edge(position: f64) -> Self {
        Self::new(position, position, Outcome::NoGenotypes)
    }

    /// Such a mark can widen the span, but is no sign that its bases could be called.
    #[inline(always)]
    pub fn is_edge(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Filtered | Outcome::Masked | Outcome::NoGenotypes
        )
    }

    #[inline(always)]
    pub fn is_called(&self) -> bool {
        matches!(self.outcome, Outcome::Kept | Outcome::Invariant)
    }

    #[inline(always)]
    pub fn keeps_bases(&self, coverage: Coverage) -> bool {
        match self.outcome {
            Outcome::Kept | Outcome::Invariant => true,
            Outcome::TooManyMissing | Outcome::Pseudoautosomal => false,
            _ => coverage != Coverage::AllSites,
        }
    }
}

/// Where the bases that one record stands for end, and the next one's start.
#[inline(always)]
pub fn halfway(run: &Range<f64>) -> f64 {
    f64::midpoint(run.start, run.end).floor().max(run.start)
}

#[inline(always)]
pub fn widen(extent: &mut Option<Range<f64>>, bases: Range<f64>) {
    let extent = extent.get_or_insert(bases.clone());
    *extent = extent.start.min(bases.start)..extent.end.max(bases.end);
}
