//! Runs a scripted flow, and checks what every parser promises.

use std::fmt::Write;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_proto::*;

#[derive(Clone)]
pub enum Step {
    Bytes(Direction, Vec<u8>),
    Datagram(Direction, Vec<u8>),
    Gap(Direction, u64),
    End(Direction),
}

impl std::fmt::Debug for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bytes(to, bytes) | Self::Datagram(to, bytes) => {
                write!(out, "{to:?} \"{}\"", bytes.escape_ascii())
            }
            Self::Gap(to, length) => write!(out, "{to:?} gap {length}"),
            Self::End(to) => write!(out, "{to:?} end"),
        }
    }
}

pub fn client(bytes: impl AsRef<[u8]>) -> Step {
    Step::Bytes(ToServer, bytes.as_ref().to_vec())
}

pub fn server(bytes: impl AsRef<[u8]>) -> Step {
    Step::Bytes(ToClient, bytes.as_ref().to_vec())
}

pub fn cut(steps: &[Step], size: usize) -> Vec<Step> {
    let pieces = |step: &Step| match step {
        Step::Bytes(to, bytes) => {
            bytes.chunks(size).map(|piece| Step::Bytes(*to, piece.to_vec())).collect()
        }
        other => vec![other.clone()],
    };
    steps.iter().flat_map(pieces).collect()
}

