//! In how many rows each slot of each sample is set.

use sweepcore_haplotypes::{bits, vectorised};

pub struct SlotCounts {
    samples: usize,
    /// Up to 64 rows of one stride, which are counted together.
    rows: Vec<u64>,
    stride: usize,
    /// For each slot of a call, each sample's count.
    totals: Vec<Vec<u32>>,
}

impl SlotCounts {
    pub fn new(samples: usize) -> Self {
        Self {
            samples,
            rows: vec![],
            stride: 2,
            totals: vec![],
        }
    }

    /// An empty row to fill.
    pub fn new_row(&mut self, stride: usize) -> &mut [u64] {
        let width = bits::words_for(self.samples * stride);
        if stride != self.stride || self.rows.len() == 64 * width {
            self.count_rows();
            self.stride = stride;
        }
        let start = self.rows.len();
        self.rows.resize(start + width, 0);
        &mut self.rows[start..]
    }

    pub fn finish(mut self) -> Self {
        self.count_rows();
        self
    }

    pub fn get(&self, sample: usize, slot: usize) -> u32 {
        self.totals.get(slot).map_or(0, |counts| counts[sample])
    }

    fn count_rows(&mut self) {
        let (samples, stride) = (self.samples, self.stride);
        if self.rows.is_empty() {
            return;
        } else if self.totals.len() < stride {
            self.totals.resize(stride, vec![0; samples]);
        }
        let columns = bits::transpose(&self.rows, samples * stride);
        vectorised!(
            for (slot, counts) in self.totals[..stride].iter_mut().enumerate() {
                for (count, call) in counts.iter_mut().zip(columns.chunks_exact(stride)) {
                    *count += call[slot].count_ones();
                }
            }
        );
        self.rows.clear();
    }
}
