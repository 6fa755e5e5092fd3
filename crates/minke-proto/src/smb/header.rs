//! The headers of NetBIOS and of both versions, and the little-endian fields behind them.

use minke_net::Direction;

pub(super) const NETBIOS_SIZE: usize = 4;
pub(super) const VERSION_1_SIZE: usize = 32;
pub(super) const VERSION_2_SIZE: usize = 64;

pub(super) const VERSION_1_MARK: u8 = 0xff;
pub(super) const VERSION_2_MARK: u8 = 0xfe;
pub(super) const ENCRYPTED_MARK: u8 = 0xfd;
const COMPRESSED_MARK: u8 = 0xfc;

pub(super) const SUCCESS: u32 = 0;
pub(super) const PENDING: u32 = 0x103;
pub(super) const BUFFER_OVERFLOW: u32 = 0x8000_0005;
pub(super) const END_OF_FILE: u32 = 0xc000_0011;

/// What the first bytes of a NetBIOS session message say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Envelope {
    /// This many bytes are needed to tell.
    Needs(usize),
    /// SMB of this length follows.
    Message(usize),
    /// It sets up the session or keeps it alive, with this many more bytes.
    Control(usize),
    Invalid,
}

impl Envelope {
    pub fn of(front: &[u8]) -> Self {
        let Some((&[kind, high, middle, low], rest)) = front.split_first_chunk() else {
            return Self::Needs(NETBIOS_SIZE);
        };
        let length = u32::from_be_bytes([0, high, middle, low]) as usize;
        match (kind, length, rest) {
            (0, 0, _) | (0x81..=0x85, ..1024, _) => Self::Control(length),
            (0, 4.., [COMPRESSED_MARK..=VERSION_1_MARK, b'S', b'M', b'B', ..]) => {
                Self::Message(length)
            }
            (0, 4.., _) if rest.len() < 4 => Self::Needs(NETBIOS_SIZE + 4),
            _ => Self::Invalid,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Header {
    pub version: u8,
    pub command: u16,
    pub is_response: bool,
    pub status: u32,
    /// Whether `status` is an error class and code, as before Windows NT.
    pub has_dos_status: bool,
    pub is_unicode: bool,
    /// What pairs a response with its request.
    pub id: u64,
    pub session: u64,
    pub tree: u32,
}

impl Header {
    pub fn read(message: &[u8]) -> Option<Self> {
        match message.first_chunk()? {
            [VERSION_1_MARK, b'S', b'M', b'B'] => {
                let flags = message.u16_at(10)?;
                Some(Self {
                    version: 1,
                    command: message[4].into(),
                    is_response: message[9] & 0x80 != 0,
                    status: message.u32_at(5)?,
                    has_dos_status: flags & 0x4000 == 0,
                    is_unicode: flags & 0x8000 != 0,
                    id: message.u16_at(30)?.into(),
                    session: message.u16_at(28)?.into(),
                    tree: message.u16_at(24)?.into(),
                })
            }
            [VERSION_2_MARK, b'S', b'M', b'B'] if message.len() >= VERSION_2_SIZE => {
                let is_asynchronous = message[16] & 2 != 0;
                Some(Self {
                    version: 2,
                    command: message.u16_at(12)?,
                    is_response: message[16] & 1 != 0,
                    status: message.u32_at(8)?,
                    has_dos_status: false,
                    is_unicode: true,
                    id: message.u64_at(24)?,
                    session: message.u64_at(40)?,
                    tree: if is_asynchronous { 0 } else { message.u32_at(36)? },
                })
            }
            _ => None,
        }
    }

    /// The way that such a message should travel.
    pub fn direction(&self) -> Direction {
        if self.is_response { Direction::ToClient } else { Direction::ToServer }
    }
}

/// The size of the first command of `available` bytes. Only SMB 2 compounds them.
pub(super) fn command_size(front: &[u8], available: usize) -> usize {
    let next = front.u32_at(20).filter(|_| front[0] == VERSION_2_MARK).unwrap_or(0) as usize;
    if (VERSION_2_SIZE..available).contains(&next) { next } else { available }
}

/// Little-endian fields at the offsets that the specifications give.
pub(super) trait Layout {
    fn array_at<const N: usize>(&self, offset: usize) -> Option<[u8; N]>;

    fn span(&self, offset: impl Into<u32>, length: impl Into<u32>) -> Option<&[u8]>;

    fn u16_at(&self, offset: usize) -> Option<u16> {
        self.array_at(offset).map(u16::from_le_bytes)
    }

    fn u32_at(&self, offset: usize) -> Option<u32> {
        self.array_at(offset).map(u32::from_le_bytes)
    }

    fn u64_at(&self, offset: usize) -> Option<u64> {
        self.array_at(offset).map(u64::from_le_bytes)
    }
}

impl Layout for [u8] {
    fn array_at<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        self.get(offset..)?.first_chunk().copied()
    }

    /// An empty span may have any offset.
    fn span(&self, offset: impl Into<u32>, length: impl Into<u32>) -> Option<&[u8]> {
        match length.into() {
            0 => Some(&[]),
            length => self.get(offset.into() as usize..)?.get(..length as usize),
        }
    }
}

/// Appends text in either encoding without its zero bytes, which is how rules expect it.
pub(super) fn push_narrowed(out: &mut Vec<u8>, text: &[u8]) {
    out.extend(text.iter().filter(|&&byte| byte != 0));
}
