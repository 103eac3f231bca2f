use std::ops::Range;

use crate::Error;

/// A set of bases, as sorted, disjoint, half-open intervals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intervals {
    ranges: Vec<Range<f64>>,
    bases_before: Vec<f64>,
}

impl Intervals {
    /// The union of intervals, given in any order.
    pub fn new(ranges: impl IntoIterator<Item = Range<f64>>) -> Result<Self, Error> {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_by(|a, b| a.start.total_cmp(&b.start));
        let mut union = Self::default();
        for range in ranges {
            check_forwards(&range)?;
            union.push(range);
        }
        Ok(union)
    }

    /// Adds an interval that starts no earlier than those before it.
    pub fn push(&mut self, range: Range<f64>) {
        match self.ranges.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => {
                self.bases_before.push(self.bases_below(range.start));
                self.ranges.push(range);
            }
        }
    }

    pub fn ranges(&self) -> &[Range<f64>] {
        &self.ranges
    }

    pub fn bases_in(&self, window: &Range<f64>) -> f64 {
        self.bases_below(window.end) - self.bases_below(window.start)
    }

    fn bases_below(&self, position: f64) -> f64 {
        match self
            .ranges
            .partition_point(|range| range.start < position)
            .checked_sub(1)
        {
            Some(index) => {
                let range = &self.ranges[index];
                self.bases_before[index] + (range.end.min(position) - range.start)
            }
            None => 0.0,
        }
    }

    /// The parts of the intervals that lie in a window.
    pub fn within(&self, window: Range<f64>) -> impl Iterator<Item = Range<f64>> {
        let first = self
            .ranges
            .partition_point(|range| range.end <= window.start);
        self.ranges[first..]
            .iter()
            .take_while(move |range| range.start < window.end)
            .map(move |range| range.start.max(window.start)..range.end.min(window.end))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let mut common = Self::default();
        for range in self
            .ranges
            .iter()
            .flat_map(|range| other.within(range.clone()))
        {
            common.push(range);
        }
        common
    }

    /// The bases of a window that are not in the set.
    pub fn complement(&self, window: Range<f64>) -> Self {
        let mut rest = Self::default();
        let mut start = window.start;
        for range in self.within(window.clone()) {
            rest.push(start..range.start);
            start = range.end;
        }
        rest.push(start..window.end);
        rest
    }
}

impl From<Range<f64>> for Intervals {
    fn from(range: Range<f64>) -> Self {
        let mut intervals = Self::default();
        intervals.push(range);
        intervals
    }
}

pub(crate) fn check_forwards(&Range { start, end }: &Range<f64>) -> Result<(), Error> {
    if start.is_finite() && start <= end {
        Ok(())
    } else {
        Err(Error::Interval { start, end })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_intervals_count_once() {
        let set = Intervals::new([20.0..30.0, 0.0..5.0, 3.0..10.0, 12.0..12.0]).unwrap();
        assert_eq!(set.ranges(), [0.0..10.0, 20.0..30.0]);
        assert_eq!(set.bases_in(&(8.0..25.0)), 7.0);
        assert_eq!(set.bases_in(&(10.0..20.0)), 0.0);
    }

    #[test]
    fn a_set_and_its_complement_do_not_meet() {
        let set = Intervals::new([0.0..10.0, 20.0..30.0]).unwrap();
        let rest = set.complement(5.0..40.0);
        assert_eq!(rest.ranges(), [10.0..20.0, 30.0..40.0]);
        assert!(set.intersection(&rest).ranges().is_empty());
    }
}
