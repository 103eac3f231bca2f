//! Finds the sample columns of a line, and their fields.

use fearless_simd::prelude::*;

use crate::bytes::lanes::{Field, equal, load, lowest};

#[derive(Default)]
pub struct Columns {
    /// Where each column starts, then one past the end of the line, then room to spare.
    starts: Vec<u32>,
    pub colons: usize,
    /// The columns in which a field after the first is `0`, if those were asked for.
    pub with_zero: Vec<usize>,
}

impl Columns {
    /// Says whether there are `count` columns.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, calls: Field, count: usize, zeros: bool) -> bool {
        self.starts.resize(count + 72, 0);
        self.with_zero.clear();
        let (mut found, mut colons, mut start) = (1, 0, 0);
        while start < calls.length && found <= count {
            let (bytes, inside) = (
                load(simd, calls.onwards, start),
                lowest(calls.length - start),
            );
            let tabs = equal(bytes, b'\t') & inside;
            let separators = equal(bytes, b':') & inside;
            colons += separators.count_ones() as usize;
            if zeros {
                let after = load(simd, calls.onwards, start + 2);
                let mut zeros = separators
                    & equal(load(simd, calls.onwards, start + 1), b'0')
                    & (after.simd_eq(b':') | after.simd_le(b' ')).to_bitmask();
                while zeros != 0 {
                    let earlier = tabs & lowest(zeros.trailing_zeros() as usize);
                    self.with_zero
                        .push(found - 1 + earlier.count_ones() as usize);
                    zeros &= zeros - 1;
                }
            }
            // Four at a time, needed or not, as a loop of the right length would be mispredicted.
            let mut rest = tabs;
            for four in self.starts[found..found + 64].as_chunks_mut::<4>().0 {
                for next in four {
                    *next = start as u32 + rest.trailing_zeros() + 1;
                    rest &= rest.wrapping_sub(1);
                }
                if rest == 0 {
                    break;
                }
            }
            (found, start) = (found + tabs.count_ones() as usize, start + 64);
        }
        self.starts[count] = calls.length as u32 + 1;
        self.colons = colons;
        found == count
    }

    pub fn starts(&self, count: usize) -> &[u32] {
        &self.starts[..count]
    }

    #[inline(always)]
    pub fn get<'a>(&self, calls: Field<'a>, sample: usize) -> Field<'a> {
        let (start, next) = (self.starts[sample], self.starts[sample + 1]);
        calls.part(start as usize, next as usize - 1)
    }
}

/// A field after the first; empty if the column has dropped it.
#[inline(always)]
pub fn field<S: Simd>(simd: S, column: Field<'_>, place: usize) -> &[u8] {
    if column.length >= 64 || place >= 64 {
        return nth_field(column.bytes(), place);
    }
    let colons = equal(load(simd, column.onwards, 0), b':');
    let mut ends = colons & lowest(column.length) | 1 << column.length;
    for _ in 1..place {
        ends &= ends.wrapping_sub(1);
    }
    let (before, end) = (
        ends.trailing_zeros(),
        (ends & ends.wrapping_sub(1)).trailing_zeros(),
    );
    if end < 64 {
        &column.onwards[before as usize + 1..end as usize]
    } else {
        &[]
    }
}

pub fn nth_field(column: &[u8], place: usize) -> &[u8] {
    let mut fields = column.split(|&byte| byte == b':');
    fields.nth(place).unwrap_or_default()
}
