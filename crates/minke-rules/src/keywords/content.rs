//! `content` and its modifiers.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{Buffer, Content, Operand, Step};
use crate::values::{c_number, negation, number, quoted};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["content"],
        argument: r#"[!]"TEXT|HEX|""#,
        help: "Searches the current buffer for these bytes.",
        parse: |draft, text| draft.search(parse(text, draft.latin1)?),
    },
    Keyword {
        names: &["uricontent"],
        argument: r#"[!]"TEXT|HEX|""#,
        help: "Searches the normalised URI, as `content` with `http_uri` does.",
        parse: uricontent,
    },
    Keyword {
        names: &["nocase"],
        argument: "",
        help: "The content before it matches in either case.",
        parse: |draft, _| modify(draft, "nocase", |content| content.caseless = true),
    },
    Keyword {
        names: &["offset"],
        argument: "NUMBER|VARIABLE",
        help: "The search starts this many bytes into the buffer.",
        parse: |draft, text| position(draft, text, Bound::Offset),
    },
    Keyword {
        names: &["depth"],
        argument: "NUMBER|VARIABLE",
        help: "The content must end within this many bytes of the offset.",
        parse: |draft, text| position(draft, text, Bound::Depth),
    },
    Keyword {
        names: &["distance"],
        argument: "NUMBER|VARIABLE",
        help: "The search starts this many bytes after the previous match.",
        parse: |draft, text| position(draft, text, Bound::Distance),
    },
    Keyword {
        names: &["within"],
        argument: "NUMBER|VARIABLE",
        help: "The content must end within this many bytes of the distance.",
        parse: |draft, text| position(draft, text, Bound::Within),
    },
    Keyword {
        names: &["startswith"],
        argument: "",
        help: "The content must be at the start of the buffer.",
        parse: startswith,
    },
    Keyword {
        names: &["endswith"],
        argument: "",
        help: "The content must be at the end of the buffer.",
        parse: |draft, _| modify(draft, "endswith", |content| content.at_end = true),
    },
    Keyword {
        names: &["fast_pattern"],
        argument: "[only|OFFSET,LENGTH]",
        help: "Offers the content, or a part of it, to the prefilter.",
        parse: fast_pattern,
    },
    Keyword {
        names: &["prefilter"],
        argument: "",
        help: "A hint that changes no verdict. After a content it is `fast_pattern`.",
        parse: prefilter,
    },
    Keyword {
        names: &["rawbytes"],
        argument: "",
        help: "The content searches the payload as it was sent, which is also the default.",
        parse: rawbytes,
    },
];

/// The farthest that `distance` and `within` reach.
const RELATIVE_LIMIT: i64 = 1 << 20;

/// A search for `bytes` anywhere in a buffer.
pub(super) fn anywhere(bytes: Vec<u8>, negated: bool) -> Parsed<Content> {
    if bytes.is_empty() {
        refuse!("the content is empty");
    }
    Ok(Content {
        bytes: bytes.into(),
        caseless: false,
        negated,
        relative: false,
        skip: None,
        reach: None,
        at_end: false,
        fast_pattern: None,
    })
}

/// The bytes that were in the file where `text` is.
pub(super) fn written_bytes(text: &str, latin1: bool) -> Vec<u8> {
    if latin1 { text.chars().map(|character| character as u8).collect() } else { text.into() }
}

pub(crate) fn parse(text: &str, latin1: bool) -> Parsed<Step> {
    let (negated, text) = negation(text);
    anywhere(literal(quoted(text)?, latin1)?, negated).map(Step::Content)
}

/// The bytes that the text between a content's quotes stands for.
pub(super) fn literal(text: &str, latin1: bool) -> Parsed<Vec<u8>> {
    let mut bytes = written_bytes(text, latin1);
    decode(&mut bytes)?;
    Ok(bytes)
}

/// Resolves escapes and `|hex|` in place.
fn decode(bytes: &mut Vec<u8>) -> Parsed {
    let (mut length, mut escaped, mut in_hex, mut high) = (0, false, false, None);
    for index in 0..bytes.len() {
        let byte = bytes[index];
        let decoded = match byte {
            b'"' | b';' | b':' | b'\\' | b'|' if escaped => Some(byte),
            _ if escaped => {
                return Err(Fault::new(format!("`\\{}` is not an escape", byte.escape_ascii()))
                    .help("write a backslash as `\\\\`, and other bytes in hex, as in `|0d 0a|`"));
            }
            b'|' if high.is_some() => refuse!("the hex has an odd number of digits"),
            b'|' => {
                in_hex = !in_hex;
                None
            }
            b' ' | b'\t' | b',' if in_hex => None,
            _ if in_hex => {
                let Some(digit) = char::from(byte).to_digit(16) else {
                    return Err(Fault::new(format!(
                        "`{}` is not a hex digit",
                        byte.escape_ascii()
                    ))
                    .help("hex goes between two `|`; write the character itself as `|7c|`"));
                };
                let pair = high.map(|high| (high << 4) | digit as u8);
                high = high.xor(Some(digit as u8));
                pair
            }
            b'"' => refuse!("a quote inside a content must be written `\\\"` or `|22|`"),
            b'\\' => None,
            _ => Some(byte),
        };
        escaped = byte == b'\\' && !escaped;
        if let Some(decoded) = decoded {
            bytes[length] = decoded;
            length += 1;
        }
    }
    if in_hex {
        refuse!("the hex has no closing `|`");
    }
    if escaped {
        refuse!("the content ends in a lone backslash, which must be written `\\\\`");
    }
    bytes.truncate(length);
    Ok(())
}

