//! `minke.Matcher`.

use minke_match::{Pattern, PatternSet};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyType};

/// Finds every occurrence of many literals in one pass. Threads may share it.
#[pyclass(frozen, module = "minke")]
pub struct Matcher {
    compiled: minke_match::Matcher,
    /// For pickling.
    patterns: Vec<Vec<u8>>,
    caseless: Vec<bool>,
}

#[derive(FromPyObject)]
enum IgnoreCase {
    #[pyo3(annotation = "bool")]
    All(bool),
    #[pyo3(annotation = "Sequence[bool]")]
    Each(Vec<bool>),
}

/// Lends `search` the bytes of any object that has some, where they lie, and lets other threads run meanwhile.
fn with_bytes<T: Send>(data: &Bound<PyAny>, search: impl FnOnce(&[u8]) -> T + Send) -> PyResult<T> {
    if let Ok(bytes) = data.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
        return Ok(data.py().detach(|| search(bytes)));
    }
    let buffer = PyUntypedBuffer::get(data)?;
    let bytes = match buffer.len_bytes() {
        0 => &[],
        // SAFETY: the object cannot free or move the bytes while `buffer` lives. As with `hashlib`, the caller must not write to them.
        length if buffer.is_c_contiguous() => unsafe {
            std::slice::from_raw_parts(buffer.buf_ptr().cast::<u8>(), length)
        },
        _ => return Err(PyValueError::new_err("the bytes must be contiguous")),
    };
    Ok(data.py().detach(|| search(bytes)))
}

impl Matcher {
    fn build(py: Python, patterns: Vec<Vec<u8>>, caseless: Vec<bool>) -> PyResult<Self> {
        let each = patterns
            .iter()
            .zip(&caseless)
            .map(|(bytes, &caseless)| Pattern::new(bytes).caseless(caseless));
        let compiled = py
            .detach(|| minke_match::Matcher::new(each))
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(Self { compiled, patterns, caseless })
    }
}

#[pymethods]
impl Matcher {
    #[new]
    #[pyo3(signature = (patterns, ignore_case = IgnoreCase::All(false)))]
    fn new(patterns: &Bound<PyAny>, ignore_case: IgnoreCase) -> PyResult<Self> {
        if patterns.is_instance_of::<PyString>() || patterns.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err(
                "expected several patterns: put a single one in a list",
            ));
        }
        let bytes_of = |pattern: Bound<PyAny>| match pattern.cast::<PyString>() {
            Ok(text) => Ok(text.to_cow()?.as_bytes().to_vec()),
            Err(_) => with_bytes(&pattern, <[u8]>::to_vec),
        };
        let all =
            PyResult::<Vec<_>>::from_iter(patterns.try_iter()?.map(|pattern| bytes_of(pattern?)))?;
        let caseless = match ignore_case {
            IgnoreCase::All(caseless) => vec![caseless; all.len()],
            IgnoreCase::Each(flags) if flags.len() == all.len() => flags,
            IgnoreCase::Each(_) => {
                return Err(PyValueError::new_err("ignore_case needs one flag for each pattern"));
            }
        };
        Self::build(patterns.py(), all, caseless)
    }

    /// For the text of a file for ModSecurity's `@pmFromFile`.
    #[staticmethod]
    fn from_phrases(text: &Bound<PyAny>) -> PyResult<Self> {
        let patterns = with_bytes(text, |text| {
            Vec::from_iter(minke_match::phrases(text).map(|phrase| phrase.bytes().to_vec()))
        })?;
        let caseless = vec![true; patterns.len()];
        Self::build(text.py(), patterns, caseless)
    }

    /// Every occurrence as (start, end, pattern), in that order.
    fn find_all(&self, data: &Bound<PyAny>) -> PyResult<Vec<(usize, usize, usize)>> {
        with_bytes(data, |bytes| {
            let mut found = Vec::new();
            self.compiled
                .for_each(bytes, |hit| found.push((hit.start(), hit.end(), hit.pattern())));
            found.sort();
            found
        })
    }

    /// The indices of the patterns that occur, in order.
    fn find_patterns(&self, data: &Bound<PyAny>) -> PyResult<Vec<usize>> {
        with_bytes(data, |bytes| {
            let mut set = PatternSet::new();
            self.compiled.find_patterns(bytes, &mut set);
            let mut found = Vec::from_iter(set.iter());
            found.sort_unstable();
            found
        })
    }

    /// The number of occurrences.
    fn count(&self, data: &Bound<PyAny>) -> PyResult<usize> {
        with_bytes(data, |bytes| {
            let mut count = 0;
            self.compiled.for_each(bytes, |_| count += 1);
            count
        })
    }

    /// Whether any pattern occurs.
    fn is_match(&self, data: &Bound<PyAny>) -> PyResult<bool> {
        with_bytes(data, |bytes| self.compiled.is_match(bytes))
    }

    fn __len__(&self) -> usize {
        self.patterns.len()
    }

    fn __getitem__(&self, index: usize) -> PyResult<&[u8]> {
        self.patterns
            .get(index)
            .map(Vec::as_slice)
            .ok_or_else(|| pyo3::exceptions::PyIndexError::new_err("there is no such pattern"))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, Arguments) {
        (py.get_type::<Self>(), (self.patterns.clone(), self.caseless.clone()))
    }
}

type Arguments = (Vec<Vec<u8>>, Vec<bool>);
