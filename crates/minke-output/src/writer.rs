//! The open logs of a run, and each worker's way into them.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use minke_capture::{LinkType, Timestamp};
use minke_net::Flow;
use minke_proto::Transaction;
use minke_rules::ProtocolId;

use crate::calendar::Calendar;
use crate::eve::Eve;
use crate::sink::{Content, Lines, Sink};
use crate::spool::Spool;
use crate::store::Store;
use crate::terminal::Style;
use crate::{
    Alert, Connection, Crossing, EveConfig, FlowEnd, HeldLines, LogFile, Losses, OutputConfig,
    OutputError, Parcel, Ranking, fast, packets,
};

/// The open logs of a run, shared by its workers.
#[derive(Debug)]
pub struct Outputs {
    eve: Vec<(EveConfig, Arc<Sink>)>,
    fast: Vec<Arc<Sink>>,
    packets: Option<Arc<Sink>>,
    /// The terminal, and the memory of recent alerts.
    readable: Vec<(Style, Arc<Sink>)>,
    store: Store,
    interfaces: Vec<String>,
    /// The files that a live sensor could not store.
    unstored: Option<Arc<Mutex<Losses>>>,
}

impl Outputs {
    /// Opens every log that `config` names.
    pub fn open(config: &OutputConfig) -> Result<Self, OutputError> {
        Self::open_for(config, false)
    }

    /// The same, with a thread for each. Writers then never wait or fail, and what is lost is counted.
    pub fn open_live(config: &OutputConfig, interfaces: Vec<String>) -> Result<Self, OutputError> {
        Ok(Self { interfaces, ..Self::open_for(config, true)? })
    }

    /// One EVE log, which goes to `sender` and not to its file. The run ends if the receiver does.
    pub fn to_channel(eve: EveConfig, sender: SyncSender<Vec<u8>>) -> Result<Self, OutputError> {
        Ok(Self {
            eve: vec![(eve, Arc::new(Sink::Channel(sender)))],
            ..Self::open(&OutputConfig::default())?
        })
    }

    /// Has each live log's file opened anew, as after logrotate has renamed it.
    pub fn reopen(&self) {
        self.spools().for_each(|spool| spool.push(&[]));
    }

    /// Waits until Kafka has all that was flushed for it, and says so. False if it is away.
    pub fn deliver(&self) -> bool {
        self.eve
            .iter()
            .filter_map(|(_, sink)| sink.forwarder())
            .all(|forwarder| forwarder.deliver())
    }

    /// Ends a run: waits for the live logs to be written, each for at most `patience`, and for Kafka unless it is away.
    pub fn drain(&self, patience: Duration) {
        self.spools().for_each(|spool| spool.drain(patience));
        self.eve
            .iter()
            .filter_map(|(_, sink)| sink.forwarder())
            .for_each(|forwarder| forwarder.finish());
    }

    /// What each live log has lost.
    pub fn losses(&self) -> Vec<Losses> {
        let unstored = self
            .unstored
            .iter()
            .map(|losses| losses.lock().unwrap_or_else(PoisonError::into_inner).clone());
        self.spools().map(Spool::losses).chain(unstored).collect()
    }

    /// The last few alerts, the newest first, if they are remembered.
    pub fn recent_alerts(&self) -> Vec<String> {
        let of_sink =
            |sink: &Sink| if let Sink::Recent(recent) = sink { recent.lines() } else { Vec::new() };
        self.readable.iter().flat_map(|(_, sink)| of_sink(sink)).collect()
    }

    fn spools(&self) -> impl Iterator<Item = &Spool> {
        let described =
            self.eve.iter().map(|(_, sink)| sink).chain(self.readable.iter().map(|(_, sink)| sink));
        described.chain(&self.fast).chain(&self.packets).filter_map(|sink| match &**sink {
            Sink::Spooled(spool, _) => Some(&**spool),
            Sink::Direct(_) | Sink::Recent(_) | Sink::Channel(_) => None,
        })
    }

