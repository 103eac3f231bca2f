//! The inner loops of a scan, which run for every cell of a genome and every simulated locus.
//!
//! [`Pyramid`] turns window statistics into a row of inputs for each cell, a [`Forest`] scores the
//! rows, and a [`Search`] finds each window's peak among the scores. [`Damage`] makes simulated
//! loci look like real data.

mod damage;
mod forest;
mod pyramid;
mod search;

pub use damage::Damage;
pub use forest::{Forest, ForestError};
pub use pyramid::Pyramid;
pub use search::{Peak, Search};
