//! The open logs of a run, and each worker's way into them.

use std::sync::Arc;

use minke_capture::{LinkType, Timestamp};
use minke_net::Flow;
use minke_proto::Transaction;
use minke_rules::ProtocolId;

use crate::calendar::Calendar;
use crate::eve::Eve;
use crate::sink::{Lines, Sink};
use crate::store::Store;
use crate::terminal::Style;
use crate::{Alert, Connection, EveConfig, HeldLines, OutputConfig, OutputError, Parcel, fast};

/// The open logs of a run, shared by its workers.
#[derive(Debug)]
pub struct Outputs {
    eve: Vec<(EveConfig, Arc<Sink>)>,
    fast: Vec<Arc<Sink>>,
    terminal: Option<(Style, Arc<Sink>)>,
    store: Store,
}

impl Outputs {
    /// Opens every log that `config` names.
    pub fn open(config: &OutputConfig) -> Result<Self, OutputError> {
        let open_eve = |eve: &EveConfig| Ok((eve.clone(), Sink::open(&eve.file)?));
        let terminal = || (Style::for_standard_output(), Arc::new(Sink::StandardOutput));
        Ok(Self {
            eve: config.eve.iter().map(open_eve).collect::<Result<_, _>>()?,
            fast: config.fast.iter().map(Sink::open).collect::<Result<_, _>>()?,
            terminal: config.terminal.then(terminal),
            store: Store {
                files: config.file_store.clone(),
                certificates: config.certificate_store.clone(),
            },
        })
    }

    /// The protocols whose every transaction is logged, and so must be parsed.
    pub fn logged_protocols(&self) -> Vec<ProtocolId> {
        let logged = self.eve.iter().flat_map(|(config, _)| &config.protocols);
        let mut protocols: Vec<_> = logged.copied().collect();
        protocols.sort_unstable();
        protocols.dedup();
        protocols
    }

    /// Whether any log has a record for each file.
    pub fn logs_files(&self) -> bool {
        self.eve.iter().any(|(config, _)| config.files)
    }

    /// Whether any output shows the transaction that an alert is about.
    pub fn describes_alerts(&self) -> bool {
        let describes = |config: &EveConfig| config.alerts.is_some_and(|fields| fields.transaction);
        self.terminal.is_some() || self.eve.iter().any(|(config, _)| describes(config))
    }

    /// A writer for one worker.
    pub fn writer(&self) -> Writer {
        Writer {
            eve: self.eve.iter().map(|(config, sink)| Eve::new(config, sink)).collect(),
            fast: self.fast.iter().map(Lines::to).collect(),
            terminal: self.terminal.as_ref().map(|(style, sink)| (*style, Lines::to(sink))),
            calendar: Calendar::default(),
            store: self.store.clone(),
            store_failure: None,
        }
    }
}

/// Formats one worker's events into buffers of its own. Nothing is written until a flush.
#[derive(Debug)]
pub struct Writer {
    eve: Vec<Eve>,
    fast: Vec<Lines>,
    terminal: Option<(Style, Lines)>,
    calendar: Calendar,
    store: Store,
    /// Reported at the next flush.
    store_failure: Option<OutputError>,
}

impl Writer {
    /// Reports a match.
    pub fn alert(&mut self, alert: &Alert) {
        for eve in &mut self.eve {
            eve.alert(alert);
        }
        for lines in &mut self.fast {
            fast::push_alert(&mut lines.buffer, &mut self.calendar, alert);
        }
        if let Some((style, lines)) = &mut self.terminal {
            style.push_alert(&mut lines.buffer, &mut self.calendar, alert);
        }
    }

    /// Reports a finished transaction, its anomalies and its files. `connection` runs from the client to the server.
    #[inline]
    pub fn transaction(
        &mut self,
        time: Timestamp,
        sequence: Option<u64>,
        connection: Connection,
        transaction: &Transaction,
        with_own_record: bool,
    ) {
        for eve in &mut self.eve {
            eve.transaction(time, sequence, &connection, transaction, with_own_record);
        }
    }

    /// Keeps a finished transaction's `files` that went each way, and its `certificates`.
    #[inline]
    pub fn store(&mut self, transaction: &Transaction, files: [bool; 2], certificates: bool) {
        let files = files.contains(&true).then(|| self.store.keep_files(transaction, files));
        let certificates = certificates.then(|| self.store.keep_certificates(transaction));
        if let Some(failure) = files.into_iter().chain(certificates).find_map(Result::err) {
            self.store_failure = Some(failure);
        }
    }

    /// Reports a flow that has ended.
    #[inline]
    pub fn flow(&mut self, flow: &Flow, application: Option<&'static str>, alerted: bool) {
        for eve in &mut self.eve {
            eve.flow(flow, application, alerted);
        }
    }

    /// Reports a packet that a rule's `tag` asked for.
    pub fn tagged_packet(
        &mut self,
        time: Timestamp,
        sequence: u64,
        connection: Connection,
        link: LinkType,
        bytes: &[u8],
    ) {
        for eve in &mut self.eve {
            eve.tagged_packet(time, sequence, &connection, link, bytes);
        }
    }

    /// Reports counters. Dots in their names, as in `decoder.pkts`, nest them.
    pub fn stats(
        &mut self,
        time: Timestamp,
        uptime_seconds: u64,
        counters: &[(&'static str, u64)],
    ) {
        for eve in &mut self.eve {
            eve.stats(time, uptime_seconds, counters);
        }
    }

    /// Whether any line waits to be written.
    #[inline]
    pub fn has_lines(&mut self) -> bool {
        self.buffers().any(|buffer| !buffer.is_empty())
    }

    /// Moves the lines that wait to `held`, for any writer of the same outputs to release.
    pub fn hold(&mut self, held: &mut HeldLines) -> Parcel {
        held.pack(self.buffers())
    }

    /// Takes on lines that were held.
    pub fn release(&mut self, held: &HeldLines, parcel: Parcel) {
        held.unpack(parcel, self.buffers());
    }

    /// Writes the buffers that are full, and any alerts that a person is waiting for.
    pub fn flush_if_full(&mut self) -> Result<(), OutputError> {
        self.logs().filter(|lines| lines.is_full()).try_for_each(Lines::flush)?;
        self.flush_urgent()
    }

    /// Writes everything, to every output that works, and returns the first failure.
    pub fn flush(&mut self) -> Result<(), OutputError> {
        let mut outcome = Ok(());
        for lines in self.logs() {
            outcome = outcome.and(lines.flush());
        }
        outcome.and(self.flush_urgent())
    }

    fn logs(&mut self) -> impl Iterator<Item = &mut Lines> {
        self.eve.iter_mut().map(|eve| &mut eve.lines).chain(&mut self.fast)
    }

    fn buffers(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let logs = self.eve.iter_mut().map(|eve| &mut eve.lines).chain(&mut self.fast);
        logs.chain(self.terminal.as_mut().map(|(_, lines)| lines)).map(|lines| &mut lines.buffer)
    }

    fn flush_urgent(&mut self) -> Result<(), OutputError> {
        self.terminal.as_mut().map_or(Ok(()), |(_, lines)| lines.flush())?;
        self.store_failure.take().map_or(Ok(()), Err)
    }
}
