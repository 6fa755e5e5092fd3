//! JSON appended to a reused buffer, one object to a line.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use minke_proto::Record;

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// One line of JSON under construction. Whatever bytes it is given, the line is valid.
pub(crate) struct Json<'a> {
    out: &'a mut Vec<u8>,
    /// One bit for each open level, the innermost lowest: set for an array.
    arrays: u64,
    depth: u32,
}

impl<'a> Json<'a> {
    /// Opens the outermost object, which lasts until [`Json::finish`].
    pub fn begin(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Self { out, arrays: 0, depth: 1 }
    }

    /// Closes all that is open and ends the line.
    pub fn finish(mut self) {
        while self.depth > 0 {
            self.close();
        }
        self.out.push(b'\n');
    }

    /// A string that `write` appends. It must need no escaping.
    #[inline]
    pub fn plain_with(&mut self, key: &'static str, write: impl FnOnce(&mut Vec<u8>)) {
        self.key(key);
        self.out.push(b'"');
        write(self.out);
        self.out.push(b'"');
    }

    /// One of the program's own words.
    #[inline]
    pub fn word(&mut self, key: &'static str, word: &'static str) {
        self.plain_with(key, |out| out.extend_from_slice(word.as_bytes()));
    }

    /// JSON has no infinity, so a number that is not finite is `null`.
    pub fn real(&mut self, key: &'static str, value: f64) {
        self.key(key);
        self.out.extend_from_slice(
            if value.is_finite() { format!("{value:?}") } else { "null".into() }.as_bytes(),
        );
    }

    /// Bytes in base64.
    pub fn base64(&mut self, key: &'static str, bytes: &[u8]) {
        self.plain_with(key, |out| push_base64(out, bytes));
    }

    /// Bytes with a dot for each that is neither printable ASCII nor a line break.
    pub fn printable(&mut self, key: &'static str, bytes: &[u8]) {
        self.plain_with(key, |out| {
            for &byte in bytes {
                match byte {
                    b'"' | b'\\' | b'\r' | b'\n' => push_escape(out, byte),
                    b' '..=b'~' => out.push(byte),
                    _ => out.push(b'.'),
                }
            }
        });
    }

    /// Starts an array under a key that the program did not choose.
    pub fn open_array_named(&mut self, key: &str) {
        self.foreign_key(key);
        self.open(b'[');
    }

    /// A number under such a key.
    pub fn number_named(&mut self, key: &str, value: u64) {
        self.foreign_key(key);
        push_number(self.out, value);
    }

    /// A text under such a key.
    pub fn text_named(&mut self, key: &str, value: &[u8]) {
        self.foreign_key(key);
        push_string(self.out, value);
    }

    fn foreign_key(&mut self, key: &str) {
        self.separate();
        push_string(self.out, key.as_bytes());
        self.out.push(b':');
    }

    #[inline]
    fn separate(&mut self) {
        // No value ends in an opening bracket, so the last byte tells whether one came before.
        if !matches!(self.out.last(), Some(b'{' | b'[')) {
            self.out.push(b',');
        }
    }

    #[inline]
    fn key(&mut self, key: &'static str) {
        self.separate();
        if self.arrays & 1 == 0 {
            self.out.push(b'"');
            self.out.extend_from_slice(key.as_bytes());
            self.out.extend_from_slice(b"\":");
        }
    }

    #[inline]
    fn open(&mut self, bracket: u8) {
        debug_assert!(self.depth < u64::BITS, "records nest only as deep as the program does");
        self.out.push(bracket);
        self.arrays = self.arrays << 1 | u64::from(bracket == b'[');
        self.depth += 1;
    }
}

impl Record for Json<'_> {
    #[inline]
    fn text(&mut self, key: &'static str, value: &[u8]) {
        self.key(key);
        push_string(self.out, value);
    }

    #[inline]
    fn number(&mut self, key: &'static str, value: u64) {
        self.key(key);
        push_number(self.out, value);
    }

    #[inline]
    fn flag(&mut self, key: &'static str, value: bool) {
        self.key(key);
        self.out.extend_from_slice(if value { b"true" } else { b"false" });
    }

    #[inline]
    fn open_object(&mut self, key: &'static str) {
        self.key(key);
        self.open(b'{');
    }

    #[inline]
    fn open_array(&mut self, key: &'static str) {
        self.key(key);
        self.open(b'[');
    }

    #[inline]
    fn close(&mut self) {
        self.out.push(if self.arrays & 1 == 1 { b']' } else { b'}' });
        self.arrays >>= 1;
        self.depth -= 1;
    }
}

