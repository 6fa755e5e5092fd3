//! What Snort 3's rules need of a request beyond Suricata's buffers.

use std::ops::Range;

use memchr::memchr;

use super::fields::PARAMETER;
use super::uri;
use crate::{Part, ProtoConfig};

/// The most parameters that are taken from one query or form.
const PARAMETER_LIMIT: usize = 1024;

/// Writes a target into the empty `out` as Snort 3 normalises it: `+` is a space, and escapes are
/// decoded twice.
pub fn normalize_as_snort(target: &[u8], out: &mut Vec<u8>) {
    out.extend(target.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }));
    let config = ProtoConfig {
        double_decode_path: true,
        double_decode_query: true,
        ..ProtoConfig::default()
    };
    let local = uri::split(out, 0..target.len()).1;
    let normal = uri::normalize(out, local, &config).range;
    out.truncate(normal.end);
    out.drain(..normal.start);
}

pub(crate) fn set_query_parameters(part: &mut Part, target: Range<usize>) {
    let text = &part.bytes[target.clone()];
    let end = memchr(b'#', text).unwrap_or(text.len());
    if let Some(mark) = memchr(b'?', &text[..end]) {
        set_parameters(part, target.start + mark + 1..target.start + end);
    }
}

pub(super) fn set_parameters(part: &mut Part, mut rest: Range<usize>) {
    for _ in 0..PARAMETER_LIMIT {
        let length = memchr(b'&', &part.bytes[rest.clone()]).unwrap_or(rest.len());
        let pair = rest.start..rest.start + length;
        if part.bytes[pair.clone()].contains(&b'=') {
            part.set_with(PARAMETER, |bytes| {
                let start = bytes.len();
                bytes.extend_from_within(pair);
                bytes[start..]
                    .iter_mut()
                    .filter(|byte| **byte == b'+')
                    .for_each(|plus| *plus = b' ');
                let length = uri::decode(&mut bytes[start..], false);
                bytes.truncate(start + length);
            });
        }
        if length == rest.len() {
            return;
        }
        rest.start += length + 1;
    }
}
