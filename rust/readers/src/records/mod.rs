//! Records as every format of variants decodes them, before samples are chosen.

mod alleles;
mod arrays;
pub mod code;
mod encoder;
mod folding;
mod listing;
pub mod slots;
mod table;

use sweepcore_haplotypes::Cancel;

use crate::error::{Error, Result, invalid};
pub use alleles::{Alleles, ancestral_base};
pub use arrays::{ArrayBlock, ArraySource};
pub use encoder::{Encoder, PHASE_SET_KEYS, Settings, phase_set_name};
pub use listing::{Listing, Opening};
pub use table::{ContigRun, Listed, PhaseSet, Record, Row, Status, Table};

pub const SORT: &str = "sort the file with bcftools sort";
pub const MAX_POSITION: u64 = 1_000_000_000_000;

/// Decodes the next records while `meanwhile` runs.
pub trait Source: Send {
    fn numbering(&self) -> Numbering;
    /// Whether a contig named 23 is known to be the human X.
    fn x_is_23(&self) -> bool {
        false
    }
    /// Whether a header says that records can have an ancestral allele.
    fn declares_ancestral(&self) -> bool {
        false
    }
    /// The start of the file, if the records to come are from further on.
    fn opening(&self) -> Option<Opening> {
        None
    }
    fn warnings(&self) -> Vec<String> {
        vec![]
    }
    /// `None` at the end. Records are numbered within the whole input.
    fn next(
        &mut self,
        meanwhile: &mut (dyn FnMut() + Send),
        cancel: &Cancel,
    ) -> Result<Option<Vec<Table>>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    Lines,
    Records,
    /// Reading began at an offset from an index, and may stop after the region.
    Indexed,
}

impl Numbering {
    pub fn place(self, number: u64) -> String {
        match self {
            Self::Lines => format!("line {number}"),
            Self::Records => format!("record {number}"),
            Self::Indexed => "in the part that the index points to".into(),
        }
    }
}

#[cold]
pub fn unsorted(contig: &str, start: f64, previous: f64) -> Error {
    let (here, previous) = (start + 1.0, previous + 1.0);
    invalid!("{contig}:{here} comes after position {previous}; {SORT}")
}
