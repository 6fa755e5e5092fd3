//! Bencoding (BEP 3), read in place and without recursion.

use crate::text::decimal;

/// The encoding of one value, whose brackets are known to balance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value<'a>(&'a [u8]);

impl<'a> Value<'a> {
    /// The value at the start of `bytes`.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (mut rest, mut depth) = (bytes, 0usize);
        loop {
            (rest, depth) = match rest {
                [b'd' | b'l', after @ ..] => (after, depth + 1),
                [b'e', after @ ..] => (after, depth.checked_sub(1)?),
                [b'i', after @ ..] => (&after[memchr::memchr(b'e', after)? + 1..], depth),
                _ => (split_text(rest)?.1, depth),
            };
            if depth == 0 {
                return Some(Self(&bytes[..bytes.len() - rest.len()]));
            }
        }
    }

    pub fn text(self) -> Option<&'a [u8]> {
        split_text(self.0).map(|(text, _)| text)
    }

    /// An integer that is not negative.
    pub fn number(self) -> Option<u64> {
        decimal(self.0.strip_prefix(b"i")?.strip_suffix(b"e")?)
    }

    /// The members of a list, or the keys and values of a dictionary in turn.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let mut rest = match self.0 {
            [b'd' | b'l', members @ ..] => members,
            _ => &[],
        };
        std::iter::from_fn(move || {
            Self::read(rest).inspect(|member| rest = &rest[member.0.len()..])
        })
    }

    pub fn get(self, key: &str) -> Option<Self> {
        let mut members = self.members();
        let mut entries = std::iter::from_fn(|| members.next().zip(members.next()));
        entries.find(|(name, _)| name.text() == Some(key.as_bytes())).map(|(_, value)| value)
    }

    pub fn text_at(self, key: &str) -> Option<&'a [u8]> {
        self.get(key)?.text()
    }
}

/// A string, as in `4:spam`, and what follows it.
fn split_text(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (digits, rest) = bytes.split_at(bytes.iter().position(|byte| !byte.is_ascii_digit())?);
    rest.strip_prefix(b":")?.split_at_checked(decimal(digits)?.try_into().ok()?)
}
