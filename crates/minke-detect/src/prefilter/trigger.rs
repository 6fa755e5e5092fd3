//! Chooses, for each rule, the cheapest sign without which it cannot match.

use std::ops::RangeInclusive;

use minke_proto::{Sides, Stage};
use minke_rules::model::{
    Buffer, Comparison, Condition, Content, Inspection, Operand, PacketNumber, Rule, Step,
    Transform,
};

use super::rarity;
use crate::compile::{CompiledRule, Scope, field_in, looks_back};

/// Literals on the raw payload are cut to this, which bounds what a stream must carry over.
pub(crate) const MAX_STREAM_LITERAL: usize = 32;
/// Literals are looked up by position only this far into a buffer.
pub(crate) const POSITION_REACH: usize = 128;
/// The most positions, or sizes, that one rule is entered under.
const MAX_POSITIONS: u32 = 12;
const MAX_SIZES: u64 = 48;
/// A literal with fewer bits of rarity turns up by chance too often to be worth a scan.
const WEAK_BITS: u32 = 26;
/// With this many, an author's `fast_pattern` is trusted to be rarer than it looks.
const HINTED_BITS: u32 = 14;
pub(crate) const UNBOUNDED: i64 = u32::MAX as i64;

/// Buffers that take few values, so that no literal in them is rare.
const MONOTONOUS: &[&str] = &[
    "http.method",
    "http.stat_code",
    "http.stat_msg",
    "http.protocol",
    "http.connection",
    "http.accept",
    "http.accept_enc",
    "http.accept_lang",
    "http.content_len",
];

#[derive(Clone, Debug)]
pub(super) enum Trigger {
    /// A literal that the matcher searches for.
    Scan(Literal),
    /// A literal that has few places to be.
    Position(Literal),
    /// The size of the buffer.
    Size(RangeInclusive<u32>),
    /// Nothing in the buffer: only traits and flowbits hold the rule back.
    Always,
}

#[derive(Clone, Debug)]
pub(super) struct Literal {
    pub(super) bytes: Box<[u8]>,
    pub(super) caseless: bool,
    pub(super) bounds: Bounds,
    pub(super) is_weak: bool,
}

/// Where in its buffer a literal can end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) min_end: u32,
    pub(super) max_end: u32,
    pub(super) at_end: bool,
}

impl Bounds {
    const ANYWHERE: Self = Self { min_end: 0, max_end: u32::MAX, at_end: false };

    fn is_fixed(self) -> bool {
        self.max_end as usize <= POSITION_REACH
            && self.max_end.saturating_sub(self.min_end) < MAX_POSITIONS
    }
}

/// The bytes that a trigger looks at: a buffer, after these transforms.
pub(super) type Target<'a> = (Buffer, &'a [Transform]);

struct Choice<'a> {
    target: Target<'a>,
    bytes: &'a [u8],
    caseless: bool,
    bounds: Bounds,
    bits: u32,
    merit: u32,
}

