//! Keywords that change the sticky buffer before it is searched.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{Base64Mode, Regex, Transform};
use crate::values::{arguments, choose, first_word, hex_bytes, number, quoted, unquoted};

macro_rules! plain {
    ($name:literal, $transform:ident, $help:literal) => {
        Keyword {
            names: &[$name],
            argument: "",
            help: $help,
            parse: |draft, _| draft.transform(Transform::$transform),
        }
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    plain!(
        "dotprefix",
        DotPrefix,
        "Puts a dot in front, so that one content fits a domain and its subdomains."
    ),
    plain!(
        "domain",
        Domain,
        "Keeps the part of a name that can be registered, by the Public Suffix List."
    ),
    plain!("tld", PublicSuffix, "Keeps a name's public suffix."),
    plain!("strip_whitespace", StripWhitespace, "Removes all white space."),
    plain!(
        "compress_whitespace",
        CompressWhitespace,
        "Keeps only the first byte of each run of white space."
    ),
    plain!("to_lowercase", Lowercase, "Turns ASCII letters to lower case."),
    plain!("to_uppercase", Uppercase, "Turns ASCII letters to upper case."),
    plain!("header_lowercase", LowercaseHeaderNames, "Turns the names of headers to lower case."),
    plain!(
        "strip_pseudo_headers",
        StripPseudoHeaders,
        "Removes the lines that start with a colon."
    ),
    plain!("to_md5", Md5, "Gives the 16 bytes of the MD5 digest."),
    plain!("to_sha1", Sha1, "Gives the 20 bytes of the SHA-1 digest."),
    plain!("to_sha256", Sha256, "Gives the 32 bytes of the SHA-256 digest."),
    plain!("url_decode", UrlDecode, "Decodes `%41`, and turns `+` into a space."),
    Keyword {
        names: &["xor"],
        argument: r#""HEX""#,
        help: "Combines the buffer with a repeated key.",
        parse: xor,
    },
    Keyword {
        names: &["pcrexform"],
        argument: r#""PATTERN""#,
        help: "Keeps the text of the pattern's first group. A buffer that does not match stays as it is.",
        parse: pcrexform,
    },
    Keyword {
        names: &["from_base64"],
        argument: "[bytes NUMBER, offset NUMBER, mode rfc4648|rfc2045|strict]",
        help: "Decodes base64. A buffer that gives nothing stays as it is.",
        parse: from_base64,
    },
    Keyword {
        names: &["gunzip"],
        argument: "[max-size NUMBER]",
        help: "Undoes gzip, for 1,024 bytes by default.",
        parse: |draft, text| inflate(draft, text, true),
    },
    Keyword {
        names: &["zlib_deflate"],
        argument: "[max-size NUMBER]",
        help: "Undoes zlib, for 1,024 bytes by default.",
        parse: |draft, text| inflate(draft, text, false),
    },
];

const DEFAULT_INFLATED: u32 = 1024;
const MOST_INFLATED: u32 = 16 << 20;

fn xor(draft: &mut Draft<'_>, text: &str) -> Parsed {
    match hex_bytes(unquoted(text)) {
        Some(key) if !key.is_empty() => draft.transform(Transform::Xor(key.into())),
        _ => Err(Fault::expected("a key in hexadecimal", text)),
    }
}

fn pcrexform(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let pattern = quoted(text)?;
    if !pattern.contains('(') {
        refuse!("the pattern needs a group in parentheses, whose text is kept");
    }
    draft.transform(Transform::Extract(
        Regex {
            pattern: pattern.into(),
            step_limit: draft.context.limits.regex_steps,
            ..Regex::default()
        }
        .into(),
    ))
}

fn from_base64(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const MODES: &[(&str, Base64Mode)] = &[
        ("rfc4648", Base64Mode::Rfc4648),
        ("rfc2045", Base64Mode::Rfc2045),
        ("strict", Base64Mode::Strict),
    ];
    let (mut offset, mut length, mut mode) = (0, None, Base64Mode::Rfc4648);
    for argument in arguments(text).filter(|argument| !argument.is_empty()) {
        match first_word(argument) {
            ("bytes", count) => length = Some(number(count, 0..=u32::MAX)?).filter(|&it| it > 0),
            ("offset", count) => offset = number(count, 0..=u32::MAX)?,
            ("mode", name) => mode = choose(name, MODES)?,
            _ => return Err(Fault::expected("`bytes`, `offset` or `mode`", argument)),
        }
    }
    draft.transform(Transform::FromBase64 { offset, length, mode })
}

fn inflate(draft: &mut Draft<'_>, text: &str, gzip: bool) -> Parsed {
    let limit = match first_word(text) {
        ("", _) => DEFAULT_INFLATED,
        ("max-size", size) => crate::values::size(size, MOST_INFLATED.into())? as u32,
        _ => return Err(Fault::expected("`max-size`", text)),
    };
    draft.transform(Transform::Inflate { gzip, limit })
}
