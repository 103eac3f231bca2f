use std::hint::select_unpredictable;
use std::ops::Range;

use crate::{Builder, Error, Intervals, Samples, Site};

/// Biallelic sites along one stretch of one contig, packed one bit to a call, site by site.
///
/// Positions are 0-based, sorted, possibly fractional or repeated, and all on accessible bases.
/// Make one with a [`Builder`].
#[derive(Clone, Debug, PartialEq)]
pub struct Haplotypes {
    samples: Samples,
    positions: Vec<f64>,
    alleles: Vec<u64>,
    missing: Vec<u64>,
    polarised: Vec<bool>,
    span: Range<f64>,
    accessible: Intervals,
}

impl Haplotypes {
    pub(crate) fn from_checked(
        mut sites: Builder,
        span: Range<f64>,
        accessible: Intervals,
    ) -> Self {
        if sites.missing.iter().all(|&word| word == 0) {
            sites.missing = Vec::new();
        }
        let Builder {
            samples,
            positions,
            alleles,
            missing,
            polarised,
        } = sites;
        Self {
            samples,
            positions,
            alleles,
            missing,
            polarised,
            span,
            accessible,
        }
    }

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    pub fn site_count(&self) -> usize {
        self.positions.len()
    }

    pub fn positions(&self) -> &[f64] {
        &self.positions
    }

    /// One row of `samples().words_per_site()` words for each site.
    pub fn alleles(&self) -> &[u64] {
        &self.alleles
    }

    /// Shaped like [`Self::alleles`]; `None` when every call is present.
    pub fn missing(&self) -> Option<&[u64]> {
        (!self.missing.is_empty()).then_some(&self.missing)
    }

    /// For each site, whether allele 0 is known to be ancestral.
    pub fn polarised(&self) -> &[bool] {
        &self.polarised
    }

    /// The stretch of the contig that this covers, accessible or not.
    pub fn span(&self) -> Range<f64> {
        self.span.clone()
    }

    pub fn accessible(&self) -> &Intervals {
        &self.accessible
    }

    #[inline]
    pub fn site(&self, index: usize) -> Site<'_> {
        let words = self.samples.words_per_site();
        let row = index * words..(index + 1) * words;
        Site {
            position: self.positions[index],
            alleles: &self.alleles[row.clone()],
            missing: self
                .missing
                .get(row)
                .filter(|row| row.iter().any(|&word| word != 0)),
            polarised: self.polarised[index],
        }
    }

    /// The indices of the sites in a half-open window.
    pub fn sites_in(&self, window: &Range<f64>) -> Range<usize> {
        let first = self
            .positions
            .partition_point(|&position| position < window.start);
        first..first + self.positions[first..].partition_point(|&position| position < window.end)
    }

    /// [`Self::sites_in`] for many windows. The searches advance in step, so that their waits for
    /// memory overlap.
    pub fn sites_in_each(&self, windows: &[Range<f64>]) -> Vec<Range<usize>> {
        let mut found = vec![0..0; windows.len()];
        for (found, windows) in found.chunks_mut(64).zip(windows.chunks(64)) {
            let mut candidates = self.positions.len() + 1;
            while candidates > 1 {
                let half = candidates / 2;
                let step = |site: usize, edge: f64| {
                    select_unpredictable(self.positions[site + half - 1] < edge, site + half, site)
                };
                for (sites, window) in found.iter_mut().zip(windows) {
                    *sites = step(sites.start, window.start)..step(sites.end, window.end);
                }
                candidates -= half;
            }
            for sites in found {
                sites.end = sites.end.max(sites.start);
            }
        }
        found
    }

    /// A copy of the part that lies in a window, in the same coordinates.
    pub fn slice(&self, window: Range<f64>) -> Self {
        let start = window.start.max(self.span.start).min(self.span.end);
        let span = start..window.end.min(self.span.end).max(start);
        self.copy(
            span.clone(),
            Intervals::from(span).intersection(&self.accessible),
        )
    }

    /// The same stretch, with only those accessible bases that are also in `accessible`.
    pub fn restrict(&self, accessible: &Intervals) -> Self {
        self.copy(self.span(), self.accessible.intersection(accessible))
    }

    /// The same calls, taken as those of other individuals with as many haplotypes.
    pub fn regroup(&self, samples: Samples) -> Result<Self, Error> {
        if samples.haplotypes() == self.samples.haplotypes() {
            Ok(Self {
                samples,
                ..self.clone()
            })
        } else {
            Err(Error::Shape("alleles"))
        }
    }

    /// [`Self::restrict`], without a copy if every site stays.
    pub(crate) fn into_restricted(self, accessible: &Intervals) -> Self {
        let accessible = self.accessible.intersection(accessible);
        let kept = self.sites_in_each(accessible.ranges());
        if kept.iter().map(Range::len).sum::<usize>() == self.site_count() {
            Self { accessible, ..self }
        } else {
            self.copy(self.span(), accessible)
        }
    }

    fn copy(&self, span: Range<f64>, accessible: Intervals) -> Self {
        let kept = self.sites_in_each(accessible.ranges());
        let count = kept.iter().map(Range::len).sum();
        let mut sites = Builder::with_capacity(self.samples.clone(), count);
        for indices in kept {
            self.append_to(&mut sites, indices);
        }
        Self::from_checked(sites, span, accessible)
    }

    /// Joins stretches of the same samples that follow each other along a contig.
    pub fn join(parts: &[&Self]) -> Result<Self, Error> {
        let (first, last) = parts.first().zip(parts.last()).ok_or(Error::Join)?;
        let follows = |a: &Self, b: &Self| a.samples == b.samples && a.span.end <= b.span.start;
        if !parts.windows(2).all(|pair| follows(pair[0], pair[1])) {
            return Err(Error::Join);
        }
        let count = parts.iter().map(|part| part.site_count()).sum();
        let mut sites = Builder::with_capacity(first.samples.clone(), count);
        let mut accessible = Intervals::default();
        for part in parts {
            part.append_to(&mut sites, 0..part.site_count());
            for range in part.accessible.ranges() {
                accessible.push(range.clone());
            }
        }
        Ok(Self::from_checked(
            sites,
            first.span.start..last.span.end,
            accessible,
        ))
    }

    fn append_to(&self, sites: &mut Builder, indices: Range<usize>) {
        let words = self.samples.words_per_site();
        let rows = indices.start * words..indices.end * words;
        sites.extend(
            &self.positions[indices.clone()],
            &self.alleles[rows.clone()],
            self.missing.get(rows).unwrap_or_default(),
            &self.polarised[indices],
        );
    }
}
