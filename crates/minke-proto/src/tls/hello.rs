//! The client's and the server's hello (RFC 8446, section 4.1), and their JA3 fingerprints.

use md5::{Digest, Md5};
use minke_net::Direction::{ToClient, ToServer};

use super::fields::{self, Event};
use super::record::Note;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, push_decimal, push_hex};
use crate::{Context, Part};

pub(super) const SSL2: u16 = 0x0002;
pub(super) const TLS13: u16 = 0x0304;

const SERVER_NAME: u16 = 0;
const SUPPORTED_GROUPS: u16 = 10;
const POINT_FORMATS: u16 = 11;
const SESSION_TICKET: u16 = 35;
const EARLY_DATA: u16 = 42;
const SUPPORTED_VERSIONS: u16 = 43;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Hello<'a> {
    pub early_data: bool,
    legacy_version: u16,
    /// The version that `supported_versions` puts first.
    version: Option<u16>,
    ciphers: &'a [u8],
    extensions: &'a [u8],
    groups: &'a [u8],
    point_formats: &'a [u8],
}

/// Fills `part` from as much of a hello as is well formed, and gives the hello if all of it is.
pub(super) fn read<'a>(context: &Context, part: &mut Part, message: &'a [u8]) -> Option<Hello<'a>> {
    let mut reader = Reader(message);
    let mut hello = Hello { legacy_version: reader.u16()?, ..Hello::default() };
    let complete = hello.read(part, reader);
    set_version(part, hello.version.unwrap_or(hello.legacy_version));
    complete?;
    let fingerprints =
        [fields::JA3_HASH, fields::JA3_STRING, fields::JA3S_HASH, fields::JA3S_STRING];
    if fingerprints.into_iter().any(|field| context.wants(field)) {
        hello.set_fingerprint(part);
    }
    Some(hello)
}

pub(super) fn set_version(part: &mut Part, version: u16) {
    part.set_number(fields::VERSION, if is_draft(version) { TLS13 } else { version }.into());
    part.note_number(Note::Version as u8, version.into());
}

fn is_draft(version: u16) -> bool {
    version >> 8 == 0x7f
}

impl<'a> Hello<'a> {
    fn read(&mut self, part: &mut Part, mut reader: Reader<'a>) -> Option<()> {
        let random = part.append(reader.bytes(32)?);
        part.set(fields::RANDOM_TIME, random.start..random.start + 4);
        part.set(fields::RANDOM_BYTES, random.start + 4..random.end);
        part.set(fields::RANDOM, random);
        // The server's hello in drafts before 22 has no session and no compression.
        let lean = part.direction == ToClient && (0x7f00..0x7f16).contains(&self.legacy_version);
        if !lean {
            let session = part.append(reader.counted::<1>()?);
            part.note_text(Note::Session as u8, session);
        }
        if part.direction == ToServer {
            self.ciphers = reader.counted::<2>()?;
            reader.counted::<1>()?;
        } else {
            self.ciphers = reader.bytes(2)?;
            reader.bytes(usize::from(!lean))?;
        }
        let Some(length) = reader.u16().map(usize::from) else { return Some(()) };
        self.extensions = &reader.0[..length.min(reader.0.len())];
        let mut extensions = Reader(self.extensions);
        while !extensions.is_empty() {
            let (kind, data) = (extensions.u16()?, extensions.counted::<2>()?);
            self.read_extension(part, kind, Reader(data));
        }
        (self.extensions.len() == length).then_some(())
    }

    fn read_extension(&mut self, part: &mut Part, kind: u16, mut data: Reader<'a>) {
        match (kind, part.direction) {
            (SERVER_NAME, ToServer) if !data.is_empty() => {
                if let Err(event) = read_server_name(part, data) {
                    part.raise(event);
                }
            }
            (SUPPORTED_GROUPS, _) => self.groups = data.counted::<2>().unwrap_or_default(),
            (POINT_FORMATS, _) => self.point_formats = data.counted::<1>().unwrap_or_default(),
            (SESSION_TICKET, ToServer) => part.note_number(Note::Ticket as u8, 1),
            (EARLY_DATA, _) => self.early_data = true,
            (SUPPORTED_VERSIONS, ToServer) => {
                self.version = data.counted::<1>().and_then(|list| codes(list).next())
            }
            (SUPPORTED_VERSIONS, ToClient) => self.version = data.u16(),
            _ => {}
        }
    }

    fn set_fingerprint(&self, part: &mut Part) {
        let client = part.direction == ToServer;
        let mut extensions = Reader(self.extensions);
        let kinds =
            std::iter::from_fn(|| extensions.u16().filter(|_| extensions.counted::<2>().is_some()));
        let text = part.write(|out| {
            push_decimal(out, self.legacy_version);
            push_list(out, codes(self.ciphers));
            push_list(out, kinds.filter(|&kind| !is_grease(kind)));
            if client {
                push_list(out, codes(self.groups));
                push_list(out, self.point_formats.iter().map(|&format| format.into()));
            }
        });
        let digest = Md5::digest(&part.bytes[text.clone()]);
        let hash = part.write(|out| push_hex(out, &digest, LOWER_HEX, b""));
        part.set(if client { fields::JA3_STRING } else { fields::JA3S_STRING }, text.clone());
        part.set(if client { fields::JA3_HASH } else { fields::JA3S_HASH }, hash.clone());
        part.note_text(Note::Ja3String as u8, text);
        part.note_text(Note::Ja3Hash as u8, hash);
    }
}

fn read_server_name(part: &mut Part, mut data: Reader<'_>) -> Result<(), Event> {
    const HOST_NAME: u8 = 0;
    let [_, _, kind] = data.array().ok_or(Event::InvalidSniLength)?;
    if kind != HOST_NAME {
        return Err(Event::InvalidSniType);
    }
    let name = data.counted::<2>().filter(|name| (1..256).contains(&name.len()));
    let name = name.ok_or(Event::InvalidSniLength)?;
    if part.noted_text(Note::ServerName as u8).is_some() {
        return Err(Event::MultipleSniExtensions);
    }
    let name = part.append(name);
    part.set(fields::SNI, name.clone());
    part.note_text(Note::ServerName as u8, name);
    Ok(())
}

/// The values that clients scatter through their lists to keep servers tolerant (RFC 8701).
fn is_grease(code: u16) -> bool {
    code & 0x0f0f == 0x0a0a && code >> 8 == code & 0xff
}

fn codes(list: &[u8]) -> impl Iterator<Item = u16> {
    list.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).filter(|&code| !is_grease(code))
}

fn push_list(out: &mut Vec<u8>, codes: impl Iterator<Item = u16>) {
    out.push(b',');
    for (index, code) in codes.enumerate() {
        if index > 0 {
            out.push(b'-');
        }
        push_decimal(out, code);
    }
}