#[inline]
pub(crate) fn push_number(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub(crate) fn push_base64(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    STANDARD.encode_slice(bytes, &mut out[start..]).expect("the room is the encoded length");
}

#[inline]
pub(crate) fn hex(byte: u8) -> [u8; 2] {
    [HEX_DIGITS[usize::from(byte >> 4)], HEX_DIGITS[usize::from(byte & 15)]]
}

/// Appends a quoted string. If `bytes` is not UTF-8, every byte above 0x7f becomes the four
/// characters `\xNN`, as in Suricata's logs.
fn push_string(out: &mut Vec<u8>, bytes: &[u8]) {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    out.push(b'"');
    // A fold has no early exit, so it compiles to vector code. Most strings pass.
    if !bytes.iter().fold(false, |found, &byte| found | is_special(byte) | !byte.is_ascii()) {
        out.extend_from_slice(bytes);
    } else {
        let is_text = str::from_utf8(bytes).is_ok();
        let needs_escape = |&byte: &u8| is_special(byte) || !(is_text || byte.is_ascii());
        let mut rest = bytes;
        while let Some(position) = rest.iter().position(needs_escape) {
            out.extend_from_slice(&rest[..position]);
            push_escape(out, rest[position]);
            rest = &rest[position + 1..];
        }
        out.extend_from_slice(rest);
    }
    out.push(b'"');
}

fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let [high, low] = hex(byte);
    match byte {
        b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
        b'\n' => out.extend_from_slice(br"\n"),
        b'\r' => out.extend_from_slice(br"\r"),
        b'\t' => out.extend_from_slice(br"\t"),
        0x80.. => out.extend_from_slice(&[b'\\', b'\\', b'x', high, low]),
        _ => out.extend_from_slice(&[b'\\', b'u', b'0', b'0', high, low]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn parsed(write: impl FnOnce(&mut Json)) -> Value {
        let mut out = b"{}\n".to_vec();
        let mut json = Json::begin(&mut out);
        write(&mut json);
        json.finish();
        assert_eq!(out.iter().filter(|&&byte| byte == b'\n').count(), 2);
        serde_json::from_slice(&out[3..]).unwrap()
    }

    fn shown(bytes: &[u8]) -> String {
        let escape = |&byte: &u8| match byte {
            0x80.. => format!("\\x{byte:02x}"),
            _ => char::from(byte).to_string(),
        };
        String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| bytes.iter().map(escape).collect())
    }

    #[test]
    fn levels_nest_and_finish_closes_them() {
        let value = parsed(|json| {
            json.text("brace", b"{");
            json.open_array("list");
            json.number("ignored", u64::MAX);
            json.open_object("ignored");
            json.close();
            json.open_array("ignored");
            json.close();
            json.open_object("ignored");
            json.flag("yes", true);
        });
        assert_eq!(value, json!({"brace": "{", "list": [u64::MAX, {}, [], {"yes": true}]}));
    }

    #[test]
    fn one_bad_byte_shows_all_high_bytes_in_hex() {
        let value = parsed(|json| json.text("url", b"/a\xff\xc3\xa9\x01\"b"));
        assert_eq!(value["url"], "/a\\xff\\xc3\\xa9\u{1}\"b");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_bytes_read_back(bytes: Vec<u8>) {
            let value = parsed(|json| {
                json.text("text", &bytes);
                json.base64("base64", &bytes);
                json.printable("printable", &bytes);
            });
            prop_assert_eq!(value["text"].as_str().unwrap(), shown(&bytes));
            prop_assert_eq!(value["printable"].as_str().unwrap().len(), bytes.len());
            prop_assert_eq!(STANDARD.decode(value["base64"].as_str().unwrap()).unwrap(), bytes);
        }

        #[test]
        fn any_text_reads_back_as_key_and_value(characters: Vec<char>) {
            let text = String::from_iter(characters);
            let value = parsed(|json| {
                json.open_array_named(&text);
                json.text("", text.as_bytes());
            });
            prop_assert_eq!(value, json!({ &text: [&text] }));
        }
    }
}
