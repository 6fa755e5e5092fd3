//! Finds one literal, in either case or as written.

use memchr::memmem;

use crate::prefilter::rarity;

#[derive(Debug)]
pub(super) enum Literal {
    Exact(Box<memmem::Finder<'static>>),
    /// Found by its rarest byte, which `memchr` looks for in both cases.
    Caseless {
        lowercase: Box<[u8]>,
        rarest: usize,
    },
}

impl Literal {
    pub(super) fn new(bytes: &[u8], caseless: bool) -> Self {
        if !caseless || !bytes.iter().any(u8::is_ascii_alphabetic) {
            return Self::Exact(Box::new(memmem::Finder::new(bytes).into_owned()));
        }
        let lowercase: Box<[u8]> = bytes.to_ascii_lowercase().into();
        let rarest = (0..lowercase.len()).max_by_key(|&at| rarity::of_byte(lowercase[at]));
        Self::Caseless { rarest: rarest.unwrap_or(0), lowercase }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Exact(finder) => finder.needle().len(),
            Self::Caseless { lowercase, .. } => lowercase.len(),
        }
    }

    /// Where the first occurrence starts.
    pub(super) fn find(&self, haystack: &[u8]) -> Option<usize> {
        let slack = haystack.len().checked_sub(self.len())?;
        match self {
            Self::Exact(finder) if slack == 0 => (haystack == finder.needle()).then_some(0),
            Self::Exact(finder) => finder.find(haystack),
            Self::Caseless { lowercase, rarest } => {
                let byte = lowercase[*rarest];
                memchr::memchr2_iter(
                    byte,
                    byte.to_ascii_uppercase(),
                    &haystack[*rarest..][..=slack],
                )
                .find(|&start| haystack[start..][..lowercase.len()].eq_ignore_ascii_case(lowercase))
            }
        }
    }
}
