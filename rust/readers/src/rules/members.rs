//! Moves a population's bits from the slots of a record to a row of haplotypes.

use sweepcore_haplotypes::bits;

pub struct Members {
    /// The slots that are haplotypes.
    pub slots: Vec<u64>,
    /// The words in a row of haplotypes.
    words: usize,
    order: Order,
}

enum Order {
    /// Each slot is the haplotype of its number.
    Same,
    /// Slots and haplotypes are in the same order. There is a squeeze for each word of slots.
    Ascending(Vec<Squeeze>),
    /// The haplotype of each slot.
    Any(Vec<u32>),
}

/// Closes the gaps between some bits of a word, by moves of 1, 2, 4, … places.
struct Squeeze {
    moves: [u64; 6],
    first_haplotype: usize,
}

impl Squeeze {
    fn new(chosen: u64, first_haplotype: usize) -> Self {
        let mut moves = [0; 6];
        for (rank, mut place) in bits::ones_in_word(chosen).enumerate() {
            for step in bits::ones_in_word((place - rank) as u64) {
                moves[step] |= 1 << place;
                place -= 1 << step;
            }
        }
        Self {
            moves,
            first_haplotype,
        }
    }

    #[inline(always)]
    fn apply(&self, word: u64) -> u64 {
        (0..6).fold(word, |word, step| {
            let moving = word & self.moves[step];
            word ^ moving | moving >> (1 << step)
        })
    }
}

impl Members {
    /// Takes the slot of each haplotype, and the number of all slots.
    pub fn new(chosen: &[usize], count: usize) -> Self {
        let mut slots = vec![0; bits::words_for(count)];
        for &slot in chosen {
            bits::set(&mut slots, slot);
        }
        let order = if chosen.iter().copied().eq(0..chosen.len()) {
            Order::Same
        } else if chosen.is_sorted_by(|a, b| a < b) {
            let squeezes = slots.iter().scan(0, |next, &word| {
                let first = std::mem::replace(next, *next + word.count_ones() as usize);
                Some(Squeeze::new(word, first))
            });
            Order::Ascending(squeezes.collect())
        } else {
            let mut haplotypes = vec![0; count];
            (chosen.iter().zip(0..)).for_each(|(&slot, haplotype)| haplotypes[slot] = haplotype);
            Order::Any(haplotypes)
        };
        Self {
            slots,
            words: bits::words_for(chosen.len()),
            order,
        }
    }

    /// Appends a row of haplotypes.
    #[inline(always)]
    pub fn gather(&self, rows: &mut Vec<u64>, row: impl Iterator<Item = u64>) {
        let chosen = row.zip(&self.slots).map(|(word, slots)| word & slots);
        match &self.order {
            Order::Same => rows.extend(chosen.take(self.words)),
            Order::Ascending(squeezes) => {
                let (mut open, end) = (0, rows.len() + self.words);
                let mut closed = 0;
                for (word, squeeze) in chosen.zip(squeezes) {
                    if squeeze.first_haplotype / 64 > closed {
                        rows.push(open as u64);
                        (open, closed) = (open >> 64, closed + 1);
                    }
                    open |= u128::from(squeeze.apply(word)) << (squeeze.first_haplotype % 64);
                }
                while rows.len() < end {
                    rows.push(open as u64);
                    open >>= 64;
                }
            }
            Order::Any(haplotypes) => {
                let start = rows.len();
                rows.resize(start + self.words, 0);
                for (word, haplotypes) in chosen.zip(haplotypes.chunks(64)) {
                    for bit in bits::ones_in_word(word) {
                        bits::set(&mut rows[start..], haplotypes[bit] as usize);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_haplotype_gets_the_bit_of_its_slot() {
        let row: Vec<_> = (1..=5_u64)
            .map(|word| word.wrapping_mul(0x9e37_79b9_7f4a_7c15))
            .collect();
        let choices: [Vec<_>; 6] = [
            (0..70).collect(),
            (64..192).collect(),
            (0..256).step_by(2).collect(),
            (0..300).filter(|slot| slot * slot % 11 > 1).collect(),
            vec![299],
            (3..200).rev().collect(),
        ];
        for chosen in choices {
            let (mut found, mut expected) = (vec![], vec![0; bits::words_for(chosen.len())]);
            Members::new(&chosen, 300).gather(&mut found, row.iter().copied());
            let carriers = (0..chosen.len()).filter(|&at| bits::get(&row, chosen[at]));
            carriers.for_each(|haplotype| bits::set(&mut expected, haplotype));
            assert_eq!(found, expected);
        }
    }
}
