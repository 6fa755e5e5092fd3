//! Decodes base64 as traffic has it: unpadded, broken by spaces, and followed by anything.

/// Appends what the base64 at the start of `text` decodes to.
pub(super) fn decode_prefix(text: &[u8], decoded: &mut Vec<u8>) {
    let (mut bits, mut count) = (0_u32, 0);
    for &byte in text {
        let value = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return,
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
    #[test]
    fn the_valid_prefix_is_decoded() {
        for (text, expected) in
            [("Zm9vYmFy", "foobar"), ("Zm9vYg==", "foob"), ("Zm9vYmE&x=1", "fooba"), ("*Zm9v", "")]
        {
            let mut decoded = Vec::new();
            super::decode_prefix(text.as_bytes(), &mut decoded);
            assert_eq!(decoded, expected.as_bytes());
        }
    }
}
