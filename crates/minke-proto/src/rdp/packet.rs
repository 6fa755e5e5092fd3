//! The messages that start a connection, within their TPKT, X.224 and MCS layers.

use crate::ber::BerHeader;
use crate::reader::Reader;

pub(super) const TPKT_VERSION: u8 = 3;
pub(super) const TLS_CERTIFICATE: u8 = 11;

pub(super) enum Packet<'a> {
    InitialRequest {
        cookie: Option<&'a [u8]>,
        negotiation: Option<Negotiation>,
    },
    InitialResponse(Option<Negotiation>),
    /// The client's blocks of settings.
    ConnectRequest(&'a [u8]),
    ConnectResponse,
    /// The list in a TLS handshake message.
    Certificates(&'a [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Negotiation {
    pub is_failure: bool,
    pub flags: u8,
    /// The security protocols, or the reason for the failure.
    pub value: u32,
}

impl Negotiation {
    fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let [kind, flags, _, _] = reader.array()?;
        Some(Self { is_failure: kind == 3, flags, value: reader.u32_le()? })
    }
}

impl<'a> Packet<'a> {
    pub fn read(message: &'a [u8]) -> Option<Self> {
        match message {
            [TPKT_VERSION, _, _, _, _, 0xe0..=0xef, _, _, _, _, _, rest @ ..] => {
                Some(Self::read_request(rest))
            }
            [TPKT_VERSION, _, _, _, _, 0xd0..=0xdf, _, _, _, _, _, rest @ ..] => {
                Some(Self::InitialResponse(Negotiation::read(rest)))
            }
            [TPKT_VERSION, _, _, _, _, 0xf0, _, data @ ..] => match data {
                [0x7f, 0x65, ..] => {
                    Some(Self::ConnectRequest(client_settings(data).unwrap_or(&[])))
                }
                [0x7f, 0x66, ..] => Some(Self::ConnectResponse),
                _ => None,
            },
            [TLS_CERTIFICATE, _, _, _, _, _, _, list @ ..] => Some(Self::Certificates(list)),
            _ => None,
        }
    }

    fn read_request(bytes: &'a [u8]) -> Self {
        let end = memchr::memmem::find(bytes, b"\r\n").filter(|_| bytes.starts_with(b"Cookie: "));
        let (line, rest) = end.map_or((&[][..], bytes), |end| (&bytes[..end], &bytes[end + 2..]));
        let cookie = line.strip_prefix(b"Cookie: mstshash=");
        Self::InitialRequest { cookie, negotiation: Negotiation::read(rest) }
    }
}

/// In a conference request, the settings follow a key and their length.
fn client_settings(connect_initial: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"Duca";
    let content = &connect_initial[BerHeader::read(connect_initial)?.size..];
    match &content[memchr::memmem::find(content, KEY)? + KEY.len()..] {
        [0x80..=0xff, _, settings @ ..] | [_, settings @ ..] => Some(settings),
        [] => None,
    }
}

/// The content of the first block of settings of a type.
pub(super) fn block(settings: &[u8], wanted: u16) -> Option<&[u8]> {
    let mut reader = Reader(settings);
    loop {
        let (kind, length) = (reader.u16_le()?, reader.u16_le()?);
        let content = reader.bytes(usize::from(length).checked_sub(4)?)?;
        if kind == wanted {
            return Some(content);
        }
    }
}

pub(super) fn serial_number(certificate: &[u8]) -> Option<&[u8]> {
    const SEQUENCE: u8 = 0x30;
    const VERSION: u8 = 0xa0;
    let mut signed = Reader(Reader(Reader(certificate).expect(SEQUENCE)?).expect(SEQUENCE)?);
    let (_, serial) =
        signed.element().filter(|&(tag, _)| tag != VERSION).or_else(|| signed.element())?;
    Some(serial.strip_prefix(&[0]).unwrap_or(serial))
}
