//! Reads the part of PCRE's syntax whose meaning a finite automaton keeps exactly.
//!
//! The `regex-syntax` parser would accept most of these patterns, but reads some differently
//! (`$`, `\v`, `\<`, `[a&&b]`, `x{,2}`). Here anything doubtful gives `None`, and goes to PCRE2.

use minke_rules::model::Regex;
use regex_syntax::hir::{Class, ClassBytes, Hir, Look, Repetition};

use super::class;

/// Counted repeats are unrolled, so they are held to about this many automaton states.
const MAX_STATES: usize = 20_000;
const MAX_NESTING: usize = 60;

pub(super) fn to_hir(regex: &Regex, needs_end: bool) -> Option<Hir> {
    if regex.extended {
        return None;
    }
    let mut reader = Reader { rest: regex.pattern.as_bytes(), needs_end, nesting: 0 };
    let whole = reader.alternatives(Flags::of(regex))?;
    // PCRE finds no line after a newline that ends the subject, and the automaton finds an empty one.
    let may_end_on_empty_line = whole.ends_at_line_start;
    (reader.rest.is_empty() && !may_end_on_empty_line).then_some(whole.hir)
}

/// What a match of one `branch` of a pattern must start with: as much of it as a small automaton can say.
pub(super) fn start_of(regex: &Regex, branch: std::ops::Range<usize>) -> Hir {
    const FEW_STATES: usize = 100;
    let mut reader =
        Reader { rest: regex.pattern[branch].as_bytes(), needs_end: false, nesting: 0 };
    let (mut flags, mut states) = (Flags::of(regex), 0);
    let next = || {
        let atom = reader.atom(&mut flags)?;
        let piece = reader.repeated(atom, flags)?;
        states += piece.states;
        (states <= FEW_STATES && !piece.must_be_last).then_some(piece.hir)
    };
    Hir::concat(std::iter::from_fn(next).collect())
}

#[derive(Clone, Copy)]
struct Flags {
    caseless: bool,
    dot_all: bool,
    multi_line: bool,
    ungreedy: bool,
    dollar_end_only: bool,
}

impl Flags {
    fn of(regex: &Regex) -> Self {
        let &Regex { caseless, dot_all, multi_line, ungreedy, dollar_end_only, .. } = regex;
        Self { caseless, dot_all, multi_line, ungreedy, dollar_end_only }
    }
}

struct Piece {
    hir: Hir,
    states: usize,
    /// It ends in a `$` spelt as `\n?\z`. That consumes the newline, so nothing may follow.
    must_be_last: bool,
    /// It can end at a multi-line `^` with no byte consumed since.
    ends_at_line_start: bool,
}

impl Piece {
    fn single(hir: Hir) -> Self {
        Self { hir, states: 1, must_be_last: false, ends_at_line_start: false }
    }

    fn may_be_empty(&self) -> bool {
        self.hir.properties().minimum_len() == Some(0)
    }
}

enum Escape {
    Byte(u8),
    Set(ClassBytes),
}

