//! Streaming readers of VCF, BCF and ms.
//!
//! An [`Input`] tells the format and reads the header; its [`Reader`] then yields batches of
//! [`Chunk`]s. Parallel work runs in the rayon pool that the caller has entered.
//!
//! ```no_run
//! use sweepcore_haplotypes::Cancel;
//! use sweepcore_readers::{Input, Options};
//!
//! let cancel = Cancel::default();
//! let input = Input::open("chr2.vcf.gz".as_ref(), &cancel)?;
//! let everyone = (0..input.samples().len()).collect();
//! let mut reader = input.start(Options::new(vec![everyone]), &cancel)?;
//! while let Some(batch) = reader.next_batch(&cancel)? {
//!     for chunk in batch {
//!         println!("{}: {} sites", chunk.contig, chunk.haplotypes.site_count());
//!     }
//! }
//! # Ok::<(), sweepcore_readers::Error>(())
//! ```

mod bytes;
mod error;
mod fasta;
mod input;
mod ms;
mod names;
mod options;
mod records;
mod rules;
mod summary;
mod vcf;

pub use bytes::PIECE_BYTES;
pub use error::Error;
pub use input::{Chunk, Description, Input, Kind, Reader};
pub use names::{ByContig, match_contig};
pub use options::{Ancestral, Calls, Depth, Mask, Options, Region};
pub use records::ArrayBlock;
pub use summary::{Outcome, Summary, Tally};
