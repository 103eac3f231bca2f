//! Packing of matrices that hold one integer for each call.

use fearless_simd::{SimdIntElement, prelude::*};

use crate::{bits, vectorised};

/// Rows of [`bits`], as [`crate::Builder`] takes them.
#[derive(Debug, PartialEq, Eq)]
pub struct PackedCalls {
    pub alleles: Vec<u64>,
    /// Empty when no call is missing.
    pub missing: Vec<u64>,
}

/// What the values other than 0 and 1 mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// A negative value is a missing call.
    Signed,
    /// The bits are those of unsigned integers, so there are no such values.
    Unsigned,
    /// They all stand for 1.
    Boolean,
}

/// A signed integer type.
pub trait Call: SimdIntElement {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
}

macro_rules! calls {
    ($($integer:ty: $vector:ident),*) => {
        $(impl Call for $integer {
            type Vector<S: Simd> = S::$vector;
        })*
    };
}
calls!(i8: i8s, i16: i16s, i32: i32s, i64: i64s);

/// Packs rows of `columns` calls. `None` if a call is above 1.
pub fn pack<T: Call>(calls: &[T], columns: usize, coding: Coding) -> Option<PackedCalls> {
    const CALLS_AT_ONCE: usize = 1 << 14;
    let words = bits::words_for(columns);
    let mut packed = PackedCalls {
        alleles: Vec::with_capacity(calls.len().checked_div(columns).unwrap_or(0) * words),
        missing: Vec::new(),
    };
    let (mut ones, mut gaps) = (Vec::new(), Vec::new());
    for band in calls.chunks(CALLS_AT_ONCE.next_multiple_of(columns.max(1))) {
        let (rows, done) = (band.len() / columns, packed.alleles.len());
        let plain = vectorised!(simd => flag::<_, T, false>(simd, band, &mut ones));
        if !plain && coding != Coding::Boolean {
            let valid = vectorised!(simd => flag::<_, T, true>(simd, band, &mut gaps));
            if !valid || coding == Coding::Unsigned {
                return None;
            }
            for (one, gap) in ones.iter_mut().zip(&gaps) {
                *one &= !gap;
            }
            packed
                .missing
                .reserve_exact(packed.alleles.capacity() - packed.missing.len());
            packed.missing.resize(done, 0);
            cut_rows(&gaps, rows, columns, &mut packed.missing);
        }
        cut_rows(&ones, rows, columns, &mut packed.alleles);
    }
    if !packed.missing.is_empty() {
        packed.missing.resize(packed.alleles.len(), 0);
    }
    Some(packed)
}

/// Gives a bit for each call that is not zero, and says whether all are 0 or 1. With `NEGATIVE`,
/// gives one for each negative call, and says whether none is above 1. Spare words follow.
#[inline(always)]
fn flag<S: Simd, T: Call, const NEGATIVE: bool>(
    simd: S,
    calls: &[T],
    flags: &mut Vec<u64>,
) -> bool {
    let (zero, lanes) = (
        T::Vector::<S>::splat(simd, T::from(false)),
        T::Vector::<S>::LEN,
    );
    let (whole, rest) = calls.as_chunks::<64>();
    let mut last = [T::from(false); 64];
    last[..rest.len()].copy_from_slice(rest);
    flags.resize(whole.len() + 2, 0);
    let mut seen = zero;
    for (index, word) in flags[..=whole.len()].iter_mut().enumerate() {
        let calls = whole.get(index).unwrap_or(&last);
        let mut flagged = 0;
        for part in 0..64 / lanes {
            let calls = T::Vector::<S>::from_slice(simd, &calls[part * lanes..][..lanes]);
            let mask = if NEGATIVE {
                calls.simd_lt(zero)
            } else {
                calls.simd_ne(zero)
            };
            seen |= if NEGATIVE {
                mask.select(zero, calls)
            } else {
                calls
            };
            flagged |= mask.to_bitmask() << (part * lanes);
        }
        *word = flagged;
    }
    (seen & !T::Vector::<S>::splat(simd, T::from(true)))
        .simd_eq(zero)
        .all_true()
}

/// Appends rows that each start on a new word, from bits that run on from row to row.
fn cut_rows(flags: &[u64], rows: usize, columns: usize, output: &mut Vec<u64>) {
    let (words, done) = (bits::words_for(columns), output.len());
    let last_word = bits::below(columns, words - 1);
    output.resize(done + rows * words, 0);
    for (index, row) in output[done..].chunks_exact_mut(words).enumerate() {
        let (first, shift) = (index * columns / 64, index * columns % 64);
        for (word, pair) in row.iter_mut().zip(flags[first..=first + words].windows(2)) {
            *word = pair[0] >> shift | pair[1] << 1 << (63 - shift);
        }
        row[words - 1] &= last_word;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_do_not_leak_into_each_other() {
        let packed = pack(&[0_i8, 1, -1, 1, 1, 0], 3, Coding::Signed).unwrap();
        assert_eq!(
            (packed.alleles, packed.missing),
            (vec![0b010, 0b011], vec![0b100, 0])
        );
    }

    #[test]
    fn the_coding_decides_what_other_values_mean() {
        assert_eq!(pack(&[0_i16, 256], 2, Coding::Signed), None);
        assert_eq!(pack(&[0_i32, -1], 2, Coding::Unsigned), None);
        assert_eq!(
            pack(&[-1_i8, 0, 2], 3, Coding::Boolean).unwrap().alleles,
            [0b101]
        );
    }
}
