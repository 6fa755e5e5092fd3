//! Takes the set of all possible positions through a body, one item at a time. Nothing backtracks, so gaps cannot make it slow.

use std::ops::{Range, RangeInclusive};

use crate::body::{Body, Class, Item};

/// What `clamscan` takes for the edge of a word, before and after one.
const BEFORE_WORD: &[u8] = b" -./<@_";
const AFTER_WORD: &[u8] = b"\n\r \"'-/=>_";

/// Inclusive ranges, in order and apart.
#[derive(Clone, Default)]
struct Positions(Vec<(u32, u32)>);

impl Positions {
    /// Takes ranges in order of their starts.
    fn within(file: &[u8], ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let (mut merged, end) = (Vec::<(u32, u32)>::new(), file.len() as u32);
        for (first, last) in ranges.into_iter().filter(|&(first, _)| first <= end) {
            match merged.last_mut() {
                Some((_, reach)) if first <= *reach + 1 => *reach = last.min(end).max(*reach),
                _ => merged.push((first, last.min(end))),
            }
        }
        Self(merged)
    }

    /// `step` gives the bytes that are taken up from a position, unless it leads nowhere.
    fn advance(&self, file: &[u8], step: impl Fn(usize) -> Option<usize>) -> Self {
        let ends = self
            .0
            .iter()
            .flat_map(|&(first, last)| first..=last)
            .filter_map(|at| Some(at + step(at as usize)? as u32));
        Self::within(file, ends.map(|end| (end, end)))
    }
}

impl Body {
    pub fn matches(&self, file: &[u8], starts: RangeInclusive<u32>) -> bool {
        let mut positions = Positions::within(file, [starts.into_inner()]);
        for (index, item) in self.items.iter().enumerate() {
            positions = match *item {
                Item::Class(class, is_negated) if index == 0 => positions
                    .advance(file, |at| (class.ends(&file[..at]) != is_negated).then_some(0)),
                Item::Class(class, is_negated) if index + 1 == self.items.len() => positions
                    .advance(file, |at| {
                        ((at == file.len() || class.length_in(&file[at..], &[]).is_some())
                            != is_negated)
                            .then_some(0)
                    }),
                _ => self.step(file, &positions, item),
            };
        }
        !positions.0.is_empty()
    }

    fn step(&self, file: &[u8], from: &Positions, item: &Item) -> Positions {
        match item {
            Item::Run(run) => self.find_run(file, from, run),
            &Item::Gap(least, most) => Positions::within(
                file,
                from.0
                    .iter()
                    .map(|&(first, last)| (first.saturating_add(least), last.saturating_add(most))),
            ),
            Item::Either(options) => {
                options.iter().fold(Positions::default(), |mut all, option| {
                    all.0.extend(
                        option
                            .iter()
                            .fold(from.clone(), |positions, item| self.step(file, &positions, item))
                            .0,
                    );
                    all.0.sort();
                    Positions::within(file, all.0)
                })
            }
            Item::Neither(runs) => from.advance(file, |at| {
                runs.iter().all(|run| !self.starts(run, &file[at..])).then_some(runs[0].len())
            }),
            Item::Class(class, false) => {
                from.advance(file, |at| class.length_in(&file[at..], BEFORE_WORD))
            }
            Item::Class(class, true) => from.advance(file, |at| {
                class.length_in(&file[at..], BEFORE_WORD).is_none().then_some(1)
            }),
        }
    }

    fn find_run(&self, file: &[u8], from: &Positions, run: &Range<usize>) -> Positions {
        let stretch = self
            .fixed_stretches(run.clone())
            .max_by_key(Range::len)
            .unwrap_or(run.start..run.start);
        let (finder, lead) =
            (memchr::memmem::Finder::new(&self.values[stretch.clone()]), stretch.start - run.start);
        let starts = from.0.iter().flat_map(|&(first, last)| {
            let (finder, end) = (&finder, file.len().min(last as usize + lead + stretch.len()));
            let next = move |start: usize| Some(start + finder.find(file.get(start + lead..end)?)?);
            std::iter::successors(next(first as usize), move |start| next(start + 1))
        });
        Positions::within(
            file,
            starts
                .filter(|&start| self.starts(run, &file[start..]))
                .map(|start| (start + run.len()) as u32)
                .map(|end| (end, end)),
        )
    }
}

impl Class {
    fn ends(self, before: &[u8]) -> bool {
        before.last().is_none_or(|last| match self {
            Self::WordBoundary => BEFORE_WORD.contains(last),
            Self::LineBoundary => *last == b'\n',
            Self::NotAlphanumeric => !last.is_ascii_alphanumeric(),
        })
    }

    /// The bytes that it takes up at the start of `rest`. Inside a body, there are `more` edges of words.
    fn length_in(self, rest: &[u8], more: &[u8]) -> Option<usize> {
        match (self, rest) {
            (Self::WordBoundary, [next, ..])
                if AFTER_WORD.contains(next) || more.contains(next) =>
            {
                Some(1)
            }
            (Self::LineBoundary, [b'\n', ..]) => Some(1),
            (Self::LineBoundary, [b'\r', b'\n', ..]) => Some(2),
            (Self::NotAlphanumeric, [next, ..]) if !next.is_ascii_alphanumeric() => Some(1),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backtrack(body: &Body, items: &[Item], rest: &[u8]) -> bool {
        let Some((item, later)) = items.split_first() else { return true };
        let after =
            |length: usize| rest.get(length..).is_some_and(|rest| backtrack(body, later, rest));
        match item {
            Item::Run(run) => body.starts(run, rest) && after(run.len()),
            &Item::Gap(least, most) => (least as usize..=rest.len().min(most as usize)).any(after),
            Item::Either(options) => {
                options.iter().any(|option| backtrack(body, &[option, later].concat(), rest))
            }
            Item::Neither(runs) => {
                !runs.iter().any(|run| body.starts(run, rest)) && after(runs[0].len())
            }
            Item::Class(..) => unreachable!(),
        }
    }

    #[test]
    fn sets_of_positions_agree_with_backtracking() {
        let pieces = "61 62 6161 6162 ?? 6? ?2 * {2} {-2} {1-3} {3-} [0-1] (61|62) (6162|6?|) (61{1}62|72) !(61) !(6162|6261)";
        let (pieces, mut random, mut body, mut matched) =
            (Vec::from_iter(pieces.split(' ')), fastrand::Rng::with_seed(1), Body::default(), 0);
        for _ in 0..5000 {
            let text = String::from_iter(
                (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]),
            );
            let file = Vec::from_iter((0..random.usize(0..14)).map(|_| b"aabr"[random.usize(..4)]));
            let (first, more) = (random.u32(0..4), random.u32(0..20));
            body.parse(text.as_bytes()).unwrap();
            let expected = (first..=first + more).any(|start| {
                file.get(start as usize..).is_some_and(|rest| backtrack(&body, &body.items, rest))
            });
            assert_eq!(
                body.matches(&file, first..=first + more),
                expected,
                "{text} in {file:?} from {first}+{more}"
            );
            matched += usize::from(expected);
        }
        assert!((1000..4000).contains(&matched));
    }
}
