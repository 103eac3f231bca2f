//! Sets of samples, each the union of two earlier ones.

use std::{array, mem};

use sweepcore_haplotypes::bits;

/// The first clades are the single samples.
pub type Clade = u32;
/// Of material that no sample inherits.
pub const EMPTY: Clade = Clade::MAX;
const NO_ROW: u32 = u32::MAX;
/// The steps that a row must save, for each of its chunks.
const STEPS_PER_CHUNK: usize = 3;
/// Words of a row that are joined in one step.
pub const CHUNK: usize = 4;
pub type Chunk = [u64; CHUNK];

#[inline(always)]
pub fn either(first: Chunk, second: Chunk) -> Chunk {
    array::from_fn(|word| first[word] | second[word])
}

pub fn chunks_for(samples: usize) -> usize {
    bits::words_for(samples).div_ceil(CHUNK)
}

#[derive(Clone, Copy)]
pub struct Union {
    pub parts: [Clade; 2],
    /// When the parts coalesced, in generations before the sample. 0 if it has none.
    pub time: u32,
    size: u32,
    /// The steps that writing its samples takes.
    cost: u32,
    /// Unless rows are short, a clade gets a row of bits only where that saves many steps.
    row: u32,
}

pub struct Clades {
    /// In a row.
    chunks: usize,
    /// By clade.
    unions: Vec<Union>,
    rows: Vec<Chunk>,
    scratch: Vec<Chunk>,
}

impl Clades {
    pub fn new(samples: usize) -> Self {
        let chunks = chunks_for(samples);
        let mut rows = vec![[0; CHUNK]; if chunks == 1 { samples } else { 0 }];
        for (sample, row) in rows.iter_mut().enumerate() {
            bits::set(row, sample);
        }
        let single = |sample| Union {
            parts: [EMPTY; 2],
            time: 0,
            size: 1,
            cost: 1,
            row: if chunks == 1 { sample } else { NO_ROW },
        };
        Self {
            chunks,
            unions: (0..samples as u32).map(single).collect(),
            rows,
            scratch: vec![[0; CHUNK]; chunks],
        }
    }

    #[inline]
    pub fn unite(&mut self, parts: [Clade; 2], time: u32) -> Clade {
        let [first, second] = parts.map(|part| &self.unions[part as usize]);
        let size = first.size + second.size;
        let (mut cost, mut row) = (first.cost + second.cost, NO_ROW);
        if self.chunks == 1 {
            row = self.rows.len() as u32;
            let [first, second] = parts.map(|part| self.rows[part as usize]);
            self.rows.push(either(first, second));
        } else if cost as usize > STEPS_PER_CHUNK * self.chunks {
            cost = self.chunks as u32;
            row = (self.rows.len() / self.chunks) as u32;
            let mut scratch = mem::take(&mut self.scratch);
            scratch.fill([0; CHUNK]);
            self.write_parts(parts, scratch.as_flattened_mut());
            self.rows.extend_from_slice(&scratch);
            self.scratch = scratch;
        }
        self.unions.push(Union {
            parts,
            time,
            size,
            cost,
            row,
        });
        (self.unions.len() - 1) as Clade
    }

    /// The clade of the samples in a row of whole chunks. It has no parts.
    pub fn add(&mut self, samples: &[u64]) -> Clade {
        let size = bits::count(samples);
        if let Some(only) = bits::ones(samples).next().filter(|_| size == 1) {
            return only as Clade;
        }
        self.unions.push(Union {
            parts: [EMPTY; 2],
            time: 0,
            size,
            cost: self.chunks as u32,
            row: (self.rows.len() / self.chunks) as u32,
        });
        self.rows.extend_from_slice(samples.as_chunks().0);
        (self.unions.len() - 1) as Clade
    }

    /// The number of samples in a clade other than `EMPTY`.
    #[inline]
    pub fn size(&self, clade: Clade) -> u32 {
        self.unions[clade as usize].size
    }

    /// The union that made a clade, if that is older than `time`.
    #[inline]
    pub fn union_before(&self, clade: Clade, time: u32) -> Option<&Union> {
        (self.unions.get(clade as usize)).filter(|union| union.time > time)
    }

    /// Sets the bit of each sample in a clade.
    #[inline(always)]
    pub fn write(&self, clade: Clade, row: &mut [u64]) {
        match self.unions.get(clade as usize) {
            None => {}
            Some(union) if union.row != NO_ROW => {
                let stored = self.rows[union.row as usize * self.chunks..].as_flattened();
                for (word, stored) in row.iter_mut().zip(stored) {
                    *word |= stored;
                }
            }
            Some(union) if union.size == 1 => bits::set(row, clade as usize),
            Some(union) => self.write_parts(union.parts, row),
        }
    }

    #[inline(never)]
    fn write_parts(&self, [first, second]: [Clade; 2], row: &mut [u64]) {
        self.write(first, row);
        self.write(second, row);
    }
}
