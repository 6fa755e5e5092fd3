//! Pairing packets with their acknowledgements, and filling their fields.

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::fields::*;
use super::packet::{self, Body, Content, Header, Kind};
use super::record::VERSION_NOTE;
use crate::framer::Length;
use crate::messages::{Grammar, Ledger, MESSAGE_NOTE, Message, Next, offer};
use crate::{Context, Part, ids};

#[derive(Debug, Default)]
pub(super) struct Session {
    version: u8,
    is_connected: bool,
    /// Whether packets may have gone unseen, so that their absence proves nothing.
    has_holes: bool,
}

/// The packet that an open transaction needs next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Awaited {
    kind: Kind,
    message_id: Option<u16>,
    /// The way that the transaction's first packet travelled.
    origin: Direction,
}

impl Grammar for Session {
    type Pending = Awaited;
    const PROTOCOL: ProtocolId = ids::MQTT;
    const MESSAGE_LIMIT: usize = 1 << 20;
    const HEADER_SIZE: usize = packet::LONGEST_HEADER;

    fn measure(&self, _: Direction, front: &[u8]) -> Length {
        packet::measure(front)
    }

    fn fault(_: &[u8]) -> Option<u16> {
        Some(Event::MalformedTraffic.into())
    }

    fn interrupt(&mut self, _: &mut Context, _: Direction) {
        self.has_holes = true;
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<Awaited>,
        message: Message<'_>,
    ) -> Next {
        let Message { direction, bytes: packet, is_whole } = message;
        let Some((header, bytes)) = packet::split_header(packet) else { return Next::Message };
        let front = &packet[..packet.len() - bytes.len()];
        for (frame, bytes) in [(PACKET_FRAME, packet), (HEADER_FRAME, front), (BODY_FRAME, bytes)] {
            if !bytes.is_empty() {
                context.frame(ids::MQTT, direction, frame, bytes);
            }
        }
        let body = Body::read(header, bytes, self.version);
        if body.is_none() && is_whole {
            ledger.report(context, direction, Event::MalformedTraffic);
            return Next::Message;
        }
        let message_id = body.as_ref().and_then(|body| body.message_id);
        let (mut part, sequel) = self.place(context, ledger, direction, header, message_id);
        part.note_bytes(MESSAGE_NOTE, packet);
        part.note_number(VERSION_NOTE, self.version.into());
        part.set_number(TYPE, header.kind as u64);
        if let Some(body) = body {
            self.fill(context, &mut part, body.content);
        }
        if part.direction == Direction::ToServer {
            part.set_number(FLAGS, header.flags.into());
            part.set_number(QUALITY, header.quality().into());
            part.set_number(VERSION, self.version.into());
        }
        match sequel {
            Some(kind) => {
                if ledger.is_full(context) {
                    part.raise(Event::TooManyTransactions);
                }
                let awaited = Awaited { kind, message_id, origin: part.direction };
                ledger.suspend(context, part, awaited);
            }
            None => ledger.complete(context, part),
        }
        Next::Message
    }
}

impl Session {
    /// A part in the transaction that a packet belongs to, and the packet that must follow it.
    fn place(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<Awaited>,
        direction: Direction,
        header: Header,
        message_id: Option<u16>,
    ) -> (Part, Option<Kind>) {
        let Header { kind, .. } = header;
        let orphan_event = orphan_event(kind);
        // Each side numbers its own packets.
        let origin = if kind == Kind::PublishRelease { direction } else { direction.opposite() };
        let is_answered = |awaited: &Awaited| {
            (awaited.kind, awaited.message_id, awaited.origin) == (kind, message_id, origin)
        };
        if let Some((part, _)) =
            orphan_event.and_then(|_| ledger.resume(context, origin, is_answered))
        {
            self.is_connected |= kind == Kind::ConnectAck;
            return (part, sequel(header));
        }
        let event = match kind {
            Kind::Unassigned => Some(Event::UnassignedType),
            Kind::Connect => self.is_connected.then_some(Event::DoubleConnect),
            Kind::ConnectAck => orphan_event,
            // Enhanced authentication comes before the `CONNACK`.
            Kind::Authenticate => None,
            _ if !self.is_connected => Some(Event::UnintroducedMessage),
            Kind::Publish | Kind::Subscribe | Kind::Unsubscribe if header.quality() == 3 => {
                Some(Event::InvalidQuality)
            }
            Kind::Publish if header.quality() > 0 && message_id.is_none() => {
                Some(Event::MissingMessageId)
            }
            _ => orphan_event.filter(|_| !self.has_holes),
        };
        if kind == Kind::ConnectAck {
            (self.is_connected, self.has_holes) = (true, true);
        }
        let mut part = ledger.begin(context, direction);
        event.into_iter().for_each(|event| part.raise(event));
        (part, sequel(header).filter(|_| event.or(orphan_event).is_none()))
    }

    fn fill(&mut self, context: &Context, part: &mut Part, content: Content<'_>) {
        match content {
            Content::Connect(connect) => {
                // A bridge sets the top bit.
                self.version = connect.version & 0x7f;
                part.set_number(CONNECT_FLAGS, connect.flags.into());
                let will = connect.will.as_ref();
                for (field, value) in [
                    (PROTOCOL_NAME, Some(connect.protocol_name)),
                    (CLIENT_ID, Some(connect.client_id)),
                    (USER_NAME, connect.user_name),
                    (PASSWORD, connect.password),
                    (WILL_TOPIC, will.map(|will| will.topic)),
                    (WILL_MESSAGE, will.map(|will| will.message)),
                ] {
                    value.into_iter().for_each(|value| offer(context, part, field, value));
                }
            }
            Content::ConnectAck { session_present, code } => {
                part.set_number(SESSION_PRESENT, session_present.into());
                part.set_number(REASON, code.into());
            }
            Content::Publish { topic, message } => {
                offer(context, part, PUBLISH_TOPIC, topic);
                offer(context, part, PUBLISH_MESSAGE, message);
            }
            Content::Filters(filters) => {
                let field = if filters.have_options { SUBSCRIBE_TOPIC } else { UNSUBSCRIBE_TOPIC };
                filters.for_each(|(topic, _)| offer(context, part, field, topic));
            }
            Content::Codes(codes) => {
                let mut seen = [false; 256];
                for &code in codes {
                    if !std::mem::replace(&mut seen[usize::from(code)], true) {
                        part.set_number(REASON, code.into());
                    }
                }
            }
            Content::Reason(code) => {
                code.into_iter().for_each(|code| part.set_number(REASON, code.into()))
            }
        }
    }
}

/// For an acknowledgement, what it means if nothing awaits it.
fn orphan_event(kind: Kind) -> Option<Event> {
    use Kind::*;
    match kind {
        ConnectAck => Some(Event::MissingConnect),
        PublishAck | PublishReceived | PublishRelease | PublishComplete => {
            Some(Event::MissingPublish)
        }
        SubscribeAck => Some(Event::MissingSubscribe),
        UnsubscribeAck => Some(Event::MissingUnsubscribe),
        _ => None,
    }
}

fn sequel(header: Header) -> Option<Kind> {
    use Kind::*;
    Some(match (header.kind, header.quality()) {
        (Connect, _) => ConnectAck,
        (Publish, 1) => PublishAck,
        (Publish, 2) => PublishReceived,
        (PublishReceived, _) => PublishRelease,
        (PublishRelease, _) => PublishComplete,
        (Subscribe, _) => SubscribeAck,
        (Unsubscribe, _) => UnsubscribeAck,
        _ => return None,
    })
}
