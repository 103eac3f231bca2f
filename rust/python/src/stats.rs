//! Bindings of `sweepcore-stats`.
#![expect(
    clippy::needless_pass_by_value,
    reason = "PyO3 passes arguments by value"
)]

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sweepcore_haplotypes::{Cancel, Cancelled};
use sweepcore_stats::{Job, Spectrum, Statistic};

use crate::errors::{CancelledError, input_error};
use crate::haplotypes::{Packed, ranges};
use crate::runtime;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// The fields of a [`Job`], with ranges as `[start, end, start, end, …]`.
type PyJob<'py> = (
    Bound<'py, Packed>,
    PyReadonlyArray1<'py, f64>,
    Option<PyReadonlyArray1<'py, usize>>,
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("FILL_CONTEXT", sweepcore_stats::FILL_CONTEXT)?;
    module.add("GENEALOGY_SUMMARIES", sweepcore_stats::GENEALOGY_SUMMARIES)?;
    module.add_function(wrap_pyfunction!(allele_counts, module)?)?;
    module.add_function(wrap_pyfunction!(genealogy_summaries, module)?)?;
    module.add_function(wrap_pyfunction!(filled, module)?)?;
    module.add_function(wrap_pyfunction!(log_spectra, module)?)?;
    module.add_function(wrap_pyfunction!(lineages, module)?)?;
    module.add_function(wrap_pyfunction!(snp_before, module)?)?;
    module.add_function(wrap_pyfunction!(spectra, module)?)?;
    module.add_function(wrap_pyfunction!(window_stats, module)?)
}

#[pyfunction]
fn window_stats<'py>(
    py: Python<'py>,
    jobs: Vec<PyJob<'py>>,
    names: Vec<String>,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    let statistics = names
        .iter()
        .map(|name| name.parse())
        .collect::<Result<Vec<Statistic>, _>>()
        .map_err(input_error)?;
    let linear = !statistics.contains(&Statistic::Zns);
    over_windows(py, &jobs, threads, linear, |jobs, cancel| {
        sweepcore_stats::window_stats(jobs, &statistics, cancel)
    })
}

#[pyfunction]
fn spectra<'py>(
    py: Python<'py>,
    jobs: Vec<PyJob<'py>>,
    sample_size: usize,
    folded: bool,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    let spectrum = Spectrum {
        sample_size,
        folded,
    };
    let linear = jobs
        .iter()
        .all(|(packed, ..)| packed.get().0.samples().haplotypes() == sample_size);
    over_windows(py, &jobs, threads, linear, |jobs, cancel| {
        sweepcore_stats::spectra(jobs, spectrum, cancel)
    })
}

#[pyfunction]
fn genealogy_summaries<'py>(
    py: Python<'py>,
    jobs: Vec<PyJob<'py>>,
    sample_size: usize,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    over_windows(py, &jobs, threads, false, |jobs, cancel| {
        sweepcore_stats::genealogy_summaries(jobs, sample_size, cancel)
    })
}

#[pyfunction]
fn log_spectra<'py>(
    py: Python<'py>,
    jobs: Vec<PyJob<'py>>,
    bins: usize,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    over_windows(py, &jobs, threads, true, |jobs, cancel| {
        sweepcore_stats::log_spectra(jobs, bins, cancel)
    })
}

#[pyfunction]
fn lineages<'py>(
    py: Python<'py>,
    loci: Vec<(Bound<'py, Packed>, Vec<f64>)>,
    reach: f64,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    let centers: Vec<_> = (loci.iter())
        .flat_map(|(packed, centers)| centers.iter().map(|&center| (&packed.get().0, center)))
        .collect();
    let threads = if centers.len() > 1 { threads } else { 1 };
    let values = run(py, threads, |cancel| {
        sweepcore_stats::lineage_summaries(&centers, reach, cancel)
    })?;
    Ok(values.into_pyarray(py))
}

#[pyfunction]
fn filled(py: Python<'_>, packed: &Packed, threads: usize) -> PyResult<Packed> {
    run(py, threads, |cancel| {
        sweepcore_stats::filled(&packed.0, cancel)
    })
    .map(Packed)
}

/// The position of the `count`-th SNP before `position`, if there are so many.
#[pyfunction]
fn snp_before(packed: &Packed, position: f64, count: usize) -> Option<f64> {
    let sites = packed.0.sites_in(&(f64::NEG_INFINITY..position));
    let site = sweepcore_stats::snps_in(&packed.0, sites).nth_back(count.checked_sub(1)?)?;
    Some(packed.0.positions()[site])
}

#[pyfunction]
fn allele_counts<'py>(py: Python<'py>, packed: &Packed) -> (Array<'py, u32>, Array<'py, u32>) {
    let counts = py.detach(|| sweepcore_stats::count_alleles(&packed.0, 0..packed.0.site_count()));
    (counts.ones.into_pyarray(py), counts.called.into_pyarray(py))
}

/// A job of under a millisecond stays on this thread, since waking another would be much of it.
fn over_windows<'py>(
    py: Python<'py>,
    jobs: &[PyJob<'py>],
    threads: usize,
    linear: bool,
    work: impl Fn(&[Job], &Cancel) -> Result<Vec<f64>, Cancelled> + Sync,
) -> PyResult<Array<'py, f64>> {
    const BRIEF_WORDS: usize = 250_000;
    let owned = (jobs.iter())
        .map(|(packed, windows, sites)| {
            Ok((
                packed.get(),
                ranges(windows)?,
                sites.as_ref().map(ranges).transpose()?,
            ))
        })
        .collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = (owned.iter())
        .map(|(packed, windows, sites)| Job {
            haplotypes: &packed.0,
            windows,
            sites: sites.as_deref(),
        })
        .collect();
    let words = |job: &Job| {
        job.haplotypes.alleles().len()
            + job.windows.len() * job.haplotypes.samples().haplotypes() / 2
    };
    let complete = jobs.iter().all(|job| job.haplotypes.missing().is_none());
    let brief = linear && complete && jobs.iter().map(words).sum::<usize>() < BRIEF_WORDS;
    let values = run(py, if brief { 1 } else { threads }, |cancel| {
        work(&jobs, cancel)
    })?;
    Ok(values.into_pyarray(py))
}

fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Cancel) -> Result<T, Cancelled> + Send,
) -> PyResult<T> {
    let result = if threads == 1 {
        runtime::run_here(py, work)
    } else {
        runtime::run(py, threads, work)
    };
    result?.map_err(|_| CancelledError::new_err(()))
}
