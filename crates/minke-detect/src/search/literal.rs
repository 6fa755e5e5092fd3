//! Finds one literal, in either case or as written.

use memchr::memmem;

use crate::prefilter::rarity;

/// The starts that are tested together, which the compiler does in vector registers.
const STRETCH: usize = 32;

#[derive(Debug)]
pub(super) enum Literal {
    Exact(Box<memmem::Finder<'static>>),
    /// Found by the two rarest of its bytes, at these offsets.
    Caseless {
        lowercase: Box<[u8]>,
        rarest: [usize; 2],
    },
}

impl Literal {
    pub(super) fn new(bytes: &[u8], caseless: bool) -> Self {
        if !caseless || !bytes.iter().any(u8::is_ascii_alphabetic) {
            return Self::Exact(Box::new(memmem::Finder::new(bytes).into_owned()));
        }
        let lowercase: Box<[u8]> = bytes.to_ascii_lowercase().into();
        let rarity = |at: usize| rarity::of_byte(lowercase[at]);
        let first = (0..lowercase.len()).max_by_key(|&at| rarity(at)).unwrap_or(0);
        // Neighbours go together more often than chance would have it.
        let second =
            (0..lowercase.len()).max_by_key(|&at| (at != first, rarity(at), at.abs_diff(first)));
        Self::Caseless { rarest: [first, second.unwrap_or(0)], lowercase }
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
                find_caseless(lowercase, *rarest, haystack, slack)
            }
        }
    }
}

fn find_caseless(
    lowercase: &[u8],
    rarest: [usize; 2],
    haystack: &[u8],
    slack: usize,
) -> Option<usize> {
    let [one, other] = rarest.map(|at| lowercase[at] | 0x20);
    let [ones, others] = rarest.map(|at| &haystack[at..][..=slack]);
    let may_be = |a: u8, b: u8| (a | 0x20 == one) & (b | 0x20 == other);
    let is_at = |&start: &usize| {
        may_be(ones[start], others[start])
            && haystack[start..][..lowercase.len()].eq_ignore_ascii_case(lowercase)
    };
    let mut start = 0;
    for (ones, others) in ones.as_chunks::<STRETCH>().0.iter().zip(others.as_chunks::<STRETCH>().0)
    {
        if ones.iter().zip(others).fold(false, |any, (&a, &b)| any | may_be(a, b))
            && let Some(found) = (start..start + STRETCH).find(is_at)
        {
            return Some(found);
        }
        start += STRETCH;
    }
    (start..=slack).find(is_at)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn the_first_caseless_occurrence_is_found(
            literal in vec(select(&b"aZ@`"[..]), 1..5),
            haystack in vec(select(&b"aAzZ@`:"[..]), 0..200),
        ) {
            let expected = haystack.windows(literal.len()).position(|window| window.eq_ignore_ascii_case(&literal));
            prop_assert_eq!(super::Literal::new(&literal, true).find(&haystack), expected);
        }
    }
}
