//! Keywords that name an application protocol or one of its fields.

use super::{Keyword, content, lookups, no_value};
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::model::{
    Buffer, Comparison, Condition, Content, Era, FlowTest, HeaderProtocol, Sight, Step,
};
use crate::syntax::RuleOption;
use crate::values::{choose, comparison, find, negation, unescape, unquoted};
use crate::{Dialect, FieldSyntax, FieldWord};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["app-layer-protocol"],
        argument: "[!]PROTOCOL|failed[,final|original]",
        help: "Tests which protocol was recognised on the flow.",
        parse: protocol,
    },
    Keyword {
        names: &["frame"],
        argument: "[PROTOCOL.]NAME",
        help: "Selects a stretch of the stream that a parser marks out, such as a record or its header.",
        parse: frame,
    },
];

fn protocol(draft: &mut Draft<'_>, text: &str) -> Parsed {
    // A flow has one protocol at a time, whichever way one looks.
    const ERAS: &[(&str, Era)] = &[
        ("final", Era::Present),
        ("original", Era::Original),
        ("direction", Era::Present),
        ("either", Era::Present),
        ("to_server", Era::Present),
        ("to_client", Era::Present),
    ];
    let (name, era) = text.split_once(',').unwrap_or((text, "final"));
    let (negated, name) = negation(name.trim());
    let protocols = match name {
        "failed" => None,
        _ => Some(draft.lexicon.protocols(name)?),
    };
    draft.require(Condition::Protocol { protocols, negated, era: choose(era.trim(), ERAS)? })
}

fn frame(draft: &mut Draft<'_>, name: &str) -> Parsed {
    let (protocol, kind) = name.rsplit_once('.').unwrap_or((draft.protocol, name));
    if kind != "stream" {
        let field = draft.lexicon.frame(name, draft.protocol)?;
        return draft.searches.select_frame(field, draft.span);
    }
    if let Ok(protocols) = draft.lexicon.protocols(protocol) {
        draft.header.protocol = HeaderProtocol::Application(protocols);
    }
    draft.require(Condition::Flow(FlowTest { stream: Some(true), ..FlowTest::default() }))?;
    draft.searches.select(Buffer::Payload, draft.span, false)
}

/// Reads a keyword that the vocabulary declares.
pub(super) fn field(draft: &mut Draft<'_>, field: FieldWord, option: RuleOption<'_>) -> Parsed {
    match field.keyword.syntax {
        FieldSyntax::Buffer { .. } | FieldSyntax::Frame | FieldSyntax::Internal => {
            let buffer = match (draft.header.sight, option.value) {
                (Sight::Transaction, "to_server") => Buffer::Request(field.id),
                (Sight::Transaction, "to_client") => {
                    let test = FlowTest { to_server: Some(false), ..FlowTest::default() };
                    draft.require(Condition::Flow(test))?;
                    Buffer::Field(field.id)
                }
                _ => no_value(option).map(|()| Buffer::Field(field.id))?,
            };
            let yields = option.is("file_data") || draft.dialect == Dialect::Snort3;
            draft.searches.select(buffer, draft.span, yields)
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
        FieldSyntax::Digests(length) => {
            lookups::digests(draft, Buffer::Field(field.id), length, option.value)
        }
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
