//! Opens what a run works with.

use minke_detect::Database;
use minke_engine::{Equipment, Offload, Settings, Talkers};
use minke_output::Outputs;

use crate::Failure;
use crate::console::Console;

pub struct Opened {
    pub outputs: Outputs,
    offload: Offload,
    pub talkers: Option<Talkers>,
}

impl Opened {
    /// Logs are opened last, so that a failure leaves none behind.
    pub fn new(
        settings: &Settings,
        database: &Database,
        open_logs: impl FnOnce() -> Result<Outputs, minke_output::OutputError>,
        console: Console,
    ) -> Result<Self, Failure> {
        let (talkers, offload) =
            (talkers(settings)?, crate::gpu::open(&settings.gpu, database, console)?);
        Ok(Self { outputs: open_logs()?, offload, talkers })
    }

    pub fn equipment(&self) -> Equipment<'_> {
        Equipment { outputs: &self.outputs, offload: &self.offload, talkers: self.talkers.as_ref() }
    }
}

pub fn talkers(settings: &Settings) -> Result<Option<Talkers>, String> {
    Talkers::new(settings).map_err(|error| {
        format!("talkers cannot be counted: {error}; see `talkers.memory` and `talkers.top`")
    })
}
