//! The client's and the server's hello (RFC 8446, section 4.1), which QUIC carries too.

use minke_net::Direction::{self, ToClient, ToServer};

use super::fields::{self, Event};
use super::record::Note;
use crate::reader::Reader;
use crate::{Context, Part};

pub(super) const SSL2: u16 = 0x0002;
pub(super) const TLS13: u16 = 0x0304;

/// The types of extensions.
pub(crate) mod extension {
    pub const SERVER_NAME: u16 = 0;
    pub const SUPPORTED_GROUPS: u16 = 10;
    pub const POINT_FORMATS: u16 = 11;
    pub const SIGNATURE_ALGORITHMS: u16 = 13;
    pub const HEARTBEAT: u16 = 15;
    pub const APPLICATION_PROTOCOLS: u16 = 16;
    pub const SESSION_TICKET: u16 = 35;
    pub const EARLY_DATA: u16 = 42;
    pub const SUPPORTED_VERSIONS: u16 = 43;
}

/// As much of a hello as is well formed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hello<'a> {
    pub direction: Direction,
    pub is_whole: bool,
    pub(super) legacy_version: u16,
    pub(super) ciphers: &'a [u8],
    random: Option<&'a [u8]>,
    session: Option<&'a [u8]>,
    extensions: &'a [u8],
}

impl<'a> Hello<'a> {
    /// Reads a message without its handshake header.
    pub fn read(direction: Direction, message: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(message);
        let mut hello = Self {
            direction,
            is_whole: false,
            legacy_version: reader.u16()?,
            ciphers: &[],
            random: None,
            session: None,
            extensions: &[],
        };
        hello.is_whole = hello.read_rest(reader).is_some();
        Some(hello)
    }

    fn read_rest(&mut self, mut reader: Reader<'a>) -> Option<()> {
        self.random = Some(reader.bytes(32)?);
        // The server's hello in drafts before 22 has no session and no compression.
        let lean = self.direction == ToClient && (0x7f00..0x7f16).contains(&self.legacy_version);
        if !lean {
            self.session = Some(reader.counted::<1>()?);
        }
        if self.direction == ToServer {
            self.ciphers = reader.counted::<2>()?;
            reader.counted::<1>()?;
        } else {
            self.ciphers = reader.bytes(2)?;
            reader.bytes(usize::from(!lean))?;
        }
        let Some(length) = reader.u16().map(usize::from) else { return Some(()) };
        self.extensions = &reader.0[..length.min(reader.0.len())];
        let read: usize = self.extensions().map(|(_, data)| 4 + data.0.len()).sum();
        (read == length).then_some(())
    }

    /// The type and the data of each extension.
    pub fn extensions(&self) -> impl Iterator<Item = (u16, Reader<'a>)> + use<'a> {
        let mut list = Reader(self.extensions);
        std::iter::from_fn(move || Some((list.u16()?, Reader(list.counted::<2>()?)))).fuse()
    }

    pub fn extension(&self, wanted: u16) -> Option<Reader<'a>> {
        self.extensions().find_map(|(kind, data)| (kind == wanted).then_some(data))
    }

    /// The versions that `supported_versions` offers or chooses.
    pub fn versions(&self) -> impl Iterator<Item = u16> + use<'a> {
        codes(match self.direction {
            ToServer => self.list::<1>(extension::SUPPORTED_VERSIONS),
            ToClient => self.extension(extension::SUPPORTED_VERSIONS).map_or(&[], |data| data.0),
        })
    }

    /// The list in an extension, which follows a length of `WIDTH` bytes.
    pub fn list<const WIDTH: usize>(&self, kind: u16) -> &'a [u8] {
        self.extension(kind).and_then(|mut data| data.counted::<WIDTH>()).unwrap_or_default()
    }

    /// The application protocols that are offered or chosen (RFC 7301).
    pub fn protocols(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut list = Reader(self.list::<2>(extension::APPLICATION_PROTOCOLS));
        std::iter::from_fn(move || list.counted::<1>()).fuse()
    }

    /// The first sound server name.
    pub fn server_name(&self) -> Option<&'a [u8]> {
        self.server_names().find_map(Result::ok)
    }

    fn server_names(&self) -> impl Iterator<Item = Result<&'a [u8], Event>> + use<'a> {
        const HOST_NAME: u8 = 0;
        let is_client = self.direction == ToServer;
        self.extensions()
            .filter(move |(kind, data)| {
                is_client && *kind == extension::SERVER_NAME && !data.is_empty()
            })
            .map(|(_, mut data)| {
                let [_, _, kind] = data.array().ok_or(Event::InvalidSniLength)?;
                if kind != HOST_NAME {
                    return Err(Event::InvalidSniType);
                }
                let name = data.counted::<2>().filter(|name| (1..256).contains(&name.len()));
                name.ok_or(Event::InvalidSniLength)
            })
    }

    /// Sets the fields and notes of a TLS transaction.
    pub(super) fn fill(&self, context: &Context, part: &mut Part) {
        if let Some(random) = self.random {
            let random = part.append(random);
            part.set(fields::RANDOM_TIME, random.start..random.start + 4);
            part.set(fields::RANDOM_BYTES, random.start + 4..random.end);
            part.set(fields::RANDOM, random);
        }
        if let Some(session) = self.session {
            part.note_bytes(Note::Session as u8, session);
        }
        if self.direction == ToServer && self.extension(extension::SESSION_TICKET).is_some() {
            part.note_number(Note::Ticket as u8, 1);
        }
        self.fill_server_name(part);
        set_version(part, self.versions().next().unwrap_or(self.legacy_version));
        if context.wants(fields::ALPN) {
            self.protocols().for_each(|name| part.set_bytes(fields::ALPN, name));
        }
        if self.is_whole && fields::JA3.into_iter().any(|field| context.wants(field)) {
            self.set_ja3(part);
        }
        if self.is_whole && self.direction == ToServer && context.wants(fields::JA4_HASH) {
            self.set_ja4(part, b't');
        }
    }

    fn fill_server_name(&self, part: &mut Part) {
        let mut is_first = true;
        for name in self.server_names() {
            match name {
                Ok(name) if std::mem::take(&mut is_first) => {
                    let name = part.append(name);
                    part.set(fields::SNI, name.clone());
                    part.note_text(Note::ServerName as u8, name);
                }
                Ok(_) => part.raise(Event::MultipleSniExtensions),
                Err(event) => part.raise(event),
            }
        }
    }
}

pub(super) fn set_version(part: &mut Part, version: u16) {
    let is_draft = matches!(version >> 8, 0x7f | 0xfb);
    part.set_number(fields::VERSION, if is_draft { TLS13 } else { version }.into());
    part.note_number(Note::Version as u8, version.into());
}

/// The values that clients scatter through their lists to keep servers tolerant (RFC 8701).
pub(super) fn is_grease(code: u16) -> bool {
    code & 0x0f0f == 0x0a0a && code >> 8 == code & 0xff
}

/// The 16-bit values of a list, less the grease.
pub(crate) fn codes(list: &[u8]) -> impl Iterator<Item = u16> {
    list.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).filter(|&code| !is_grease(code))
}