struct Reader<'a> {
    rest: &'a [u8],
    needs_end: bool,
    nesting: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &[u8]) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, limit: usize, wanted: impl Fn(&u8) -> bool) -> &[u8] {
        let length = self.rest.iter().take(limit).take_while(|byte| wanted(byte)).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn number(&mut self, limit: usize, base: u32) -> Option<u32> {
        let digits = self.take_while(limit, |&byte| char::from(byte).is_digit(base));
        u32::from_str_radix(str::from_utf8(digits).ok()?, base).ok()
    }

    fn alternatives(&mut self, mut flags: Flags) -> Option<Piece> {
        let mut branches = vec![self.sequence(&mut flags)?];
        while self.eat(b"|") {
            branches.push(self.sequence(&mut flags)?);
        }
        Some(Piece {
            states: branches.iter().map(|branch| branch.states).sum(),
            must_be_last: branches.iter().any(|branch| branch.must_be_last),
            ends_at_line_start: branches.iter().any(|branch| branch.ends_at_line_start),
            hir: Hir::alternation(branches.into_iter().map(|branch| branch.hir).collect()),
        })
    }

    fn sequence(&mut self, flags: &mut Flags) -> Option<Piece> {
        let mut whole = Piece::single(Hir::empty());
        let mut parts = Vec::new();
        while !matches!(self.rest.first(), None | Some(b'|' | b')')) {
            let atom = self.atom(flags)?;
            let piece = self.repeated(atom, *flags)?;
            whole.states += piece.states;
            if whole.must_be_last || whole.states > MAX_STATES {
                return None;
            }
            whole.must_be_last = piece.must_be_last;
            whole.ends_at_line_start =
                piece.ends_at_line_start || (whole.ends_at_line_start && piece.may_be_empty());
            parts.push(piece.hir);
        }
        Some(Piece { hir: Hir::concat(parts), ..whole })
    }

    fn atom(&mut self, flags: &mut Flags) -> Option<Piece> {
        let look = |look| Some(Piece::single(Hir::look(look)));
        let set = match self.next()? {
            b'(' => return self.group(flags),
            b'^' if flags.multi_line => {
                return Some(Piece { ends_at_line_start: true, ..look(Look::StartLF)? });
            }
            b'^' => return look(Look::Start),
            b'$' if flags.multi_line => return look(Look::EndLF),
            b'$' if flags.dollar_end_only => return look(Look::End),
            b'$' => return self.end_or_last_newline(),
            b'\\' if self.eat(b"Z") => return self.end_or_last_newline(),
            b'\\' if self.eat(b"A") => return look(Look::Start),
            b'\\' if self.eat(b"z") => return look(Look::End),
            b'\\' if self.eat(b"b") => return look(Look::WordAscii),
            b'\\' if self.eat(b"B") => return look(Look::WordAsciiNegate),
            b'\\' => match self.escape()? {
                Escape::Byte(byte) => folded(class::from_ranges(&[(byte, byte)]), *flags),
                Escape::Set(set) => set,
            },
            b'[' => self.bracketed(*flags)?,
            b'.' if flags.dot_all => class::from_ranges(&[(0, 255)]),
            b'.' => class::from_ranges(&[(0, b'\n' - 1), (b'\n' + 1, 255)]),
            b'*' | b'+' | b'?' => return None,
            byte => folded(class::from_ranges(&[(byte, byte)]), *flags),
        };
        Some(Piece::single(Hir::class(Class::Bytes(set))))
    }

    fn end_or_last_newline(&self) -> Option<Piece> {
        let newline = Box::new(Hir::literal(*b"\n"));
        let newline =
            Hir::repetition(Repetition { min: 0, max: Some(1), greedy: true, sub: newline });
        let hir = Hir::concat(vec![newline, Hir::look(Look::End)]);
        (!self.needs_end).then(|| Piece { must_be_last: true, ..Piece::single(hir) })
    }

    fn group(&mut self, outer: &mut Flags) -> Option<Piece> {
        let mut flags = *outer;
        if self.eat(b"?P<") {
            self.take_while(usize::MAX, |&byte| byte != b'>');
            self.next()?;
        } else if self.eat(b"?") {
            let mut on = true;
            loop {
                match self.next()? {
                    b'-' => on = false,
                    b'i' => flags.caseless = on,
                    b's' => flags.dot_all = on,
                    b'm' => flags.multi_line = on,
                    b'U' => flags.ungreedy = on,
                    b':' => break,
                    b')' => {
                        *outer = flags;
                        return Some(Piece::single(Hir::empty()));
                    }
                    _ => return None,
                }
            }
        }
        if self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let inner = self.alternatives(flags)?;
        self.nesting -= 1;
        self.eat(b")").then_some(inner)
    }

    fn repeated(&mut self, piece: Piece, flags: Flags) -> Option<Piece> {
        let rest = self.rest;
        let (min, max) = match rest {
            [b'{', b'0'..=b'9', ..] => self.counts()?,
            // PCRE2's versions disagree on whether these are repeats.
            [b'{', b',' | b' ' | b'\t', ..] => return None,
            _ if self.eat(b"*") => (0, None),
            _ if self.eat(b"+") => (1, None),
            _ if self.eat(b"?") => (0, Some(1)),
            _ => return Some(piece),
        };
        let greedy = self.eat(b"?") == flags.ungreedy;
        let loops = max != Some(1);
        // The engines leave a loop that consumed nothing at different points.
        if loops && (piece.must_be_last || (self.needs_end && piece.may_be_empty())) {
            return None;
        }
        if matches!(self.rest, [b'{', b'0'..=b'9' | b',', ..]) {
            return None;
        }
        let states = piece.states.checked_mul(max.unwrap_or(min).max(1) as usize)?;
        let hir = Hir::repetition(Repetition { min, max, greedy, sub: Box::new(piece.hir) });
        Some(Piece { hir, states, ..piece })
    }

    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        self.next();
        let min = self.number(5, 10)?;
        let max = if self.eat(b",") { self.number(5, 10) } else { Some(min) };
        self.eat(b"}").then_some((min, max))
    }

    fn escape(&mut self) -> Option<Escape> {
        let byte = match self.next()? {
            b'a' => 7,
            b'e' => 0x1b,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'x' => self.number(2, 16)? as u8,
            b'0' => self.number(2, 8).unwrap_or(0) as u8,
            other if other.is_ascii_alphanumeric() => {
                return class::escaped(other).map(Escape::Set);
            }
            other => other,
        };
        Some(Escape::Byte(byte))
    }

    fn bracketed(&mut self, flags: Flags) -> Option<ClassBytes> {
        let negated = self.eat(b"^");
        let mut set = ClassBytes::empty();
        // The first member may be a `]`.
        loop {
            let member = self.member()?;
            let is_range = matches!(self.rest, [b'-', next, ..] if *next != b']');
            set.union(&match member {
                Escape::Byte(first) if is_range => {
                    self.next();
                    let Escape::Byte(last) = self.member()? else { return None };
                    class::from_ranges(&[(first, last)])
                }
                Escape::Byte(byte) => class::from_ranges(&[(byte, byte)]),
                Escape::Set(_) if is_range => return None,
                Escape::Set(members) => members,
            });
            if self.eat(b"]") {
                break;
            }
        }
        let mut set = folded(set, flags);
        if negated {
            set.negate();
        }
        Some(set)
    }

    fn member(&mut self) -> Option<Escape> {
        if self.eat(b"[:") {
            let set = class::posix(self.take_while(usize::MAX, u8::is_ascii_lowercase))?;
            return self.eat(b":]").then_some(Escape::Set(set));
        }
        match self.next()? {
            b'\\' if self.eat(b"b") => Some(Escape::Byte(8)),
            b'\\' => self.escape(),
            byte => Some(Escape::Byte(byte)),
        }
    }
}

fn folded(mut set: ClassBytes, flags: Flags) -> ClassBytes {
    if flags.caseless {
        set.case_fold_simple();
    }
    set
}
