//! Snort 3's dialect: the keywords that it adds, or reads in its own way. It shares the others.

mod http;
pub(crate) mod statements;

use crate::ProtocolSet;
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::keywords::logging::{DEFAULT_TAG, TAG_UNITS};
use crate::keywords::{self, Keyword, content, flow, regex};
use crate::lexicon::Lexicon;
use crate::model::{Buffer, Condition, Effect, Operand, Relation, Side, Span, Step, Tag};
use crate::syntax::{Options, RuleOption, find_outside_quotes};
use crate::values::{arguments, choose, comparison, first_word, no_more, number, quoted};

macro_rules! http_buffer {
    ($name:literal, $argument:literal, $help:literal, $parse:expr) => {
        Keyword { names: &[$name], argument: $argument, help: $help, parse: $parse }
    };
}

/// The keywords that Snort 3 adds, or reads in its own way.
pub const SNORT3_KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["content"],
        argument: r#"[!]"TEXT|HEX|"[,nocase][,offset N][,depth N][,distance N][,within N][,fast_pattern]"#,
        help: "Searches the sticky buffer, with its modifiers after commas.",
        parse: content_with_modifiers,
    },
    Keyword {
        names: &["regex"],
        argument: r#""/PATTERN/FLAGS"[,nocase][,dotall][,multiline][,relative][,fast_pattern]"#,
        help: "The same as `pcre`.",
        parse: regex_with_modifiers,
    },
    Keyword {
        names: &["service"],
        argument: "NAME, ...",
        help: "On a flow whose protocol is known, the rule applies to these, whatever its ports.",
        parse: services,
    },
    Keyword {
        names: &["pkt_data"],
        argument: "",
        help: "Selects the stream or, in a rule with HTTP buffers, the message's body.",
        parse: |draft, _| {
            let body =
                draft.reads_http.then(|| draft.lexicon.buffer("http_raw_body")).transpose()?;
            draft.searches.select(body.map_or(Buffer::Payload, Buffer::Field), draft.span, true)
        },
    },
    Keyword {
        names: &["raw_data"],
        argument: "",
        help: "Selects the stream or the payload, as sent.",
        parse: |draft, _| draft.searches.select(Buffer::Payload, draft.span, true),
    },
    Keyword {
        names: &["bufferlen"],
        argument: "COMPARISON[,relative]",
        help: "Tests the length of the sticky buffer, or of what follows the cursor.",
        parse: bufferlen,
    },
    http_buffer!(
        "http_uri",
        "[scheme|host|port|path|query|fragment]",
        "Selects the normalised URI, in which `+` is a space.",
        |draft, text| http::uri(draft, text, true)
    ),
    http_buffer!(
        "http_raw_uri",
        "[scheme|host|port|path|query|fragment]",
        "Selects the target as sent.",
        |draft, text| http::uri(draft, text, false)
    ),
    http_buffer!(
        "http_header",
        "[field NAME, request]",
        "Selects the decoded headers without cookies, or one header's values.",
        |draft, text| http::headers(draft, text, true)
    ),
    http_buffer!(
        "http_raw_header",
        "[field NAME, request]",
        "Selects the headers as sent, or one header's values.",
        |draft, text| http::headers(draft, text, false)
    ),
    http_buffer!("http_cookie", "[request]", "Selects the decoded cookies.", |draft, text| {
        http::decoded(draft, "http.cookie", text, false)
    }),
    http_buffer!("http_raw_cookie", "[request]", "Selects the cookies as sent.", |draft, text| {
        http::plain(draft, "http.cookie", text)
    }),
    http_buffer!(
        "http_client_body",
        "",
        "Selects the request's body, decoded as a form is.",
        |draft, text| http::decoded(draft, "http.request_body", text, true)
    ),
    http_buffer!("http_method", "[with_body]", "Selects the request's method.", |draft, text| {
        http::plain(draft, "http.method", text)
    }),
    http_buffer!("http_raw_request", "[with_body]", "Selects the request line.", |draft, text| {
        http::plain(draft, "http.request_line", text)
    }),
    http_buffer!("http_raw_status", "[with_body]", "Selects the status line.", |draft, text| {
        http::plain(draft, "http.response_line", text)
    }),
    http_buffer!("http_stat_code", "[with_body]", "Selects the status code.", |draft, text| {
        http::plain(draft, "http.stat_code", text)
    }),
    http_buffer!(
        "http_stat_msg",
        "[with_body]",
        "Selects the words after the status code.",
        |draft, text| http::plain(draft, "http.stat_msg", text)
    ),
    http_buffer!(
        "http_version",
        "[request]",
        "Selects the version, such as `HTTP/1.1`.",
        |draft, text| http::plain(draft, "http.protocol", text)
    ),
    http_buffer!(
        "http_param",
        r#""NAME"[,nocase]"#,
        "Selects each decoded value of a parameter, in the query or a form.",
        http::parameter
    ),
    Keyword {
        names: &["stream_size"],
        argument: "COMPARISON[,either|to_server|to_client|both]",
        help: "Tests how many bytes have gone one way, by the sequence numbers.",
        parse: |draft, text| {
            let (size, way) = text.split_once(',').unwrap_or((text, "either"));
            let (side, size) =
                (choose(way.trim(), flow::WAYS)?, comparison(size.trim(), u64::MAX)?);
            draft.require(Condition::StreamSize(side, size))
        },
    },
    Keyword {
        names: &["tag"],
        argument: "session|host_src|host_dst[,packets|bytes|seconds COUNT]",
        help: "Marks the packets that follow a match for logging.",
        parse: tag,
    },
    Keyword {
        names: &["enable"],
        argument: "[yes|no|inherit]",
        help: "With `no`, the rule is left out, as if it were a comment.",
        parse: |draft, text| {
            draft.enabled =
                choose(text, &[("", true), ("yes", true), ("inherit", true), ("no", false)])?;
            Ok(())
        },
    },
    Keyword {
        names: &["rem"],
        argument: r#""TEXT""#,
        help: "A remark.",
        parse: |_, text| quoted(text).map(drop),
    },
];

