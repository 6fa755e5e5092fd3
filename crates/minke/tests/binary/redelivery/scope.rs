//! The rules that are meant to notice how a connection is delivered.

use minke_rules::model::{Buffer, Condition, HeaderProtocol, Inspection, PacketNumber, Rule, Step};

/// Whether it reads a packet's headers or size, or counts from the start or end of a segment.
pub fn sees_packets(rule: &Rule) -> bool {
    let is_never_cut = rule.header.protocol == HeaderProtocol::Udp;
    let reads_packet = |condition: &Condition| match condition {
        Condition::Packet(PacketNumber::PayloadSize, _) => !is_never_cut,
        Condition::Flow(test) => test.stream == Some(false) || test.defragmented.is_some(),
        Condition::Packet(..)
        | Condition::TcpFlags(_)
        | Condition::FragmentBits(_)
        | Condition::IpOption(_) => true,
        Condition::PacketEvent(_)
        | Condition::RpcCall(_)
        | Condition::StreamSize(..)
        | Condition::FlowCount(..) => true,
        _ => false,
    };
    let sees_segment = |inspection: &Inspection| match inspection.buffer {
        Buffer::Payload => !is_never_cut && is_anchored(inspection),
        buffer => matches!(buffer, Buffer::Header(_)),
    };
    rule.inspections.is_empty()
        || rule.header.protocol == HeaderProtocol::TcpPacket
        || rule.conditions.iter().any(|condition| reads_packet(&condition.value))
        || rule.inspections.iter().any(sees_segment)
}

fn is_anchored(inspection: &Inspection) -> bool {
    inspection.steps.iter().enumerate().any(|(index, step)| match &step.value {
        Step::Content(content) => {
            content.at_end
                || (!content.relative || index == 0)
                    && (content.reach.is_some() || content.skip.is_some())
        }
        step => matches!(step, Step::Size(_)),
    })
}

/// Whether it reads only parts of HTTP that chunking and compressing leave as they are.
pub fn is_blind_to_codings(rule: &Rule) -> bool {
    const FIELDS: [&str; 9] = [
        "file.data",
        "http.request_body",
        "http.response_body",
        "http.uri",
        "http.method",
        "http.host",
        "http.user_agent",
        "http.stat_code",
        "http.content_type",
    ];
    let is_blind = |inspection: &Inspection| {
        FIELDS.iter().any(|name| {
            inspection.buffer == Buffer::Field(minke_proto::field_named(name).unwrap().id)
        })
    };
    rule.inspections.iter().all(is_blind)
        && rule.conditions.iter().all(|condition| matches!(condition.value, Condition::Flow(_)))
}
