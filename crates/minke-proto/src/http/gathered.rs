//! A body that is ready for inspection, and the files in it.

use minke_net::Direction;

use super::fields::{Event, PARAMETER};
use super::multipart::{self, Upload};
use super::{Assembly, ContentRange};
use crate::file::{self, Ending, HeldFile};
use crate::{Context, Part, Stage};

/// Files of one form past this many appear only in `file.data`.
const UPLOAD_LIMIT: usize = 256;

/// What in a body counts as a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Files {
    #[default]
    None,
    Whole {
        name: Option<Vec<u8>>,
        range: Option<ContentRange>,
    },
    /// A piece from the middle of one. It is searched, but has no name, type or size.
    Fragment,
    /// The named parts between these delimiters.
    Multipart(Vec<u8>),
}

impl Files {
    pub fn named(name: Vec<u8>) -> Self {
        Self::Whole { name: Some(name), range: None }
    }
}

#[derive(Debug)]
pub(crate) struct Gathered {
    /// It holds the decoded body, if any rule or log needs that.
    pub part: Part,
    /// What went wrong in decoding it. Each version of HTTP has its own events for that.
    pub fault: Option<Event>,
    pub(super) files: Files,
    /// How many decoded bytes were seen or missed.
    pub(super) size: u64,
    pub(super) ending: Ending,
}

impl From<Part> for Gathered {
    fn from(part: Part) -> Self {
        Self { part, fault: None, files: Files::None, size: 0, ending: Ending::Whole }
    }
}

impl Gathered {
    /// Emits the body, and then the end of each file in it.
    pub fn emit(self, context: &mut Context, transaction: u64, assembly: &mut Assembly) {
        let Self { mut part, files, size, ending, .. } = self;
        part.transaction = transaction;
        if part.direction == Direction::ToServer
            && context.wants(PARAMETER)
            && !matches!(files, Files::Multipart(_))
        {
            let mut form = context.part(part.protocol, transaction, part.direction, Stage::Body);
            let body = form.append(&part.bytes);
            super::snort::set_parameters(&mut form, body);
            context.emit(form);
        }
        match files {
            Files::None => context.emit(part),
            Files::Fragment => {
                part.set(file::DATA, 0..part.bytes.len());
                context.emit(part);
            }
            Files::Multipart(delimiter) => emit_form(context, part, &delimiter, ending),
            Files::Whole { name, range } => {
                let (protocol, direction, name) = (part.protocol, part.direction, name.as_deref());
                let assembled = range
                    .filter(|_| ending == Ending::Whole)
                    .and_then(|range| assembly.add(context, name, range, size, &part.bytes));
                let file = HeldFile { content: 0..part.bytes.len(), size, ending };
                emit_file(context, part, file, name);
                if let Some((file, content)) = assembled {
                    let mut part = context.part(protocol, transaction, direction, Stage::Body);
                    part.append(&content);
                    emit_file(context, part, file, name);
                }
            }
        }
    }
}

fn emit_file(context: &mut Context, mut part: Part, file: HeldFile, name: Option<&[u8]>) {
    let end = end_file(context, &mut part, file, name);
    context.emit(part);
    context.emit(end);
}

fn emit_form(context: &mut Context, mut part: Part, delimiter: &[u8], ending: Ending) {
    let mut events = Vec::new();
    let uploads: Vec<_> =
        multipart::uploads(&part.bytes, delimiter, |event| events.push(event)).collect();
    events.into_iter().for_each(|event| part.raise(event));
    context.counters.oversized_messages += u64::from(uploads.len() > UPLOAD_LIMIT);
    let mut ends = Vec::new();
    for Upload { name, content, is_delimited } in uploads {
        if ends.len() == UPLOAD_LIMIT {
            part.set(file::DATA, content);
            continue;
        }
        let ending = if is_delimited && ending != Ending::Gapped { Ending::Whole } else { ending };
        let file = HeldFile { size: content.len() as u64, content, ending };
        let name = part.bytes[name].to_vec();
        ends.push(end_file(context, &mut part, file, Some(&name)));
    }
    context.emit(part);
    ends.into_iter().for_each(|end| context.emit(end));
}

fn end_file(context: &mut Context, part: &mut Part, file: HeldFile, name: Option<&[u8]>) -> Part {
    // Only HTTP/1 names its files.
    if name.is_some_and(|name| name.len() > file::NAME_LIMIT) {
        part.raise(Event::FileNameTooLong);
    }
    file.end(context, part, name)
}
