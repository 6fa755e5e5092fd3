//! Gathers what rules and records want of a message: some headers, web addresses and file names.

use minke_net::Direction::ToServer;
use minke_rules::FieldId;

use super::dialogue::look_up;
use super::fields::{CC, DATE, FROM, MESSAGE_ID, RECEIVED, SUBJECT, TO, URL, X_MAILER};
use super::record::Note;
use crate::memory::Draft;
use crate::mime::{Fault, LINE_LIMIT, Lines, Listener};
use crate::{Context, Part, Stage, ids};

/// The most bytes that are kept of the headers, and of the web addresses and file names.
const SUMMARY_LIMIT: usize = 256 * 1024;
/// The most values that are kept of either.
const VALUE_LIMIT: usize = 2048;

const HEADERS: &[(&str, (FieldId, Option<Note>))] = &[
    ("from", (FROM, Some(Note::From))),
    ("to", (TO, Some(Note::To))),
    ("cc", (CC, Some(Note::Cc))),
    ("subject", (SUBJECT, None)),
    ("date", (DATE, None)),
    ("message-id", (MESSAGE_ID, None)),
    ("x-mailer", (X_MAILER, None)),
    ("received", (RECEIVED, None)),
];

/// Emits one part for the headers, and one for the body.
#[derive(Debug)]
pub(super) struct Email {
    summary: Draft,
    /// How many values the summary has been offered.
    values: usize,
    is_full: bool,
    text: Lines,
    faults: Vec<Fault>,
}

impl Email {
    pub fn new(context: &mut Context, transaction: u64) -> Self {
        let summary = Draft::new(context.part(ids::SMTP, transaction, ToServer, Stage::Head));
        Self { summary, values: 0, is_full: false, text: Lines::default(), faults: Vec::new() }
    }

    /// Emits the last part, and gives each kind of fault that the message had.
    pub fn finish(mut self, context: &mut Context, is_whole: bool) -> Vec<Fault> {
        self.text.reset(context);
        let mut part = self.summary.into_part(context);
        let status = match part.stage {
            _ if is_whole => "PARSE_DONE",
            Stage::Head if self.values == 0 => "HEADER_READY",
            Stage::Head => "HEADER_STARTED",
            _ => "BODY_STARTED",
        };
        part.note_bytes(Note::Status as u8, status.as_bytes());
        context.emit(part);
        self.faults
    }

    fn add(&mut self, context: &mut Context, write: impl FnOnce(&mut Part)) {
        if self.is_full {
            return;
        }
        write(&mut self.summary.part);
        self.values += 1;
        let is_large = self.values == VALUE_LIMIT || self.summary.part.bytes.len() >= SUMMARY_LIMIT;
        context.counters.oversized_messages += u64::from(is_large);
        self.is_full = is_large || !self.summary.keep(context);
    }

    fn add_url(&mut self, context: &mut Context, url: &[u8]) {
        // Neighbours are often equal, as a link and its label are. Records drop the other repeats.
        let latest = self.summary.part.buffers.last().map(|&(_, start, end)| (start, end));
        let latest =
            latest.map(|(start, end)| &self.summary.part.bytes[start as usize..end as usize]);
        if latest.is_some_and(|latest| latest.eq_ignore_ascii_case(url)) {
            return;
        }
        self.add(context, |part| {
            let range = part.write(|out| out.extend(url.iter().map(u8::to_ascii_lowercase)));
            part.set(URL, range.clone());
            part.note_text(Note::Url as u8, range);
        });
    }
}

impl Listener for Email {
    fn header(&mut self, context: &mut Context, name: &[u8], value: &[u8]) {
        let Some((field, note)) = look_up(name, HEADERS) else { return };
        let note = note.filter(|_| context.logs(ids::SMTP) || context.logs_files);
        if note.is_some() || context.wants(field) {
            self.add(context, |part| {
                let range = part.append(value);
                part.set(field, range.clone());
                note.into_iter().for_each(|note| part.note_text(note as u8, range.clone()));
            });
        }
    }

    fn body_starts(&mut self, context: &mut Context) {
        // Addresses and names are small, so the memory of a head will do.
        let mut body =
            context.part(ids::SMTP, self.summary.part.transaction, ToServer, Stage::Head);
        body.stage = Stage::Body;
        let headers = std::mem::replace(&mut self.summary, Draft::new(body)).into_part(context);
        context.emit(headers);
        (self.values, self.is_full) = (0, false);
    }

    fn text(&mut self, context: &mut Context, mut bytes: &[u8]) {
        if context.wants(URL) || context.logs(ids::SMTP) {
            while let Some(line) = self.text.next(context, &mut bytes, LINE_LIMIT) {
                urls(line.text()).for_each(|url| self.add_url(context, url));
            }
        }
    }

    fn attachment(&mut self, context: &mut Context, name: &[u8]) -> bool {
        self.add(context, |part| part.note_bytes(Note::Attachment as u8, name));
        true
    }

    fn fault(&mut self, fault: Fault) {
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }
}

/// Each `http` or `https` address in a line, without its scheme.
fn urls(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends_url = |byte: &u8| byte.is_ascii_whitespace() || b"\"'<>]".contains(byte);
    std::iter::from_fn(move || {
        loop {
            let (before, after) = rest.split_at(memchr::memchr(b':', rest)?);
            rest = &after[1..];
            let is_web = [&b"http"[..], b"https"].into_iter().any(|scheme| {
                before[before.len().saturating_sub(scheme.len())..].eq_ignore_ascii_case(scheme)
            });
            if is_web && let Some(address) = rest.strip_prefix(b"//") {
                let url;
                (url, rest) =
                    address.split_at(address.iter().position(ends_url).unwrap_or(address.len()));
                if !url.is_empty() {
                    return Some(url);
                }
            }
        }
    })
}
