//! One population along one contig: works out the accessible bases, and cuts chunks.

use std::ops::Range;

use sweepcore_haplotypes::{Intervals, Samples};

use super::classify::Part;
use super::cut::{Cut, Pending};
use super::gaps;
use super::mark::{Coverage, Mark, halfway, widen};
use crate::error::{Error, Result, invalid};
use crate::records::Record;
use crate::{Outcome, Tally};

pub const PHASE_ENDS: &str = "calls are not phased along the chromosome here, though earlier \
    ones were; read them all as genotypes with --calls unphased, or choose a --region";
const PLOIDY_FALLS: &str = "samples have had fewer alleles since here than at the start of the \
    contig, as after a pseudoautosomal region; read each part with its own --region";
/// Phase has ended once this many sites' worth of calls lack it, beyond a tolerated share.
const UNPHASED_SITES: f32 = 50.0;
const TOLERATED_UNPHASED_SHARE: f32 = 0.25;
const SHORT_RECORDS: usize = 1000;

pub struct Track {
    coverage: Coverage,
    region: Range<f64>,
    /// What the span covers apart from the marks.
    extent: Option<Range<f64>>,
    sites: Pending,
    marks: Vec<Mark>,
    /// The marks whose bases, and those before them, are decided; and where those bases end.
    settled: usize,
    reach: f64,
    accessible: Intervals,
    /// Where the next chunk starts, and how many marks it has.
    chunk_start: Option<f64>,
    chunk_marks: usize,
    pub checks_phase: bool,
    unphased_excess: f32,
    short_since: (f64, usize),
}

impl Track {
    pub fn new(
        samples: &Samples,
        coverage: Coverage,
        extent: Option<Range<f64>>,
        region: Range<f64>,
    ) -> Self {
        Self {
            coverage,
            region,
            extent,
            sites: Pending::new(samples.clone()),
            marks: vec![],
            settled: 0,
            reach: 0.0,
            accessible: Intervals::default(),
            chunk_start: None,
            chunk_marks: 0,
            checks_phase: false,
            unphased_excess: 0.0,
            short_since: (0.0, 0),
        }
    }

