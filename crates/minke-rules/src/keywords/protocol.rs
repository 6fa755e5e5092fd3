//! Keywords that name an application protocol or one of its fields.

use super::{Keyword, content, no_value};
use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::draft::Draft;
use crate::model::{Buffer, Comparison, Condition, Content, Step};
use crate::syntax::RuleOption;
use crate::values::{choose, comparison, find, negation, unescape, unquoted};
use crate::{FieldSyntax, FieldWord};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["app-layer-protocol"],
        argument: "[!]PROTOCOL|failed",
        help: "Tests which protocol was recognised on the flow.",
        parse: protocol,
    },
    Keyword {
        names: &["app-layer-event"],
        argument: "PROTOCOL.EVENT",
        help: "Tests for an anomaly that a protocol's parser reported.",
        parse: event,
    },
    Keyword {
        names: &["frame"],
        argument: "[PROTOCOL.]NAME",
        help: "Selects a stretch of the stream that a parser marks out, such as a record or its header.",
        parse: frame,
    },
];

fn protocol(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (negated, name) = negation(text);
    let protocol = match name {
        "failed" => None,
        _ => Some(draft.lexicon.protocol(name)?.id),
    };
    draft.require(Condition::Protocol { protocol, negated })
}

fn event(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let unknown = || Fault::new(format!("the event {} is unknown or not supported", Quoted(text)));
    let (protocol, name) = text.split_once('.').ok_or_else(unknown)?;
    let protocol = draft.lexicon.protocol(protocol)?;
    match protocol.events.iter().position(|event| event.eq_ignore_ascii_case(name)) {
        Some(index) => draft.require(Condition::ProtocolEvent(protocol.id, index as u16)),
        None => Err(unknown().suggest(name, protocol.events.iter().copied())),
    }
}

fn frame(draft: &mut Draft<'_>, name: &str) -> Parsed {
    let field = draft.lexicon.frame(name, draft.protocol)?;
    draft.searches.select_frame(field, draft.span)
}

/// Reads a keyword that the vocabulary declares.
pub(super) fn field(draft: &mut Draft<'_>, field: FieldWord, option: RuleOption<'_>) -> Parsed {
    match field.keyword.syntax {
        FieldSyntax::Buffer { .. } | FieldSyntax::Frame => {
            no_value(option)?;
            draft.searches.select(Buffer::Field(field.id), draft.span, option.is("file_data"))
        }
        FieldSyntax::Number { names } => {
            draft.require(Condition::Field(field.id, named_number(unquoted(option.value), names)?))
        }
        FieldSyntax::Contains { buffer, caseless } => {
            let buffer = Buffer::Field(draft.lexicon.buffer(buffer)?);
            let (negated, text) = negation(option.value);
            let bytes = content::written_bytes(&unescape(unquoted(text)), draft.latin1);
            let content = Content { caseless, ..content::anywhere(bytes, negated)? };
            draft.searches.push_alone(buffer, draft.locate(Step::Content(content)));
            Ok(())
        }
        FieldSyntax::Custom { argument, field, parse } => {
            let form =
                |reason| Fault::new(reason).help(format!("write `{}:{argument};`", option.name));
            let test = parse(option.value).map_err(form)?;
            draft.require(Condition::Custom(draft.lexicon.buffer(field)?, test))
        }
        FieldSyntax::Digests(_) => Err(Fault::new("lists of digests are not supported")),
    }
}

fn named_number(text: &str, names: &[(&str, u64)]) -> Parsed<Comparison> {
    let (negated, name) = negation(text);
    let exactly = |value| Comparison { low: value, high: value, negated };
    match find(name, names) {
        Some(value) => Ok(exactly(value)),
        None if names.is_empty() => comparison(text, u64::MAX),
        None => comparison(text, u64::MAX).or_else(|_| choose(name, names).map(exactly)),
    }
}
