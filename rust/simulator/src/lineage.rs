//! Ancestral genomes, and how crossovers split them and common parents join them.

use std::mem;
use std::ops::Range;

use crate::Model;
use crate::clades::{Clade, Clades};
use crate::mutations::Mutations;
use crate::random::{Clock, Random};

/// Room for so many segments spares most lists from growing.
const FIRST_CAPACITY: usize = 8;

/// A stretch of a genome that the samples of `clade` inherit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub left: f64,
    pub right: f64,
    pub clade: Clade,
    /// Its mutations have been drawn up to this many generations before the sample.
    since: u32,
}

/// One genome's ancestral segments, in order.
#[derive(Debug, Default)]
pub struct Lineage {
    pub segments: Vec<Segment>,
    /// The genetic positions of its two ends.
    pub low: f64,
    pub high: f64,
}

impl Lineage {
    pub fn covers(&self, position: f64) -> bool {
        let next = self.segments.partition_point(|s| s.right <= position);
        self.segments.get(next).is_some_and(|s| s.left <= position)
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }
}

/// Everything that the lineages of one replicate share.
pub struct Material<'a> {
    pub model: &'a Model,
    pub clades: Clades,
    pub mutations: Mutations,
    /// Generations before the sample.
    pub time: u32,
    random: Random,
    mutation_clock: Clock,
    /// Emptied lists, kept to spare the allocator.
    spare: Vec<Vec<Segment>>,
}

impl<'a> Material<'a> {
    pub fn new(model: &'a Model, mut random: Random) -> Self {
        Self {
            model,
            clades: Clades::new(model.haplotypes),
            mutations: Mutations::new(model.haplotypes),
            time: 0,
            mutation_clock: Clock::new(&mut random),
            random,
            spare: Vec::new(),
        }
    }

    pub fn sample(&self, index: usize) -> Lineage {
        let mut lineage = Lineage::default();
        self.extend(
            &mut lineage,
            0.0..self.model.recombination.length(),
            index as Clade,
        );
        lineage
    }

    /// Adds a segment to the right of a lineage, with no mutations due.
    pub fn extend(&self, lineage: &mut Lineage, stretch: Range<f64>, clade: Clade) {
        let mut segments = mem::take(&mut lineage.segments);
        if !stretch.is_empty() {
            segments.push(Segment {
                left: stretch.start,
                right: stretch.end,
                clade,
                since: self.time,
            });
        }
        *lineage = self.lineage(segments);
    }

    #[inline]
    fn lineage(&self, segments: Vec<Segment>) -> Lineage {
        let map = &self.model.recombination;
        Lineage {
            low: segments.first().map_or(0.0, |s| map.morgans_at(s.left)),
            high: segments.last().map_or(0.0, |s| map.morgans_at(s.right)),
            segments,
        }
    }

    #[inline]
    fn new_list(&mut self) -> Vec<Segment> {
        (self.spare.pop()).unwrap_or_else(|| Vec::with_capacity(FIRST_CAPACITY))
    }

    #[inline]
    pub fn recycle(&mut self, mut lineage: Lineage) {
        if lineage.segments.capacity() > 0 {
            lineage.segments.clear();
            self.spare.push(lineage.segments);
        }
    }

    /// Takes from a lineage all that lies right of `position`.
    pub fn split_off(&mut self, lineage: &mut Lineage, position: f64) -> Lineage {
        let mut kept = mem::take(&mut lineage.segments);
        let mut taken = self.new_list();
        let first = kept.partition_point(|s| s.right <= position);
        taken.extend_from_slice(&kept[first..]);
        let straddles = taken.first().is_some_and(|s| s.left < position);
        kept.truncate(first + usize::from(straddles));
        if straddles {
            (kept[first].right, taken[0].left) = (position, position);
        }
        *lineage = self.lineage(kept);
        self.lineage(taken)
    }

    /// Takes from a lineage all that the parent's other genome gave: what lies an odd number
    /// of `crossovers` from the selected `site`. Both are genetic positions, and the crossovers
    /// are sorted. Either part may be empty.
    #[inline]
    pub fn recombine(&mut self, lineage: &mut Lineage, crossovers: &[f64], site: f64) -> Lineage {
        let mut strands = [Lineage::default(), Lineage::default()];
        let mut strand = crossovers.iter().filter(|&&at| at < site).count() % 2;
        for &crossover in crossovers {
            if lineage.is_empty() || crossover >= lineage.high {
                break;
            }
            if crossover > lineage.low {
                let position = self.model.recombination.position_at(crossover);
                let rest = self.split_off(lineage, position);
                self.append(&mut strands[strand], mem::replace(lineage, rest));
            }
            strand ^= 1;
        }
        self.append(&mut strands[strand], mem::take(lineage));
        let [same, other] = strands;
        *lineage = same;
        other
    }

    /// Adds a lineage that lies wholly right of `first`.
    #[inline]
    fn append(&mut self, first: &mut Lineage, mut second: Lineage) {
        if first.is_empty() {
            mem::swap(first, &mut second);
        } else if !second.is_empty() {
            first.segments.extend_from_slice(&second.segments);
            first.high = second.high;
        }
        self.recycle(second);
    }

    /// Joins two lineages, neither empty, that come from the same genome.
    pub fn merge(&mut self, lineage: &mut Lineage, mut other: Lineage) {
        if other.segments[0].left < lineage.segments[0].left {
            mem::swap(lineage, &mut other);
        }
        if lineage.segments[lineage.segments.len() - 1].right <= other.segments[0].left {
            return self.append(lineage, other);
        }
        let mut merged = self.new_list();
        self.interleave(&mut lineage.segments, &mut other.segments, &mut merged);
        mem::swap(&mut lineage.segments, &mut merged);
        lineage.high = lineage.high.max(other.high);
        merged.clear();
        self.spare.push(merged);
        self.recycle(other);
    }

    fn interleave<'s>(
        &mut self,
        mut ahead: &'s mut [Segment],
        mut behind: &'s mut [Segment],
        merged: &mut Vec<Segment>,
    ) {
        while !ahead.is_empty() && !behind.is_empty() {
            if behind[0].left < ahead[0].left {
                mem::swap(&mut ahead, &mut behind);
            }
            let (first, second) = (ahead[0], behind[0]);
            let mut piece = first;
            if first.left < second.left {
                piece.right = first.right.min(second.left);
            } else {
                piece.right = first.right.min(second.right);
                self.mutate(&piece);
                self.mutate(&Segment {
                    right: piece.right,
                    ..second
                });
                piece.clade = self.clades.unite([first.clade, second.clade], self.time);
                piece.since = self.time;
                behind = from_position(behind, piece.right);
            }
            ahead = from_position(ahead, piece.right);
            merged.push(piece);
        }
        merged.extend_from_slice(ahead);
        merged.extend_from_slice(behind);
    }

    /// Draws the mutations that a segment has gathered since it was formed.
    #[inline]
    pub fn mutate(&mut self, segment: &Segment) {
        let rate = self.model.mutation_rate * f64::from(self.time - segment.since);
        let mut position = segment.left;
        while (self.mutation_clock).advance(&mut position, segment.right, rate, &mut self.random) {
            let row = self.mutations.add(position);
            self.clades.write(segment.clade, row);
        }
    }
}

/// Drops what lies before `position`, which is in or at the end of the first segment.
#[inline(always)]
fn from_position(segments: &mut [Segment], position: f64) -> &mut [Segment] {
    segments[0].left = position;
    let used_up = segments[0].right <= position;
    &mut segments[usize::from(used_up)..]
}