    /// Adds records that lie outside the region.
    pub fn add_neighbours<'a>(&mut self, records: impl IntoIterator<Item = &'a Record>) {
        let marks = records.into_iter();
        let marks = marks.map(|record| Mark::new(record.start, record.end, Outcome::Invariant));
        self.push(&marks.collect::<Vec<_>>());
    }

    /// An error comes with its position.
    pub fn extend(&mut self, part: Part) -> Result<(), (f64, Error)> {
        if part.is_irregular || self.unphased_excess > 0.0 || self.short_since.1 > 0 {
            part.marks.iter().try_for_each(|mark| self.watch(mark))?;
        }
        if let Some(edges) = part.edges {
            widen(&mut self.extent, edges);
        }
        self.push(&part.marks);
        self.sites.push(part.sites);
        Ok(())
    }

    /// Stops at records that contradict, for good, what the first ones showed.
    #[inline]
    fn watch(&mut self, mark: &Mark) -> Result<(), (f64, Error)> {
        if self.checks_phase && mark.outcome == Outcome::Kept {
            let excess = self.unphased_excess + mark.unphased_share - TOLERATED_UNPHASED_SHARE;
            self.unphased_excess = if excess > 0.0 { excess } else { 0.0 };
            if excess > UNPHASED_SITES {
                return Err((mark.start, invalid!("{PHASE_ENDS}")));
            }
        }
        self.short_since = match self.short_since {
            _ if !mark.short => (0.0, 0),
            (_, 0) => (mark.start, 1),
            (start, SHORT_RECORDS) => return Err((start, invalid!("{PLOIDY_FALLS}"))),
            (start, records) => (start, records + 1),
        };
        Ok(())
    }

    fn push(&mut self, marks: &[Mark]) {
        if let Some(first) = marks.first().filter(|_| self.marks.is_empty()) {
            self.start_at(first.start);
        }
        self.marks.extend_from_slice(marks);
    }

    fn start_at(&mut self, first_mark: f64) {
        self.reach = (self.extent.as_ref()).map_or(first_mark, |all| all.start.min(first_mark));
        self.marks.push(Mark::edge(self.reach));
        self.settled = 1;
        self.chunk_start = Some(self.reach);
    }

    fn settle(&mut self, count: usize, allowed: Option<&Intervals>, tally: &mut Tally) {
        let (coverage, mut open) = (self.coverage, self.reach..self.reach);
        let longest_run = if coverage == Coverage::AllSites {
            f64::MIN_POSITIVE
        } else {
            gaps::LEAST_BASES
        };
        for index in self.settled..count {
            let (previous, mark) = (&self.marks[index - 1], &self.marks[index]);
            // Most marks only lengthen the open stretch.
            if (mark.start - open.end < longest_run)
                & (open.end == self.reach)
                & previous.is_called()
                & mark.is_called()
            {
                open.end = if mark.end > open.end {
                    mark.end
                } else {
                    open.end
                };
                self.reach = open.end;
                continue;
            }
            let run = self.reach.min(mark.start)..mark.start;
            let is_covered = coverage != Coverage::AllSites
                && (run.end - run.start < gaps::LEAST_BASES
                    || !self.is_gap(index, &run, allowed, tally));
            // An edge goes with the record beside it.
            let after_previous =
                if previous.is_edge() { mark } else { previous }.keeps_bases(coverage);
            let at_mark = if mark.is_edge() { previous } else { mark }.keeps_bases(coverage);
            let kept = match (is_covered && after_previous, is_covered && at_mark) {
                (true, true) => run.start..mark.end,
                (true, false) => run.start..halfway(&run),
                (false, true) => halfway(&run)..mark.end,
                (false, false) => mark.start..if at_mark { mark.end } else { mark.start },
            };
            if kept.start > open.end {
                self.accessible.push(std::mem::replace(&mut open, kept));
            } else if kept.end > open.end {
                open.end = kept.end;
            }
            if mark.end > self.reach {
                self.reach = mark.end;
            }
        }
        self.accessible.push(open);
        self.chunk_marks += count.saturating_sub(self.settled);
        self.settled = self.settled.max(count);
    }

    fn is_gap(
        &self,
        next: usize,
        run: &Range<f64>,
        allowed: Option<&Intervals>,
        tally: &mut Tally,
    ) -> bool {
        let at_edge = self.marks[next - 1].is_edge() || self.marks[next].is_edge();
        let bases = |run: &Range<f64>| allowed.map_or(run.end - run.start, |all| all.bases_in(run));
        let is_gap = (self.coverage == Coverage::Inferred
            || self.coverage == Coverage::Masked && at_edge)
            && gaps::is_gap(&self.marks, next, bases(run));
        let in_region = self.clip(run.clone());
        if is_gap && !in_region.is_empty() {
            tally.gaps += 1;
            tally.gap_bases += bases(&in_region);
        }
        is_gap
    }

    fn clip(&self, range: Range<f64>) -> Range<f64> {
        range.start.max(self.region.start)..range.end.min(self.region.end)
    }

    /// The next chunk, if what later records cannot change takes `least_bytes`.
    pub fn settled_part(
        &mut self,
        least_bytes: usize,
        allowed: Option<&Intervals>,
        tally: &mut Tally,
    ) -> Option<Cut> {
        self.settle(
            self.marks.len().saturating_sub(gaps::FLANK + 1),
            allowed,
            tally,
        );
        let unneeded = self.settled.saturating_sub(gaps::FLANK + 1);
        self.marks.drain(..unneeded);
        self.settled -= unneeded;
        match self.marks.get(self.settled) {
            Some(next) if 8 * (self.sites.words() + self.chunk_marks) >= least_bytes => {
                self.cut(self.reach.min(next.start), allowed, tally)
            }
            _ => None,
        }
    }

    /// The last chunk, given the records after the region.
    pub fn finish(
        &mut self,
        after: &[Record],
        allowed: Option<&Intervals>,
        tally: &mut Tally,
    ) -> Option<Cut> {
        self.add_neighbours(after);
        let extent_end = self.extent.as_ref().map_or(0.0, |extent| extent.end);
        if self.marks.is_empty() {
            self.start_at(extent_end);
        } else {
            let end = self
                .marks
                .iter()
                .fold(self.reach, |end, mark| end.max(mark.end));
            self.marks.push(Mark::edge(end.max(extent_end)));
            self.settle(self.marks.len(), allowed, tally);
        }
        self.cut(self.reach.max(extent_end), allowed, tally)
    }

    fn cut(&mut self, end: f64, allowed: Option<&Intervals>, tally: &mut Tally) -> Option<Cut> {
        let span = self.clip(self.chunk_start.unwrap_or(end)..end);
        if span.is_empty() {
            return None;
        }
        (self.chunk_start, self.chunk_marks) = (Some(end), 0);
        let mut accessible = Intervals::from(span.clone()).intersection(&self.accessible);
        self.accessible = Intervals::from(end..f64::INFINITY).intersection(&self.accessible);
        if let Some(allowed) = allowed {
            accessible = accessible.intersection(allowed);
        }
        tally.spanned_bases += span.end - span.start;
        tally.accessible_bases += accessible.bases_in(&span);
        Some(self.sites.cut(span, accessible))
    }
}
