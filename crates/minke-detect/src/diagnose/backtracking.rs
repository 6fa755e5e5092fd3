//! Finds the repeats that a backtracking engine can take exponential time over. It reads only a
//! pattern's outline, so it finds the usual shapes and is no proof either way.

/// A count from which a bounded repeat does as much harm as an endless one.
const MANY: u32 = 10;

/// An atom and its quantifier.
struct Piece<'a> {
    atom: &'a str,
    is_optional: bool,
    /// Whether it repeats, and gives back what it took.
    is_elastic: bool,
}

/// The first repeated group that can match one text in many ways, with its quantifier.
pub(super) fn ambiguous_repeat(pattern: &str) -> Option<&str> {
    // The start and the branches of each open group.
    let (mut open, mut at) = (vec![(0, vec![Vec::new()])], 0);
    while let Some(character) = pattern[at..].chars().next() {
        let (mut start, mut branches) = (at, Vec::new());
        at += match character {
            '\\' => escape_length(&pattern[at..]),
            '[' => class_length(&pattern[at..]),
            '(' if pattern[at..].starts_with("(?:") => 3,
            _ => character.len_utf8(),
        };
        match character {
            '(' => open.push((start, vec![Vec::new()])),
            '|' => open.last_mut()?.1.push(Vec::new()),
            _ => {
                if character == ')' {
                    (start, branches) = open.pop()?;
                }
                let (length, is_optional, repeats) = quantifier(&pattern[at..]);
                let (atom, is_elastic) =
                    (&pattern[start..at], repeats && !pattern[start..].starts_with("(?>"));
                at += length;
                if is_elastic && is_ambiguous(&branches) {
                    return Some(&pattern[start..at]);
                }
                // A group that only wraps a repeat is as elastic as that.
                let wraps = matches!(&branches[..], [only] if matches!(only[..], [Piece { is_elastic: true, .. }]));
                open.last_mut()?.1.last_mut()?.push(Piece {
                    atom,
                    is_optional,
                    is_elastic: is_elastic || wraps,
                });
            }
        }
    }
    None
}

fn is_ambiguous(branches: &[Vec<Piece>]) -> bool {
    let stretches = |pieces: &Vec<Piece>| {
        let needed = pieces.iter().filter(|piece| !piece.is_optional).count();
        pieces.iter().any(|piece| {
            piece.is_elastic && (piece.atom == "." || needed == usize::from(!piece.is_optional))
        })
    };
    let repeats = |long: &[Piece], short: &[Piece]| {
        !short.is_empty()
            && !long.is_empty()
            && long.chunks(short.len()).all(|run| {
                run.iter().map(|piece| piece.atom).eq(short.iter().map(|piece| piece.atom))
            })
    };
    let few = &branches[..branches.len().min(100)];
    branches.iter().any(stretches)
        || few.iter().enumerate().any(|(index, one)| {
            few[..index].iter().any(|other| repeats(one, other) || repeats(other, one))
        })
}

fn escape_length(text: &str) -> usize {
    match text[1..].chars().next() {
        Some('x') => 2 + text.bytes().skip(2).take(2).take_while(u8::is_ascii_hexdigit).count(),
        next => 1 + next.map_or(0, char::len_utf8),
    }
}

fn class_length(text: &str) -> usize {
    let mut at = ["[^]", "[]", "["]
        .iter()
        .find(|start| text.starts_with(**start))
        .map_or(1, |start| start.len());
    while let Some(next) = text[at..].find([']', '\\']) {
        at += next;
        if text[at..].starts_with(']') {
            return at + 1;
        }
        at += escape_length(&text[at..]);
    }
    text.len()
}

/// Its length, whether it allows none, and whether it allows many and is not possessive.
fn quantifier(text: &str) -> (usize, bool, bool) {
    let counted = || {
        let inside = text.strip_prefix('{')?.split_once('}')?.0;
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        Some((
            inside.len() + 2,
            least.parse::<u32>().ok()? == 0,
            most.is_empty() || (most != least && most.parse::<u32>().ok()? >= MANY),
        ))
    };
    let (length, is_optional, repeats) = match text.bytes().next() {
        Some(b'*') => (1, true, true),
        Some(b'+') => (1, false, true),
        Some(b'?') => (1, true, false),
        _ => counted().unwrap_or_default(),
    };
    match text.as_bytes().get(length).filter(|_| length > 0) {
        Some(b'+') => (length + 1, is_optional, false),
        Some(b'?') => (length + 1, is_optional, repeats),
        _ => (length, is_optional, repeats),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::ambiguous_repeat;

    #[test]
    fn the_usual_shapes_are_told_from_their_harmless_kin() {
        for slow in [
            "(a+)+",
            "(?:a*)*",
            r"(\w+\s?)*",
            "(a|aa)+",
            "(.*,){2,}",
            "((ab)+)+",
            "((a+))+",
            r"([^\]]+|b){1,50}",
        ] {
            assert_eq!(ambiguous_repeat(&format!("^x{slow}$")), Some(slow));
        }
        for quick in [
            r"(?:[a-z]+\.)+",
            "(a++)+",
            "(a+)++",
            "(?>a+)+",
            "(a+)?",
            r"\(a+\)+",
            "[(a+)+]",
            "(a|b)+",
            "(a{4})+",
            r"(\x41|\x42)+",
        ] {
            assert_eq!(ambiguous_repeat(quick), None, "{quick}");
        }
    }

    #[test]
    fn what_it_finds_in_any_text_is_a_repeated_group() {
        proptest!(crate::testing::seeded(2000), |(pattern in r"[()\[\]\\|+*?{},1xé^:]{0,12}")| {
            let is_repeat = |group: &str| group.contains(')') && group.ends_with(['+', '*', '}', '?']);
            prop_assert!(ambiguous_repeat(&pattern).is_none_or(is_repeat));
        });
    }
}