/// The trigger, and what it looks at. A rule on transactions has `None` if any part may concern it.
pub(super) fn choose<'a>(rule: &'a Rule, compiled: &CompiledRule) -> (Option<Target<'a>>, Trigger) {
    let looks_back = looks_back(rule, compiled.needs);
    let on_transactions = matches!(compiled.scope, Scope::Transaction(_));
    let inspections = || {
        rule.inspections.iter().filter(|inspection| match field_in(inspection.buffer) {
            Some((_, sides)) => {
                !(inspection.allows_absence() || (looks_back && sides == Sides::ToServer))
            }
            None => inspection.buffer == Buffer::Payload && !on_transactions,
        })
    };
    let choices = inspections()
        .flat_map(|inspection| choices(inspection, compiled.scope, room(rule, inspection)));
    let best = choices.max_by_key(|choice| choice.merit);
    let sized = || {
        let payload = rule.conditions.iter().filter_map(|condition| match condition.value {
            Condition::Packet(PacketNumber::PayloadSize, size) if !on_transactions => {
                Some((Buffer::Payload, size))
            }
            _ => None,
        });
        let fields =
            inspections().filter(|inspection| on_transactions && inspection.transforms.is_empty());
        let fields = fields.flat_map(|inspection| {
            inspection.steps.iter().filter_map(|step| match step.value {
                Step::Size(size) => Some((inspection.buffer, size)),
                _ => None,
            })
        });
        payload.chain(fields).find_map(|(buffer, size)| {
            Some((Some((buffer, &[][..])), Trigger::Size(few_sizes(size)?)))
        })
    };
    let Some(best) = best else {
        let latest =
            inspections().map(|inspection| inspection.buffer).max_by_key(|&buffer| is_body(buffer));
        return sized().unwrap_or((latest.map(|buffer| (buffer, &[][..])), Trigger::Always));
    };
    let buffer = Some(best.target);
    let literal = best.literal();
    if !literal.is_weak {
        (buffer, Trigger::Scan(literal))
    } else if literal.bounds.is_fixed() {
        (buffer, Trigger::Position(literal))
    } else if let Some(sized) = sized() {
        sized
    } else if compiled.needs_bits != 0 && literal.bytes.len() < 4 {
        (buffer, Trigger::Always)
    } else {
        (buffer, Trigger::Scan(literal))
    }
}

/// A rare raw literal of a rule on transactions. Until its stream has shown it, the rule cannot match.
pub(super) fn witness(rule: &Rule) -> Option<Trigger> {
    let raw = rule.inspections.iter().filter(|inspection| {
        inspection.buffer == Buffer::Payload
            && inspection.transforms.is_empty()
            && !inspection.allows_absence()
    });
    let choices = raw.flat_map(|inspection| choices(inspection, Scope::Stream, UNBOUNDED));
    let literal = choices.max_by_key(|choice| choice.merit)?.literal();
    (!literal.is_weak).then_some(Trigger::Scan(literal))
}

impl Choice<'_> {
    fn literal(&self) -> Literal {
        let is_weak = self.bits < WEAK_BITS || self.bytes.len() < 4;
        Literal { bytes: self.bytes.into(), caseless: self.caseless, bounds: self.bounds, is_weak }
    }
}

/// The most bytes that `dsize` allows a payload.
fn room(rule: &Rule, inspection: &Inspection) -> i64 {
    let is_plain_payload = inspection.buffer == Buffer::Payload && inspection.transforms.is_empty();
    let sizes = rule.conditions.iter().filter_map(|condition| match condition.value {
        Condition::Packet(PacketNumber::PayloadSize, size) if is_plain_payload && !size.negated => {
            Some(size.high)
        }
        _ => None,
    });
    sizes.fold(UNBOUNDED as u64, u64::min) as i64
}

fn few_sizes(size: Comparison) -> Option<RangeInclusive<u32>> {
    let few = !size.negated && size.high.checked_sub(size.low)? < MAX_SIZES;
    few.then_some(u32::try_from(size.low).ok()?..=u32::try_from(size.high).ok()?)
}

pub(super) fn is_body(buffer: Buffer) -> bool {
    field_in(buffer).is_some_and(|(field, _)| minke_proto::field(field).stage > Stage::Head)
}

/// Each content that must be present, with the bounds that the steps before it imply.
fn choices(inspection: &Inspection, scope: Scope, room: i64) -> impl Iterator<Item = Choice<'_>> {
    let mut cursor = (0, 0);
    inspection.steps.iter().filter_map(move |step| match &step.value {
        Step::Content(content) if !content.negated => {
            cursor = possible_ends(content, cursor);
            let (min_end, max_end) = (cursor.0 as u32, cursor.1.min(room) as u32);
            let bounds = match scope {
                Scope::Stream | Scope::StreamOnly => Bounds::ANYWHERE,
                _ => Bounds { min_end, max_end, at_end: content.at_end },
            };
            choice(inspection, content, bounds)
        }
        other if other.moves_cursor() => {
            cursor = (0, UNBOUNDED);
            None
        }
        _ => None,
    })
}

