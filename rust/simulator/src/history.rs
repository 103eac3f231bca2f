//! Population size through time.

use std::ops::Range;

use crate::model::{Error, require};

const MAX_SIZE: u32 = 2_000_000_000;

/// Steps of constant size, counted in generations before the sample.
#[derive(Clone, Debug)]
pub struct History {
    times: Vec<f64>,
    sizes: Vec<u32>,
    /// For a pair of lineages, the hazard of coalescence from time 0 to each step.
    hazards: Vec<f64>,
}

impl History {
    /// `sizes[i]` diploids from `times[i]` back to the next time. `times` rises from 0.
    pub fn new(times: Vec<u64>, sizes: Vec<u32>) -> Result<Self, Error> {
        let rising = times.first() == Some(&0) && times.is_sorted_by(|a, b| a < b);
        require(rising && times.len() == sizes.len(), "history.times")?;
        let possible = sizes.iter().all(|size| (1..=MAX_SIZE).contains(size));
        require(possible, "history.sizes")?;
        let times = times.into_iter().map(|time| time as f64).collect();
        Ok(Self::from_checked(times, sizes))
    }

    fn from_checked(times: Vec<f64>, sizes: Vec<u32>) -> Self {
        let mut hazards = vec![0.0];
        for (step, pair) in times.windows(2).enumerate() {
            hazards.push(hazards[step] + (pair[1] - pair[0]) / (2.0 * f64::from(sizes[step])));
        }
        Self {
            times,
            sizes,
            hazards,
        }
    }

    #[inline]
    fn step_at(&self, time: f64) -> usize {
        self.times[1..].partition_point(|&start| start <= time)
    }

    #[inline]
    pub fn size_at(&self, generations_ago: u64) -> u32 {
        self.sizes[self.step_at(generations_ago as f64)]
    }

    /// How long the present size has held, if it has ever changed.
    pub(crate) fn latest_change(&self) -> Option<usize> {
        self.times.get(1).map(|&time| time as usize)
    }

    pub(crate) fn smallest_within(&self, generations: usize) -> u32 {
        let recent = self.sizes[..=self.step_at(generations as f64)].iter();
        recent.copied().fold(MAX_SIZE, u32::min)
    }

    pub(crate) fn resized(&self, period: &Range<u64>, resize: impl Fn(u32) -> u32) -> Self {
        let mut times = [&self.times[..], &[period.start as f64, period.end as f64]].concat();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let size_from = |&time: &f64| {
            let size = self.size_at(time as u64);
            if period.contains(&(time as u64)) {
                resize(size)
            } else {
                size
            }
        };
        let sizes = times.iter().map(size_from).collect();
        Self::from_checked(times, sizes)
    }

    /// The time by which a pair of lineages has run through `hazard`, starting at `time`.
    #[inline(always)]
    pub(crate) fn after(&self, time: f64, hazard: f64) -> f64 {
        let genomes = |step: usize| 2.0 * f64::from(self.sizes[step]);
        let step = self.step_at(time);
        let unchanged = time + hazard * genomes(step);
        if self.times.get(step + 1).is_none_or(|&end| unchanged < end) {
            return unchanged;
        }
        let total = self.hazards[step] + (time - self.times[step]) / genomes(step) + hazard;
        let last = self.hazards.partition_point(|&before| before <= total) - 1;
        time.max(self.times[last] + (total - self.hazards[last]) * genomes(last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hazard_runs_faster_in_a_bottleneck() {
        let constant = History::new(vec![0], vec![500]).unwrap();
        let history = constant.resized(&(100..200), |size| size / 10);
        for (start, hazard, end) in [(0.0, 0.05, 50.0), (50.0, 0.55, 150.0), (0.0, 1.2, 300.0)] {
            assert!((history.after(start, hazard) - end).abs() < 1e-9);
        }
        assert_eq!([99, 100, 200].map(|t| history.size_at(t)), [500, 50, 500]);
    }
}
