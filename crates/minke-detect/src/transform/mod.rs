//! Changes a buffer before it is searched.

pub(crate) mod base64;
mod snort;

use std::io::Read;

use flate2::bufread::{GzDecoder, ZlibDecoder};
use md5::Digest;
use minke_rules::model::Transform;

use crate::regex::Backtracker;

/// A chain of transforms, ready to run.
#[derive(Debug, Default)]
pub(crate) struct Pipeline(Box<[(Transform, Option<Backtracker>)]>);

/// The memory that a pipeline works in.
#[derive(Debug, Default)]
pub(crate) struct Workspace([Vec<u8>; 2]);

impl Pipeline {
    pub(crate) fn new(transforms: &[Transform]) -> Self {
        let groups = |transform: &Transform| match transform {
            Transform::Extract(regex) => Backtracker::new(regex).ok(),
            _ => None,
        };
        Self(transforms.iter().map(|transform| (transform.clone(), groups(transform))).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What `bytes` become, or `None` if a transform picks a part that they lack.
    pub(crate) fn run<'a>(
        &self,
        bytes: &'a [u8],
        workspace: &'a mut Workspace,
    ) -> Option<&'a [u8]> {
        let [latest, next] = &mut workspace.0;
        for (index, (transform, groups)) in self.0.iter().enumerate() {
            next.clear();
            apply(transform, groups.as_ref(), if index == 0 { bytes } else { latest }, next)?;
            std::mem::swap(latest, next);
        }
        Some(if self.is_empty() { bytes } else { latest })
    }
}

fn apply(
    transform: &Transform,
    groups: Option<&Backtracker>,
    input: &[u8],
    out: &mut Vec<u8>,
) -> Option<()> {
    match transform {
        Transform::DotPrefix => {
            out.push(b'.');
            out.extend_from_slice(input);
        }
        Transform::StripWhitespace => out.extend(input.iter().filter(|byte| !is_space(byte))),
        Transform::CompressWhitespace => {
            out.extend(
                input.chunk_by(|left, right| is_space(left) && is_space(right)).map(|run| run[0]),
            );
        }
        Transform::Lowercase => out.extend(input.iter().map(u8::to_ascii_lowercase)),
        Transform::Uppercase => out.extend(input.iter().map(u8::to_ascii_uppercase)),
        Transform::LowercaseHeaderNames => {
            out.extend_from_slice(input);
            for line in out.split_mut(|&byte| byte == b'\n') {
                let colon = memchr::memchr(b':', line).unwrap_or(line.len());
                line[..colon].make_ascii_lowercase();
            }
        }
        Transform::StripPseudoHeaders => {
            out.extend(lines(input).filter(|line| line[0] != b':').flatten())
        }
        Transform::Md5 => out.extend(md5::Md5::digest(input)),
        Transform::Sha1 => out.extend(sha1::Sha1::digest(input)),
        Transform::Sha256 => out.extend(sha2::Sha256::digest(input)),
        Transform::UrlDecode => percent_decode(input, true, out),
        Transform::Xor(key) => {
            out.extend(input.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key))
        }
        Transform::Extract(_) => {
            let found = groups.and_then(|groups| groups.groups(input)?.get(1));
            out.extend_from_slice(found.map_or(input, |group| group.as_bytes()));
        }
        Transform::FromBase64 { offset, length, mode } => {
            base64::decode(stretch(input, *offset as usize, *length), *mode, out);
            if out.is_empty() {
                out.extend_from_slice(input);
            }
        }
        Transform::Domain => out.extend_from_slice(psl::domain(input)?.as_bytes()),
        Transform::PublicSuffix => out.extend_from_slice(psl::suffix(input)?.as_bytes()),
        // What came out before any fault is worth searching.
        Transform::Inflate { gzip, limit } => drop(match gzip {
            true => GzDecoder::new(input).take((*limit).into()).read_to_end(out),
            false => ZlibDecoder::new(input).take((*limit).into()).read_to_end(out),
        }),
        Transform::Snort(view) => snort::apply(view, input, out)?,
    }
    Some(())
}

/// What there is of `length` bytes from `start` on.
pub(crate) fn stretch(bytes: &[u8], start: usize, length: Option<u32>) -> &[u8] {
    let rest = bytes.get(start..).unwrap_or_default();
    &rest[..length.map_or(rest.len(), |length| rest.len().min(length as usize))]
}

/// C's `isspace`.
fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// A malformed escape stays as it is.
fn percent_decode(mut text: &[u8], plus_is_space: bool, out: &mut Vec<u8>) {
    let digit = |at: Option<&u8>| char::from(*at?).to_digit(16);
    while let Some(at) = memchr::memchr2(b'%', if plus_is_space { b'+' } else { b'%' }, text) {
        out.extend_from_slice(&text[..at]);
        let (byte, length) = match (text[at], digit(text.get(at + 1)), digit(text.get(at + 2))) {
            (b'+', ..) => (b' ', 1),
            (_, Some(high), Some(low)) => ((high << 4 | low) as u8, 3),
            (percent, ..) => (percent, 1),
        };
        out.push(byte);
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
}