pub(crate) fn possible_ends(content: &Content, cursor: (i64, i64)) -> (i64, i64) {
    let length = content.bytes.len() as i64;
    let (low, high) = if content.relative { cursor } else { (0, 0) };
    let skip = match content.skip {
        None => 0,
        Some(Operand::Number(skip)) => skip.clamp(-UNBOUNDED, UNBOUNDED),
        Some(Operand::Variable(_)) => return (length, UNBOUNDED),
    };
    let last = match content.reach {
        Some(Operand::Number(reach)) if high < UNBOUNDED => high + skip + reach.clamp(0, UNBOUNDED),
        _ => UNBOUNDED,
    };
    (((low + skip).max(0) + length).min(UNBOUNDED), last.clamp(0, UNBOUNDED))
}

fn choice<'a>(
    inspection: &'a Inspection,
    content: &'a Content,
    mut bounds: Bounds,
) -> Option<Choice<'a>> {
    let mut bytes = &*content.bytes;
    // Where transforms only change case or add a dot, the buffer is scanned as it is.
    let is_slight = |transform: &Transform| {
        use Transform::*;
        matches!(transform, DotPrefix | Lowercase | Uppercase | LowercaseHeaderNames)
    };
    let (mut view, mut caseless) = (&inspection.transforms[..], content.caseless);
    while let [earlier @ .., last] = view
        && is_slight(last)
    {
        if *last == Transform::DotPrefix {
            bytes = bytes.strip_prefix(b".").unwrap_or(bytes);
            bounds = Bounds { at_end: bounds.at_end, ..Bounds::ANYWHERE };
        } else {
            caseless = true;
        }
        view = earlier;
    }
    if inspection.buffer == Buffer::Payload && bytes.len() > MAX_STREAM_LITERAL {
        let start = rarity::rarest_stretch(bytes, MAX_STREAM_LITERAL);
        let cut = (bytes.len() - start - MAX_STREAM_LITERAL) as u32;
        bytes = &bytes[start..][..MAX_STREAM_LITERAL];
        bounds.min_end = bounds.min_end.saturating_sub(cut);
        bounds.at_end &= cut == 0;
    }
    let mut bits = rarity::of_each_byte(bytes).take(64).sum::<u32>();
    let mut merit = rarity::of_novelties(bytes).take(64).sum::<u32>().min(80);
    let field = field_in(inspection.buffer).map(|(field, _)| minke_proto::field(field));
    let is_short = field.is_some() && !is_body(inspection.buffer);
    // In a long buffer, a literal under four bytes costs a pass of its own and turns up by chance.
    let suits_buffer = is_short || bytes.len() >= 4 || bounds.is_fixed();
    let is_hinted = content.fast_pattern.is_some() && merit >= HINTED_BITS;
    merit += 16 * u32::from(suits_buffer)
        + 6 * u32::from(is_short)
        + 8 * u32::from(merit > 0 && (bounds.is_fixed() || bounds.at_end))
        + 64 * u32::from(is_hinted && suits_buffer);
    if field.is_some_and(|field| MONOTONOUS.contains(&field.keyword.names[0])) {
        // The usual value is worse than boilerplate elsewhere, and any other a little better.
        (bits, merit) = (0, if matches!(bytes, b"GET" | b"200" | b"OK") { 15 } else { 24 });
    }
    caseless &= bytes.iter().any(u8::is_ascii_alphabetic);
    let choice = Choice { target: (inspection.buffer, view), bytes, caseless, bounds, bits, merit };
    (!bytes.is_empty()).then_some(choice)
}

/// The bytes that a rule's trigger looks at.
pub(crate) fn target_of<'a>(
    rule: &'a Rule,
    compiled: &CompiledRule,
) -> Option<(Buffer, &'a [Transform])> {
    choose(rule, compiled).0
}
