//! The content of a file or pipe, whatever its compression.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flate2::bufread::MultiGzDecoder;
use sweepcore_haplotypes::Cancel;

use super::bgzf::{Bgzf, Deflated};
use super::raw::{Raw, Watch, read_at, read_fully, room};
use crate::error::{Result, bail, invalid};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const LEAST_PEEK: usize = 1 << 16;

enum Decoder {
    Plain(Raw),
    Gzip(Box<MultiGzDecoder<Raw>>),
    Bgzf(Bgzf),
}

/// Some of a stream's bytes, with what is left to do for them, which needs no access to it.
pub(super) enum Claim {
    /// So many are already in the buffer.
    Ready(usize),
    /// A file, an offset and a count.
    Stored(Arc<File>, u64, usize),
    Deflated(Deflated),
}

impl Claim {
    /// Takes the buffer and place that the claim was made with, and returns the count of bytes.
    pub fn fetch(self, into: &mut Vec<u8>, start: usize) -> Result<usize> {
        match self {
            Self::Ready(count) => Ok(count),
            Self::Stored(file, offset, count) => {
                if read_at(&file, room(into, start, start + count), offset)? < count {
                    bail!("the file shrank while it was read");
                }
                Ok(count)
            }
            Self::Deflated(blocks) => blocks.inflate(into, start),
        }
    }
}

pub struct Stream {
    decoder: Decoder,
    watch: Watch,
    /// Peeked at, and from `start` on not yet consumed.
    held: Vec<u8>,
    start: usize,
    /// How much has been consumed, unless there was a seek in BGZF data.
    pub position: u64,
}

impl Stream {
    pub fn open(path: &Path, cancel: &Cancel) -> Result<Self> {
        let mut raw = Raw::open(path)?;
        let watch = raw.watch.clone();
        watch.follow(cancel);
        let decoder = if !raw.peek(2)?.starts_with(b"\x1f\x8b") {
            Decoder::Plain(raw)
        } else if Bgzf::starts(&mut raw)? {
            Decoder::Bgzf(Bgzf::new(raw)?)
        } else {
            Decoder::Gzip(Box::new(MultiGzDecoder::new(raw)))
        };
        let mut stream = Self::new(decoder, watch);
        if stream.peek(3, cancel)?.starts_with(BYTE_ORDER_MARK) {
            stream.consume(3);
        }
        Ok(stream)
    }

    pub fn of_plain_file(file: File) -> Self {
        Self::new(Decoder::Plain(file.into()), Watch::default())
    }

    fn new(decoder: Decoder, watch: Watch) -> Self {
        Self {
            decoder,
            watch,
            held: vec![],
            start: 0,
            position: 0,
        }
    }

    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        self.watch.bytes_read.clone()
    }

    pub fn is_plain_file(&self) -> bool {
        matches!(&self.decoder, Decoder::Plain(raw) if raw.is_file())
    }

    pub fn is_bgzf_file(&self) -> bool {
        matches!(&self.decoder, Decoder::Bgzf(bgzf) if bgzf.raw.is_file())
    }

    /// Moves to an offset in a plain file, or to a virtual offset in a BGZF file.
    pub fn seek(&mut self, offset: u64, cancel: &Cancel) -> Result<()> {
        let (raw, stored, skipped) = match &mut self.decoder {
            Decoder::Plain(raw) => (raw, offset, 0),
            Decoder::Bgzf(bgzf) => (&mut bgzf.raw, offset >> 16, offset as usize & 0xffff),
            Decoder::Gzip(_) => bail!("a gzip stream can be read only from its start"),
        };
        raw.seek(stored);
        (self.start, self.position) = (self.held.len(), offset);
        if self.peek(skipped + 1, cancel)?.len() < skipped {
            bail!("the offset is past the end of the file");
        }
        self.consume(skipped);
        Ok(())
    }

    /// At least the next `count` bytes, unless the stream ends first.
    pub fn peek(&mut self, count: usize, cancel: &Cancel) -> Result<&[u8]> {
        while self.held.len() - self.start < count {
            let mut held = std::mem::take(&mut self.held);
            held.drain(..std::mem::take(&mut self.start));
            // Growing by steps keeps a false count from taking memory.
            let start = held.len();
            let wanted = (count - start).min(start).max(LEAST_PEEK);
            let claim = self.claim_new(&mut held, start, wanted, cancel)?;
            let added = claim.map(|it| it.fetch(&mut held, start)).transpose()?;
            held.truncate(start + added.unwrap_or(0));
            self.held = held;
            if added.is_none() {
                break;
            }
        }
        Ok(&self.held[self.start..])
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
        self.position += count as u64;
    }

    /// The next `count` bytes or so, which are to go at `start`; `None` at the end.
    pub(super) fn claim(
        &mut self,
        into: &mut Vec<u8>,
        start: usize,
        count: usize,
        cancel: &Cancel,
    ) -> Result<Option<Claim>> {
        let held = &self.held[self.start..];
        if held.is_empty() {
            (self.held, self.start) = (vec![], 0);
            return self.claim_new(into, start, count, cancel);
        }
        let count = count.min(held.len());
        room(into, start, start + count).copy_from_slice(&held[..count]);
        self.consume(count);
        Ok(Some(Claim::Ready(count)))
    }

    fn claim_new(
        &mut self,
        into: &mut Vec<u8>,
        start: usize,
        count: usize,
        cancel: &Cancel,
    ) -> Result<Option<Claim>> {
        self.watch.follow(cancel);
        let any = |added: usize| (added > 0).then_some(Claim::Ready(added));
        let added = match &mut self.decoder {
            Decoder::Plain(raw) => match raw.claim(count)? {
                Some((file, offset)) => Ok(Some(Claim::Stored(file, offset, count))),
                None => (raw.read(room(into, start, start + count)).map(any)).map_err(Into::into),
            },
            Decoder::Gzip(gzip) => {
                let added = read_fully(room(into, start, start + count), |_, to| gzip.read(to));
                let damaged = |error| invalid!("the gzip stream is cut short or damaged ({error})");
                added.map(any).map_err(damaged)
            }
            Decoder::Bgzf(bgzf) => bgzf.take(count).map(|it| it.map(Claim::Deflated)),
        };
        cancel.check()?;
        added
    }
}
