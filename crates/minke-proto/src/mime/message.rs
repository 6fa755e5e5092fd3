//! Walks the tree of a message's parts, a line at a time.

use super::decoder::{Decoder, Encoding};
use super::entity::{Entity, Kind};
use super::{Fault, LINE_LIMIT, Line, Lines, Listener};
use crate::Context;
use crate::file::{Carrier, OpenFile};
use crate::memory::Held;

/// The most that is read of one unfolded header.
const HEADER_LIMIT: usize = 64 * 1024;
/// How deeply multiparts may nest. One that is deeper is taken for a file.
const DEPTH_LIMIT: usize = 32;
/// The most attachments of one message that become files.
const FILE_LIMIT: usize = 1024;

// Lengths past these are faults, but are read all the same.
const USUAL_LINE: usize = 998;
const USUAL_ENCODED_LINE: usize = 76;
const USUAL_HEADER_NAME: usize = 75;
const USUAL_HEADER_VALUE: usize = 2000;
const USUAL_BOUNDARY: usize = 254;
const USUAL_FILE_NAME: usize = 255;

/// A message that is being read. Its attachments become files of the carrier's transaction.
#[derive(Debug)]
pub(crate) struct Message<L> {
    listener: L,
    carrier: Carrier,
    lines: Lines,
    place: Place,
    /// The header that the next line may continue.
    header: Held,
    /// Those of the open multiparts, outermost first.
    boundaries: Vec<Held>,
    is_outermost: bool,
    attachments: usize,
    decoded: Vec<u8>,
}

#[derive(Debug)]
enum Place {
    Headers(Entity),
    File(Decoder, OpenFile),
    Text(Decoder),
    /// Before or after the parts of a multipart, or in content that nobody reads.
    Elsewhere,
}

impl<L: Listener> Message<L> {
    pub fn new(carrier: Carrier, listener: L) -> Self {
        Self {
            listener,
            carrier,
            lines: Lines::default(),
            place: Place::Headers(Entity::default()),
            header: Held::default(),
            boundaries: Vec::new(),
            is_outermost: true,
            attachments: 0,
            decoded: Vec::new(),
        }
    }

    /// Reads bytes of a message whose length the carrier knows.
    pub fn feed(&mut self, context: &mut Context, mut bytes: &[u8]) {
        while let Some(line) = self.lines.next(context, &mut bytes, LINE_LIMIT) {
            self.read_line(context, &line);
        }
    }

    /// Reads a message that ends with a lone dot, and says whether it has ended.
    pub fn feed_until_dot(&mut self, context: &mut Context, bytes: &mut &[u8]) -> bool {
        while let Some(line) = self.lines.next(context, bytes, LINE_LIMIT) {
            match line.text() {
                b"." if line.starts && line.ends() => return true,
                [b'.', b'.', ..] if line.starts => {
                    self.read_line(context, &Line { bytes: line.bytes[1..].into(), starts: true });
                }
                _ => self.read_line(context, &line),
            }
        }
        false
    }

    pub fn gap(&mut self, context: &mut Context, length: u64) {
        self.read_unfinished_line(context);
        if let Place::File(decoder, file) = &mut self.place {
            *decoder = Decoder::new(decoder.encoding);
            file.gap(length);
        }
    }

    /// `is_whole` says that the carrier marked the message's end.
    pub fn close(mut self, context: &mut Context, is_whole: bool) -> L {
        self.read_unfinished_line(context);
        self.end_entity(context, is_whole);
        if is_whole {
            self.close_multiparts(context, 0);
        }
        self.boundaries.iter_mut().for_each(|boundary| boundary.clear(context));
        self.listener
    }

    fn read_unfinished_line(&mut self, context: &mut Context) {
        let line = self.lines.reset(context);
        if !line.bytes.is_empty() {
            self.read_line(context, &line);
        }
    }

    fn read_line(&mut self, context: &mut Context, line: &Line<'_>) {
        let text = line.text();
        self.check_length(text, USUAL_LINE, Fault::LongLine);
        if line.starts
            && let Some((depth, is_last)) = self.find_delimiter(text)
        {
            self.end_entity(context, true);
            self.close_multiparts(context, depth + 1);
            if !is_last {
                self.place = Place::Headers(Entity::default());
            } else if let Some(mut boundary) = self.boundaries.pop() {
                boundary.clear(context);
            }
        } else if matches!(self.place, Place::Headers(_)) {
            self.read_header_line(context, line);
        } else {
            self.read_content(context, line);
        }
    }

    /// The depth of the multipart that `text` delimits, and whether it closes it.
    fn find_delimiter(&self, text: &[u8]) -> Option<(usize, bool)> {
        let text = text.strip_prefix(b"--")?;
        // One boundary may start with another, so the longest counts, and then the innermost.
        let candidates = self.boundaries.iter().enumerate();
        let (depth, boundary) = candidates
            .filter(|(_, boundary)| text.starts_with(boundary))
            .max_by_key(|(_, boundary)| boundary.len())?;
        Some((depth, text[boundary.len()..].starts_with(b"--")))
    }

