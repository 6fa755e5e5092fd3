//! The numbers of the record layer and the handshake, and headers that come in pieces.

use crate::parser::take_up_to;

pub(super) const HEADER_SIZE: usize = 5;
/// The longest payload of a record (RFC 5246, section 6.2.3).
pub(super) const LONGEST_PAYLOAD: usize = (1 << 14) + 2048;

pub(super) const CHANGE_CIPHER_SPEC: u8 = 20;
pub(super) const ALERT: u8 = 21;
pub(super) const HANDSHAKE: u8 = 22;
pub(super) const APPLICATION_DATA: u8 = 23;
pub(super) const HEARTBEAT: u8 = 24;

pub(crate) const CLIENT_HELLO: u8 = 1;
pub(crate) const SERVER_HELLO: u8 = 2;
pub(super) const CERTIFICATE: u8 = 11;
pub(super) const SERVER_KEY_EXCHANGE: u8 = 12;
pub(super) const SERVER_HELLO_DONE: u8 = 14;
pub(super) const CLIENT_KEY_EXCHANGE: u8 = 16;

/// Set in the first byte of an SSLv2 record.
pub(super) const SSL2_FLAG: u8 = 0x80;
pub(super) const SSL2_ERROR: u8 = 0;
pub(super) const SSL2_CLIENT_MASTER_KEY: u8 = 2;
pub(super) const SSL2_SERVER_HELLO: u8 = 4;

/// Whether IANA has assigned this type of handshake message, or it is that of "next protocol".
pub(super) const fn is_message_type(kind: u8) -> bool {
    matches!(kind, 0..=6 | 8..=17 | 20..=26 | 67 | 254)
}

/// A header of fixed size that may come in pieces.
#[derive(Debug)]
pub(super) struct Prefix<const N: usize> {
    pub bytes: [u8; N],
    pub filled: usize,
}

impl<const N: usize> Default for Prefix<N> {
    fn default() -> Self {
        Self { bytes: [0; N], filled: 0 }
    }
}

impl<const N: usize> Prefix<N> {
    /// Gives the header once it is whole, and is then ready for the next.
    pub fn fill(&mut self, bytes: &mut &[u8]) -> Option<[u8; N]> {
        let piece = take_up_to(bytes, N - self.filled);
        self.bytes[self.filled..][..piece.len()].copy_from_slice(piece);
        self.filled = (self.filled + piece.len()) % N;
        (self.filled == 0).then_some(self.bytes)
    }
}
