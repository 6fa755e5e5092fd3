//! Snort 3's HTTP buffers, as views of the ones that the parser fills.

use super::modifiers;
use crate::diagnostic::{Fault, Parsed};
use crate::draft::Draft;
use crate::model::{Buffer, SnortView, Transform, UriPart};
use crate::values::{arguments, choose, find, first_word, quoted, unescape};

const URI_PARTS: &[(&str, UriPart)] = &[
    ("scheme", UriPart::Scheme),
    ("host", UriPart::Host),
    ("port", UriPart::Port),
    ("path", UriPart::Path),
    ("query", UriPart::Query),
    ("fragment", UriPart::Fragment),
];

/// Selects a buffer, and gives the arguments that not all buffers take.
fn select<'a>(draft: &mut Draft<'_>, name: &str, text: &'a str) -> Parsed<Option<&'a str>> {
    let field = draft.lexicon.buffer(name)?;
    let (mut buffer, mut other) = (Buffer::Field(field), None);
    for argument in arguments(text) {
        match argument {
            "request" => buffer = Buffer::Request(field),
            // These once said when to try the rule, which follows from the buffers that it reads.
            "" | "with_header" | "with_body" | "with_trailer" => {}
            _ if other.is_none() => other = Some(argument),
            _ => return Err(Fault::expected("no more arguments", argument)),
        }
    }
    draft.searches.select(buffer, draft.span, true)?;
    Ok(other)
}

fn view(draft: &mut Draft<'_>, view: SnortView) -> Parsed {
    draft.transform(Transform::Snort(view))
}

pub(super) fn plain(draft: &mut Draft<'_>, name: &str, text: &str) -> Parsed {
    select(draft, name, text)?.map_or(Ok(()), |other| Err(Fault::expected("`request`", other)))
}

pub(super) fn decoded(
    draft: &mut Draft<'_>,
    name: &str,
    text: &str,
    plus_is_space: bool,
) -> Parsed {
    plain(draft, name, text)?;
    view(draft, SnortView::Decoded { plus_is_space })
}

pub(super) fn uri(draft: &mut Draft<'_>, text: &str, normal: bool) -> Parsed {
    let part =
        select(draft, "http.uri.raw", text)?.map(|name| choose(name, URI_PARTS)).transpose()?;
    part.map_or(Ok(()), |part| view(draft, SnortView::UriPart(part)))?;
    match part {
        _ if !normal => Ok(()),
        None | Some(UriPart::Path) => view(draft, SnortView::NormalUri),
        Some(UriPart::Scheme) => draft.transform(Transform::Lowercase),
        Some(_) => view(draft, SnortView::Decoded { plus_is_space: true }),
    }
}

pub(super) fn headers(draft: &mut Draft<'_>, text: &str, normal: bool) -> Parsed {
    match select(draft, "http.header.raw", text)?.map(first_word) {
        Some(("field", name)) if !name.is_empty() => {
            view(draft, SnortView::HeaderValue(name.to_ascii_lowercase().into_bytes().into()))
        }
        Some((other, _)) => Err(Fault::expected("`field NAME` or `request`", other)),
        None if normal => {
            view(draft, SnortView::WithoutCookies)?;
            view(draft, SnortView::Decoded { plus_is_space: false })
        }
        None => Ok(()),
    }
}

pub(super) fn parameter(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (name, modifiers) = modifiers(text);
    let name = unescape(quoted(name)?).into_boxed_bytes();
    let mut caseless = false;
    for modifier in modifiers {
        caseless = find(modifier, &[("nocase", true)])
            .ok_or_else(|| Fault::expected("`nocase`", modifier))?;
    }
    plain(draft, "http.parameter", "")?;
    view(draft, SnortView::Parameter { name, caseless })
}
