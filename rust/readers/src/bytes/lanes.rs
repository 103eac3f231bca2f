//! Text as vectors of 64 bytes, and what they hold as words of 64 bits.
//!
//! Whatever takes a [`Simd`] must be inlined into its `dispatch!`, and so uses no closures.

use fearless_simd::{prelude::*, u8x64};
use sweepcore_haplotypes::bits;

/// The 64 bytes from `start`, with zeros past the end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, text: &[u8], start: usize) -> u8x64<S> {
    match text.get(start..start + 64) {
        Some(bytes) => u8x64::from_slice(simd, bytes),
        None => u8x64::load_array(simd, padded(text, start)),
    }
}

#[cold]
pub fn padded<const N: usize>(text: &[u8], start: usize) -> [u8; N] {
    std::array::from_fn(|index| text.get(start + index).copied().unwrap_or(0))
}

#[inline(always)]
pub fn equal<S: Simd>(bytes: u8x64<S>, byte: u8) -> u64 {
    bytes.simd_eq(byte).to_bitmask()
}

/// A word whose lowest `count` bits are set, or all of them.
#[inline(always)]
pub fn lowest(count: usize) -> u64 {
    bits::below(count, 0)
}

/// The offset of the first line end, or else the length.
#[inline(always)]
pub fn line_end<S: Simd>(simd: S, text: &[u8]) -> usize {
    let mut start = 0;
    while start < text.len() {
        let found = equal(load(simd, text, start), b'\n');
        if found != 0 {
            return start + found.trailing_zeros() as usize;
        }
        start += 64;
    }
    text.len()
}

/// A field, as the start of all the text that follows, so that vectors can read past its end.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub onwards: &'a [u8],
    pub length: usize,
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onwards[..self.length]
    }

    #[inline(always)]
    pub fn part(self, start: usize, end: usize) -> Self {
        Self {
            onwards: &self.onwards[start..],
            length: end - start,
        }
    }
}
