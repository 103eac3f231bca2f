//! The output of ms, and of the simulators that write like it.

mod command;
mod file;
mod lines;
mod reader;
mod replicate;
mod sites;

pub use file::MsFile;
pub use reader::MsReader;

pub const REPLICATE_START: &[u8] = b"//";
