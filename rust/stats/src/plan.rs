//! Cuts work into stretches that fit the cache, and spreads them over threads.

use std::ops::Range;

use rayon::prelude::*;
use sweepcore_haplotypes::{Cancel, Cancelled, Haplotypes};

/// Half-open windows over one set of haplotypes, in any order; they may overlap.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub haplotypes: &'a Haplotypes,
    pub windows: &'a [Range<f64>],
    /// Each window's sites, where they are not simply those inside it: a window of so many SNPs
    /// may end between two that share a position.
    pub sites: Option<&'a [Range<usize>]>,
}

/// Windows that lie close together and share their preparation.
pub struct Stretch<'a, 'b> {
    pub haplotypes: &'a Haplotypes,
    pub sites: Range<usize>,
    /// In the order of their first sites.
    pub windows: &'b mut [Window<'a>],
}

pub struct Window<'a> {
    pub bounds: &'a Range<f64>,
    /// Counted from the stretch's first site.
    pub sites: Range<usize>,
    pub output: &'a mut [f64],
}

const WORDS_PER_STRETCH: usize = 1 << 15;
pub const WINDOWS_PER_STRETCH: usize = 1 << 12;
/// A stretch may grow to this many of its longest window, which bounds the work repeated
/// where stretches overlap.
const WINDOW_LENGTHS_PER_STRETCH: usize = 16;

/// Gives `width` values for each window of each job, in order.
pub fn for_each_stretch(
    jobs: &[Job],
    width: usize,
    cancel: &Cancel,
    work: impl Fn(Stretch) -> Result<(), Cancelled> + Sync,
) -> Result<Vec<f64>, Cancelled> {
    let mut values = vec![0.0; jobs.iter().map(|job| job.windows.len() * width).sum()];
    let mut rest = &mut values[..];
    let outputs = jobs.iter().map(|job| {
        let own = rest.split_off_mut(..job.windows.len() * width);
        (job, own.expect("the lengths add up"))
    });
    spread(outputs.collect(), cancel, |(job, outputs)| {
        let mut windows = sorted_windows(job, outputs.chunks_exact_mut(width.max(1)), cancel)?;
        spread(stretches(job.haplotypes, &mut windows), cancel, |stretch| {
            let first = stretch.sites.start;
            for window in stretch.windows.iter_mut() {
                window.sites = window.sites.start - first..window.sites.end - first;
            }
            work(stretch)
        })
    })?;
    Ok(values)
}

/// Works in the current rayon pool or, outside one, on this thread.
pub fn spread<T: Send>(
    items: Vec<T>,
    cancel: &Cancel,
    work: impl Fn(T) -> Result<(), Cancelled> + Sync,
) -> Result<(), Cancelled> {
    let work = |item| cancel.check().and_then(|()| work(item));
    if items.len() > 1 && in_pool() {
        items.into_par_iter().with_max_len(1).try_for_each(work)
    } else {
        items.into_iter().try_for_each(work)
    }
}

fn in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// With their sites counted from the first of the haplotypes.
fn sorted_windows<'a>(
    job: &Job<'a>,
    outputs: impl Iterator<Item = &'a mut [f64]>,
    cancel: &Cancel,
) -> Result<Vec<Window<'a>>, Cancelled> {
    let mut windows = Vec::with_capacity(job.windows.len());
    for (index, (bounds, output)) in job.windows.iter().zip(outputs).enumerate() {
        let sites = job.sites.map_or(0..0, |sites| sites[index].clone());
        windows.push(Window {
            bounds,
            sites,
            output,
        });
    }
    if job.sites.is_none() {
        let parts = windows
            .chunks_mut(WINDOWS_PER_STRETCH)
            .zip(job.windows.chunks(WINDOWS_PER_STRETCH));
        spread(parts.collect(), cancel, |(windows, bounds)| {
            for (window, sites) in windows.iter_mut().zip(job.haplotypes.sites_in_each(bounds)) {
                window.sites = sites;
            }
            Ok(())
        })?;
    }
    if windows.len() > WINDOWS_PER_STRETCH && in_pool() {
        windows.par_sort_unstable_by_key(|window| window.sites.start);
    } else {
        windows.sort_unstable_by_key(|window| window.sites.start);
    }
    Ok(windows)
}

fn stretches<'a, 'b>(
    haplotypes: &'a Haplotypes,
    mut waiting: &'b mut [Window<'a>],
) -> Vec<Stretch<'a, 'b>> {
    let usual_sites = WORDS_PER_STRETCH / haplotypes.samples().words_per_site();
    let mut stretches = Vec::new();
    while let Some(first) = waiting.first() {
        let mut sites = first.sites.clone();
        let (mut longest, mut count) = (sites.len(), 1);
        for Window { sites: next, .. } in waiting.iter().take(WINDOWS_PER_STRETCH).skip(1) {
            longest = longest.max(next.len());
            let reach = usual_sites.max(longest * WINDOW_LENGTHS_PER_STRETCH);
            if next.start > sites.end + 64 || next.end - sites.start > reach {
                break;
            }
            (sites.end, count) = (sites.end.max(next.end), count + 1);
        }
        let windows;
        (windows, waiting) = waiting.split_at_mut(count);
        stretches.push(Stretch {
            haplotypes,
            sites,
            windows,
        });
    }
    stretches
}
