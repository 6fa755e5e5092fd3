use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::FileExt;

use minke_match::{BuildError, Matcher, Pattern};

use crate::MOST_BYTES;
use crate::body::Body;
use crate::line::{Line, Refusal};

/// A scanner forgets the signatures that it has parsed once they are this many.
const MOST_PARSED: usize = 1 << 14;

/// Why a database cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// A line is no signature.
    #[error("line {line}: {problem}")]
    Malformed {
        /// From 1.
        line: u32,
        /// What is wrong.
        problem: &'static str,
    },
    /// The file cannot be read.
    #[error(transparent)]
    Read(#[from] io::Error),
    /// The literals are too many.
    #[error(transparent)]
    Build(#[from] BuildError),
}

/// A signature that cannot be judged on raw bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// What it needs.
    pub need: &'static str,
}

/// The signatures of one `.ndb` file.
#[derive(Debug)]
pub struct Database {
    file: File,
    /// The bytes and the number of each one's line, in the matcher's order.
    lines: Vec<(Range<u32>, u32)>,
    matcher: Matcher,
    /// Those that are left out.
    pub skipped: Vec<Skipped>,
}

fn name_in(line: &[u8]) -> String {
    String::from_utf8_lossy(&line[..memchr::memchr(b':', line).unwrap_or(0)]).into()
}

/// Gives each line that is neither empty nor a comment, trimmed, with its start and its number.
fn for_each_line(
    file: &File,
    mut take: impl FnMut(&[u8], u32, u32) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    let (mut reader, mut buffer) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    let (mut start, mut number) = (0, 0);
    match reader.fill_buf()? {
        _ if file.metadata()?.len() > MOST_BYTES as u64 => {
            Err(io::Error::other("it holds 2 GiB or more"))?
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, ..] | [0, ..] => {
            Err(io::Error::other("it is UTF-16 or binary: save it as UTF-8"))?
        }
        bytes if bytes.starts_with(b"ClamAV-VDB") => {
            Err(io::Error::other("it is an archive: unpack it with `sigtool --unpack`"))?
        }
        [0xef, 0xbb, 0xbf, ..] => start = 3,
        _ => {}
    }
    reader.consume(start);
    let mut reader = reader.take((MOST_BYTES - start) as u64);
    while reader.read_until(b'\n', &mut buffer)? > 0 {
        let mut rest = &buffer[..];
        while !rest.is_empty() {
            let end = memchr::memchr(b'\r', rest)
                .filter(|&end| &rest[end..] != b"\r\n")
                .map_or(rest.len(), |end| end + 1);
            let line = rest[..end].trim_ascii_start();
            number += 1;
            if line.first().is_some_and(|&first| first != b'#') {
                take(line.trim_ascii_end(), (start + end - line.len()) as u32, number)?;
            }
            (rest, start) = (&rest[end..], start + end);
        }
        buffer.clear();
    }
    Ok(())
}

impl Database {
    /// It keeps the file, which must be a plain one and at its start.
    pub fn new(file: File) -> Result<Self, LoadError> {
        let (mut lines, mut skipped, mut body) = (Vec::new(), Vec::new(), Body::default());
        let (mut literals, mut lengths) = (Vec::new(), Vec::<u8>::new());
        for_each_line(&file, |line, start, number| {
            match parse(line, &mut body) {
                Ok((_, literal, _)) => {
                    lines.push((start..start + line.len() as u32, number));
                    lengths.push(literal.len() as u8);
                    literals.extend_from_slice(&body.values[literal]);
                }
                Err(Refusal::Skipped(need)) => skipped.push(Skipped { name: name_in(line), need }),
                Err(Refusal::Malformed(problem)) => {
                    return Err(LoadError::Malformed { line: number, problem });
                }
            }
            Ok(())
        })?;
        let patterns = lengths.iter().scan(&literals[..], |rest, &length| {
            rest.split_off(..usize::from(length)).map(Pattern::new)
        });
        Ok(Self { file, lines, matcher: Matcher::builder().lazy().build(patterns)?, skipped })
    }

    /// How many signatures are in use.
    pub fn signatures(&self) -> usize {
        self.lines.len()
    }

    /// For one thread.
    pub fn scanner(&self) -> Scanner<'_> {
        Scanner { database: self, parsed: HashMap::new() }
    }

    fn signature(&self, index: usize) -> io::Result<Signature> {
        let (mut text, mut body) = (vec![0; self.lines[index].0.len()], Body::default());
        let is_read = self.file.read_exact_at(&mut text, self.lines[index].0.start.into()).is_ok();
        let parsed = parse(&text, &mut body).ok().filter(|_| is_read);
        let (line, literal, run) = parsed.ok_or_else(|| {
            io::Error::other("the file of signatures has changed since it was loaded")
        })?;
        Ok(Signature {
            name: name_in(&text),
            line,
            body,
            lead: literal.start - run.start,
            run,
            is_done: false,
        })
    }
}

/// Gives the fields, the literal and its run.
fn parse(text: &[u8], body: &mut Body) -> Result<(Line, Range<usize>, Range<usize>), Refusal> {
    let (line, digits) = Line::parse(text)?;
    body.parse(digits).map_err(Refusal::Malformed)?;
    let (literal, run) = body
        .literal()
        .ok_or(Refusal::Malformed("the body has no fixed byte outside alternatives"))?;
    Ok((line, literal, run))
}

struct Signature {
    name: String,
    line: Line,
    body: Body,
    /// The run with the literal, and the bytes of it that come first.
    run: Range<usize>,
    lead: usize,
    /// Whether it has been judged on this file.
    is_done: bool,
}

/// Scans files, one after another.
pub struct Scanner<'a> {
    database: &'a Database,
    parsed: HashMap<usize, Signature>,
}

impl Scanner<'_> {
    /// The line and the name of each signature that a file matches, in order. It may have [`MOST_BYTES`].
    pub fn scan(&mut self, file: &[u8]) -> io::Result<Vec<(u32, String)>> {
        assert!(file.len() <= MOST_BYTES, "callers check the size");
        let (database, mut suspects, mut matched) = (self.database, BTreeSet::new(), Vec::new());
        let flow = database.matcher.try_for_each(file, |hit| {
            let signature = self
                .signature(hit.pattern())
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)?;
            let start = hit.start().checked_sub(signature.lead).filter(|_| !signature.is_done);
            if start.is_some_and(|start| signature.body.starts(&signature.run, &file[start..])) {
                signature.is_done = true;
                if suspects.insert(hit.pattern())
                    && signature
                        .line
                        .starts_in(file)
                        .is_some_and(|starts| signature.body.matches(file, starts))
                {
                    matched.push((database.lines[hit.pattern()].1, signature.name.clone()));
                }
            }
            ControlFlow::Continue(())
        });
        suspects.iter().for_each(|index| {
            self.parsed.get_mut(index).into_iter().for_each(|signature| signature.is_done = false)
        });
        matched.sort_unstable();
        flow.break_value().map_or(Ok(matched), Err)
    }

    fn signature(&mut self, index: usize) -> io::Result<&mut Signature> {
        if self.parsed.len() == MOST_PARSED {
            self.parsed.clear();
        }
        Ok(match self.parsed.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.database.signature(index)?),
        })
    }
}
