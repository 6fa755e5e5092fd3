//! Text from traffic and rules, made safe for terminals and line-based logs.

use std::io::Write;

/// Appends `bytes` with escapes for whatever could move a cursor, start a line, reorder text or
/// hide it, and for whatever is not UTF-8.
pub(crate) fn push_inert(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.iter().fold(true, |plain, byte| plain & (b' '..=b'~').contains(byte)) {
        return out.extend_from_slice(bytes);
    }
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            // Writing to a vector cannot fail.
            let _ = match u32::from(character) {
                _ if !is_active(character) => write!(out, "{character}"),
                code @ ..0x80 => write!(out, "\\x{code:02x}"),
                code => write!(out, "\\u{{{code:x}}}"),
            };
        }
        out.extend(chunk.invalid().escape_ascii());
    }
}

/// `text`, with escapes for control characters and for those that reorder or hide text.
pub fn inert(text: &str) -> String {
    let mut out = Vec::with_capacity(text.len());
    push_inert(&mut out, text.as_bytes());
    String::from_utf8(out).expect("characters and ASCII escapes are UTF-8")
}

fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' // the Arabic letter mark
            | '\u{200b}'..='\u{200f}' // zero-width characters and direction marks
            | '\u{2028}'..='\u{202e}' // line separators, embeddings and overrides
            | '\u{2060}'..='\u{2069}' // invisible operators and isolates
            | '\u{feff}'
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_overrides_are_escaped() {
        assert_eq!(
            inert("é\x1b[2J\n\x7f\u{9b}\u{202e}gpj.exe"),
            r"é\x1b[2J\x0a\x7f\u{9b}\u{202e}gpj.exe"
        );
    }

    #[test]
    fn stray_bytes_are_escaped() {
        let mut out = Vec::new();
        push_inert(&mut out, b"a\xff\x9bb");
        assert_eq!(out, br"a\xff\x9bb");
    }
}
