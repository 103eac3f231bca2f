//! The SNPs around one, by distance.

use std::hint::select_unpredictable;

use crate::panel::{Panel, Slot};

/// How many SNPs on either side of a missing call can bear on it.
pub const FILL_CONTEXT: usize = 128;

/// Listed only as far as some walk needs them. At equal distances the left one is first.
pub struct Neighbours<'a> {
    positions: &'a [f64],
    center: usize,
    /// How far out each SNP lies on the left and on the right, as bits, which order alike.
    distances: [[u64; FILL_CONTEXT + 1]; 2],
    taken: [usize; 2],
    count: usize,
    listed: [Slot; 2 * FILL_CONTEXT],
}

impl<'a> Neighbours<'a> {
    pub fn new(positions: &'a [f64]) -> Self {
        Self {
            positions,
            center: 0,
            distances: [[u64::MAX; FILL_CONTEXT + 1]; 2],
            taken: [0; 2],
            count: 0,
            listed: [0; 2 * FILL_CONTEXT],
        }
    }

    #[inline(always)]
    pub fn center_on(&mut self, center: usize) {
        let here = self.positions[center];
        let before = &self.positions[center.saturating_sub(FILL_CONTEXT)..center];
        let after =
            &self.positions[center + 1..self.positions.len().min(center + 1 + FILL_CONTEXT)];
        let [left, right] = &mut self.distances;
        for (distance, position) in left.iter_mut().zip(before.iter().rev()) {
            *distance = (position - here).abs().to_bits();
        }
        for (distance, position) in right.iter_mut().zip(after) {
            *distance = (position - here).abs().to_bits();
        }
        (left[before.len()], right[after.len()]) = (u64::MAX, u64::MAX);
        (self.center, self.taken, self.count) = (center, [0; 2], before.len() + after.len());
    }

    /// The `STEPS` that follow the nearest `rank`, which is a multiple of `STEPS`; `None` if none
    /// does. The centre, where a missing call rules out no donor, makes up their number.
    #[inline(always)]
    pub fn next_from<const STEPS: usize>(&mut self, rank: usize) -> Option<[Slot; STEPS]> {
        if rank >= self.count {
            return None;
        }
        let [mut left, mut right] = self.taken;
        if rank == left + right {
            for (slot, rank) in self.listed[rank..rank + STEPS].iter_mut().zip(rank..) {
                if rank >= self.count {
                    *slot = Panel::slot(self.center);
                    continue;
                }
                let rightwards = self.distances[1][right] < self.distances[0][left];
                (left, right) = (
                    left + usize::from(!rightwards),
                    right + usize::from(rightwards),
                );
                *slot = Panel::slot(select_unpredictable(
                    rightwards,
                    self.center + right,
                    self.center - left,
                ));
            }
            self.taken = [left, right];
        }
        self.listed[rank..].first_chunk().copied()
    }

    /// After a walk to the end.
    pub fn all(&self) -> &[Slot] {
        &self.listed[..self.count]
    }
}
