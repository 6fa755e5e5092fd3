//! `minke._native`. The Python package around it has the documentation and the types.

mod engine;
#[allow(unsafe_code)]
mod matcher;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::engine::{Database, Run};
    #[pymodule_export]
    use super::matcher::Matcher;
}
