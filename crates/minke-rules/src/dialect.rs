//! Tells the two grammars apart.
//!
//! `http_uri` moves the content before it in one, and selects a buffer for those after it in the
//! other, so a file's dialect must be known before any of its rules is read.

use crate::diagnostic::Fault;
use crate::header;
use crate::source::{Line, Source};
use crate::syntax::{self, RuleOption, find_outside_quotes};
use crate::values::first_word;

/// A language of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Suricata's, in which Snort 2's rules are read too.
    Suricata,
    /// Snort 3's.
    Snort3,
}

/// A lead of this many rules settles a file's dialect, and the rest of it is not looked at.
const DECISIVE_LEAD: i32 = 16;

const SNORT3_ONLY: &[&str] = &[
    "service",
    "bufferlen",
    "raw_data",
    "rem",
    "enable",
    "regex",
    "http_param",
    "http_raw_body",
    "http_raw_request",
    "http_raw_status",
    "http_version",
];
const NOT_SNORT3: &[&str] = &[
    "nocase",
    "offset",
    "depth",
    "distance",
    "within",
    "fast_pattern",
    "startswith",
    "endswith",
    "rawbytes",
    "uricontent",
    "urilen",
    "threshold",
    "bsize",
    "noalert",
    "xbits",
    "flowint",
    "http_user_agent",
    "http_host",
];
/// The words whose meaning depends on the dialect.
const BUFFERS: &[&str] = &[
    "http_uri",
    "http_raw_uri",
    "http_header",
    "http_raw_header",
    "http_method",
    "http_cookie",
    "http_raw_cookie",
    "http_client_body",
    "http_stat_code",
    "http_stat_msg",
];
const SEARCHES: &[&str] = &[
    "content",
    "pcre",
    "isdataat",
    "byte_test",
    "byte_jump",
    "byte_extract",
    "byte_math",
    "base64_decode",
];

/// Something that only Snort 3 writes.
pub(crate) struct Sign<'a> {
    pub what: &'static str,
    pub text: &'a str,
}

/// The dialect that most of a file's rules show, if any do. Those past the `longest` will be refused, and have no say.
pub(crate) fn recognise(source: &Source, longest: usize) -> Option<Dialect> {
    let mut lead = 0_i32;
    // Snort 3's reader takes in Suricata's lines too, where the other would cut its rules apart.
    let is_rule = |text: &str| text.len() <= longest && header::action(first_word(text).0).is_ok();
    for line in source.snort3_lines().filter(|line| is_rule(line.text())) {
        let is_snort3 = snort3_sign(line.text()).is_some()
            || (line.spans_lines_freely && !shows_suricata(line.text()));
        lead += i32::from(is_snort3) - i32::from(shows_suricata(line.text()));
        if lead.abs() >= DECISIVE_LEAD {
            break;
        }
    }
    (lead != 0).then_some(if lead > 0 { Dialect::Snort3 } else { Dialect::Suricata })
}

pub(crate) fn snort3_sign(rule: &str) -> Option<Sign<'_>> {
    let (head, mut options) = syntax::split(rule, Dialect::Suricata)?;
    if head.split_whitespace().count() == 2 {
        return Some(Sign { what: "a header without addresses", text: head });
    }
    let mut has_content = false;
    options.find_map(|option| {
        has_content |= option.is("content") || option.is("uricontent");
        let what = if option.is("content") && find_outside_quotes(option.value, b',').is_some() {
            "a content modifier after a comma"
        } else if is_among(option, SNORT3_ONLY) {
            "this keyword"
        } else if is_among(option, BUFFERS) && !(has_content && option.value.is_empty()) {
            "this use of a buffer's name"
        } else {
            return None;
        };
        Some(Sign { what, text: option.text })
    })
}

fn shows_suricata(rule: &str) -> bool {
    let Some((_, options)) = syntax::split(rule, Dialect::Suricata) else { return false };
    let mut ends_in_buffer = false;
    for option in options {
        if is_among(option, NOT_SNORT3) || option.name.contains('.') {
            return true;
        }
        ends_in_buffer =
            is_among(option, BUFFERS) || (ends_in_buffer && !is_among(option, SEARCHES));
    }
    ends_in_buffer && snort3_sign(rule).is_none()
}

/// For a file that shows neither dialect: a warning if the two would read this rule differently.
pub(crate) fn ambiguity(line: &Line<'_>) -> Option<Fault> {
    let option = syntax::split(line.text(), Dialect::Suricata)?.1.find(|&option| {
        let has = |word| option.value.contains(word);
        is_among(option, BUFFERS)
            || (option.is("isdataat") && has("relative"))
            || (option.is("flowbits") && has("isnotset") && (has("|") || has("&")))
    })?;
    let message = "this means one thing to Suricata and Snort 2, and another to Snort 3; nothing in \
        the file says which it is for, so it is read as Suricata's: pass `--dialect` to choose";
    Some(Fault::new(message).at(line.span(option.text)))
}

fn is_among(option: RuleOption<'_>, names: &[&str]) -> bool {
    names.iter().any(|name| option.is(name))
}