pub struct Setup {
    pub config: ProtoConfig,
    pub wanted: FieldSet,
    pub logged: bool,
    pub port: u16,
    pub midstream: bool,
    pub announced: Option<Announcement>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            config: ProtoConfig::default(),
            wanted: FieldSet::all(),
            logged: true,
            port: 4000,
            midstream: false,
            announced: None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Run {
    /// Keyword, transaction and value. Numbers are in decimal.
    pub fields: Vec<(&'static str, u64, Vec<u8>)>,
    pub events: Vec<&'static str>,
    pub records: Vec<String>,
    pub files: Vec<String>,
    pub announcements: Vec<Announcement>,
    pub alerts: Vec<String>,
    pub signals: Vec<String>,
    pub recognition: Recognition,
    pub counters: ProtoCounters,
}

impl Run {
    pub fn bytes(&self, keyword: &str) -> Vec<&[u8]> {
        self.fields.iter().filter(|field| field.0 == keyword).map(|field| &field.2[..]).collect()
    }

    pub fn text(&self, keyword: &str) -> Vec<String> {
        self.bytes(keyword).into_iter().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
    }

    pub fn transactions(&self, keyword: &str) -> Vec<u64> {
        self.fields.iter().filter(|field| field.0 == keyword).map(|field| field.1).collect()
    }

    fn take_part(&mut self, part: &Part) {
        let numbers =
            part.numbers().iter().map(|&(id, value)| (id, value.to_string().into_bytes()));
        for (id, value) in part.buffers().map(|(id, bytes)| (id, bytes.to_vec())).chain(numbers) {
            assert!(protocol(part.protocol).fields.iter().any(|declared| declared.id == id));
            assert!(field(id).sides.contains(part.direction) && field(id).stage <= part.stage);
            self.fields.push((field(id).keyword.names[0], part.transaction, value));
        }
        let names = protocol(part.protocol).events;
        self.events.extend(part.events().iter().map(|&event| names[usize::from(event)]));
    }
}

pub fn run(steps: &[Step]) -> Run {
    Setup::default().run(steps)
}

impl Setup {
    pub fn run(self, steps: &[Step]) -> Run {
        crate::script::save_as_seed(self.port, steps);
        self.play(steps)
    }

    /// The same, for a flow that is not worth keeping as a seed.
    pub fn play(self, steps: &[Step]) -> Run {
        let logged = protocols().iter().map(|protocol| protocol.id).filter(|_| self.logged);
        let mut context = Context::new(self.config, self.wanted, logged);
        if self.logged {
            context.log_files();
        }
        let mut conversation = Conversation::default();
        if self.midstream {
            conversation.allow_reversal();
        }
        let ports = Ports { client: 50000, server: self.port };
        if let Some(announcement) = self.announced {
            conversation.assume(&context, announcement, ports);
        }
        for step in steps {
            match step {
                Step::Bytes(to, bytes) => conversation.feed_stream(&mut context, *to, bytes, ports),
                Step::Datagram(to, bytes) => {
                    conversation.feed_datagram(&mut context, *to, bytes, ports)
                }
                Step::Gap(to, length) => conversation.gap(&mut context, *to, *length),
                Step::End(to) => conversation.end(&mut context, *to),
            }
        }
        conversation.close(&mut context);
        assert_eq!(context.memory_held(), 0);

        let mut run = Run {
            recognition: conversation.recognition(),
            counters: context.counters(),
            ..Run::default()
        };
        let (mut open, mut finished) = (Vec::<Transaction>::new(), Vec::new());
        for parsed in context.drain() {
            match parsed {
                Parsed::Part(part) => {
                    let key @ (protocol, id) = (part.protocol, part.transaction);
                    assert!(!finished.contains(&key), "a part came after its transaction finished");
                    run.take_part(&part);
                    match open.iter_mut().find(|open| (open.protocol, open.id) == key) {
                        Some(transaction) => transaction.parts.push(part),
                        None => open.push(Transaction { protocol, id, parts: vec![part] }),
                    }
                }
                Parsed::Finished { protocol, transaction } => {
                    let index = open
                        .iter()
                        .position(|open| (open.protocol, open.id) == (protocol, transaction));
                    let whole = open.remove(index.expect("a finished transaction has parts"));
                    if !whole.is_frame() {
                        finished.push((protocol, transaction));
                    }
                    file_records(&whole, |_, _, describe| run.files.push(outline(describe)));
                    records(&whole, |_, _, describe| run.records.push(outline(describe)));
                    let direction = whole.parts[0].direction;
                    run.alerts
                        .push(outline(&|record| describe_for_alert(&whole, direction, record)));
                }
                Parsed::Announced(announcement) => run.announcements.push(announcement),
                Parsed::Encrypted { .. } => run.signals.push("Encrypted".to_owned()),
                signal => run.signals.push(format!("{signal:?}")),
            }
        }
        assert!(open.is_empty(), "closing finishes every transaction");
        run
    }
}

/// A record as `key{key=value key[value]}`.
fn outline(describe: Describe<'_>) -> String {
    let mut outline = Outline::default();
    describe(&mut outline);
    assert!(outline.closers.is_empty());
    outline.text.trim_end().into()
}

#[derive(Default)]
struct Outline {
    text: String,
    closers: Vec<char>,
}

impl Outline {
    fn entry(&mut self, key: &str, joint: &str, value: impl std::fmt::Display) {
        if self.closers.last() != Some(&']') {
            self.text.extend([key, joint]);
        }
        write!(self.text, "{value}").unwrap();
    }
}

impl Record for Outline {
    fn text(&mut self, key: &'static str, value: &[u8]) {
        self.entry(key, "=", format_args!("{} ", value.escape_ascii()));
    }

    fn number(&mut self, key: &'static str, value: u64) {
        self.entry(key, "=", format_args!("{value} "));
    }

    fn flag(&mut self, key: &'static str, value: bool) {
        self.entry(key, "=", format_args!("{value} "));
    }

    fn open_object(&mut self, key: &'static str) {
        self.entry(key, "", '{');
        self.closers.push('}');
    }

    fn open_array(&mut self, key: &'static str) {
        self.entry(key, "", '[');
        self.closers.push(']');
    }

    fn close(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        self.text.extend([self.closers.pop().unwrap(), ' ']);
    }
}

/// `bytes` after their length, which is `width` bytes wide.
pub fn counted(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_be_bytes()[8 - width..], bytes].concat()
}
