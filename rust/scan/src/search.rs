//! Finds the likeliest selected site of each window, from the log-odds of small cells.

use std::ops::Range;

use sweepcore_haplotypes::Haplotypes;

/// A peak is the run of cells whose log-odds stay within this of the best cell's.
const PEAK_DEPTH: f64 = 3.0;

/// Takes the best cell within half a step of each centre, and follows its peak for up to a margin
/// beyond that.
pub struct Search {
    centers: Vec<f64>,
    cell: f64,
    step: f64,
    reach: f64,
    searched: Range<f64>,
    /// The middle of each cell.
    cells: Vec<f64>,
    /// Which of them need a score.
    wanted: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    /// The mean of the cells of the peak, weighted by their odds.
    pub position: f64,
    /// The distance from there that holds 90% of the weight.
    pub spread: f64,
    /// The log-odds at the top.
    pub height: f64,
    /// The log of the mean odds over the window's middle step.
    pub mean_ratio: f64,
}

impl Search {
    /// No site is sought outside `limits`.
    pub fn new(
        haplotypes: &Haplotypes,
        centers: Vec<f64>,
        [cell, step, margin]: [f64; 3],
        limits: Range<f64>,
    ) -> Self {
        let (reach, span) = (step / 2.0 + margin, haplotypes.span());
        let lowest = centers.iter().copied().fold(f64::INFINITY, f64::min);
        let highest = centers.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let start = (lowest - reach).max(limits.start).max(span.start);
        let end = (highest + reach).min(limits.end).min(span.end);
        let numbers = (start / cell).floor() as i64..(end / cell).ceil() as i64;
        let cells: Vec<_> = numbers.map(|number| (number as f64 + 0.5) * cell).collect();
        // A site may be in a short masked stretch, but is not sought in the depths of a gap.
        let (slack, accessible) = (cell.max(step / 8.0), haplotypes.accessible().ranges());
        let is_near = |&index: &usize| {
            let next = accessible.partition_point(|range| range.end < cells[index] - slack);
            (accessible.get(next)).is_some_and(|range| range.start < cells[index] + slack)
        };
        Self {
            centers,
            cell,
            step,
            reach,
            searched: start..end,
            wanted: (0..cells.len()).filter(is_near).collect(),
            cells,
        }
    }

    /// The middles of the cells that need a score.
    pub fn cells(&self) -> impl Iterator<Item = f64> {
        self.wanted.iter().map(|&index| self.cells[index])
    }

    /// For each centre, given the log-odds of the [`Self::cells`]; `None` where there is no cell.
    pub fn peaks(&self, scores: &[f64]) -> Vec<Option<Peak>> {
        let mut logits = vec![f64::NEG_INFINITY; self.cells.len()];
        for (&index, &score) in self.wanted.iter().zip(scores) {
            logits[index] = score;
        }
        let peak = |&center: &f64| self.peak(center, &logits);
        self.centers.iter().map(peak).collect()
    }

    fn within(&self, distance: f64, center: f64) -> Range<usize> {
        let before = |bound: f64| self.cells.partition_point(|&cell| cell < bound);
        before(center - distance)..before(center + distance)
    }

    fn peak(&self, center: f64, logits: &[f64]) -> Option<Peak> {
        let near = self.within(self.reach, center);
        let middle = self.within(self.step / 2.0, center);
        let known = middle.filter(|&index| logits[index].is_finite());
        let best = (known.clone().rev()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]))?;
        // One low cell between high ones is noise, and no valley.
        let is_low = |index: usize| logits[index] < logits[best] - PEAK_DEPTH;
        let is_valley = |&index: &usize| is_low(index) && is_low(index + 1);
        let before = (near.start..best).rfind(is_valley);
        let after = (best..near.end - 1).find(is_valley);
        let run = before.map_or(near.start, |index| index + 2)..after.unwrap_or(near.end);

        let height = (logits[run.clone()].iter().copied()).fold(logits[best], f64::max);
        let weighted = run.map(|index| (self.cells[index], (logits[index] - height).exp()));
        let mut cells: Vec<_> = weighted.collect();
        let total: f64 = cells.iter().map(|(_, weight)| weight).sum();
        let position = cells.iter().map(|(at, weight)| at * weight).sum::<f64>() / total;
        cells.sort_by_key(|(at, _)| (at - position).abs().to_bits());
        let mut held = 0.0;
        let (furthest, _) = cells.iter().find(|(_, weight)| {
            held += weight;
            held >= 0.9 * total
        })?;
        let odds = (known.clone()).map(|index| (logits[index] - logits[best]).exp());
        Some(Peak {
            position: (position.max(self.searched.start)).min(self.searched.end - 1.0),
            spread: (furthest - position).abs() + self.cell / 2.0,
            height,
            mean_ratio: logits[best] + (odds.sum::<f64>() / known.count() as f64).ln(),
        })
    }
}
