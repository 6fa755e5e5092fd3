//! JA3, JA3S and JA4, which tell programs apart by their hellos.

use md5::{Digest, Md5};
use minke_net::Direction::ToServer;
use sha2::Sha256;

use super::fields::{JA3_HASH, JA3_STRING, JA3S_HASH, JA3S_STRING, JA4_HASH};
use super::hello::{Hello, SSL2, TLS13, codes, extension, is_grease};
use super::record::Note;
use crate::text::{LOWER_HEX, push_decimal, push_hex};
use crate::{Part, Record};

impl Hello<'_> {
    /// Sets JA3 or JA3S, and notes it for [`describe_ja3`].
    pub fn set_ja3(&self, part: &mut Part) {
        let client = self.direction == ToServer;
        let text = part.write(|out| {
            push_decimal(out, self.legacy_version);
            push_decimals(out, codes(self.ciphers));
            push_decimals(out, self.extension_types());
            if client {
                push_decimals(out, codes(self.list::<2>(extension::SUPPORTED_GROUPS)));
                let formats = self.list::<1>(extension::POINT_FORMATS);
                push_decimals(out, formats.iter().map(|&format| format.into()));
            }
        });
        let digest = Md5::digest(&part.bytes[text.clone()]);
        let hash = part.write(|out| push_hex(out, &digest, LOWER_HEX, b""));
        part.set(if client { JA3_STRING } else { JA3S_STRING }, text.clone());
        part.set(if client { JA3_HASH } else { JA3S_HASH }, hash.clone());
        part.note_text(Note::Ja3String as u8, text);
        part.note_text(Note::Ja3Hash as u8, hash);
    }

    /// Sets the JA4 of a client's hello. `transport` is `t` for TCP and `q` for QUIC.
    pub fn set_ja4(&self, part: &mut Part, transport: u8) {
        let version = match self.versions().max().unwrap_or(self.legacy_version) {
            TLS13 => b"13",
            0x0303 => b"12",
            0x0302 => b"11",
            0x0301 => b"10",
            0x0300 => b"s3",
            SSL2 => b"s2",
            _ => b"00",
        };
        let mut ciphers: Vec<u16> = codes(self.ciphers).collect();
        let mut types: Vec<u16> = self.extension_types().collect();
        part.set_with(JA4_HASH, |out| {
            out.push(transport);
            out.extend(version);
            out.push(if types.contains(&extension::SERVER_NAME) { b'd' } else { b'i' });
            for count in [ciphers.len(), types.len()].map(|count| count.min(99) as u8) {
                out.extend([b'0' + count / 10, b'0' + count % 10]);
            }
            out.extend(ends_of(self.protocols().next().unwrap_or_default()));

            ciphers.sort_unstable();
            push_digest(out, &ciphers, std::iter::empty());
            // These two vary with the site, not with the program.
            types.retain(|&kind| {
                !matches!(kind, extension::SERVER_NAME | extension::APPLICATION_PROTOCOLS)
            });
            types.sort_unstable();
            push_digest(out, &types, codes(self.list::<2>(extension::SIGNATURE_ALGORITHMS)));
        });
    }

    fn extension_types(&self) -> impl Iterator<Item = u16> {
        self.extensions().map(|(kind, _)| kind).filter(|&kind| !is_grease(kind))
    }
}

/// Writes the `ja3` or `ja3s` object of a part that has one.
pub(crate) fn describe_ja3(part: &Part, record: &mut dyn Record) {
    let noted = |note: Note| part.noted_text(note as u8);
    if let Some((hash, text)) = noted(Note::Ja3Hash).zip(noted(Note::Ja3String)) {
        record.open_object(if part.direction == ToServer { "ja3" } else { "ja3s" });
        record.text("hash", hash);
        record.text("string", text);
        record.close();
    }
}

fn push_decimals(out: &mut Vec<u8>, codes: impl Iterator<Item = u16>) {
    out.push(b',');
    for (index, code) in codes.enumerate() {
        if index > 0 {
            out.push(b'-');
        }
        push_decimal(out, code);
    }
}

/// The first and last character of a protocol's name, or of its hexadecimal form if they are odd.
fn ends_of(name: &[u8]) -> [u8; 2] {
    let Some((&first, &last)) = name.first().zip(name.last()) else { return *b"00" };
    if first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric() {
        [first, last]
    } else {
        [first >> 4, last & 15].map(|digit| LOWER_HEX[usize::from(digit)])
    }
}

/// Appends `_` and twelve digits of the digest of a text such as `002f,1301_0403,0804`.
fn push_digest(out: &mut Vec<u8>, sorted: &[u16], unsorted: impl Iterator<Item = u16>) {
    let start = out.len();
    let first =
        sorted.iter().enumerate().map(|(index, &code)| (if index == 0 { "" } else { "," }, code));
    let second =
        unsorted.enumerate().map(|(index, code)| (if index == 0 { "_" } else { "," }, code));
    for (separator, code) in first.chain(second) {
        out.extend(separator.bytes());
        push_hex(out, &code.to_be_bytes(), LOWER_HEX, b"");
    }
    let digest = Sha256::digest(&out[start..]);
    out.truncate(start);
    out.push(b'_');
    push_hex(out, if sorted.is_empty() { &[0; 6] } else { &digest[..6] }, LOWER_HEX, b"");
}
