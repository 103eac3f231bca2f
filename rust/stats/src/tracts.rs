//! How far each unit keeps to the consensus on one side of a position.

use sweepcore_haplotypes::{Intervals, bits};

use crate::outward::Steps;

/// The accessible bases between a centre and each unit's first `depth` minor alleles.
pub struct MinorAlleles<'a> {
    accessible: &'a Intervals,
    center: f64,
    depth: usize,
    units: usize,
    /// Rank × unit; infinite where the walk has found none.
    distances: Vec<f64>,
    /// The units that need more, each with the number found.
    walking: Vec<(usize, usize)>,
}

impl<'a> MinorAlleles<'a> {
    pub fn new(accessible: &'a Intervals, center: f64, units: usize, depth: usize) -> Self {
        Self {
            accessible,
            center,
            depth,
            units,
            distances: vec![f64::INFINITY; depth * units],
            walking: (0..units).map(|unit| (unit, 0)).collect(),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.walking.is_empty()
    }

    /// To each unit's minor allele of this rank, counted from 1.
    pub fn distances(&self, rank: usize) -> &[f64] {
        &self.distances[(rank - 1) * self.units..][..self.units]
    }

    pub fn advance(&mut self, steps: &Steps) {
        let carried = self
            .walking
            .iter()
            .fold(0, |any, &(unit, _)| any | steps.calls[unit]);
        let mut distances = [0.0; 64];
        for step in bits::ones_in_word(carried & steps.of_carriers) {
            let position = steps.positions[step];
            let between = position.min(self.center)..position.max(self.center);
            distances[step] = self.accessible.bases_in(&between);
        }
        self.walking.retain_mut(|(unit, found)| {
            let own = bits::ones_in_word(steps.calls[*unit] & steps.of_carriers);
            for step in own.take(self.depth - *found) {
                self.distances[*found * self.units + *unit] = distances[step];
                *found += 1;
            }
            *found < self.depth
        });
    }
}
