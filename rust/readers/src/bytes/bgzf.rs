//! BGZF: gzip members that state their size, and so can be inflated in parallel.

use std::cell::RefCell;
use std::io::BufRead;

use libdeflater::Decompressor;

use super::raw::{Raw, room};
use crate::error::{Error, Result, bail, invalid};

/// The part of a gzip header that ends with the length of its extra fields.
const HEADER: usize = 12;
const TRAILER: usize = 8;
const END_MARKER: usize = 28;
const MAX_INFLATED: usize = 1 << 16;

thread_local! {
    static INFLATER: RefCell<Decompressor> = RefCell::default();
}

fn little_endian(bytes: &[u8]) -> usize {
    (bytes.iter().rev()).fold(0, |value, &byte| value << 8 | usize::from(byte))
}

/// The size of the block that starts here, if one does. Other extra fields may surround its own.
fn block_size(bytes: &[u8]) -> Option<usize> {
    let (header, rest) = bytes.split_at_checked(HEADER)?;
    let extra = little_endian(&header[10..]);
    let mut fields = rest
        .get(..extra)
        .filter(|_| header[..4] == [0x1f, 0x8b, 8, 4])?;
    loop {
        let label = fields.split_off(..4)?;
        let value = fields.split_off(..little_endian(&label[2..]))?;
        if label == b"BC\x02\0" {
            return Some(little_endian(value) + 1).filter(|&size| size >= HEADER + extra + TRAILER);
        }
    }
}

/// The bytes from `offset` on, at least to the end of the header there.
fn header_at(raw: &mut Raw, offset: usize) -> Result<&[u8]> {
    let extra = raw.peek(offset + HEADER)?.get(offset + 10..offset + HEADER);
    let length = HEADER + extra.map_or(0, little_endian);
    Ok(&raw.peek(offset + length)?[offset..])
}

fn cut_short() -> Error {
    invalid!("the file is cut short: it lacks the marker that ends BGZF data")
}

pub struct Bgzf {
    pub raw: Raw,
    last_was_empty: bool,
}

impl Bgzf {
    pub fn starts(raw: &mut Raw) -> Result<bool> {
        Ok(block_size(header_at(raw, 0)?).is_some())
    }

    pub fn new(raw: Raw) -> Result<Self> {
        let tail = raw.tail::<END_MARKER>()?;
        if tail.is_some_and(|tail| block_size(&tail) != Some(END_MARKER)) {
            return Err(cut_short());
        }
        Ok(Self {
            raw,
            last_was_empty: false,
        })
    }

    /// The blocks that hold about `count` bytes; `None` at the end.
    pub fn take(&mut self, count: usize) -> Result<Option<Deflated>> {
        let (mut sizes, mut stored, mut inflated) = (vec![], 0, 0);
        while inflated.max(stored) < count
            && let Some((block, content)) = self.sizes_at(stored)?
        {
            sizes.push((block, content));
            stored += block;
            inflated += content;
        }
        let bytes = self.raw.peek(stored)?[..stored].to_vec();
        self.raw.consume(stored);
        Ok((stored > 0).then_some(Deflated { bytes, sizes }))
    }

    /// The stored and inflated sizes of the block that starts `offset` bytes ahead.
    fn sizes_at(&mut self, offset: usize) -> Result<Option<(usize, usize)>> {
        let ahead = self.raw.peek(offset + END_MARKER)?.len() - offset;
        if ahead == 0 && self.last_was_empty {
            return Ok(None);
        } else if ahead < END_MARKER {
            return Err(cut_short());
        }
        let Some(size) = block_size(header_at(&mut self.raw, offset)?) else {
            bail!("the compressed data is damaged: a BGZF block has no header");
        };
        let block = self.raw.peek(offset + size)?.get(offset..offset + size);
        let inflated = little_endian(&block.ok_or_else(cut_short)?[size - 4..]);
        if inflated > MAX_INFLATED {
            bail!("the compressed data is damaged: a BGZF block is too large");
        }
        self.last_was_empty = inflated == 0;
        Ok(Some((size, inflated)))
    }
}

pub struct Deflated {
    bytes: Vec<u8>,
    /// Of each block, as it is stored and inflated.
    sizes: Vec<(usize, usize)>,
}

impl Deflated {
    /// Puts the content at `start`, and returns its length.
    pub fn inflate(&self, into: &mut Vec<u8>, start: usize) -> Result<usize> {
        let (mut from, mut to) = (0, start);
        for &(stored, inflated) in &self.sizes {
            let (block, content) = (
                &self.bytes[from..from + stored],
                room(into, to, to + inflated),
            );
            if INFLATER.with_borrow_mut(|it| it.gzip_decompress(block, content)) != Ok(inflated) {
                bail!("the compressed data is damaged: a BGZF block fails its checksum");
            }
            (from, to) = (from + stored, to + inflated);
        }
        Ok(to - start)
    }
}
