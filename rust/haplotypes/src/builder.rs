use std::ops::Range;

use crate::intervals::check_forwards;
use crate::{Error, Haplotypes, Intervals, Samples, bits};

/// One biallelic site, as rows of [`bits`] with one bit for each haplotype.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub position: f64,
    /// Set for allele 1; clear for allele 0 and for missing calls.
    pub alleles: &'a [u64],
    pub missing: Option<&'a [u64]>,
    /// Whether allele 0 is known to be ancestral.
    pub polarised: bool,
}

/// Collects sites in order of position. The fields are open to code that fills them in bulk;
/// [`Builder::finish`] checks them.
#[derive(Clone, Debug)]
pub struct Builder {
    pub samples: Samples,
    pub positions: Vec<f64>,
    /// One row of `samples.words_per_site()` words for each site.
    pub alleles: Vec<u64>,
    /// Shaped like `alleles`, or empty when every call is present.
    pub missing: Vec<u64>,
    pub polarised: Vec<bool>,
}

impl Builder {
    pub fn new(samples: Samples) -> Self {
        Self {
            samples,
            positions: vec![],
            alleles: vec![],
            missing: vec![],
            polarised: vec![],
        }
    }

    pub fn with_capacity(samples: Samples, sites: usize) -> Self {
        Self {
            positions: Vec::with_capacity(sites),
            alleles: Vec::with_capacity(sites * samples.words_per_site()),
            polarised: Vec::with_capacity(sites),
            ..Self::new(samples)
        }
    }

    #[inline]
    pub fn push(&mut self, site: Site) {
        let missing = site.missing.unwrap_or_default();
        self.extend(&[site.position], site.alleles, missing, &[site.polarised]);
    }

    /// Adds sites in bulk. `missing` may end before `alleles` does, or be empty.
    #[inline(always)]
    pub fn extend(
        &mut self,
        positions: &[f64],
        alleles: &[u64],
        missing: &[u64],
        polarised: &[bool],
    ) {
        if !(missing.is_empty() && self.missing.is_empty()) {
            if self.missing.is_empty() {
                self.missing.reserve_exact(self.alleles.capacity());
            }
            self.missing.resize(self.alleles.len(), 0);
            self.missing.extend_from_slice(missing);
            self.missing.resize(self.alleles.len() + alleles.len(), 0);
        }
        self.positions.extend_from_slice(positions);
        self.alleles.extend_from_slice(alleles);
        self.polarised.extend_from_slice(polarised);
    }

    /// Every site must lie in `span`. Sites on bases that are not `accessible` are left out;
    /// `None` makes the whole span accessible.
    pub fn finish(
        self,
        span: Range<f64>,
        accessible: Option<&Intervals>,
    ) -> Result<Haplotypes, Error> {
        check_forwards(&span)?;
        self.check_positions(&span)?;
        self.check_rows()?;
        let whole = Haplotypes::from_checked(self, span.clone(), span.into());
        Ok(match accessible {
            Some(accessible) => whole.into_restricted(accessible),
            None => whole,
        })
    }

    fn check_positions(&self, span: &Range<f64>) -> Result<(), Error> {
        let mut previous = span.start;
        for (site, &position) in self.positions.iter().enumerate() {
            if !span.contains(&position) {
                return Err(Error::OutsideSpan {
                    site,
                    position,
                    start: span.start,
                    end: span.end,
                });
            }
            if position < previous {
                return Err(Error::Unsorted {
                    site,
                    position,
                    previous,
                });
            }
            previous = position;
        }
        Ok(())
    }

    fn check_rows(&self) -> Result<(), Error> {
        let words = self.samples.words_per_site();
        let padding = !bits::full(self.samples.haplotypes())[words - 1];
        let well_formed = |rows: &[u64]| {
            rows.len() == self.positions.len() * words
                && rows
                    .chunks_exact(words)
                    .all(|row| row[words - 1] & padding == 0)
        };
        let disjoint = || {
            let pairs = self.alleles.iter().zip(&self.missing);
            pairs.fold(0, |both, (one, gap)| both | one & gap) == 0
        };
        if !well_formed(&self.alleles) {
            Err(Error::Shape("alleles"))
        } else if !(self.missing.is_empty() || well_formed(&self.missing) && disjoint()) {
            Err(Error::Shape("missing calls"))
        } else if self.polarised.len() != self.positions.len() {
            Err(Error::Shape("ancestral states"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(sites: &[(f64, u64, u64)]) -> Result<Haplotypes, Error> {
        let mut builder = Builder::new(Samples::haploid(3)?);
        for &(position, alleles, missing) in sites {
            let missing = (missing != 0).then_some(std::slice::from_ref(&missing));
            builder.push(Site {
                position,
                alleles: &[alleles],
                missing,
                polarised: true,
            });
        }
        builder.finish(0.0..10.0, None)
    }

    #[test]
    fn complete_sites_get_rows_once_any_call_is_missing() {
        let haplotypes = build(&[(1.0, 1, 0), (2.0, 1, 4), (2.0, 2, 0)]).unwrap();
        assert_eq!(haplotypes.missing(), Some(&[0, 4, 0][..]));
    }

    #[test]
    fn broken_invariants_are_refused() {
        assert!(matches!(
            build(&[(2.0, 1, 0), (1.0, 1, 0)]),
            Err(Error::Unsorted { site: 1, .. })
        ));
        assert!(matches!(
            build(&[(f64::NAN, 1, 0)]),
            Err(Error::OutsideSpan { .. })
        ));
        assert_eq!(build(&[(1.0, 8, 0)]), Err(Error::Shape("alleles")));
        assert_eq!(build(&[(1.0, 1, 1)]), Err(Error::Shape("missing calls")));
    }

    #[test]
    fn searching_in_step_finds_the_same_sites() {
        let sites = [1.0, 2.0, 2.0, 2.0, 4.0, 7.0, 7.0, 9.0].map(|position| (position, 1, 0));
        let edges = || (0..11).map(f64::from);
        let windows: Vec<_> = edges()
            .flat_map(|start| edges().map(move |end| start..end))
            .collect();
        for count in 0..=sites.len() {
            let haplotypes = build(&sites[..count]).unwrap();
            let one_by_one: Vec<_> = windows
                .iter()
                .map(|each| haplotypes.sites_in(each))
                .collect();
            assert_eq!(haplotypes.sites_in_each(&windows), one_by_one);
        }
    }

    #[test]
    fn slices_join_into_the_whole() {
        let whole = build(&[(1.0, 1, 0), (4.0, 1, 4), (7.0, 2, 0)]).unwrap();
        let parts = [0.0..4.0, 4.0..5.0, 5.0..10.0].map(|span| whole.slice(span));
        assert_eq!(Haplotypes::join(&parts.each_ref()), Ok(whole));
    }
}