    fn close_multiparts(&mut self, context: &mut Context, depth: usize) {
        for mut boundary in self.boundaries.drain(depth..) {
            self.listener.fault(Fault::Unclosed);
            boundary.clear(context);
        }
    }

    fn read_header_line(&mut self, context: &mut Context, line: &Line<'_>) {
        let text = line.text();
        if line.starts && !matches!(text, [b' ' | b'\t', ..]) {
            self.end_header(context);
        }
        if line.starts && text.is_empty() {
            return self.start_content(context);
        }
        let room = HEADER_LIMIT - self.header.len();
        let is_kept = self.header.push(context, &text[..text.len().min(room)]);
        context.counters.oversized_messages +=
            u64::from(is_kept && (1..=text.len()).contains(&room));
    }

    /// A line that is no header is passed over, as more headers may follow it.
    fn end_header(&mut self, context: &mut Context) {
        let header = self.header.take(context);
        let Some(colon) = memchr::memchr(b':', &header) else { return };
        let (name, value) = (header[..colon].trim_ascii(), header[colon + 1..].trim_ascii());
        self.check_length(name, USUAL_HEADER_NAME, Fault::LongHeaderName);
        self.check_length(value, USUAL_HEADER_VALUE, Fault::LongHeaderValue);
        if self.is_outermost {
            self.listener.header(context, name, value);
        }
        if let Place::Headers(entity) = &mut self.place {
            entity.read_header(name, value);
        }
    }

    fn start_content(&mut self, context: &mut Context) {
        if std::mem::take(&mut self.is_outermost) {
            self.listener.body_starts(context);
        }
        let Place::Headers(entity) = &mut self.place else { return };
        let entity = std::mem::take(entity);
        let decoder = Decoder::new(entity.encoding);
        self.place = match (&entity.kind, entity.file_name()) {
            (Kind::Multipart(boundary), _) if self.open_multipart(context, boundary) => {
                Place::Elsewhere
            }
            (Kind::Message, _) if entity.encoding == Encoding::None => {
                Place::Headers(Entity::default())
            }
            // What cannot be taken apart is inspected whole.
            (Kind::Multipart(_) | Kind::Message, name) | (_, name @ Some(_)) => {
                let file = self.open_file(context, &name.unwrap_or_default());
                file.map_or(Place::Elsewhere, |file| Place::File(decoder, file))
            }
            (Kind::Text, None) => Place::Text(decoder),
            (Kind::Other, None) => Place::Elsewhere,
        };
    }

    fn open_multipart(&mut self, context: &mut Context, boundary: &[u8]) -> bool {
        self.check_length(boundary, USUAL_BOUNDARY, Fault::LongBoundary);
        let mut held = Held::default();
        let is_open = (1..LINE_LIMIT - "--".len()).contains(&boundary.len())
            && self.boundaries.len() < DEPTH_LIMIT
            && held.push(context, boundary);
        if is_open {
            self.boundaries.push(held);
        } else {
            self.listener.fault(Fault::Unsplittable);
        }
        is_open
    }

    fn open_file(&mut self, context: &mut Context, name: &[u8]) -> Option<OpenFile> {
        self.check_length(name, USUAL_FILE_NAME, Fault::LongFileName);
        self.attachments += 1;
        context.counters.oversized_messages += u64::from(self.attachments == FILE_LIMIT + 1);
        (self.attachments <= FILE_LIMIT && self.listener.attachment(context, name))
            .then(|| OpenFile::new(context, self.carrier, name))
    }

    fn read_content(&mut self, context: &mut Context, line: &Line<'_>) {
        let (Place::File(decoder, _) | Place::Text(decoder)) = &mut self.place else { return };
        self.decoded.clear();
        if let Err(fault) = decoder.line(line, &mut self.decoded) {
            self.listener.fault(fault);
        }
        if decoder.encoding != Encoding::None {
            self.check_length(line.text(), USUAL_ENCODED_LINE, Fault::LongEncodedLine);
        }
        match &mut self.place {
            Place::File(_, file) => file.push(context, &self.decoded),
            _ => self.listener.text(context, &self.decoded),
        }
    }

    fn end_entity(&mut self, context: &mut Context, is_whole: bool) {
        self.end_header(context);
        match std::mem::replace(&mut self.place, Place::Elsewhere) {
            Place::File(_, file) => file.close(context, is_whole),
            Place::Text(_) => self.listener.text(context, b"\n"),
            Place::Headers(_) | Place::Elsewhere => {}
        }
    }

    fn check_length(&mut self, bytes: &[u8], usual: usize, fault: Fault) {
        if bytes.len() > usual {
            self.listener.fault(fault);
        }
    }
}
