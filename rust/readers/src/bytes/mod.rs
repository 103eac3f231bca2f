//! From a file or pipe, compressed or not, to pieces of whole records.

mod bgzf;
mod blocks;
pub mod lanes;
mod raw;
mod stream;
pub mod text;

pub use blocks::{Blocks, MAX_RECORD_BYTES, PIECE_BYTES, Whole, record_too_long};
pub use stream::Stream;
