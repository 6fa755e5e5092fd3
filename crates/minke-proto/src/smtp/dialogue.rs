//! What the protocols that speak in lines of text have in common.

use minke_net::{Direction, PerDirection};
use minke_rules::ProtocolId;

use crate::parser::{Handover, Outcome, Sample, Verdict};
use crate::text::{decimal, starts_with_caseless};
use crate::{Context, Stage, ids};

/// Whether a sample starts, in any case, with one of the words that open a direction.
pub(crate) fn probe_openings(sample: &Sample<'_>, openings: &[(&str, Direction)]) -> Verdict {
    let mut verdict = Verdict::No;
    for &(word, direction) in openings {
        if direction != sample.direction && !sample.unsure {
            continue;
        }
        if starts_with_caseless(sample.bytes, word.as_bytes()) {
            return Verdict::Yes(direction);
        }
        if starts_with_caseless(word.as_bytes(), sample.bytes) {
            verdict = Verdict::Undecided;
        }
    }
    verdict
}

/// The first word, and all that follows the one blank after it.
pub(crate) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let mut halves = text.splitn(2, u8::is_ascii_whitespace);
    (halves.next().unwrap_or_default(), halves.next().unwrap_or_default())
}

/// What `word` stands for in `table`, whatever its case.
pub(crate) fn look_up<T: Copy>(word: &[u8], table: &[(&str, T)]) -> Option<T> {
    table.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())).map(|entry| entry.1)
}

/// A line of a reply in SMTP or FTP, such as `250-PIPELINING`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReplyLine<'a> {
    pub code: u16,
    pub is_last: bool,
    pub text: &'a [u8],
}

impl<'a> ReplyLine<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        let (digits, rest) = line.split_at_checked(3)?;
        let code = decimal(digits)? as u16;
        let text = rest.get(1..).unwrap_or_default();
        Some(Self { code, is_last: !rest.starts_with(b"-"), text })
    }
}

/// Reports an anomaly to rules of either direction, as Suricata does.
pub(crate) fn raise_both_ways(
    context: &mut Context,
    protocol: ProtocolId,
    transaction: u64,
    event: impl Into<u16> + Copy,
) {
    for direction in Direction::BOTH {
        let mut part = context.part(protocol, transaction, direction, Stage::Head);
        part.raise(event);
        context.emit(part);
    }
    // It is one anomaly, though two parts carry it.
    context.counters.anomalies -= 1;
}

/// Hands the flow to TLS. `unread` came from the server after it agreed.
pub(crate) fn start_tls(unread: &[u8], next_transaction: u64) -> Outcome {
    let mut handover =
        Handover { expected: Some(ids::TLS), unread: PerDirection::default(), next_transaction };
    handover.unread[Direction::ToClient] = unread.to_vec();
    Outcome::Switch(Box::new(handover))
}
