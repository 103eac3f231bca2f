//! Decodes one block of a stream, piece by piece in parallel, while the next is read.

use rayon::prelude::*;
use sweepcore_haplotypes::Cancel;

use super::Stream;
use super::raw::room;
use crate::error::{Error, Result, invalid};

/// What one thread decodes at a time: little enough to stay in its cache.
pub const PIECE_BYTES: usize = 1 << 18;
pub const MAX_RECORD_BYTES: usize = 1 << 28;
const MAX_BLOCK_BYTES: usize = 1 << 27;

pub fn record_too_long() -> Error {
    let limit = MAX_RECORD_BYTES >> 20;
    invalid!("a line or record is longer than the limit of {limit} MiB")
}

/// Pieces of whole records, and after them the start of another record.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    length: usize,
    ends: Vec<usize>,
}

impl Block {
    fn piece(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }

    fn whole_bytes(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn clear(&mut self) {
        self.length = 0;
        self.ends.clear();
    }
}

struct Cutter {
    stream: Stream,
    /// The length up to the end of the last whole record.
    whole: fn(&[u8]) -> usize,
    piece_bytes: usize,
}

impl Cutter {
    /// Refills `block` with what follows `previous`. It has no piece only at the end.
    fn fill(&mut self, block: &mut Block, previous: &Block, cancel: &Cancel) -> Result<()> {
        let rest = &previous.bytes[previous.whole_bytes()..previous.length];
        block.clear();
        room(&mut block.bytes, 0, rest.len()).copy_from_slice(rest);
        block.length = rest.len();
        let usual = previous.whole_bytes() / previous.ends.len().max(1);
        // However long records are, each thread should have several pieces.
        let mut count = match rayon::current_num_threads() {
            1 => self.piece_bytes,
            threads => (4 * threads * usual.max(self.piece_bytes)).min(MAX_BLOCK_BYTES),
        };
        while block.ends.is_empty() {
            if block.length > MAX_RECORD_BYTES {
                return Err(record_too_long());
            }
            let (bytes, length) = (&mut block.bytes, block.length);
            let Some(added) = self.stream.read(bytes, length, count, cancel)? else {
                block.ends.extend((length > 0).then_some(length));
                break;
            };
            block.length += added;
            self.cut(block);
            count = count.max(
                block
                    .length
                    .min((MAX_RECORD_BYTES + 1).saturating_sub(block.length)),
            );
        }
        Ok(())
    }

    fn cut(&self, block: &mut Block) {
        let (mut start, mut reach) = (0, self.piece_bytes.max(1));
        loop {
            let rest = &block.bytes[start..block.length];
            let is_last = rest.len() <= reach + reach / 2;
            let length = (self.whole)(if is_last { rest } else { &rest[..reach] });
            start += length;
            block.ends.extend((length > 0).then_some(start));
            reach = match length {
                _ if is_last => return,
                0 => 2 * reach,
                _ => self.piece_bytes.max(1),
            };
        }
    }
}

pub struct Blocks {
    cutter: Cutter,
    current: Block,
    next: Block,
    /// What came of reading the current block: whether there is one.
    filled: Result<bool>,
}

impl Blocks {
    pub fn new(stream: Stream, whole: fn(&[u8]) -> usize, piece_bytes: usize) -> Self {
        Self {
            cutter: Cutter {
                stream,
                whole,
                piece_bytes,
            },
            current: Block::default(),
            next: Block::default(),
            filled: Ok(true),
        }
    }

    pub fn set_piece_bytes(&mut self, count: usize) {
        self.cutter.piece_bytes = count;
    }

    pub fn seek(&mut self, offset: u64, cancel: &Cancel) -> Result<()> {
        self.current.clear();
        self.filled = Ok(true);
        self.cutter.stream.seek(offset, cancel)
    }

    /// The decoded pieces of a block, possibly none, while `meanwhile` runs; `None` at the end.
    /// An error in reading comes after all the pieces before it.
    pub fn next<T: Send>(
        &mut self,
        decode: impl Fn(&[u8]) -> T + Sync,
        meanwhile: impl FnOnce() + Send,
        cancel: &Cancel,
    ) -> Result<Option<Vec<T>>> {
        if !matches!(self.filled, Ok(true)) {
            meanwhile();
            return std::mem::replace(&mut self.filled, Ok(false)).map(|_| None);
        }
        let current = &self.current;
        let pieces = (0..current.ends.len()).into_par_iter().with_max_len(1);
        // The jobs that have serial parts start first.
        let ((), (filled, decoded)) = rayon::join(meanwhile, || {
            rayon::join(
                || self.cutter.fill(&mut self.next, current, cancel),
                || pieces.map(|index| decode(current.piece(index))).collect(),
            )
        });
        std::mem::swap(&mut self.current, &mut self.next);
        self.filled = filled.map(|()| !self.current.ends.is_empty());
        Ok(Some(decoded))
    }
}
