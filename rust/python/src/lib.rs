//! `sweepcore._core`: thin bindings that mirror the Python-free crates.

mod errors;
mod haplotypes;
mod readers;
mod runtime;
mod scan;
mod simulator;
mod stats;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("SIMD_LEVEL", sweepcore_haplotypes::simd::level_name())?;
    module.add_class::<haplotypes::Packed>()?;
    module.add_class::<haplotypes::Rows>()?;
    module.add_class::<runtime::PyCancel>()?;
    module.add_function(wrap_pyfunction!(haplotypes::pack_matrix, module)?)?;
    add_submodule(module, "stats", stats::register)?;
    add_submodule(module, "readers", readers::register)?;
    add_submodule(module, "scan", scan::register)?;
    add_submodule(module, "simulator", simulator::register)
}

/// Lists the submodule in `sys.modules` too, without which `import` cannot find it.
fn add_submodule(
    parent: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let full_name = format!("sweepcore._core.{name}");
    let module = PyModule::new(parent.py(), &full_name)?;
    register(&module)?;
    parent.add(name, &module)?;
    parent
        .py()
        .import("sys")?
        .getattr("modules")?
        .set_item(full_name, module)
}
