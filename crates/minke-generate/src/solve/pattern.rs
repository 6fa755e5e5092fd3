//! Reads PCRE's syntax into a tree to write from.
//!
//! `regex-syntax` would refuse the back-references and look-aheads that rules use. This reader
//! may be loose in return: the loader has checked the syntax, and PCRE2 checks what is written.

use minke_rules::model::Regex;

use super::ByteSet;
use super::canvas::Cell;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Byte(Cell),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat { node: Box<Node>, least: usize, most: usize },
    Capture(usize, Box<Node>),
    Reference(usize),
    LookAhead(Box<Node>),
    Start { of_line: bool },
    End { of_line: bool },
    WordBoundary,
}

/// What is left to chance and to the check, such as a negative look-ahead.
const UNCONSTRAINED: Node = Node::Sequence(Vec::new());

pub(super) fn parse(regex: &Regex) -> Option<Node> {
    let Regex { caseless, dot_all, multi_line, extended, .. } = *regex;
    let flags = Flags { caseless, dot_all, multi_line, extended };
    let node = Reader { rest: regex.pattern.as_bytes(), flags, captures: Vec::new() }.choice()?;
    let start = Node::Start { of_line: false };
    Some(if regex.anchored { Node::Sequence(vec![start, node]) } else { node })
}

#[derive(Clone, Copy)]
struct Flags {
    caseless: bool,
    dot_all: bool,
    multi_line: bool,
    extended: bool,
}

