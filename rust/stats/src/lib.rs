//! Window statistics over bit-packed haplotypes.
//!
//! Each function works in the rayon pool that it is called from (`ThreadPool::install`), and
//! outside one on the calling thread. Results never depend on the number of threads.

mod blocks;
mod classes;
mod clustering;
mod counts;
mod diversity;
mod fill;
mod filled;
mod genealogy;
mod genotypes;
mod lineages;
mod linkage;
mod neighbours;
mod outward;
mod panel;
mod plan;
mod planes;
mod projection;
mod quad;
mod spectrum;
mod splits;
mod statistic;
mod tracts;
mod windows;

pub use counts::{Counts, count_alleles, snps_in};
pub use filled::filled;
pub use genealogy::{GENEALOGY_SUMMARIES, genealogy_summaries};
pub use lineages::{Lineages, lineage_summaries};
pub use neighbours::FILL_CONTEXT;
pub use plan::Job;
pub use spectrum::{Spectrum, log_spectra, spectra};
pub use statistic::{Statistic, UnknownStatistic};
pub use windows::window_stats;
