//! Bit-packed haplotypes: the one type that readers, simulators and statistics share.

pub mod bits;
mod builder;
mod cancel;
mod error;
mod haplotypes;
mod intervals;
pub mod pack;
mod samples;
pub mod simd;

pub use builder::{Builder, Site};
pub use cancel::{Cancel, Cancelled};
pub use error::Error;
pub use haplotypes::Haplotypes;
pub use intervals::Intervals;
pub use samples::{MAX_HAPLOTYPES, MAX_PLOIDY, Samples};