struct Reader<'a> {
    rest: &'a [u8],
    flags: Flags,
    /// The name of each group so far, which may be empty.
    captures: Vec<&'a [u8]>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let length = self.rest.iter().position(|&byte| byte == end)?;
        Some(&self.rest.split_off(..=length)?[..length])
    }

    fn number(&mut self, base: u32, most_digits: usize) -> Option<usize> {
        let is_digit = |byte: &&u8| char::from(**byte).is_digit(base);
        let length = self.rest.iter().take(most_digits).take_while(is_digit).count();
        usize::from_str_radix(str::from_utf8(self.rest.split_off(..length)?).ok()?, base).ok()
    }

    fn choice(&mut self) -> Option<Node> {
        let mut branches = vec![self.sequence()?];
        while self.skip("|") {
            branches.push(self.sequence()?);
        }
        if branches.len() == 1 { branches.pop() } else { Some(Node::Choice(branches)) }
    }

    fn sequence(&mut self) -> Option<Node> {
        let mut nodes = Vec::new();
        while !matches!(self.rest, [] | [b'|' | b')', ..]) {
            if let Some((least, most)) = self.quantifier() {
                let node = Box::new(nodes.pop()?);
                nodes.push(Node::Repeat { node, least, most });
            } else if self.flags.extended && self.rest[0].is_ascii_whitespace() {
                self.next();
            } else {
                nodes.push(self.atom()?);
            }
        }
        if nodes.len() == 1 { nodes.pop() } else { Some(Node::Sequence(nodes)) }
    }

    fn quantifier(&mut self) -> Option<(usize, usize)> {
        let before = self.rest;
        let bounds = match self.next()? {
            b'?' => Some((0, 1)),
            b'*' => Some((0, usize::MAX)),
            b'+' => Some((1, usize::MAX)),
            b'{' => self.number(10, 5).and_then(|least| {
                let is_range = self.skip(",");
                let most = if is_range { self.number(10, 5).unwrap_or(usize::MAX) } else { least };
                self.skip("}").then_some((least, most))
            }),
            _ => None,
        };
        match bounds {
            Some(_) => _ = self.skip("?") || self.skip("+"),
            None => self.rest = before,
        }
        bounds
    }

    fn atom(&mut self) -> Option<Node> {
        Some(match self.next()? {
            b'(' => self.group()?,
            b'[' => Node::Byte(Cell::any_of(self.class()?)),
            b'.' if self.flags.dot_all => Node::Byte(Cell::any_of(ByteSet::ALL)),
            b'.' => Node::Byte(Cell::any_of(ByteSet::one(b'\n').complement())),
            b'^' => Node::Start { of_line: self.flags.multi_line },
            b'$' => Node::End { of_line: self.flags.multi_line },
            b'\\' => self.escape()?,
            byte => Node::Byte(Cell::literal(byte, self.flags.caseless)),
        })
    }

    fn group(&mut self) -> Option<Node> {
        let outer = self.flags;
        let node = if self.skip("?P=") {
            return self.reference_until(b')');
        } else if self.skip("?#") {
            return self.until(b')').map(|_| UNCONSTRAINED);
        } else if self.skip("?=") {
            Node::LookAhead(Box::new(self.choice()?))
        } else if self.skip("?!") || self.skip("?<!") || self.skip("?<=") {
            self.choice().map(|_| UNCONSTRAINED)?
        } else if self.skip("?P<") || self.skip("?<") {
            let name = self.until(b'>')?;
            self.capture(name)?
        } else if self.skip("?") {
            if self.read_flags()? == b')' {
                return Some(UNCONSTRAINED);
            }
            self.choice()?
        } else {
            self.capture(b"")?
        };
        self.flags = outer;
        self.skip(")").then_some(node)
    }

    /// Applies flags such as `i-s`, and gives the byte that ends them.
    fn read_flags(&mut self) -> Option<u8> {
        let mut on = true;
        loop {
            match self.next()? {
                b'-' => on = false,
                b'i' => self.flags.caseless = on,
                b's' => self.flags.dot_all = on,
                b'm' => self.flags.multi_line = on,
                b'x' => self.flags.extended = on,
                end @ (b':' | b'>' | b')') => return Some(end),
                _ => return None,
            }
        }
    }

    fn capture(&mut self, name: &'a [u8]) -> Option<Node> {
        self.captures.push(name);
        Some(Node::Capture(self.captures.len(), Box::new(self.choice()?)))
    }

    fn reference_until(&mut self, end: u8) -> Option<Node> {
        let name = self.until(end)?;
        Some(Node::Reference(1 + self.captures.iter().position(|known| *known == name)?))
    }

    fn escape(&mut self) -> Option<Node> {
        Some(match self.rest.first()? {
            b'1'..=b'9' => Node::Reference(self.number(10, 2)?),
            _ if self.skip("k<") => self.reference_until(b'>')?,
            _ if self.skip("A") => Node::Start { of_line: false },
            _ if self.skip("z") || self.skip("Z") => Node::End { of_line: false },
            _ if self.skip("b") => Node::WordBoundary,
            _ if self.skip("B") || self.skip("K") => UNCONSTRAINED,
            _ => {
                let cell = self.escaped_byte()?;
                let caseless = self.flags.caseless;
                Node::Byte(cell.written.map_or(cell, |byte| Cell::literal(byte, caseless)))
            }
        })
    }

    fn escaped_byte(&mut self) -> Option<Cell> {
        let letter = self.next()?;
        let class = |set: ByteSet| {
            Some(Cell::any_of(if letter.is_ascii_uppercase() { set.complement() } else { set }))
        };
        let byte = match letter {
            b'd' | b'D' => return class(ByteSet::DIGITS),
            b'w' | b'W' => return class(ByteSet::WORD),
            b's' | b'S' => return class(ByteSet::SPACE),
            b'h' | b'H' => return class(ByteSet::of(b" \t")),
            b'v' | b'V' => return class(ByteSet::of(b"\n\x0b\x0c\r")),
            b'x' if self.skip("{") => self.number(16, 4).filter(|_| self.skip("}"))? as u8,
            b'x' => self.number(16, 2).unwrap_or(0) as u8,
            b'0' => self.number(8, 2).unwrap_or(0) as u8,
            b'a' => 0x07,
            b'b' => 0x08,
            b'e' => 0x1b,
            b'f' => 0x0c,
            b'n' | b'R' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            other => other,
        };
        Some(Cell::literal(byte, false))
    }

    fn class(&mut self) -> Option<ByteSet> {
        let negated = self.skip("^");
        let mut set = ByteSet::NONE;
        while set.is_empty() || !self.skip("]") {
            let member = self.class_member()?;
            set = set.or(member.allowed);
            if let Some(first) = member.written
                && !self.rest.starts_with(b"-]")
                && self.skip("-")
            {
                let last = self.class_member()?;
                let range = last.written.map(|last| ByteSet::range(first, last));
                set = set.or(range.unwrap_or(last.allowed));
            }
        }
        let set = if self.flags.caseless { set.caseless() } else { set };
        Some(if negated { set.complement() } else { set })
    }

    fn class_member(&mut self) -> Option<Cell> {
        if self.rest.get(2).is_some_and(u8::is_ascii_lowercase) && self.skip("[:") {
            return Some(Cell::any_of(match self.until(b']')? {
                b"digit:" | b"xdigit:" => ByteSet::DIGITS,
                b"space:" | b"blank:" => ByteSet::one(b' '),
                b"upper:" => ByteSet::UPPER,
                b"punct:" => ByteSet::of(b"!,.;"),
                _ => ByteSet::LOWER,
            }));
        }
        match self.next()? {
            b'\\' => self.escaped_byte(),
            byte => Some(Cell::literal(byte, false)),
        }
    }
}