    fn open_for(config: &OutputConfig, is_live: bool) -> Result<Self, OutputError> {
        let open = |log: &LogFile| Sink::open(log, Content::Lines, is_live);
        let open_eve = |eve: &EveConfig| Ok((eve.clone(), open(&eve.file)?));
        let terminal = || Ok((Style::for_standard_output(), open(&LogFile::at("/dev/stdout"))?));
        let recent = || {
            Ok((
                Style { colour: false, two_lines: false },
                Arc::new(Sink::Recent(Default::default())),
            ))
        };
        Ok(Self {
            eve: config.eve.iter().map(open_eve).collect::<Result<_, _>>()?,
            fast: config.fast.iter().map(open).collect::<Result<_, _>>()?,
            packets: config
                .packets
                .as_ref()
                .map(|log| Sink::open(log, Content::Packets, is_live))
                .transpose()?,
            readable: config
                .terminal
                .then(terminal)
                .into_iter()
                .chain(config.recent.then(recent))
                .collect::<Result<_, _>>()?,
            interfaces: Vec::new(),
            unstored: is_live.then(Arc::default),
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
        !self.readable.is_empty() || self.eve.iter().any(|(config, _)| describes(config))
    }

    /// A writer for one worker.
    pub fn writer(&self) -> Writer {
        Writer {
            eve: self
                .eve
                .iter()
                .map(|(config, sink)| Eve::new(config, sink, &self.interfaces))
                .collect(),
            fast: self.fast.iter().map(Lines::to).collect(),
            readable: self.readable.iter().map(|(style, sink)| (*style, Lines::to(sink))).collect(),
            packets: self.packets.as_ref().map(Lines::to),
            calendar: Calendar::default(),
            store: self.store.clone(),
            is_muted: false,
            store_failure: None,
            unstored: self.unstored.clone(),
        }
    }
}

/// Formats one worker's events into buffers of its own. Nothing is written until a flush.
#[derive(Debug)]
pub struct Writer {
    eve: Vec<Eve>,
    fast: Vec<Lines>,
    packets: Option<Lines>,
    readable: Vec<(Style, Lines)>,
    calendar: Calendar,
    store: Store,
    is_muted: bool,
    /// Reported at the next flush.
    store_failure: Option<OutputError>,
    unstored: Option<Arc<Mutex<Losses>>>,
}

impl Writer {
    /// Says which interface the following records are about.
    pub fn move_to_interface(&mut self, index: usize) {
        self.eve.iter_mut().for_each(|eve| eve.interfaces.present = index);
    }

    /// Reports a match.
    pub fn alert(&mut self, alert: &Alert) {
        for eve in &mut self.eve {
            eve.alert(alert);
        }
        for lines in &mut self.fast {
            fast::push_alert(&mut lines.buffer, &mut self.calendar, alert);
        }
        for (style, lines) in &mut self.readable {
            style.push_alert(&mut lines.buffer, &mut self.calendar, alert);
        }
    }

    /// Keeps the frame that completed a match.
    pub fn frame_of(&mut self, alert: &Alert) {
        if let Some((lines, (link, frame))) = self.packets.as_mut().zip(alert.frame) {
            packets::push_frame(&mut lines.buffer, alert.time, link, frame);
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
            match &self.unstored {
                Some(losses) => {
                    let mut losses = losses.lock().unwrap_or_else(PoisonError::into_inner);
                    *losses = Losses { records: losses.records + 1, cause: failure.to_string() };
                }
                None => self.store_failure = Some(failure),
            }
        }
    }

    /// Reports a flow that has ended.
    #[inline]
    pub fn flow(&mut self, flow: &Flow, end: FlowEnd) {
        for eve in &mut self.eve {
            eve.flow(flow, end);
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

    /// Reports the heaviest keys of a window that ended at `time`.
    pub fn talkers(&mut self, time: Timestamp, ranking: &Ranking) {
        self.eve.iter_mut().for_each(|eve| eve.talkers(time, ranking));
    }

    /// Reports that a fleet's threshold was crossed.
    pub fn crossing(&mut self, time: Timestamp, crossing: &Crossing) {
        self.eve.iter_mut().for_each(|eve| eve.crossing(time, crossing));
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
        self.forget_if_muted();
        self.logs().filter(|lines| lines.is_full()).try_for_each(Lines::flush)?;
        self.flush_urgent()
    }

    /// Writes everything, to every output that works, and returns the first failure.
    pub fn flush(&mut self) -> Result<(), OutputError> {
        self.forget_if_muted();
        let mut outcome = Ok(());
        for lines in self.logs() {
            outcome = outcome.and(lines.flush());
        }
        outcome.and(self.flush_urgent())
    }

    /// While it is muted, flushing throws lines away.
    pub fn mute(&mut self, is_muted: bool) {
        self.is_muted = is_muted;
    }

    fn forget_if_muted(&mut self) {
        if self.is_muted {
            self.buffers().for_each(Vec::clear);
        }
    }

    fn logs(&mut self) -> impl Iterator<Item = &mut Lines> {
        self.eve.iter_mut().map(|eve| &mut eve.lines).chain(&mut self.fast).chain(&mut self.packets)
    }

    fn buffers(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let logs = self
            .eve
            .iter_mut()
            .map(|eve| &mut eve.lines)
            .chain(&mut self.fast)
            .chain(&mut self.packets);
        logs.chain(self.readable.iter_mut().map(|(_, lines)| lines)).map(|lines| &mut lines.buffer)
    }

    fn flush_urgent(&mut self) -> Result<(), OutputError> {
        self.readable.iter_mut().try_for_each(|(_, lines)| lines.flush())?;
        self.store_failure.take().map_or(Ok(()), Err)
    }
}
