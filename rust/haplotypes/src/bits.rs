//! Rows of bits: bit `i` of a row is bit `i % 64` of its word `i / 64`.

use fearless_simd::{prelude::*, u8x64, u64x8};

pub const fn words_for(bits: usize) -> usize {
    bits.div_ceil(64)
}

#[inline(always)]
pub fn get(row: &[u64], index: usize) -> bool {
    row[index / 64] >> (index % 64) & 1 == 1
}

#[inline(always)]
pub fn set(row: &mut [u64], index: usize) {
    row[index / 64] |= 1 << (index % 64);
}

#[inline(always)]
pub fn count(row: &[u64]) -> u32 {
    row.iter().map(|word| word.count_ones()).sum()
}

/// One word of a row whose first `bits` bits are set.
#[inline(always)]
pub fn below(bits: usize, word: usize) -> u64 {
    !u64::MAX.unbounded_shl(bits.saturating_sub(word * 64).min(64) as u32)
}

/// A row whose first `bits` bits are set.
pub fn full(bits: usize) -> Vec<u64> {
    (0..words_for(bits)).map(|word| below(bits, word)).collect()
}

/// The indices of a word's set bits, lowest first.
#[inline(always)]
pub fn ones_in_word(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// The indices of a row's set bits, lowest first.
#[inline(always)]
pub fn ones(row: &[u64]) -> impl Iterator<Item = usize> {
    row.iter()
        .enumerate()
        .flat_map(|(index, &word)| ones_in_word(word).map(move |bit| index * 64 + bit))
}

/// Transposes the 64 × 64 tile made of word `word` of the first 64 `rows` (zeros past the last).
#[inline(always)]
fn transpose_tile<S: Simd>(simd: S, rows: &[u64], words_per_row: usize, word: usize) -> [u64; 64] {
    // Vector `v` holds rows `v`, `v + 8`, ….
    let mut cells = [[0; 8]; 8];
    if let Some(column) = rows.get(word..=word + 63 * words_per_row) {
        for lane in 0..8 {
            let eight = &column[8 * lane * words_per_row..][..=7 * words_per_row];
            for (vector, cells) in cells.iter_mut().enumerate() {
                cells[lane] = eight[vector * words_per_row];
            }
        }
    } else {
        for (row, cell) in rows.iter().skip(word).step_by(words_per_row).enumerate() {
            cells[row % 8][row / 8] = *cell;
        }
    }
    let mut vectors = [u64x8::splat(simd, 0); 8];
    for (vector, cells) in vectors.iter_mut().zip(&cells) {
        *vector = u64x8::from_slice(simd, cells);
    }
    // First each square of 8 × 8 bits is transposed in place, and then the squares change places.
    swap_bits::<S, 4>(&mut vectors);
    swap_bits::<S, 2>(&mut vectors);
    swap_bits::<S, 1>(&mut vectors);
    let vectors = deal_bytes(deal_bytes(deal_bytes(vectors)));
    let mut tile = [0; 64];
    for (vector, cells) in vectors.iter().zip(tile.chunks_exact_mut(8)) {
        vector.store_slice(cells);
    }
    tile
}

/// Swaps one bit of the vector's index with that bit of the column's.
#[inline(always)]
fn swap_bits<S: Simd, const BIT: usize>(vectors: &mut [u64x8<S>; 8]) {
    let low = u64::MAX / ((1 << BIT) + 1);
    for pair in 0..4 {
        let upper = pair / BIT * 2 * BIT + pair % BIT;
        let moved = ((vectors[upper] >> BIT as u32) ^ vectors[upper + BIT]) & low;
        vectors[upper] ^= moved << BIT as u32;
        vectors[upper + BIT] ^= moved;
    }
}

/// The even bytes of all vectors, and then the odd ones.
#[inline(always)]
fn deal_bytes<S: Simd>(vectors: [u64x8<S>; 8]) -> [u64x8<S>; 8] {
    let mut dealt = vectors;
    for pair in 0..4 {
        let first: u8x64<S> = vectors[2 * pair].to_bytes();
        let (even, odd) = first.deinterleave(vectors[2 * pair + 1].to_bytes());
        (dealt[pair], dealt[pair + 4]) = (u64x8::from_bytes(even), u64x8::from_bytes(odd));
    }
    dealt
}

/// Writes up to 64 `rows` as one word for each column, for as many columns as `line` has room for.
/// The columns start at word `first_word` of a row.
pub fn transpose_block(rows: &[u64], words_per_row: usize, first_word: usize, line: &mut [u64]) {
    crate::vectorised!(simd => {
        for (cells, word) in line.chunks_mut(64).zip(first_word..) {
            let tile = transpose_tile(simd, rows, words_per_row, word);
            match cells.first_chunk_mut() {
                Some(whole) => *whole = tile,
                None => cells.copy_from_slice(&tile[..cells.len()]),
            }
        }
    });
}

/// Turns rows of `columns` bits into `columns` rows.
pub fn transpose(rows: &[u64], columns: usize) -> Vec<u64> {
    // One cache line of each row.
    const COLUMNS_AT_ONCE: usize = 512;
    if rows.is_empty() {
        return Vec::new();
    }
    let words = words_for(columns);
    let new_words = words_for(rows.len() / words);
    let mut transposed = vec![0; columns * new_words];
    let mut line = [0; COLUMNS_AT_ONCE];
    for (index, band) in transposed
        .chunks_mut(COLUMNS_AT_ONCE * new_words)
        .enumerate()
    {
        let line = &mut line[..band.len() / new_words];
        for (new_word, block) in rows.chunks(64 * words).enumerate() {
            transpose_block(block, words, index * COLUMNS_AT_ONCE / 64, line);
            for (row, &cell) in band.chunks_exact_mut(new_words).zip(&*line) {
                row[new_word] = cell;
            }
        }
    }
    transposed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_rows_end_at_their_length() {
        for bits in [0, 1, 63, 64, 65, 128] {
            assert!(ones(&full(bits)).eq(0..bits));
        }
    }

    #[test]
    fn transposing_swaps_rows_and_columns() {
        let (rows, columns) = (70, 130);
        let is_set = |row: usize, column: usize| (row * 31 + column * column) % 7 < 3;
        let mut matrix = vec![0; rows * 3];
        for (row, words) in matrix.chunks_mut(3).enumerate() {
            (0..columns)
                .filter(|&column| is_set(row, column))
                .for_each(|column| set(words, column));
        }
        for (column, words) in transpose(&matrix, columns).chunks(2).enumerate() {
            assert!(ones(words).eq((0..rows).filter(|&row| is_set(row, column))));
        }
    }
}
