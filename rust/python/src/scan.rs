//! Bindings of `sweepcore-scan`.
#![expect(
    clippy::needless_pass_by_value,
    reason = "PyO3 passes arguments by value"
)]

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use sweepcore_haplotypes::{Intervals, Samples};
use sweepcore_scan::{Damage, Forest, Pyramid, Search};

use crate::errors::input_error;
use crate::haplotypes::{Packed, ranges};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyForest>()?;
    module.add_class::<PyPyramid>()?;
    module.add_class::<PySearch>()?;
    module.add_function(wrap_pyfunction!(damaged, module)?)
}

#[pyclass(name = "Forest", module = "sweepcore._core.scan", frozen)]
struct PyForest(Forest);

#[pymethods]
impl PyForest {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        let forest = py.detach(|| Forest::parse(text));
        forest.map(Self).map_err(input_error)
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    /// Takes and gives flat rows.
    fn score<'py>(
        &self,
        rows: PyReadonlyArray1<'py, f32>,
        width: usize,
    ) -> PyResult<Array<'py, f64>> {
        let (py, rows, inputs) = (rows.py(), rows.as_slice()?, self.0.inputs());
        if width != inputs {
            let message = format!("the trees take {inputs} inputs, and not {width}");
            return Err(input_error(message));
        }
        Ok(py.detach(|| self.0.score(rows)).into_pyarray(py))
    }
}

#[pyclass(name = "Pyramid", module = "sweepcore._core.scan", frozen)]
struct PyPyramid(Pyramid);

#[pymethods]
impl PyPyramid {
    #[new]
    fn new(centers: PyReadonlyArray1<f64>, cell: f64, length: f64) -> PyResult<Self> {
        let pyramid = Pyramid::around(centers.to_vec()?, cell, length).map(Self);
        pyramid.ok_or_else(|| input_error("a search needs centres, and cells that fit its window"))
    }

    fn windows<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_iter(py, self.0.windows().flat_map(|each| [each.start, each.end]))
    }

    fn encode<'py>(
        &self,
        values: PyReadonlyArray1<'py, f32>,
        signs: Vec<f32>,
    ) -> PyResult<Array<'py, f32>> {
        let (py, values) = (values.py(), values.as_slice()?);
        Ok(py.detach(|| self.0.encode(values, &signs)).into_pyarray(py))
    }
}

#[pyclass(name = "Search", module = "sweepcore._core.scan", frozen)]
struct PySearch(Search);

#[pymethods]
impl PySearch {
    /// `sizes` are the cell, the step and the margin.
    #[new]
    fn new(
        packed: &Packed,
        centers: PyReadonlyArray1<f64>,
        sizes: [f64; 3],
        limits: (f64, f64),
    ) -> PyResult<Self> {
        if sizes[0] < 1.0 || sizes[1] < 1.0 || sizes[2] < 0.0 {
            return Err(input_error(
                "a search needs cells and steps of a base or more",
            ));
        }
        let (centers, limits) = (centers.to_vec()?, limits.0..limits.1);
        Ok(Self(Search::new(&packed.0, centers, sizes, limits)))
    }

    fn cells<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_iter(py, self.0.cells())
    }

    /// The fields of each peak in their order, or NaNs.
    fn peaks<'py>(&self, logits: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py, f64>> {
        let (py, logits) = (logits.py(), logits.as_slice()?);
        let peaks = py.detach(|| self.0.peaks(logits)).into_iter();
        let fields = peaks.flat_map(|peak| match peak {
            Some(peak) => [peak.position, peak.spread, peak.height, peak.mean_ratio],
            None => [f64::NAN; 4],
        });
        Ok(PyArray1::from_iter(py, fields))
    }
}

/// `sweepcore.scanning.damage.Damage`.
#[derive(FromPyObject)]
struct PyDamage<'py> {
    ploidy: PyReadonlyArray1<'py, u8>,
    phased: bool,
    missing: PyReadonlyArray1<'py, u64>,
    frequency_filter: Option<(f64, f64)>,
    polarised_share: f64,
    wrong_ancestral: f64,
    shared: f64,
}

#[pyfunction]
fn damaged(
    py: Python<'_>,
    packed: &Packed,
    damage: PyDamage,
    accessible: PyReadonlyArray1<f64>,
    seed: u64,
) -> PyResult<Packed> {
    let accessible = ranges(&accessible)?;
    let damage = Damage {
        samples: Samples::new(damage.ploidy.as_slice()?, damage.phased).map_err(input_error)?,
        missing: damage.missing.as_slice()?,
        frequency_filter: damage.frequency_filter,
        polarised_share: damage.polarised_share,
        wrong_ancestral: damage.wrong_ancestral,
        shared: damage.shared,
    };
    py.detach(|| damage.apply(&packed.0, &Intervals::new(accessible)?, seed))
        .map(Packed)
        .map_err(input_error)
}
