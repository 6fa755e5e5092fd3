//! Which logs to write, and what goes into them.

use std::path::{Path, PathBuf};

use minke_rules::ProtocolId;

/// All outputs of a run. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutputConfig {
    /// Logs of JSON records.
    pub eve: Vec<EveConfig>,
    /// Logs of one line for each alert.
    pub fast: Vec<LogFile>,
    /// A capture file of the packets that alerts are about.
    pub packets: Option<LogFile>,
    /// Whether to print alerts on standard output.
    pub terminal: bool,
    /// Whether to remember the last few alerts.
    pub recent: bool,
    /// The folder for the files that `filestore` keeps.
    pub file_store: Option<PathBuf>,
    /// The folder for the certificates that `tls.store` keeps.
    pub certificate_store: Option<PathBuf>,
}

impl OutputConfig {
    /// `eve.json` with every kind of record, and `fast.log`, both in `directory`.
    pub fn logs_in(directory: &Path) -> Self {
        let file = |name| LogFile::at(directory.join(name));
        Self {
            eve: vec![EveConfig::everything(file("eve.json"))],
            fast: vec![file("fast.log")],
            ..Self::default()
        }
    }
}

/// Where a log goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    /// The file. Missing folders are made.
    pub path: PathBuf,
    /// Whether to keep what the file already holds.
    pub append: bool,
    /// What the path names.
    pub kind: LogKind,
    /// The size at which the file is renamed and begun anew; 0 for never.
    pub rotate_bytes: u64,
    /// How many renamed files are kept.
    pub rotate_keep: u32,
}

impl LogFile {
    /// A plain file that is added to, and never rotated.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            append: true,
            kind: LogKind::File,
            rotate_bytes: 0,
            rotate_keep: 5,
        }
    }
}

/// What a log's path names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// A file.
    File,
    /// A Unix stream socket that another program listens on.
    Stream,
    /// A Unix datagram socket, which gets one line in each datagram.
    Datagram,
    /// The same, with each line after syslog's header.
    Syslog {
        /// Eight times the facility, plus the level.
        priority: u8,
        /// The program's name.
        identity: String,
    },
    /// The folder of a spool, from which EVE records go to Kafka.
    Kafka(Box<minke_kafka::Route>),
}

/// One log in Suricata's EVE format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EveConfig {
    /// Where it goes.
    pub file: LogFile,
    /// The seed of `community_id`, or `None` to leave that field out.
    pub community_id_seed: Option<u16>,
    /// The `host` field of every record.
    pub sensor_name: Option<String>,
    /// What `alert` records hold, or `None` for no such records.
    pub alerts: Option<AlertFields>,
    /// Whether packets that a rule tagged get `packet` records.
    pub tagged_packets: bool,
    /// The protocols whose transactions get records.
    pub protocols: Vec<ProtocolId>,
    /// Whether the events of parsers get `anomaly` records.
    pub anomalies: bool,
    /// Whether files get `fileinfo` records.
    pub files: bool,
    /// Whether flows get records as they end.
    pub flows: bool,
    /// Whether counters get `stats` records.
    pub stats: bool,
    /// Whether the heaviest keys of each window get `talkers` records.
    pub talkers: bool,
}

impl EveConfig {
    /// A log with no records.
    pub fn empty(file: LogFile) -> Self {
        Self {
            file,
            community_id_seed: None,
            sensor_name: None,
            alerts: None,
            tagged_packets: false,
            protocols: Vec::new(),
            anomalies: false,
            files: false,
            flows: false,
            stats: false,
            talkers: false,
        }
    }

    /// A log with every kind of record, and with `community_id`.
    pub fn everything(file: LogFile) -> Self {
        Self {
            community_id_seed: Some(0),
            alerts: Some(AlertFields::default()),
            tagged_packets: true,
            protocols: minke_proto::protocols().iter().map(|protocol| protocol.id).collect(),
            anomalies: true,
            files: true,
            flows: true,
            stats: true,
            talkers: true,
            ..Self::empty(file)
        }
    }
}

/// The optional parts of an `alert` record. The defaults are Suricata's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlertFields {
    /// The inspected bytes, in base64.
    pub payload: bool,
    /// The inspected bytes, with dots for those that are not text.
    pub payload_printable: bool,
    /// The most bytes of a stream that those two show.
    pub payload_limit: usize,
    /// The frame, in base64.
    pub packet: bool,
    /// The transaction, as an object named after its protocol.
    pub transaction: bool,
    /// The flow's counters.
    pub flow: bool,
    /// The rule's `metadata`.
    pub rule_metadata: bool,
    /// The rule as written.
    pub rule_text: bool,
    /// The rule's references.
    pub references: bool,
}

impl Default for AlertFields {
    fn default() -> Self {
        Self {
            payload: false,
            payload_printable: false,
            payload_limit: 4096,
            packet: false,
            transaction: true,
            flow: true,
            rule_metadata: true,
            rule_text: false,
            references: false,
        }
    }
}
