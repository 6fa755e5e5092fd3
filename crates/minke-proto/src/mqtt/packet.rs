//! The wire format of control packets.

use crate::framer::Length;
use crate::reader::Reader;

/// A type, and a length of up to four bytes.
pub(super) const LONGEST_HEADER: usize = 5;

pub(super) const HEADER_FLAG_NAMES: &[(&str, u8)] = &[("retain", 0x01), ("dup", 0x08)];

const USER_NAME_FLAG: u8 = 0x80;
const PASSWORD_FLAG: u8 = 0x40;
const WILL_FLAG: u8 = 0x04;
pub(super) const CONNECT_FLAG_NAMES: &[(&str, u8)] = &[
    ("username", USER_NAME_FLAG),
    ("password", PASSWORD_FLAG),
    ("will_retain", 0x20),
    ("will", WILL_FLAG),
    ("clean_session", 0x02),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Unassigned,
    Connect,
    ConnectAck,
    Publish,
    PublishAck,
    PublishReceived,
    PublishRelease,
    PublishComplete,
    Subscribe,
    SubscribeAck,
    Unsubscribe,
    UnsubscribeAck,
    PingRequest,
    PingResponse,
    Disconnect,
    Authenticate,
}

/// By number, with the name that rules and records use.
pub(super) const KINDS: [(Kind, &str); 16] = [
    (Kind::Unassigned, "unassigned"),
    (Kind::Connect, "connect"),
    (Kind::ConnectAck, "connack"),
    (Kind::Publish, "publish"),
    (Kind::PublishAck, "puback"),
    (Kind::PublishReceived, "pubrec"),
    (Kind::PublishRelease, "pubrel"),
    (Kind::PublishComplete, "pubcomp"),
    (Kind::Subscribe, "subscribe"),
    (Kind::SubscribeAck, "suback"),
    (Kind::Unsubscribe, "unsubscribe"),
    (Kind::UnsubscribeAck, "unsuback"),
    (Kind::PingRequest, "pingreq"),
    (Kind::PingResponse, "pingresp"),
    (Kind::Disconnect, "disconnect"),
    (Kind::Authenticate, "auth"),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub kind: Kind,
    pub flags: u8,
    /// Of the body.
    pub length: u32,
}

impl Header {
    pub fn quality(self) -> u8 {
        self.flags >> 1 & 3
    }
}

pub(super) fn is_sound_first_byte(byte: u8) -> bool {
    byte >> 4 != Kind::Unassigned as u8 && byte >> 1 & 3 != 3
}

/// Seven bits to a byte, the lowest first, in at most four bytes.
pub(super) fn variable_integer(reader: &mut Reader<'_>) -> Option<u32> {
    let last = reader.0.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    Some(reader.bytes(last + 1)?.iter().rfold(0, |value, byte| value << 7 | u32::from(byte & 0x7f)))
}

pub(super) fn split_header(packet: &[u8]) -> Option<(Header, &[u8])> {
    let mut reader = Reader(packet);
    let (first, length) = (reader.u8()?, variable_integer(&mut reader)?);
    Some((Header { kind: KINDS[usize::from(first >> 4)].0, flags: first & 15, length }, reader.0))
}

pub(super) fn measure(front: &[u8]) -> Length {
    match split_header(front) {
        Some((header, body)) => {
            Length::Is((front.len() - body.len()) as u64 + u64::from(header.length))
        }
        None if front.len() < LONGEST_HEADER => Length::Unknown,
        None => Length::Invalid,
    }
}

