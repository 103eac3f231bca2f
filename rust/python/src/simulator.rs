//! Bindings of `sweepcore-simulator`.

use std::collections::HashMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use sweepcore_simulator::{Bottleneck, Error, History, Model, Origin, RateMap, Summary, Sweep};

use crate::errors::{CancelledError, ScenarioError};
use crate::haplotypes::Packed;
use crate::runtime::{self, PyCancel};

/// `sweepcore.simulation.Draw`; the other `Py` structs here mirror its parts.
#[derive(FromPyObject)]
struct PyDraw {
    haplotypes: usize,
    mutation_rate: f64,
    recombination: PyStretch,
    history: PyHistory,
    bottleneck: Option<PyBottleneck>,
    sweep: Option<PySweep>,
}

#[derive(FromPyObject)]
struct PyStretch {
    edges: Vec<f64>,
    rates: Vec<f64>,
}

#[derive(FromPyObject)]
struct PyHistory {
    times: Vec<u64>,
    sizes: Vec<u32>,
}

#[derive(FromPyObject)]
struct PyBottleneck {
    start: i64,
    duration: i64,
    relative_size: f64,
}

#[derive(FromPyObject)]
struct PySweep {
    position: f64,
    selection_coefficient: f64,
    dominance: f64,
    final_frequency: f64,
    age: usize,
    adaptive_mutation_rate: Option<f64>,
    initial_frequency: Option<f64>,
}

impl PyDraw {
    fn into_model(self) -> Result<Model, Error> {
        Ok(Model {
            haplotypes: self.haplotypes,
            mutation_rate: self.mutation_rate,
            recombination: RateMap::new(self.recombination.edges, self.recombination.rates)?,
            history: History::new(self.history.times, self.history.sizes)?,
            bottleneck: self.bottleneck.map(|bottleneck| Bottleneck {
                start: bottleneck.start,
                duration: bottleneck.duration,
                relative_size: bottleneck.relative_size,
            }),
            sweep: self.sweep.map(|sweep| Sweep {
                origin: match (sweep.adaptive_mutation_rate, sweep.initial_frequency) {
                    (Some(rate), _) => Origin::Recurrent { rate },
                    (None, Some(frequency)) => Origin::Standing { frequency },
                    (None, None) => Origin::Single,
                },
                position: sweep.position,
                selection_coefficient: sweep.selection_coefficient,
                dominance: sweep.dominance,
                final_frequency: sweep.final_frequency,
                age: sweep.age,
            }),
        })
    }
}

fn counts(summary: Summary) -> HashMap<&'static str, usize> {
    HashMap::from([
        ("carriers", summary.carriers),
        ("origins", summary.origins),
        ("lineages_at_onset", summary.lineages_at_onset),
        ("duration", summary.duration),
        ("standing_duration", summary.standing_duration),
    ])
}

/// A sample with its summary, or a word for why there is none.
#[pyfunction]
fn simulate(
    py: Python<'_>,
    draw: PyDraw,
    seed: u64,
    cancel: Option<&PyCancel>,
) -> PyResult<Py<PyAny>> {
    let work = |cancel: &_| sweepcore_simulator::simulate(&draw.into_model()?, seed, cancel);
    let result = match cancel {
        Some(cancel) => py.detach(|| work(&cancel.0)),
        None => runtime::run_here(py, work)?,
    };
    let reason = match result {
        Ok(replicate) => {
            return (Packed(replicate.haplotypes), replicate.summary.map(counts)).into_py_any(py);
        }
        Err(Error::Hard) => "hard",
        Err(Error::Early) => "early",
        Err(Error::Lost) => "lost",
        Err(Error::Stalled) => "stalled",
        Err(Error::Small) => "small",
        Err(error @ Error::Invalid(_)) => return Err(ScenarioError::new_err(error.to_string())),
        Err(Error::Cancelled(_)) => return Err(CancelledError::new_err(())),
    };
    reason.into_py_any(py)
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 passes by value")]
fn exact_neutral_sample(
    py: Python<'_>,
    haplotypes: usize,
    theta: f64,
    rho: Vec<f64>,
    seed: u64,
    cancel: &PyCancel,
) -> PyResult<Packed> {
    py.detach(|| {
        sweepcore_simulator::exact_neutral_sample(haplotypes, theta, &rho, seed, &cancel.0)
    })
    .map(Packed)
    .map_err(|error| match error {
        Error::Cancelled(_) => CancelledError::new_err(()),
        error => ScenarioError::new_err(error.to_string()),
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.setattr("__doc__", "Bindings of sweepcore-simulator.")?;
    module.add_function(wrap_pyfunction!(exact_neutral_sample, module)?)?;
    module.add_function(wrap_pyfunction!(simulate, module)?)
}