fn uricontent(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let uri = Buffer::Field(draft.lexicon.buffer("http.uri")?);
    let step = draft.locate(parse(text, draft.latin1)?);
    draft.searches.push_to(uri, draft.span, step)
}

/// The content that the modifier being read applies to. Its span grows to cover the modifier.
fn modified<'a>(draft: &'a mut Draft<'_>, name: &str) -> Parsed<&'a mut Content> {
    let (content, span) = draft.searches.last_content(name)?;
    span.end = draft.span.end;
    Ok(content)
}

fn modify(draft: &mut Draft<'_>, name: &str, change: fn(&mut Content)) -> Parsed {
    modified(draft, name).map(change)
}

#[derive(Clone, Copy)]
enum Bound {
    Offset,
    Depth,
    Distance,
    Within,
}

fn position(draft: &mut Draft<'_>, text: &str, bound: Bound) -> Parsed {
    let (name, range) = match bound {
        Bound::Offset => ("offset", 0..=0xffff),
        Bound::Depth => ("depth", 1..=0xffff),
        Bound::Distance => ("distance", -RELATIVE_LIMIT..=RELATIVE_LIMIT),
        Bound::Within => ("within", 1..=RELATIVE_LIMIT),
    };
    let operand = draft.searches.operand(text, |text| c_number(text, range.clone()))?;
    let content = modified(draft, name)?;
    let relative = matches!(bound, Bound::Distance | Bound::Within);
    if content.relative != relative && content.skip.or(content.reach).is_some() {
        refuse!("`offset`, `depth` and `startswith` do not mix with `distance` and `within`");
    }
    content.relative = relative;
    let length = content.bytes.len() as i64;
    let slot = match (bound, operand) {
        (Bound::Offset | Bound::Distance, _) => &mut content.skip,
        (_, Operand::Number(reach)) if reach < length => {
            refuse!("`{name}` is {reach}, but the content has {length} bytes");
        }
        _ => &mut content.reach,
    };
    if slot.replace(operand).is_some() {
        refuse!("the content already has its `{name}`");
    }
    Ok(())
}

fn startswith(draft: &mut Draft<'_>, _: &str) -> Parsed {
    let content = modified(draft, "startswith")?;
    if content.skip.or(content.reach).is_some() {
        refuse!("`startswith` does not mix with `offset`, `depth`, `distance` or `within`");
    }
    // An offset of 0 is stated, so that a later `offset` is refused.
    content.skip = Some(Operand::Number(0));
    content.reach = Some(Operand::Number(content.bytes.len() as i64));
    Ok(())
}

fn fast_pattern(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let content = modified(draft, "fast_pattern")?;
    let whole = content.bytes.len() as u32;
    content.fast_pattern = Some(match text.split_once(',') {
        Some((offset, length)) => {
            let start = number(offset.trim(), 0..=0xffff)?;
            let end = start + number(length.trim(), 1..=0xffff)?;
            if end > whole {
                refuse!("{} reaches past the content's {whole} bytes", Quoted(text));
            }
            (start, end)
        }
        None if text.is_empty() || text.eq_ignore_ascii_case("only") => (0, whole),
        None => return Err(Fault::expected("`only`, or an offset and a length", text)),
    });
    Ok(())
}

fn prefilter(draft: &mut Draft<'_>, _: &str) -> Parsed {
    // After any other keyword, the choice of a prefilter stays with the engine.
    let previous_end = draft.previous_span.end;
    if let Ok((content, span)) = draft.searches.last_content("prefilter")
        && span.end == previous_end
    {
        content.fast_pattern.get_or_insert((0, content.bytes.len() as u32));
    }
    Ok(())
}

fn rawbytes(draft: &mut Draft<'_>, _: &str) -> Parsed {
    modified(draft, "rawbytes")?;
    if !draft.searches.last_content_is_in_payload() {
        refuse!("`rawbytes` applies only to a content in the payload");
    }
    Ok(())
}