pub(super) struct Body<'a> {
    pub message_id: Option<u16>,
    /// Empty before version 5.
    pub properties: &'a [u8],
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    Connect(Connect<'a>),
    ConnectAck {
        session_present: bool,
        code: u8,
    },
    Publish {
        topic: &'a [u8],
        message: &'a [u8],
    },
    Filters(Filters<'a>),
    /// One for each filter that is acknowledged.
    Codes(&'a [u8]),
    Reason(Option<u8>),
}

pub(super) struct Connect<'a> {
    pub protocol_name: &'a [u8],
    pub version: u8,
    pub flags: u8,
    pub client_id: &'a [u8],
    pub will: Option<Will<'a>>,
    pub user_name: Option<&'a [u8]>,
    pub password: Option<&'a [u8]>,
}

pub(super) struct Will<'a> {
    pub properties: &'a [u8],
    pub topic: &'a [u8],
    pub message: &'a [u8],
}

/// Each topic filter and, in a subscription, its options.
#[derive(Clone, Copy)]
pub(super) struct Filters<'a> {
    list: Reader<'a>,
    pub have_options: bool,
}

impl<'a> Iterator for Filters<'a> {
    type Item = (&'a [u8], u8);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.list.counted::<2>()?, if self.have_options { self.list.u8()? } else { 0 }))
    }
}

impl<'a> Body<'a> {
    /// `version` is that of the flow's `CONNECT`.
    pub fn read(header: Header, body: &'a [u8], version: u8) -> Option<Self> {
        use Kind::*;
        let mut reader = Reader(body);
        let (mut message_id, mut properties) = (None, &[][..]);
        let content = match header.kind {
            Connect => return Self::read_connect(reader),
            ConnectAck => {
                let [flags, code] = reader.array()?;
                properties = read_properties(&mut reader, version)?;
                Content::ConnectAck { session_present: flags & 1 != 0, code }
            }
            Publish => {
                let topic = reader.counted::<2>()?;
                if header.quality() > 0 {
                    message_id = reader.u16();
                }
                properties = read_properties(&mut reader, version)?;
                Content::Publish { topic, message: reader.0 }
            }
            Subscribe | Unsubscribe | SubscribeAck | UnsubscribeAck => {
                message_id = Some(reader.u16()?);
                properties = read_properties(&mut reader, version)?;
                match header.kind {
                    SubscribeAck | UnsubscribeAck => Content::Codes(reader.0),
                    kind => {
                        Content::Filters(Filters { list: reader, have_options: kind == Subscribe })
                    }
                }
            }
            PublishAck | PublishReceived | PublishRelease | PublishComplete | Disconnect
            | Authenticate => {
                if !matches!(header.kind, Disconnect | Authenticate) {
                    message_id = Some(reader.u16()?);
                }
                // Version 5 may leave out a reason of 0.
                let reason = (version >= 5).then(|| reader.u8().unwrap_or(0));
                properties = read_properties(&mut reader, version)?;
                Content::Reason(reason)
            }
            Unassigned | PingRequest | PingResponse => Content::Reason(None),
        };
        Some(Self { message_id, properties, content })
    }

    fn read_connect(mut reader: Reader<'a>) -> Option<Self> {
        let protocol_name = reader.counted::<2>()?;
        let [version, flags, _, _] = reader.array()?;
        let properties = read_properties(&mut reader, version)?;
        let client_id = reader.counted::<2>()?;
        let mut will = None;
        if flags & WILL_FLAG != 0 {
            let properties = read_properties(&mut reader, version)?;
            will = Some(Will {
                properties,
                topic: reader.counted::<2>()?,
                message: reader.counted::<2>()?,
            });
        }
        // Version 3.1 lets a client announce these and leave them out.
        let [user_name, password] = [USER_NAME_FLAG, PASSWORD_FLAG]
            .map(|flag| if flags & flag != 0 { reader.counted::<2>() } else { None });
        let connect =
            Connect { protocol_name, version, flags, client_id, will, user_name, password };
        Some(Self { message_id: None, properties, content: Content::Connect(connect) })
    }
}

fn read_properties<'a>(reader: &mut Reader<'a>, version: u8) -> Option<&'a [u8]> {
    if version & 0x7f < 5 || reader.is_empty() {
        return Some(&[]);
    }
    let length = variable_integer(reader)?;
    reader.bytes(length as usize)
}
