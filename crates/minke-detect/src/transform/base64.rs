//! Decodes base64 as traffic has it: unpadded, broken by spaces, and followed by anything.

use minke_rules::model::Base64Mode;

/// Appends what `text` decodes to.
pub(crate) fn decode(text: &[u8], mode: Base64Mode, decoded: &mut Vec<u8>) {
    let (mut bits, mut count, start) = (0_u32, 0, decoded.len());
    for (index, &byte) in text.iter().enumerate() {
        let value = match (byte, mode) {
            (b'A'..=b'Z', _) => byte - b'A',
            (b'a'..=b'z', _) => byte - b'a' + 26,
            (b'0'..=b'9', _) => byte - b'0' + 52,
            (b'+', _) => 62,
            (b'/', _) => 63,
            (_, Base64Mode::Strict) if !matches!(&text[index..], b"=" | b"==") => {
                return decoded.truncate(start);
            }
            (b'=', _) | (_, Base64Mode::Rfc4648 | Base64Mode::Strict) => return,
            (_, Base64Mode::Rfc2045) => continue,
        };
        bits = bits << 6 | u32::from(value);
        count += 6;
        if count >= 8 {
            count -= 8;
            decoded.push((bits >> count) as u8);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Base64Mode::*;

    #[test]
    fn the_mode_decides_what_a_stray_character_does() {
        for (text, mode, expected) in [
            ("Zm9vYmFy", Rfc4648, "foobar"),
            ("Zm9vYg==", Rfc4648, "foob"),
            ("Zm9vYmE&x=1", Rfc4648, "fooba"),
            ("*Zm9v", Rfc4648, ""),
            ("Zm 9v\r\nYmFy", Rfc2045, "foobar"),
            ("Zm9vYg==", Strict, "foob"),
            ("Zm9v YmFy", Strict, ""),
        ] {
            let mut decoded = Vec::new();
            super::decode(text.as_bytes(), mode, &mut decoded);
            assert_eq!(decoded, expected.as_bytes());
        }
    }
}
