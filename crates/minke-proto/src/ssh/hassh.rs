//! The hassh fingerprint of the algorithms that a side offers.

use md5::{Digest, Md5};
use minke_net::Direction::{ToClient, ToServer};

use super::fields::{HASSH, HASSH_STRING, SERVER_HASSH, SERVER_HASSH_STRING};
use super::record::Note;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, push_hex};
use crate::{Context, Part};

const COOKIE_SIZE: usize = 16;

pub(super) fn is_wanted(context: &Context) -> bool {
    [HASSH, HASSH_STRING, SERVER_HASSH, SERVER_HASSH_STRING]
        .into_iter()
        .any(|field| context.wants(field))
}

/// The name lists of a `KEXINIT`: key exchanges, host keys, and then ciphers, authentication codes
/// and compressions, each to the server and to the client.
pub(super) struct Offer<'a>([&'a [u8]; 8]);

impl<'a> Offer<'a> {
    pub fn read(payload: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(payload.get(COOKIE_SIZE..)?);
        let mut lists = [&[][..]; 8];
        for list in &mut lists {
            *list = reader.counted::<4>()?;
        }
        Some(Self(lists))
    }

    pub fn fingerprint(&self, part: &mut Part) {
        let (digest_field, string_field, chosen) = match part.direction {
            ToServer => (HASSH, HASSH_STRING, [0, 2, 4, 6]),
            ToClient => (SERVER_HASSH, SERVER_HASSH_STRING, [0, 3, 5, 7]),
        };
        let string = part.write(|out| {
            for index in chosen {
                out.extend_from_slice(self.0[index]);
                out.push(b';');
            }
            out.pop();
        });
        let digest = Md5::digest(&part.bytes[string.clone()]);
        let digest = part.write(|out| push_hex(out, &digest, LOWER_HEX, b""));
        part.set(string_field, string.clone());
        part.note_text(Note::HasshString as u8, string);
        part.set(digest_field, digest.clone());
        part.note_text(Note::Hassh as u8, digest);
    }
}
