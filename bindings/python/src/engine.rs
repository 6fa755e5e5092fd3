//! What `minke.Rules` and `minke.inspect` stand on.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use minke_capture::{Capture, CaptureError};
use minke_engine::{EngineError, Equipment, Offload, Settings};
use minke_output::{AlertFields, EveConfig, LogFile, Outputs};
use minke_rules::{Loader, Variables};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// The longest that Ctrl-C waits.
const TICK: Duration = Duration::from_millis(100);
const PIECES_AHEAD: usize = 4;

/// The kind of `cause` picks the subclass of `OSError`.
fn system_error(cause: &io::Error, whole: impl ToString) -> PyErr {
    io::Error::new(cause.kind(), whole.to_string()).into()
}

fn capture_error(error: CaptureError) -> PyErr {
    match &error {
        CaptureError::Unreadable { cause, .. } => system_error(cause, &error),
        _ => PyValueError::new_err(error.to_string()),
    }
}

#[pyclass(frozen)]
pub struct Database {
    compiled: Arc<minke_detect::Database>,
    #[pyo3(get)]
    loaded: usize,
    #[pyo3(get)]
    refused: usize,
    #[pyo3(get)]
    diagnostics: Vec<String>,
}

#[pymethods]
impl Database {
    #[new]
    fn new(
        py: Python,
        paths: Vec<PathBuf>,
        text: &str,
        definitions: BTreeMap<String, String>,
    ) -> PyResult<Self> {
        py.detach(|| {
            let mut variables = Variables::default();
            for (name, value) in &definitions {
                if name.ends_with("_PORTS") {
                    variables.set_port(name, value)
                } else {
                    variables.set_address(name, value)
                }
            }
            variables.check().map_err(|error| PyValueError::new_err(error.to_string()))?;
            let mut loader = Loader::new(minke_proto::vocabulary(), variables);
            paths
                .iter()
                .try_for_each(|path| loader.load_path(path))
                .map_err(|error| system_error(&error.cause, &error))?;
            loader.load_text("text", text);
            let (mut compiled, report) =
                minke_detect::Database::compile(loader.finish(), Default::default());
            compiled.forget_texts();
            let diagnostics = report.diagnostics.iter().map(ToString::to_string).collect();
            Ok(Self {
                compiled: compiled.into(),
                loaded: report.loaded,
                refused: report.refused,
                diagnostics,
            })
        })
    }
}

/// It gives the capture's warnings.
type Inspecting = JoinHandle<Result<Vec<String>, EngineError>>;

/// The engine, on threads of its own. It waits for its lines to be taken, and stops at its next line once this has gone.
#[pyclass(frozen)]
pub struct Run(Mutex<(Receiver<Vec<u8>>, Option<Inspecting>)>);

#[pymethods]
impl Run {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        database: &Database,
        only_alerts: bool,
        midstream: bool,
        threads: NonZeroUsize,
    ) -> PyResult<Self> {
        let (mut capture, database) =
            (py.detach(|| Capture::open(&path)).map_err(capture_error)?, database.compiled.clone());
        let mut settings = Settings::default();
        (settings.stream.midstream, settings.threading.threads, settings.threading.pinned) =
            (midstream, Some(threads), Some(false));
        let all = EveConfig::everything(LogFile::at(""));
        let alerts = EveConfig {
            alerts: Some(AlertFields::default()),
            community_id_seed: all.community_id_seed,
            ..EveConfig::empty(LogFile::at(""))
        };
        let (sender, lines) = sync_channel(PIECES_AHEAD);
        let inspect = move || {
            let (outputs, offload) = (
                &Outputs::to_channel(if only_alerts { alerts } else { all }, sender)?,
                &Offload::off(),
            );
            minke_engine::inspect(
                &mut capture,
                &database,
                &settings,
                Equipment { outputs, offload, talkers: None },
                |_, _| {},
            )?;
            Ok(capture.take_warnings())
        };
        Ok(Self(Mutex::new((
            lines,
            Some(thread::Builder::new().name("minke".into()).spawn(inspect)?),
        ))))
    }

    /// Some whole lines, or `None` at the end.
    fn read(&self, py: Python) -> PyResult<Option<Vec<u8>>> {
        loop {
            match py.detach(|| {
                self.0.lock().unwrap_or_else(PoisonError::into_inner).0.recv_timeout(TICK)
            }) {
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                lines => return Ok(lines.ok()),
            }
        }
    }

    /// After the end: the warnings, or what ended the run early.
    fn finish(&self, py: Python) -> PyResult<Vec<String>> {
        match py.detach(|| {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).1.take().map(JoinHandle::join)
        }) {
            None => Ok(Vec::new()),
            Some(Ok(Ok(warnings))) => Ok(warnings),
            Some(Ok(Err(EngineError::Capture(error)))) => Err(capture_error(error)),
            Some(Ok(Err(error))) => Err(PyRuntimeError::new_err(error.to_string())),
            Some(Err(_)) => Err(PyRuntimeError::new_err("minke has panicked")),
        }
    }
}
