//! Bindings of `sweepcore-haplotypes`.

use std::ops::Range;

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;
use sweepcore_haplotypes::pack::{Coding, PackedCalls, pack};
use sweepcore_haplotypes::{Builder, Haplotypes, Intervals, Samples, bits};

use crate::errors::input_error;

#[pyclass(module = "sweepcore._core", frozen, eq)]
#[derive(PartialEq)]
pub struct Packed(pub Haplotypes);

/// Reads `[start, end, start, end, …]`.
pub fn ranges<T: Element + Copy>(edges: &PyReadonlyArray1<T>) -> PyResult<Vec<Range<T>>> {
    Ok(edges
        .as_slice()?
        .chunks_exact(2)
        .map(|pair| pair[0]..pair[1])
        .collect())
}

#[pymethods]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 passes arrays by value")]
impl Packed {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "one for each stored array")]
    fn new(
        py: Python<'_>,
        ploidy: PyReadonlyArray1<u8>,
        phased: bool,
        positions: PyReadonlyArray1<f64>,
        alleles: PyReadonlyArray1<u64>,
        missing: PyReadonlyArray1<u64>,
        polarised: PyReadonlyArray1<bool>,
        span: (f64, f64),
        accessible: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Self> {
        let mut rows = Rows(PackedCalls {
            alleles: alleles.to_vec()?,
            missing: missing.to_vec()?,
        });
        Self::from_rows(
            py, ploidy, phased, positions, &mut rows, polarised, span, accessible,
        )
    }

    /// Leaves `rows` empty.
    #[staticmethod]
    #[expect(clippy::too_many_arguments, reason = "one for each stored array")]
    fn from_rows(
        py: Python<'_>,
        ploidy: PyReadonlyArray1<u8>,
        phased: bool,
        positions: PyReadonlyArray1<f64>,
        rows: &mut Rows,
        polarised: PyReadonlyArray1<bool>,
        span: (f64, f64),
        accessible: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Self> {
        let builder = Builder {
            samples: Samples::new(ploidy.as_slice()?, phased).map_err(input_error)?,
            positions: positions.to_vec()?,
            alleles: std::mem::take(&mut rows.0.alleles),
            missing: std::mem::take(&mut rows.0.missing),
            polarised: polarised.to_vec()?,
        };
        let accessible = accessible.as_ref().map(ranges).transpose()?;
        py.detach(|| {
            builder.finish(
                span.0..span.1,
                accessible.map(Intervals::new).transpose()?.as_ref(),
            )
        })
        .map(Self)
        .map_err(input_error)
    }

    #[staticmethod]
    fn join(py: Python<'_>, parts: Vec<Bound<Self>>) -> PyResult<Self> {
        let parts: Vec<_> = parts.iter().map(|part| &part.get().0).collect();
        py.detach(|| Haplotypes::join(&parts))
            .map(Self)
            .map_err(input_error)
    }

    fn slice(&self, py: Python<'_>, start: f64, end: f64) -> Self {
        Self(py.detach(|| self.0.slice(start..end)))
    }

    fn restrict(&self, py: Python<'_>, accessible: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let accessible = Intervals::new(ranges(&accessible)?).map_err(input_error)?;
        Ok(Self(py.detach(|| self.0.restrict(&accessible))))
    }

    fn regroup(
        &self,
        py: Python<'_>,
        ploidy: PyReadonlyArray1<u8>,
        phased: bool,
    ) -> PyResult<Self> {
        let samples = Samples::new(ploidy.as_slice()?, phased);
        py.detach(|| self.0.regroup(samples?))
            .map(Self)
            .map_err(input_error)
    }

    #[getter]
    fn site_count(&self) -> usize {
        self.0.site_count()
    }

    #[getter]
    fn haplotype_count(&self) -> usize {
        self.0.samples().haplotypes()
    }

    #[getter]
    fn phased(&self) -> bool {
        self.0.samples().phased()
    }

    #[getter]
    fn complete(&self) -> bool {
        self.0.missing().is_none()
    }

    /// True without sites too, since nothing then lacks an ancestral allele.
    #[getter]
    fn any_polarised(&self) -> bool {
        self.0.site_count() == 0 || self.0.polarised().contains(&true)
    }

    #[getter]
    fn span(&self) -> (f64, f64) {
        (self.0.span().start, self.0.span().end)
    }

    fn ploidy<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        self.0.samples().ploidy().to_pyarray(py)
    }

    fn positions<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.positions().to_pyarray(py)
    }

    fn alleles<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u64>> {
        self.0.alleles().to_pyarray(py)
    }

    fn missing<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u64>> {
        self.0.missing().unwrap_or_default().to_pyarray(py)
    }

    fn polarised<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        self.0.polarised().to_pyarray(py)
    }

    fn accessible<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        let ranges = self.0.accessible().ranges();
        PyArray1::from_iter(py, ranges.iter().flat_map(|range| [range.start, range.end]))
    }
}

/// The alleles and missing calls of a matrix, which [`Packed::from_rows`] takes without a copy.
#[pyclass(module = "sweepcore._core")]
pub struct Rows(PackedCalls);

/// Packs a flat matrix with rows of `columns`, or gives `None` if a call is above 1. It is a view
/// as signed integers of an array whose dtype has this `kind`. `transposed` says that its rows
/// are haplotypes, not sites.
#[pyfunction]
#[pyo3(name = "pack")]
pub fn pack_matrix(
    calls: &Bound<'_, PyAny>,
    kind: char,
    columns: usize,
    transposed: bool,
) -> PyResult<Option<Rows>> {
    let py = calls.py();
    let coding = match kind {
        'b' => Coding::Boolean,
        'u' => Coding::Unsigned,
        _ => Coding::Signed,
    };
    macro_rules! pack_as {
        ($first:ty $(, $other:ty)*) => {
            if let Ok(array) = calls.extract::<PyReadonlyArray1<$first>>() {
                let calls = array.as_slice()?;
                py.detach(|| pack(calls, columns, coding))
            } else {
                pack_as!($($other),*)
            }
        };
        () => { return Err(input_error("the calls must be a flat array of integers")) };
    }
    let mut packed = pack_as!(i8, i16, i32, i64);
    if transposed && let Some(PackedCalls { alleles, missing }) = &mut packed {
        for rows in [alleles, missing] {
            *rows = py.detach(|| bits::transpose(rows, columns));
        }
    }
    Ok(packed.map(Rows))
}
