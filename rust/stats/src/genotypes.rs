//! The calls as the haplotype statistics compare them: unit by unit, with none missing.

use std::borrow::Cow;
use std::ops::Range;

use sweepcore_haplotypes::{Cancel, Cancelled, Haplotypes};

use crate::counts::snps_in;
use crate::fill::fill;
use crate::neighbours::FILL_CONTEXT;
use crate::panel::Observed;
use crate::planes::{Shape, to_planes};

/// One row for each site of a stretch. Rows of sites that do not segregate are uniform.
pub struct Genotypes<'a> {
    pub shape: Shape,
    pub rows: Cow<'a, [u64]>,
}

impl<'a> Genotypes<'a> {
    pub fn new(
        haplotypes: &'a Haplotypes,
        sites: Range<usize>,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let samples = haplotypes.samples();
        let shape = Shape::of(samples);
        let words = shape.words_per_site();
        if haplotypes.missing().is_none() {
            let all = samples.words_per_site();
            let alleles = &haplotypes.alleles()[sites.start * all..sites.end * all];
            return Ok(Self {
                shape,
                rows: to_planes(samples, alleles),
            });
        }
        let mut rows = vec![0; sites.len() * words];
        let inner: Vec<_> = snps_in(haplotypes, sites.clone()).collect();
        if !inner.is_empty() {
            let mut snps: Vec<_> = snps_in(haplotypes, 0..sites.start)
                .rev()
                .take(FILL_CONTEXT)
                .collect();
            snps.reverse();
            let wanted = snps.len()..snps.len() + inner.len();
            snps.extend(inner);
            snps.extend(snps_in(haplotypes, sites.end..haplotypes.site_count()).take(FILL_CONTEXT));
            fill(
                &Observed::new(haplotypes, snps),
                wanted,
                sites.start,
                &mut rows,
                cancel,
            )?;
        }
        Ok(Self {
            shape,
            rows: rows.into(),
        })
    }

    #[inline(always)]
    pub fn row(&self, site: usize) -> &[u64] {
        let words = self.shape.words_per_site();
        &self.rows[site * words..][..words]
    }
}
