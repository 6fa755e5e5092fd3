//! The keywords of the rule language. Each is declared once, in the table of the module that
//! reads it. Those of application protocols come from the [`Vocabulary`](crate::Vocabulary).

mod buffers;
pub(crate) mod bytes;
pub(crate) mod content;
mod events;
pub(crate) mod flow;
mod info;
pub(crate) mod logging;
mod lookups;
mod packet;
mod protocol;
pub(crate) mod regex;
pub(crate) mod requires;
mod state;
mod structure;
pub(crate) mod threshold;
mod transforms;

use crate::Dialect;
use crate::diagnostic::{Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::lexicon::Word;
use crate::model::Buffer;
use crate::syntax::RuleOption;

/// A keyword of the rule language.
#[derive(Debug)]
pub struct Keyword {
    /// Its name, then its other spellings.
    pub names: &'static [&'static str],
    /// The form of what follows the colon. Empty if nothing may; in brackets if nothing need.
    pub argument: &'static str,
    /// One sentence for the reference page.
    pub help: &'static str,
    pub(crate) parse: fn(&mut Draft<'_>, &str) -> Parsed,
}

/// Keywords that belong under one heading.
#[derive(Debug)]
pub struct KeywordGroup {
    /// The heading.
    pub title: &'static str,
    /// The keywords.
    pub keywords: &'static [Keyword],
}

/// Every keyword that belongs to no application protocol.
pub fn keywords() -> &'static [KeywordGroup] {
    &[
        KeywordGroup { title: "Description", keywords: info::KEYWORDS },
        KeywordGroup { title: "Contents", keywords: content::KEYWORDS },
        KeywordGroup { title: "Regular expressions", keywords: regex::KEYWORDS },
        KeywordGroup { title: "Buffers", keywords: buffers::KEYWORDS },
        KeywordGroup { title: "Transforms", keywords: transforms::KEYWORDS },
        KeywordGroup { title: "Numbers in a buffer", keywords: bytes::KEYWORDS },
        KeywordGroup { title: "Structure", keywords: structure::KEYWORDS },
        KeywordGroup { title: "Lists", keywords: lookups::KEYWORDS },
        KeywordGroup { title: "Packet headers", keywords: packet::KEYWORDS },
        KeywordGroup { title: "Flows", keywords: flow::KEYWORDS },
        KeywordGroup { title: "Application protocols", keywords: protocol::KEYWORDS },
        KeywordGroup { title: "Events", keywords: events::KEYWORDS },
        KeywordGroup { title: "Stored state", keywords: state::KEYWORDS },
        KeywordGroup { title: "Alert rates", keywords: threshold::KEYWORDS },
        KeywordGroup { title: "Logging", keywords: logging::KEYWORDS },
    ]
}

/// Keywords of Suricata or Snort that minke refuses, and why.
pub const REFUSED_KEYWORDS: &[(&[&str], &str)] = &[
    (&["lua", "luajit", "luaxform"], "minke runs no Lua"),
    (&["so", "soid"], "minke loads no compiled rules"),
    (&["replace", "nfq_set_mark"], "minke does not change the packets that it forwards"),
    (&["react", "resp"], "the `reject` action does this"),
    (&["app-layer-state"], "it belongs to Suricata's firewall mode, which minke lacks"),
    (&["appids"], "minke has no OpenAppID detectors"),
    (&["js_data", "vba_data"], "minke does not unpack scripts and macros"),
    (&["sd_pattern", "protected_content"], "minke has no such matcher; use `pcre` or a transform"),
];

/// Adds one option to the rule.
pub(crate) fn apply(draft: &mut Draft<'_>, option: RuleOption<'_>) -> Parsed {
    match draft.lexicon.word(option.name, draft.dialect)? {
        Word::Keyword(keyword) => {
            let (name, argument) = (option.name, keyword.argument);
            let is_optional = argument.starts_with('[')
                && argument.ends_with(']')
                && !argument.starts_with("[!]");
            if argument.is_empty() {
                no_value(option)?;
            } else if option.value.is_empty() && !is_optional {
                refuse!("`{name}` needs a value, as in `{name}:{argument};`");
            }
            (keyword.parse)(draft, option.value)
        }
        Word::Field(field) => protocol::field(draft, field, option),
        Word::Modifier(field) if draft.dialect == Dialect::Snort3 => {
            no_value(option)?;
            draft.searches.select(Buffer::Field(field), draft.span, true)
        }
        Word::Modifier(field) => {
            no_value(option)?;
            draft.searches.move_content(Buffer::Field(field), draft.span, option.name)
        }
    }
}

fn no_value(option: RuleOption<'_>) -> Parsed {
    if !option.value.is_empty() {
        refuse!("`{}` takes no value, but has {}", option.name, Quoted(option.value));
    }
    Ok(())
}
