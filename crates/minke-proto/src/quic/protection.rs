//! The protection of Initial packets (RFC 9001, section 5), whose keys follow from a connection id.

use aes::Aes128;
use aes::cipher::BlockCipherEncrypt;
use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use hkdf::Hkdf;
use minke_net::Direction;
use sha2::Sha256;

use super::header::{Initial, VERSION_2};

const TAG_SIZE: usize = 16;
/// The sample for the header's mask starts where the longest packet number would end.
const SAMPLE_OFFSET: usize = 4;

/// What a version of QUIC derives its keys with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scheme {
    salt: &'static [u8; 20],
    label: &'static str,
}

impl Scheme {
    pub fn of(version: u32) -> Option<Self> {
        // Meta's versions, which start with `face`, are drafts under other numbers.
        let salt = match version {
            1 | 0xff00_0021..=0xff00_0022 => {
                b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a"
            }
            VERSION_2 => {
                b"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9"
            }
            0xff00_001d..=0xff00_0020 => {
                b"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99"
            }
            0xff00_0017..=0xff00_001c | 0xface_b002 | 0xface_b00e => {
                b"\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02"
            }
            0xff00_0016 | 0xface_b001 => {
                b"\x7f\xbc\xdb\x0e\x7c\x66\xbb\xe9\x19\x3a\x96\xcd\x21\x51\x9e\xbd\x7a\x02\x64\x4a"
            }
            _ => return None,
        };
        Some(Self { salt, label: if version == VERSION_2 { "quicv2 " } else { "quic " } })
    }

    /// Decrypts a packet in `room`, and gives its frames. `origin` is the id that the client first sent to.
    pub fn open<'a>(
        self,
        origin: &[u8],
        direction: Direction,
        packet: Initial<'_>,
        room: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        let sample: [u8; 16] =
            *packet.bytes.get(packet.number_at + SAMPLE_OFFSET..)?.first_chunk()?;
        let sender = if direction == Direction::ToServer { "client " } else { "server " };
        let secret: [u8; 32] = expand(&Hkdf::new(Some(self.salt), origin), sender, "in")?;
        let secret = Hkdf::from_prk(&secret).ok()?;

        let mut mask = sample.into();
        Aes128::new(&expand::<16>(&secret, self.label, "hp")?.into()).encrypt_block(&mut mask);
        let (bytes, tag) = packet.bytes.split_last_chunk::<TAG_SIZE>()?;
        room.clear();
        room.extend_from_slice(bytes);
        room[0] ^= mask[0] & 0x0f;
        let width = usize::from(room[0] & 3) + 1;
        let (header, frames) = room.split_at_mut(packet.number_at + width);

        // So early in a connection, the packet number needs no more bytes than were sent.
        let mut nonce: [u8; 12] = expand(&secret, self.label, "iv")?;
        for (index, byte) in header[packet.number_at..].iter_mut().enumerate() {
            *byte ^= mask[1 + index];
            nonce[12 - width + index] ^= *byte;
        }
        Aes128Gcm::new(&expand::<16>(&secret, self.label, "key")?.into())
            .decrypt_inout_detached(&nonce.into(), header, (&mut *frames).into(), &(*tag).into())
            .ok()?;
        Some(frames)
    }
}

/// `HKDF-Expand-Label` of RFC 8446, section 7.1, for a label in two pieces and no context.
fn expand<const N: usize>(secret: &Hkdf<Sha256>, front: &str, back: &str) -> Option<[u8; N]> {
    const PREFIX: &[u8] = b"tls13 ";
    let lengths = [0, N as u8, (PREFIX.len() + front.len() + back.len()) as u8];
    let mut key = [0; N];
    let label = [&lengths, PREFIX, front.as_bytes(), back.as_bytes(), &[0]];
    secret.expand_multi_info(&label, &mut key).ok().map(|()| key)
}
