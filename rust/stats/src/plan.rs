//! Cuts work into stretches that fit the cache, and spreads them over threads.

use std::borrow::Cow;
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
pub struct Stretch<'a> {
    pub haplotypes: &'a Haplotypes,
    pub sites: Range<usize>,
    /// In the order of their first sites.
    pub windows: Vec<Window<'a>>,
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
        let sites = match job.sites {
            Some(sites) => Cow::Borrowed(sites),
            None => Cow::Owned(find_sites(job, cancel)?),
        };
        spread(stretches(job, &sites, outputs, width), cancel, &work)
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
    if items.len() > 1 && rayon::current_thread_index().is_some() {
        items.into_par_iter().with_max_len(1).try_for_each(work)
    } else {
        items.into_iter().try_for_each(work)
    }
}

fn find_sites(job: &Job, cancel: &Cancel) -> Result<Vec<Range<usize>>, Cancelled> {
    let mut sites = vec![0..0; job.windows.len()];
    let parts = sites
        .chunks_mut(WINDOWS_PER_STRETCH)
        .zip(job.windows.chunks(WINDOWS_PER_STRETCH));
    spread(parts.collect(), cancel, |(sites, windows)| {
        sites.clone_from_slice(&job.haplotypes.sites_in_each(windows));
        Ok(())
    })?;
    Ok(sites)
}

fn stretches<'a>(
    job: &Job<'a>,
    sites: &[Range<usize>],
    outputs: &'a mut [f64],
    width: usize,
) -> Vec<Stretch<'a>> {
    let mut outputs: Vec<_> = outputs.chunks_exact_mut(width.max(1)).collect();
    let mut order: Vec<_> = (0..outputs.len())
        .map(|index| (sites[index].start, index))
        .collect();
    order.sort_unstable_by_key(|&(start, _)| start);
    let usual_sites = WORDS_PER_STRETCH / job.haplotypes.samples().words_per_site();
    let mut stretches = Vec::new();
    let mut waiting = &order[..];
    while let Some(&(start, first)) = waiting.first() {
        let (mut end, mut longest, mut count) = (sites[first].end, sites[first].len(), 1);
        for &(_, index) in waiting.iter().take(WINDOWS_PER_STRETCH).skip(1) {
            let next = &sites[index];
            longest = longest.max(next.len());
            let reach = usual_sites.max(longest * WINDOW_LENGTHS_PER_STRETCH);
            if next.start > end + 64 || next.end - start > reach {
                break;
            }
            (end, count) = (end.max(next.end), count + 1);
        }
        let windows = waiting[..count].iter().map(|&(_, index)| Window {
            bounds: &job.windows[index],
            sites: sites[index].start - start..sites[index].end - start,
            output: std::mem::take(&mut outputs[index]),
        });
        stretches.push(Stretch {
            haplotypes: job.haplotypes,
            sites: start..end,
            windows: windows.collect(),
        });
        waiting = &waiting[count..];
    }
    stretches
}