/// Snort's names for services that minke calls otherwise.
const SERVICES: &[(&str, &str)] = &[
    ("ssl", "tls"),
    ("https", "tls"),
    ("netbios-ssn", "dcerpc"),
    ("sunrpc", "nfs"),
    ("kerberos", "krb5"),
    ("isakmp", "ike"),
];

/// The protocols that a service's name covers. One that minke cannot recognise covers none.
pub(crate) fn service(name: &str, lexicon: &Lexicon) -> ProtocolSet {
    let name = crate::values::find(name, SERVICES).unwrap_or(name);
    lexicon.protocols(name).unwrap_or_default()
}

/// Sets up what a rule's options imply, before they are read.
pub(crate) fn begin(draft: &mut Draft<'_>, mut options: Options<'_>) -> Parsed {
    draft.reads_http = options.any(|option| option.name.starts_with("http_"));
    if draft.reads_http {
        draft.header.services = Some(service("http", draft.lexicon));
    }
    draft.searches.select(Buffer::Payload, Span::default(), true)
}

fn services(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let named = arguments(text).map(|name| service(name, draft.lexicon));
    draft.header.services =
        Some(named.fold(draft.header.services.unwrap_or_default(), ProtocolSet::union));
    Ok(())
}

/// Splits a quoted value from the modifiers after it.
fn modifiers(text: &str) -> (&str, impl Iterator<Item = &str>) {
    let (value, rest) = text.split_at(find_outside_quotes(text, b',').unwrap_or(text.len()));
    (value.trim_end(), arguments(rest).filter(|modifier| !modifier.is_empty()))
}

fn content_with_modifiers(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (literal, modifiers) = modifiers(text);
    draft.search(content::parse(literal, draft.latin1)?)?;
    for modifier in modifiers {
        match first_word(modifier) {
            (
                name @ ("nocase" | "offset" | "depth" | "distance" | "within" | "fast_pattern"),
                value,
            ) => {
                keywords::apply(draft, RuleOption { text: modifier, name, value })?;
            }
            // The prefilter finds the rarest part of a content by itself.
            ("fast_pattern_offset" | "fast_pattern_length", value) => {
                number(value, 0..=u16::MAX)?;
            }
            _ => return Err(Fault::expected("a modifier such as `nocase` or `depth 4`", modifier)),
        }
    }
    Ok(())
}

fn regex_with_modifiers(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const FLAGS: &[(&str, &str)] = &[
        ("nocase", "i"),
        ("dotall", "s"),
        ("multiline", "m"),
        ("relative", "R"),
        ("fast_pattern", ""),
    ];
    let (pattern, modifiers) = modifiers(text);
    let pattern = quoted(pattern)?;
    let flags: String = modifiers.map(|modifier| choose(modifier, FLAGS)).collect::<Parsed<_>>()?;
    let slash = if pattern.starts_with('/') { "" } else { "/" };
    regex::pcre(draft, &format!("{slash}{pattern}{slash}{flags}"))
}

fn bufferlen(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut rest = arguments(text);
    let size = comparison(rest.next().unwrap_or_default(), u32::MAX.into())?;
    let relative = rest.next().map_or(Ok(false), |word| choose(word, &[("relative", true)]))?;
    no_more(rest)?;
    if !relative {
        return draft.search(Step::Size(size));
    }
    let bound = |relation, count: u64| {
        Step::Remaining(relation, Operand::Number(count.min(u32::MAX.into()) as i64))
    };
    match (size.negated, size.low == size.high) {
        (true, true) => draft.search(bound(Relation::NotEqual, size.low)),
        (true, false) => Err(Fault::new("a range of lengths cannot be negated")),
        (false, _) => {
            draft.search(bound(Relation::GreaterOrEqual, size.low))?;
            draft.search(bound(Relation::LessOrEqual, size.high))
        }
    }
}

fn tag(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const HOSTS: &[(&str, Option<Side>)] = &[
        ("session", None),
        ("host_src", Some(Side::Source)),
        ("host_dst", Some(Side::Destination)),
    ];
    let mut rest = arguments(text);
    let host = choose(rest.next().unwrap_or_default(), HOSTS)?;
    let (count, unit) = match rest.next().map(first_word) {
        Some((unit, count)) => (number(count, 0..=u32::MAX)?, choose(unit, TAG_UNITS)?),
        None => DEFAULT_TAG,
    };
    no_more(rest)?;
    draft.cause(Effect::Tag(Tag { host, count, unit }))
}
