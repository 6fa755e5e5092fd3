//! The headers that name a version (RFC 9000, section 17.2), and those of Google QUIC.

use crate::reader::Reader;

const LONG_FORM: u8 = 0x80;
const LONGEST_CONNECTION_ID: usize = 20;
const NEGOTIATION: u32 = 0;
pub(super) const VERSION_2: u32 = 0x6b33_43cf;

/// Up to version 43, Google's flags announce a version and a connection id of eight bytes.
const GOOGLE_OPENING: u8 = 0x09;

#[derive(Clone, Copy, Debug)]
pub(super) struct Packet<'a> {
    pub version: u32,
    pub kind: Kind<'a>,
    /// The further packets of the datagram.
    pub rest: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind<'a> {
    Initial(Initial<'a>),
    /// The server asks the client to start again with a token.
    Retry,
    /// The server asks the client to start again with another version.
    Negotiation,
    /// Its keys are secret.
    Sealed,
    /// Google QUIC before version 47, with what follows the version. Its hello is in the clear.
    Google(&'a [u8]),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Initial<'a> {
    pub destination: &'a [u8],
    /// The whole packet.
    pub bytes: &'a [u8],
    /// Where the packet number starts.
    pub number_at: usize,
}

/// Whether the packet has a header without a version, after which all is secret.
pub(super) fn is_short(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|first| first & LONG_FORM == 0) && old_google(bytes).is_none()
}

/// The number of a version of Google QUIC that has no packet protection.
pub(super) fn google_number(version: u32) -> Option<u8> {
    let [b'Q', b'0', tens @ b'0'..=b'4', ones @ b'0'..=b'9'] = version.to_be_bytes() else {
        return None;
    };
    Some((tens - b'0') * 10 + ones - b'0').filter(|&number| number <= 46)
}

fn old_google(bytes: &[u8]) -> Option<Packet<'_>> {
    let mut reader = Reader(bytes);
    reader.u8().filter(|flags| flags & (LONG_FORM | GOOGLE_OPENING) == GOOGLE_OPENING)?;
    let version = reader.u64().and(reader.u32())?;
    google_number(version).map(|_| Packet { version, kind: Kind::Google(reader.0), rest: &[] })
}

impl<'a> Packet<'a> {
    /// The packet at the start of `bytes`, if it names a version and is all there.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let first = reader.u8()?;
        if first & LONG_FORM == 0 {
            return old_google(bytes);
        }
        let version = reader.u32()?;
        let last = |kind| Some(Self { version, kind, rest: &[] });
        if google_number(version).is_some() {
            return last(Kind::Google(reader.0));
        }
        let mut connection_id =
            || reader.counted::<1>().filter(|id| id.len() <= LONGEST_CONNECTION_ID);
        let (destination, _source) = (connection_id()?, connection_id()?);
        // Version 2 numbers the types one higher.
        let kind = ((first >> 4) - u8::from(version == VERSION_2)) & 3;
        let (is_initial, is_retry) = (kind == 0, kind == 3);
        if version == NEGOTIATION {
            return last(Kind::Negotiation);
        }
        if is_retry {
            return last(Kind::Retry);
        }
        if is_initial {
            let _token = counted(&mut reader)?;
        }
        let protected = counted(&mut reader)?;
        let end = bytes.len() - reader.0.len();
        let initial =
            Initial { destination, bytes: &bytes[..end], number_at: end - protected.len() };
        let kind = if is_initial { Kind::Initial(initial) } else { Kind::Sealed };
        Some(Self { version, kind, rest: reader.0 })
    }
}

/// An integer whose first two bits give its width (RFC 9000, section 16).
pub(super) fn integer(reader: &mut Reader<'_>) -> Option<u64> {
    let first = reader.u8()?;
    let rest = reader.bytes((1 << (first >> 6)) - 1)?;
    Some(rest.iter().fold(u64::from(first & 0x3f), |value, &byte| value << 8 | u64::from(byte)))
}

/// Bytes that follow their length as an [`integer`].
pub(super) fn counted<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    let length = integer(reader)?;
    reader.bytes(length.try_into().ok()?)
}
