//! The headers of ONC RPC (RFC 5531), and the encoding of what follows them (RFC 4506).

use minke_net::Direction;

use crate::reader::Reader;

pub(super) const NFS_PROGRAM: u32 = 100_003;
/// Access control lists are a program of their own, on the same connection.
const ACL_PROGRAM: u32 = 100_227;

pub(super) const UNIX_FLAVOUR: u32 = 1;
const GSS_FLAVOUR: u32 = 6;
const AUTHENTICATION_LIMIT: u32 = 400;

/// Enough of a message for [`direction_of`].
pub(super) const SIGNATURE_SIZE: usize = 20;

/// The way that a message travels, if it plausibly starts like this.
pub(super) fn direction_of(front: &[u8]) -> Option<Direction> {
    let mut reader = Reader(front.get(4..)?);
    match [reader.u32()?, reader.u32()?, reader.u32()?, reader.u32()?] {
        [0, 2, NFS_PROGRAM | ACL_PROGRAM, _] => Some(Direction::ToServer),
        [1, 0, 0..=GSS_FLAVOUR, 0..=AUTHENTICATION_LIMIT] => Some(Direction::ToClient),
        _ => None,
    }
}

pub(super) trait Xdr<'a> {
    /// Bytes between their length and their padding.
    fn opaque(&mut self) -> Option<&'a [u8]>;

    fn skip(&mut self, count: usize) -> Option<()>;

    /// Skips a value of `size` bytes that follows a flag, if that is set.
    fn skip_optional(&mut self, size: usize) -> Option<()>;
}

impl<'a> Xdr<'a> for Reader<'a> {
    fn opaque(&mut self) -> Option<&'a [u8]> {
        let bytes = self.counted::<4>()?;
        self.skip((bytes.len().wrapping_neg() % 4).min(self.0.len()))?;
        Some(bytes)
    }

    fn skip(&mut self, count: usize) -> Option<()> {
        self.bytes(count).map(drop)
    }

    fn skip_optional(&mut self, size: usize) -> Option<()> {
        let is_present = self.u32()? != 0;
        self.skip(if is_present { size } else { 0 })
    }
}

/// What RPCSEC_GSS does to arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protection {
    None,
    /// They follow their length and a sequence number.
    Signed,
    /// They are encrypted, or about the security context itself.
    Unreadable,
}

impl Protection {
    pub fn unwrap(self, body: &[u8]) -> Option<&[u8]> {
        match self {
            Self::None => Some(body),
            Self::Signed => body.get(8..),
            Self::Unreadable => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Call<'a> {
    pub id: u32,
    pub program: u32,
    pub version: u32,
    pub procedure: u32,
    pub flavour: u32,
    pub credentials: &'a [u8],
    pub arguments: &'a [u8],
}

impl Call<'_> {
    pub fn protection(&self) -> Protection {
        let mut reader = Reader(self.credentials);
        match [(); 4].map(|()| reader.u32()) {
            _ if self.flavour != GSS_FLAVOUR => Protection::None,
            [_, Some(0), _, Some(1)] => Protection::None,
            [_, Some(0), _, Some(2)] => Protection::Signed,
            _ => Protection::Unreadable,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reply<'a> {
    pub id: u32,
    pub is_accepted: bool,
    /// Present if the procedure ran.
    pub results: Option<&'a [u8]>,
}

pub(super) enum Message<'a> {
    Call(Call<'a>),
    Reply(Reply<'a>),
}

impl<'a> Message<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let id = reader.u32()?;
        match (reader.u32()?, reader.u32()?) {
            (0, 2) => {
                let (program, version, procedure) = (reader.u32()?, reader.u32()?, reader.u32()?);
                let (flavour, credentials) = (reader.u32()?, reader.opaque()?);
                let _verifier = (reader.u32()?, reader.opaque()?);
                let arguments = reader.0;
                Some(Self::Call(Call {
                    id,
                    program,
                    version,
                    procedure,
                    flavour,
                    credentials,
                    arguments,
                }))
            }
            (1, 0) => {
                let _verifier = (reader.u32()?, reader.opaque()?);
                let results = (reader.u32()? == 0).then_some(reader.0);
                Some(Self::Reply(Reply { id, is_accepted: true, results }))
            }
            (1, 1) => Some(Self::Reply(Reply { id, is_accepted: false, results: None })),
            _ => None,
        }
    }
}
