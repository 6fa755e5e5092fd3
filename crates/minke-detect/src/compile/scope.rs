//! Decides what a rule is tried on: single packets, the reassembled stream, or transactions.

use minke_net::{Direction, PerDirection};
use minke_proto::{Sides, Stage};
use minke_rules::model::{
    Buffer, Condition, Effect, HeaderProtocol, Inspection, Rule, Sight, Span, Step,
};
use minke_rules::{FieldId, ProtocolSet};

use super::{Refusal, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Single packets.
    Packet,
    /// Single packets, and the stream from where a side starts to speak: the rule counts from the
    /// start or the end of the payload.
    Anchored,
    /// The stream, and packets that are in none.
    Stream,
    /// The stream alone.
    StreamOnly,
    /// Transactions, once they have come this far.
    Transaction(Stage),
}

/// The transactions that can have all of a rule's fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Habitat {
    pub(crate) protocols: ProtocolSet,
    pub(crate) directions: PerDirection<bool>,
    pub(crate) stage: Stage,
}

/// The field in a buffer, and the directions that it is read from.
pub(crate) fn field_in(buffer: Buffer) -> Option<(FieldId, Sides)> {
    match buffer {
        Buffer::Field(field) => Some((field, minke_proto::field(field).sides)),
        Buffer::Request(field) => Some((field, Sides::ToServer)),
        Buffer::Payload | Buffer::Header(_) | Buffer::Address(_) => None,
    }
}

/// The fields that a rule reads, the directions that it reads them from, and where it names them.
pub(crate) fn fields(rule: &Rule) -> impl Iterator<Item = (FieldId, Sides, Span)> {
    let buffers = rule.inspections.iter().map(|inspection| (inspection.buffer, inspection.span));
    let tested = rule.conditions.iter().filter_map(|condition| match condition.value {
        Condition::Field(field, _) | Condition::Custom(field, _) => {
            Some((Buffer::Field(field), condition.span))
        }
        _ => None,
    });
    buffers
        .chain(tested)
        .filter_map(|(buffer, span)| field_in(buffer).map(|(field, sides)| (field, sides, span)))
}

/// Whether a rule is tried on responses alone, and reads their requests' fields from there.
pub(crate) fn looks_back(rule: &Rule, needs: Traits) -> bool {
    rule.header.sight != Sight::Message
        && (!needs.allows(Direction::ToServer)
            || fields(rule).any(|(_, sides, _)| sides == Sides::ToClient))
}

/// `None` for a rule that reads nothing of a transaction.
pub(crate) fn habitat(rule: &Rule, needs: Traits) -> Result<Option<Habitat>, Refusal> {
    let mut protocols = match rule.header.protocol {
        HeaderProtocol::Application(protocols) => protocols,
        _ => ProtocolSet::ALL,
    };
    let mut directions = PerDirection(Direction::BOTH.map(|direction| needs.allows(direction)));
    let looks_back = looks_back(rule, needs);
    let is_about_transactions = |effect: &Effect| {
        matches!(effect, Effect::SkipRecord | Effect::StoreFiles(_) | Effect::TransactionBit(_))
    };
    let mut stage = rule
        .effects
        .iter()
        .any(|effect| is_about_transactions(&effect.value))
        .then_some(Stage::Head);
    let mut narrow = |span: Span, name: &str, keep: &dyn Fn(&minke_proto::Protocol) -> bool| {
        let kept = minke_proto::protocols()
            .iter()
            .filter(|known| protocols.contains(known.id) && keep(known));
        protocols = kept.map(|known| known.id).collect();
        if protocols.is_empty() {
            return Err((
                span,
                format!("`{name}` belongs to another protocol than the rest of the rule"),
            ));
        }
        Ok(())
    };
    for (id, sides, span) in fields(rule) {
        let field = minke_proto::field(id);
        let name = field.keyword.names[0];
        narrow(span, name, &|known| known.fields.iter().any(|field| field.id == id))?;
        if looks_back && sides == Sides::ToServer {
            directions[Direction::ToServer] = false;
            stage = stage.max(Some(Stage::Head));
            continue;
        }
        for direction in Direction::BOTH {
            directions[direction] &= sides.contains(direction);
        }
        if directions == PerDirection([false; 2]) {
            return Err((
                span,
                format!("`{name}` travels the other way than the rest of the rule"),
            ));
        }
        stage = stage.max(Some(field.stage));
    }
    for condition in &rule.conditions {
        if let Condition::ProtocolEvent(protocol, _) = condition.value {
            narrow(condition.span, "app-layer-event", &|known| known.id == protocol)?;
        }
        if matches!(condition.value, Condition::ProtocolEvent(..) | Condition::TransactionBit(..)) {
            stage = stage.max(Some(Stage::Head));
        }
    }
    if let Some(services) = rule.header.services {
        let named = minke_proto::protocols().iter().map(|known| known.id);
        protocols = named.filter(|&id| protocols.contains(id) && services.contains(id)).collect();
    }
    Ok(stage.map(|stage| Habitat { protocols, directions, stage }))
}

/// The scope of a rule that has no [`Habitat`].
pub(super) fn of_raw_rule(rule: &Rule) -> Scope {
    let stream = rule.conditions.iter().find_map(|condition| match condition.value {
        Condition::Flow(test) => test.stream,
        _ => None,
    });
    let only_payloads =
        rule.inspections.iter().all(|inspection| inspection.buffer == Buffer::Payload);
    if rule.inspections.is_empty()
        || !only_payloads
        || rule.header.protocol == HeaderProtocol::TcpPacket
        || stream == Some(false)
        || rule.conditions.iter().any(|condition| reads_packet(&condition.value))
    {
        Scope::Packet
    } else if stream == Some(true) {
        Scope::StreamOnly
    } else if rule.header.protocol != HeaderProtocol::TcpStream
        && rule.inspections.iter().any(is_anchored)
    {
        Scope::Anchored
    } else {
        Scope::Stream
    }
}

fn reads_packet(condition: &Condition) -> bool {
    matches!(
        condition,
        Condition::Packet(..)
            | Condition::TcpFlags(_)
            | Condition::FragmentBits(_)
            | Condition::IpOption(_)
            | Condition::PacketEvent(_)
            | Condition::Checksum { .. }
            | Condition::RpcCall(_)
    ) || matches!(condition, Condition::Flow(test) if test.defragmented == Some(true))
}

fn is_anchored(inspection: &Inspection) -> bool {
    inspection.steps.iter().enumerate().any(|(index, step)| match &step.value {
        Step::Content(content) => {
            let from_start = !content.relative || index == 0;
            content.at_end
                || (from_start
                    && (content.reach.is_some() || (content.skip.is_some() && !content.relative)))
        }
        Step::Size(_) => true,
        _ => false,
    })
}
