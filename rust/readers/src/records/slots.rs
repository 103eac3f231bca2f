//! Rows in which each sample has `stride` adjacent bits. The stride is a power of two, so no
//! sample straddles two words.

use sweepcore_haplotypes::bits;

/// The first slot of each sample in a word.
#[inline(always)]
pub fn firsts(stride: usize) -> u64 {
    match stride {
        2 => 0x5555_5555_5555_5555,
        _ => u64::MAX / ((1 << stride) - 1),
    }
}

/// The first slots of the samples that have any bit set.
#[inline(always)]
pub fn any(word: u64, stride: usize) -> u64 {
    let folded = match stride {
        2 => word | word >> 1,
        _ => (0..stride).fold(0, |folded, slot| folded | word >> slot),
    };
    folded & firsts(stride)
}

/// All slots of the samples whose first slot is set.
#[inline(always)]
pub fn spread(word: u64, stride: usize) -> u64 {
    (word & firsts(stride)) * ((1 << stride) - 1)
}

/// A word of a row that may be stored as an empty slice.
#[inline(always)]
pub fn word(row: &[u64], index: usize) -> u64 {
    row.get(index).copied().unwrap_or(0)
}

/// Adds the bits of `row`, which has `from` slots a sample, to `into`, which has `to`. Slots
/// that do not fit are left out.
#[inline(always)]
pub fn add(into: &mut [u64], to: usize, row: &[u64], from: usize) {
    if from == to {
        for (into, word) in into.iter_mut().zip(row) {
            *into |= word;
        }
    } else {
        for slot in bits::ones(row).filter(|slot| slot % from < to) {
            bits::set(into, slot / from * to + slot % from);
        }
    }
}
