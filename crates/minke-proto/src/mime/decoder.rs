//! Undoing transfer encodings, as leniently as mail programs do.

use super::{Fault, Line};
use crate::text::hex_digit;

const NOT_BASE64: u8 = 0xff;

const BASE64_VALUES: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut values, mut value) = ([NOT_BASE64; 256], 0);
    while value < alphabet.len() {
        values[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    values
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    #[default]
    None,
    Base64,
    QuotedPrintable,
}

/// Decodes the content of one entity, a line at a time.
#[derive(Debug, Default)]
pub(super) struct Decoder {
    pub encoding: Encoding,
    base64: Base64,
    quoted: QuotedPrintable,
    /// A line break is held back, as the one before a delimiter is not content.
    line_break: &'static [u8],
}

impl Decoder {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, ..Self::default() }
    }

    /// Appends all that `line` stands for, even if it has a fault.
    pub fn line(&mut self, line: &Line<'_>, out: &mut Vec<u8>) -> Result<(), Fault> {
        let text = line.text();
        out.extend_from_slice(self.line_break);
        self.line_break = &b"\r\n"[2 - (line.bytes.len() - text.len())..];
        match self.encoding {
            Encoding::None => {
                out.extend_from_slice(text);
                Ok(())
            }
            Encoding::Base64 => {
                self.line_break = b"";
                self.base64.decode(text, out)
            }
            Encoding::QuotedPrintable if line.ends() => {
                let unbroken = text.trim_ascii_end().strip_suffix(b"=");
                if unbroken.is_some() {
                    self.line_break = b"";
                }
                let result = self.quoted.decode(unbroken.unwrap_or(text), out);
                result.and(self.quoted.flush(out))
            }
            Encoding::QuotedPrintable => self.quoted.decode(text, out),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Base64 {
    bits: u32,
    count: u32,
}

impl Base64 {
    /// Skips what is not in the alphabet, and starts afresh after padding.
    pub fn decode(&mut self, text: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        let mut result = Ok(());
        for &byte in self.whole_groups(text, out) {
            match BASE64_VALUES[usize::from(byte)] {
                NOT_BASE64 if byte == b'=' => self.count = 0,
                NOT_BASE64 if byte.is_ascii_whitespace() => {}
                NOT_BASE64 => result = Err(Fault::InvalidBase64),
                value => {
                    (self.bits, self.count) = (self.bits << 6 | u32::from(value), self.count + 6);
                    if self.count >= 8 {
                        self.count -= 8;
                        out.push((self.bits >> self.count) as u8);
                    }
                }
            }
        }
        result
    }

    /// The usual case, four digits at a time. Gives back the rest.
    fn whole_groups<'a>(&self, mut text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
        while self.count == 0
            && let Some((group, rest)) = text.split_first_chunk::<4>()
        {
            let [a, b, c, d] = group.map(|digit| BASE64_VALUES[usize::from(digit)]);
            if a | b | c | d == NOT_BASE64 {
                break;
            }
            out.extend_from_slice(&[a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]);
            text = rest;
        }
        text
    }
}

/// How far an escape such as `=41` has come.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum QuotedPrintable {
    #[default]
    Outside,
    AfterSign,
    AfterDigit(u8),
}

impl QuotedPrintable {
    /// Keeps a malformed escape as it is.
    pub fn decode(&mut self, text: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        let mut result = Ok(());
        for &byte in text {
            match (*self, hex_digit(byte)) {
                (Self::AfterSign, Some(_)) => *self = Self::AfterDigit(byte),
                (Self::AfterDigit(first), Some(low)) => {
                    out.extend(hex_digit(first).map(|high| high << 4 | low));
                    *self = Self::Outside;
                }
                _ => {
                    result = result.and(self.flush(out));
                    if byte == b'=' { *self = Self::AfterSign } else { out.push(byte) }
                }
            }
        }
        result
    }

    /// Appends an escape that will not be completed.
    pub fn flush(&mut self, out: &mut Vec<u8>) -> Result<(), Fault> {
        match std::mem::take(self) {
            Self::Outside => return Ok(()),
            Self::AfterSign => out.push(b'='),
            Self::AfterDigit(digit) => out.extend([b'=', digit]),
        }
        Err(Fault::InvalidQuotedPrintable)
    }
}
