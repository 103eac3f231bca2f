//! The site frequency spectrum.

use std::ops::Range;

use sweepcore_haplotypes::{Cancel, Cancelled, vectorised};

use crate::counts::count_alleles;
use crate::plan::{Job, for_each_stretch};
use crate::projection::Projection;

#[derive(Clone, Copy, Debug)]
pub struct Spectrum {
    /// Sites with more calls are projected down to this many; those with fewer are left out.
    pub sample_size: usize,
    /// Count minor alleles at every site, and not derived alleles at the polarised ones.
    pub folded: bool,
}

impl Spectrum {
    /// The classes run from one copy upwards, without the two that do not segregate.
    pub fn classes(self) -> usize {
        if self.folded {
            self.sample_size / 2
        } else {
            self.sample_size.saturating_sub(1)
        }
    }
}

/// One row of classes for each window of each job, in order; NaN where no base is accessible.
pub fn spectra(jobs: &[Job], spectrum: Spectrum, cancel: &Cancel) -> Result<Vec<f64>, Cancelled> {
    let size = spectrum.sample_size;
    for_each_stretch(jobs, spectrum.classes(), cancel, |stretch| {
        let haplotypes = stretch.haplotypes;
        let counts = count_alleles(haplotypes, stretch.sites.clone());
        let polarised = &haplotypes.polarised()[stretch.sites];
        // Sites that are left out or projected go to class 0, which no row has.
        let mut copies = vec![0; counts.ones.len()];
        let mut any_larger = false;
        vectorised!({
            let sites = counts.ones.iter().zip(&counts.called).zip(polarised);
            for (copies, ((&ones, &called), &polarised)) in copies.iter_mut().zip(sites) {
                let counted = (called as usize == size) & (spectrum.folded | polarised);
                *copies = if counted { ones } else { 0 };
                any_larger |= called as usize > size;
            }
        });
        let mut tally = Tally::new(&copies, size);
        let (mut histogram, mut projection) = (vec![0.0; size + 1], Projection::default());
        for window in stretch.windows {
            cancel.check()?;
            if haplotypes.accessible().bases_in(window.bounds) <= 0.0 {
                window.output.fill(f64::NAN);
                continue;
            }
            for (total, &count) in histogram.iter_mut().zip(tally.over(&window.sites)) {
                *total = f64::from(count);
            }
            if any_larger {
                for site in window
                    .sites
                    .clone()
                    .filter(|&site| spectrum.folded || polarised[site])
                {
                    if counts.called[site] as usize > size {
                        projection.push(counts.called[site], counts.ones[site]);
                    }
                }
                projection.drain_into(&mut histogram);
            }
            window
                .output
                .copy_from_slice(&histogram[1..=spectrum.classes()]);
            if spectrum.folded {
                let mirrored = histogram[size / 2 + 1..size].iter().rev();
                for (value, count) in window.output.iter_mut().zip(mirrored) {
                    *value += count;
                }
            }
        }
        Ok(())
    })
}

/// How many sites of a moving window are in each class. Overlapping windows share the counting.
struct Tally<'a> {
    classes: &'a [u32],
    sites: Range<usize>,
    counts: Vec<i32>,
}

impl<'a> Tally<'a> {
    fn new(classes: &'a [u32], highest: usize) -> Self {
        Self {
            classes,
            sites: 0..0,
            counts: vec![0; highest + 1],
        }
    }

    /// The window may not start before the last one.
    fn over(&mut self, sites: &Range<usize>) -> &[i32] {
        let mut last = std::mem::replace(&mut self.sites, sites.clone());
        if sites.start - last.start + sites.end.abs_diff(last.end) >= sites.len() {
            self.counts.fill(0);
            last = sites.start..sites.start;
        }
        self.add(last.start..sites.start, -1);
        self.add(last.end.min(sites.end)..last.end, -1);
        self.add(last.end.min(sites.end)..sites.end, 1);
        &self.counts
    }

    fn add(&mut self, sites: Range<usize>, change: i32) {
        let counts = &mut self.counts[..];
        for &class in &self.classes[sites] {
            counts[class as usize] += change;
        }
    }
}

/// A coarse folded spectrum for each window: `bins` classes of equal width in the log of the
/// minor allele's frequency, the first for singletons. Cheap however many calls are missing.
pub fn log_spectra(jobs: &[Job], bins: usize, cancel: &Cancel) -> Result<Vec<f64>, Cancelled> {
    for_each_stretch(jobs, bins, cancel, |stretch| {
        let all = stretch.haplotypes.samples().haplotypes();
        let per_log = (bins - 1) as f64 / ((all / 2 + 1) as f64).ln();
        let bin_of: Vec<_> = (0..=all / 2)
            .map(|copies| ((copies as f64).ln() * per_log).ceil() as u32)
            .collect();
        let counts = count_alleles(stretch.haplotypes, stretch.sites);
        let bin = |(&ones, &called): (&u32, &u32)| match ones.min(called - ones) as usize {
            0 => bins as u32,
            minor if called as usize == all => bin_of[minor],
            minor => bin_of[minor * all / called as usize],
        };
        let classes: Vec<_> = counts.ones.iter().zip(&counts.called).map(bin).collect();
        let mut tally = Tally::new(&classes, bins);
        for window in stretch.windows {
            for (value, &count) in window.output.iter_mut().zip(tally.over(&window.sites)) {
                *value = f64::from(count);
            }
        }
        Ok(())
    })
}
