//! Decodes a stream in parallel, in pieces of whole records.
//!
//! One thread fetches, inflates and decodes a piece, which thus never leaves its cache. Threads
//! take turns only to claim their bytes, and to hand on the record that their piece ends in.

use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use sweepcore_haplotypes::Cancel;

use super::Stream;
use super::raw::room;
use crate::error::{Error, Result, invalid};

/// What one thread decodes at a time.
pub const PIECE_BYTES: usize = 1 << 18;
pub const MAX_RECORD_BYTES: usize = 1 << 28;
/// The room before a piece for the start of its first record.
const HEADROOM: usize = 1 << 18;
const MAX_PIECES_PER_THREAD: usize = 16;
const YIELDS_BEFORE_SLEEP: usize = 500;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

/// The length of some text up to the end of its last whole record, given how much of its start
/// is known to hold none.
pub type Whole = fn(&[u8], usize) -> usize;

pub fn record_too_long() -> Error {
    let limit = MAX_RECORD_BYTES >> 20;
    invalid!("a line or record is longer than the limit of {limit} MiB")
}

struct Turns {
    stream: Stream,
    taken: u64,
    ended: bool,
    /// Brings what the last piece that was claimed leaves over.
    leftover: Receiver<Vec<u8>>,
}

pub struct Blocks {
    turns: Mutex<Turns>,
    whole: Whole,
    pub piece_bytes: usize,
    /// Grows from 1, so that a short read goes little further than it must.
    pieces_per_thread: usize,
    failure: Option<Error>,
}

fn nothing_left() -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(1);
    sender.send(vec![]).ok();
    receiver
}

/// `None` if an earlier piece failed. The wait is mostly shorter than it takes to wake a thread.
fn wait_for(leftover: &Receiver<Vec<u8>>) -> Option<Vec<u8>> {
    for _ in 0..YIELDS_BEFORE_SLEEP {
        match leftover.try_recv() {
            Err(TryRecvError::Empty) => std::thread::yield_now(),
            received => return received.ok(),
        }
    }
    leftover.recv().ok()
}

impl Blocks {
    pub fn new(stream: Stream, whole: Whole, piece_bytes: usize) -> Self {
        Self {
            turns: Mutex::new(Turns {
                stream,
                taken: 0,
                ended: false,
                leftover: nothing_left(),
            }),
            whole,
            piece_bytes,
            pieces_per_thread: 1,
            failure: None,
        }
    }

    fn turns(&mut self) -> &mut Turns {
        self.turns.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn seek(&mut self, offset: u64, cancel: &Cancel) -> Result<()> {
        (self.failure, self.pieces_per_thread) = (None, 1);
        let turns = self.turns();
        (turns.ended, turns.leftover) = (false, nothing_left());
        turns.stream.seek(offset, cancel)
    }

    /// Some decoded pieces, possibly none, while `meanwhile` runs; `None` at the end. An error in
    /// reading comes after all the pieces before it. `decode` must not use rayon.
    pub fn next<T: Send>(
        &mut self,
        decode: impl Fn(&[u8]) -> T + Sync,
        meanwhile: impl FnOnce() + Send,
        cancel: &Cancel,
    ) -> Result<Option<Vec<T>>> {
        if self.turns().ended {
            meanwhile();
            return self.failure.take().map_or(Ok(None), Err);
        }
        let threads = rayon::current_num_threads();
        let pieces = (0..threads * self.pieces_per_thread).into_par_iter();
        let pieces = pieces.with_max_len(1).filter_map(|_| {
            BUFFER.with_borrow_mut(|buffer| self.take_turn(buffer, &decode, cancel))
        });
        let ((), mut pieces): (_, Vec<_>) = rayon::join(meanwhile, || pieces.collect());
        if threads > 1 {
            self.pieces_per_thread = MAX_PIECES_PER_THREAD.min(2 * self.pieces_per_thread);
        }
        pieces.sort_by_key(|(turn, _)| *turn);
        let mut decoded = vec![];
        for (_, piece) in pieces {
            match piece {
                Ok(piece) => decoded.push(piece),
                Err(error) => {
                    (self.turns().ended, self.failure) = (true, Some(error));
                    break;
                }
            }
        }
        Ok(Some(decoded))
    }

    /// Waiting here cannot deadlock: whoever has an earlier turn is running, and takes no other job.
    fn take_turn<T>(
        &self,
        buffer: &mut Vec<u8>,
        decode: impl Fn(&[u8]) -> T,
        cancel: &Cancel,
    ) -> Option<(u64, Result<T>)> {
        let mut turns = self.turns.lock().ok().filter(|turns| !turns.ended)?;
        let claim = (turns.stream).claim(buffer, HEADROOM, self.piece_bytes.max(1), cancel);
        let (onwards, next) = mpsc::sync_channel(1);
        let (turn, leftover) = (turns.taken, std::mem::replace(&mut turns.leftover, next));
        (turns.taken, turns.ended) = (turn + 1, !matches!(claim, Ok(Some(_))));
        drop(turns);
        let fetched =
            claim.and_then(|claim| claim.map(|it| it.fetch(buffer, HEADROOM)).transpose());
        let piece = match fetched {
            Ok(Some(length)) => {
                let text = room(buffer, 0, HEADROOM + length);
                self.complete(wait_for(&leftover)?, text, &onwards, decode)?
            }
            Ok(None) => Ok(decode(
                &wait_for(&leftover).filter(|rest| !rest.is_empty())?,
            )),
            Err(error) => Err(error),
        };
        Some((turn, piece))
    }

    /// Decodes the records that end in this piece, if there are any, and hands on the rest first.
    fn complete<T>(
        &self,
        mut start: Vec<u8>,
        buffer: &mut [u8],
        onwards: &SyncSender<Vec<u8>>,
        decode: impl Fn(&[u8]) -> T,
    ) -> Option<Result<T>> {
        let known = start.len();
        let text = if let Some(first) = HEADROOM.checked_sub(known) {
            buffer[first..HEADROOM].copy_from_slice(&start);
            &buffer[first..]
        } else if known > MAX_RECORD_BYTES {
            return Some(Err(record_too_long()));
        } else {
            start.extend_from_slice(&buffer[HEADROOM..]);
            &start
        };
        let (records, rest) = text.split_at((self.whole)(text, known));
        if records.is_empty() && known > HEADROOM {
            onwards.send(start).ok();
            return None;
        }
        onwards.send(rest.to_vec()).ok();
        (!records.is_empty()).then(|| Ok(decode(records)))
    }
}
