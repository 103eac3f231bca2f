//! Bindings of `sweepcore-readers`.

mod options;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
use sweepcore_haplotypes::Cancel;
use sweepcore_readers::{ByContig, Calls, Error, Input, Kind, Outcome, Reader, Tally};

use crate::errors::input_error;
use crate::haplotypes::Packed;
use crate::runtime;
use options::{PyMask, array_block, read_options};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.setattr("__doc__", "Bindings of sweepcore-readers.")?;
    module.add_class::<PyInput>()?;
    module.add_class::<PyReader>()?;
    module.add_class::<PyMask>()?;
    module.add_class::<Contigs>()?;
    module.add("PIECE_BYTES", sweepcore_readers::PIECE_BYTES)?;
    module.add_function(wrap_pyfunction!(match_contig, module)?)
}

/// `match_contig` for many names, each in constant time.
#[pyclass(module = "sweepcore._core.readers", frozen)]
struct Contigs(ByContig<String>);

#[pymethods]
impl Contigs {
    #[new]
    fn new(known: Vec<String>) -> Self {
        Self(known.into_iter().map(|name| (name.clone(), name)).collect())
    }

    fn find(&self, name: &str) -> Option<&String> {
        self.0.get(name)
    }
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 passes lists by value")]
fn match_contig(name: &str, known: Vec<String>) -> Option<String> {
    sweepcore_readers::match_contig(name, known.iter().map(String::as_str)).map(Into::into)
}

/// Runs one input's work, and puts its name in errors.
#[derive(Clone)]
struct Runner {
    name: String,
    threads: usize,
}

impl Runner {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Cancel) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        runtime::run(py, self.threads, work)?.map_err(|error| match error {
            Error::Io(error)
                if error
                    .get_ref()
                    .is_some_and(<dyn std::error::Error + Send + Sync>::is::<PyErr>) =>
            {
                error.into()
            }
            error => input_error(format!("{}: {error}", self.name)),
        })
    }
}

#[pyclass(name = "Input", module = "sweepcore._core.readers", frozen)]
struct PyInput {
    input: Mutex<Option<Input>>,
    runner: Runner,
    #[pyo3(get)]
    kind: &'static str,
    #[pyo3(get)]
    samples: Vec<String>,
    #[pyo3(get)]
    contigs: Vec<String>,
}

impl PyInput {
    fn new(input: Input, runner: Runner) -> Self {
        Self {
            kind: match input.kind() {
                Kind::Vcf => "vcf",
                Kind::Bcf => "bcf",
                Kind::Ms => "ms",
                Kind::Arrays => "arrays",
            },
            samples: input.samples(),
            contigs: input.contigs(),
            input: Mutex::new(Some(input)),
            runner,
        }
    }
}

#[pymethods]
impl PyInput {
    #[staticmethod]
    #[expect(clippy::needless_pass_by_value, reason = "PyO3 passes paths by value")]
    fn open(py: Python<'_>, path: PathBuf, name: String, threads: usize) -> PyResult<Self> {
        let runner = Runner { name, threads };
        let input = runner.run(py, |cancel| Input::open(&path, cancel))?;
        Ok(Self::new(input, runner))
    }

    #[staticmethod]
    fn from_arrays(
        samples: Vec<String>,
        blocks: Py<PyIterator>,
        name: String,
        threads: usize,
    ) -> Self {
        let blocks = std::iter::from_fn(move || {
            Python::attach(|py| {
                let block = blocks.bind(py).clone().next()?;
                let block = block.and_then(|block| array_block(&block));
                Some(block.map_err(|error| std::io::Error::other(error).into()))
            })
        });
        Self::new(
            Input::from_arrays(samples, blocks),
            Runner { name, threads },
        )
    }

    fn start(&self, py: Python<'_>, options: &Bound<'_, PyAny>) -> PyResult<PyReader> {
        let options = read_options(options)?;
        let input = self
            .input
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let input = input.ok_or_else(|| input_error("an input can be read only once"))?;
        let reader = self.runner.run(py, |cancel| input.start(options, cancel))?;
        Ok(PyReader {
            reader: Mutex::new(reader),
            runner: self.runner.clone(),
        })
    }
}

#[pyclass(name = "Reader", module = "sweepcore._core.readers")]
struct PyReader {
    /// Only there to make the class `Sync`: every method borrows it mutably.
    reader: Mutex<Reader>,
    runner: Runner,
}

type PyChunk = (String, usize, Packed, bool);

impl PyReader {
    fn reader(&mut self) -> &mut Reader {
        self.reader
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl PyReader {
    fn next_batch(&mut self, py: Python<'_>) -> PyResult<Option<Vec<PyChunk>>> {
        let (runner, reader) = (self.runner.clone(), self.reader());
        let batch = runner.run(py, |cancel| reader.next_batch(cancel))?;
        Ok(batch.map(|chunks| {
            let chunks = chunks.into_iter();
            chunks
                .map(|it| {
                    (
                        it.contig.to_string(),
                        it.population,
                        Packed(it.haplotypes),
                        it.last,
                    )
                })
                .collect()
        }))
    }

    #[getter]
    fn bytes_read(&mut self) -> u64 {
        self.reader().bytes_read()
    }

    fn description<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (description, fields) = (self.reader().description(), PyDict::new(py));
        let calls = match description.calls {
            Calls::Phased => "phased",
            Calls::Unphased => "unphased",
            Calls::Inbred => "inbred",
        };
        fields.set_item("calls", calls)?;
        fields.set_item("polarised", description.polarised)?;
        fields.set_item("may_be_polarised", description.may_be_polarised)?;
        fields.set_item("ploidy", &description.ploidy)?;
        fields.set_item("first_contigs", names(&description.first_contigs))?;
        fields.set_item("length", description.length)?;
        Ok(fields)
    }

    fn summary<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (summary, fields) = (self.reader().summary(), PyDict::new(py));
        let tallies = summary.populations.iter().map(|tally| counts(py, tally));
        let haploid = summary.seemingly_haploid.as_ref();
        fields.set_item("records", summary.records)?;
        fields.set_item("rejected_calls", summary.rejected_calls)?;
        fields.set_item("contigs", names(&summary.contigs))?;
        fields.set_item("other_contigs", names(&summary.other_contigs))?;
        fields.set_item("all_sites_contigs", summary.all_sites_contigs)?;
        fields.set_item(
            "seemingly_haploid",
            haploid.map(|(contig, who)| (&**contig, who)),
        )?;
        fields.set_item("warnings", &summary.warnings)?;
        fields.set_item("populations", tallies.collect::<PyResult<Vec<_>>>()?)?;
        Ok(fields)
    }
}

fn names(contigs: &[Arc<str>]) -> Vec<&str> {
    contigs.iter().map(AsRef::as_ref).collect()
}

fn counts<'py>(py: Python<'py>, tally: &Tally) -> PyResult<Bound<'py, PyDict>> {
    let others = [
        ("polarised", tally.polarised),
        ("calls", tally.calls),
        ("missing_calls", tally.missing_calls),
        ("unphased_calls", tally.unphased_calls),
        (
            "heterozygous_haploid_calls",
            tally.heterozygous_haploid_calls,
        ),
        ("spanned_bases", tally.spanned_bases.round() as u64),
        ("accessible_bases", tally.accessible_bases.round() as u64),
        ("gaps", tally.gaps),
        ("gap_bases", tally.gap_bases.round() as u64),
    ];
    let outcomes = Outcome::NAMES.into_iter().zip(tally.outcomes);
    pyo3::types::IntoPyDict::into_py_dict(outcomes.chain(others), py)
}
