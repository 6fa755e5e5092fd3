//! The hexadecimal part of a signature.

use std::ops::Range;

/// More would tell little, and take longer to load.
const LONGEST_LITERAL: usize = 10;

/// One step of a body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    /// A range of the body's bytes.
    Run(Range<usize>),
    /// Any bytes, from the least to the most.
    Gap(u32, u32),
    Either(Vec<Vec<Item>>),
    /// Bytes that are none of these runs, which have one length.
    Neither(Vec<Range<usize>>),
    /// With whether it is negated.
    Class(Class, bool),
}

/// At an end of the body, a class looks at the byte beyond it. Elsewhere it takes up bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    WordBoundary,
    LineBoundary,
    NotAlphanumeric,
}

/// It is reused, so that loading allocates nothing for a plain signature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub items: Vec<Item>,
    pub values: Vec<u8>,
    /// The bits of each value that count.
    pub masks: Vec<u8>,
}

type Problem = &'static str;

/// A digit's value in the low half, and its mask in the high one. `?` has neither.
const NIBBLES: [u8; 256] = {
    let (mut nibbles, mut byte) = ([NO_DIGIT; 256], 0);
    while byte < 256 {
        nibbles[byte] = match (byte as u8 as char).to_digit(16) {
            Some(digit) => 0xf0 | digit as u8,
            None if byte as u8 == b'?' => 0,
            None => NO_DIGIT,
        };
        byte += 1;
    }
    nibbles
};
const NO_DIGIT: u8 = 1;

impl Body {
    pub fn parse(&mut self, mut text: &[u8]) -> Result<(), Problem> {
        let mut items = std::mem::take(&mut self.items);
        items.clear();
        self.values.clear();
        self.masks.clear();
        self.sequence(&mut text, &mut items, false)?;
        self.items = items;
        if text.is_empty() { Ok(()) } else { Err("a `)` or `|` has no `(`") }
    }

    /// The literal for the prefilter, and the run that it is in: the most varied stretch of fixed bytes.
    pub fn literal(&self) -> Option<(Range<usize>, Range<usize>)> {
        let mut best = (0, None);
        for item in &self.items {
            let Item::Run(run) = item else { continue };
            for literal in self.fixed_stretches(run.clone()) {
                for start in literal.clone().step_by(LONGEST_LITERAL / 2) {
                    let window = start..literal.end.min(start + LONGEST_LITERAL);
                    let kinds = self.values[window.clone()]
                        .iter()
                        .fold(0_u128, |seen, byte| seen | 1 << (byte % 127));
                    let score = LONGEST_LITERAL * kinds.count_ones() as usize + window.len();
                    if score > LONGEST_LITERAL * LONGEST_LITERAL * 3 / 4 {
                        return Some((window, run.clone()));
                    } else if score > best.0 {
                        best = (score, Some((window, run.clone())));
                    }
                }
            }
        }
        best.1
    }

    pub fn fixed_stretches(&self, run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lengths = self.masks[run.clone()].split(|&mask| mask != 0xff).map(<[u8]>::len);
        lengths.scan(run.start, |next, length| {
            let start = std::mem::replace(next, *next + length + 1);
            Some(start..start + length)
        })
    }

    /// Whether a run lies at the start of `bytes`.
    pub fn starts(&self, run: &Range<usize>, bytes: &[u8]) -> bool {
        bytes.len() >= run.len()
            && run
                .clone()
                .zip(bytes)
                .all(|(index, byte)| byte & self.masks[index] == self.values[index])
    }

    fn sequence(
        &mut self,
        text: &mut &[u8],
        items: &mut Vec<Item>,
        is_option: bool,
    ) -> Result<(), Problem> {
        loop {
            let (item, rest) = match **text {
                [] | [b')' | b'|', ..] => return Ok(()),
                [b'*', ref rest @ ..] => (Item::Gap(0, u32::MAX), rest),
                [b'{', ref rest @ ..] => gap(rest, b'}')?,
                [b'[', ref rest @ ..] => gap(rest, b']')?,
                [b'(', ..] | [b'!', b'(', ..] if is_option => {
                    return Err("alternatives cannot be nested");
                }
                [b'(', ref rest @ ..] => self.group(rest, false)?,
                [b'!', b'(', ref rest @ ..] => self.group(rest, true)?,
                _ => self.run(text)?,
            };
            items.push(item);
            *text = rest;
        }
    }

    fn run<'a>(&mut self, text: &'a [u8]) -> Result<(Item, &'a [u8]), Problem> {
        let nibble = |digit: u8| NIBBLES[usize::from(digit)];
        let (digits, rest) = text.split_at(
            text.iter().position(|&digit| nibble(digit) == NO_DIGIT).unwrap_or(text.len()),
        );
        let (start, (pairs, odd)) = (self.values.len(), digits.as_chunks());
        if rest.first().is_some_and(|next| digits.is_empty() || !b"*{[(!)|".contains(next)) {
            return Err("the body has something that is neither hex nor a wildcard");
        } else if !odd.is_empty() {
            return Err("a byte needs two hex digits");
        }
        self.values.extend(pairs.iter().map(|&[high, low]| nibble(high) << 4 | nibble(low) & 0x0f));
        self.masks.extend(pairs.iter().map(|&[high, low]| nibble(high) & 0xf0 | nibble(low) >> 4));
        Ok((Item::Run(start..self.values.len()), rest))
    }

    fn group<'a>(
        &mut self,
        mut text: &'a [u8],
        is_negated: bool,
    ) -> Result<(Item, &'a [u8]), Problem> {
        let classes = [
            (b"B)", Class::WordBoundary),
            (b"L)", Class::LineBoundary),
            (b"W)", Class::NotAlphanumeric),
        ];
        if let Some((class, rest)) =
            classes.into_iter().find_map(|(name, class)| Some((class, text.strip_prefix(name)?)))
        {
            return Ok((Item::Class(class, is_negated), rest));
        }
        let mut options = Vec::new();
        loop {
            let mut option = Vec::new();
            self.sequence(&mut text, &mut option, true)?;
            options.push(option);
            if *text.split_off_first().ok_or("a `(` has no `)`")? == b')' {
                break;
            }
        }
        if !is_negated {
            return Ok((Item::Either(options), text));
        }
        let runs = Option::<Vec<_>>::from_iter(options.iter().map(|option| {
            if let [Item::Run(run)] = &option[..] { Some(run.clone()) } else { None }
        }));
        let alike = runs.filter(|runs| runs.iter().all(|run| run.len() == runs[0].len()));
        Ok((Item::Neither(alike.ok_or("negated alternatives must have one length")?), text))
    }
}

fn gap(text: &[u8], closer: u8) -> Result<(Item, &[u8]), Problem> {
    let end = memchr::memchr(closer, text).ok_or("a gap's bracket is not closed")?;
    let (least, most) = memchr::memchr(b'-', &text[..end])
        .map_or((&text[..end], &text[..end]), |dash| (&text[..dash], &text[dash + 1..end]));
    let bound =
        |digits: &[u8], unstated| if digits.is_empty() { Some(unstated) } else { number(digits) };
    match bound(least, 0).zip(bound(most, u32::MAX)).filter(|_| least.len() + most.len() > 0) {
        Some((least, most)) if least <= most => Ok((Item::Gap(least, most), &text[end + 1..])),
        _ => Err("a gap is {n}, {-n}, {n-} or {n-m}, with n up to m"),
    }
}

pub(crate) fn number(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}
