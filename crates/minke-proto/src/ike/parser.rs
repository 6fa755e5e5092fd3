//! Each message's fields, and the strength of what it proposes.

use minke_net::Direction::{ToClient, ToServer};
use minke_rules::{FieldId, ProtocolId};

use super::fields::*;
use super::names::ATTRIBUTES;
use super::packet::{self, *};
use super::record::CHOSEN_NOTES;
use crate::messages::{Grammar, Ledger, Message, Next, offer};
use crate::text::{LOWER_HEX, push_hex};
use crate::{Context, Part, ids};

const AUTHENTICATION_HEADER: u8 = 2;

#[derive(Debug, Default)]
pub(super) struct Ike {
    /// What the server last chose for each of [`ATTRIBUTES`]. Later records repeat it.
    chosen: [Option<u32>; ATTRIBUTES.len()],
}

impl Grammar for Ike {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::IKE;

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let packet = Packet::read(message.bytes).ok_or(Event::MalformedData);
        ledger.take_whole(context, message, packet, |context, part, packet| {
            self.fill(context, part, packet)
        })
    }
}

impl Ike {
    fn fill(&mut self, context: &Context, part: &mut Part, packet: &Packet<'_>) {
        match part.direction {
            ToServer => offer_hex(context, part, INITIATOR, packet.initiator),
            ToClient => offer_hex(context, part, RESPONDER, packet.responder),
        }
        part.set_number(EXCHANGE, packet.exchange.into());
        if !packet.is_encrypted() {
            let mut payloads = packet.payloads.clone();
            for (kind, content) in &mut payloads {
                self.read_payload(context, part, kind, content);
            }
            if payloads.next != 0 {
                part.raise(Event::MalformedData);
            } else if packet.major_version == 1 && !payloads.rest.is_empty() {
                part.raise(Event::PayloadExtraData);
            }
        }
        for (key, value) in (CHOSEN_NOTES..).zip(self.chosen) {
            value.into_iter().for_each(|value| part.note_number(key, value.into()));
        }
    }

    fn read_payload(&mut self, context: &Context, part: &mut Part, kind: u8, content: &[u8]) {
        match (kind, part.direction) {
            (V1_ASSOCIATION, ToClient) => {
                let mut transforms = packet::v1_transforms(content);
                self.choose(part, transforms.next().into_iter().flatten());
                if transforms.next().is_some() {
                    part.raise(Event::MultipleServerProposal);
                }
            }
            (V1_KEY_EXCHANGE, _) => {
                offer(context, part, KEY_EXCHANGE, content);
                part.set_number(KEY_EXCHANGE_LENGTH, content.len() as u64);
            }
            (V1_NONCE, _) => {
                offer(context, part, NONCE, content);
                part.set_number(NONCE_LENGTH, content.len() as u64);
            }
            (V1_VENDOR, ToServer) => offer_hex(context, part, VENDOR, content),
            (V2_ASSOCIATION, direction) => {
                for proposal in packet::proposals(content) {
                    judge(part, &proposal);
                    if direction == ToClient {
                        let transforms = proposal.transforms.map(|(_, transform)| transform);
                        self.choose(part, transforms.filter_map(Attribute::of_transform));
                    }
                }
            }
            _ => {}
        }
    }

    fn choose(&mut self, part: &mut Part, attributes: impl Iterator<Item = Attribute>) {
        self.chosen = Default::default();
        for attribute in attributes {
            part.set_number(CHOSEN, attribute.packed());
            if let Some(index) = ATTRIBUTES.iter().position(|known| known.kind == attribute.kind) {
                self.chosen[index] = Some(attribute.value);
            }
        }
    }
}

fn offer_hex(context: &Context, part: &mut Part, field: FieldId, bytes: &[u8]) {
    if context.wants(field) {
        part.set_with(field, |out| push_hex(out, bytes, LOWER_HEX, b""));
    }
}

/// Raises an event for each weakness in a proposal of version 2. The numbers are IANA's.
fn judge(part: &mut Part, proposal: &Proposal<'_>) {
    let (mut has_group, mut has_integrity) = (false, false);
    for (_, transform) in proposal.transforms.clone() {
        let Some(Attribute { kind, value }) = Attribute::of_transform(transform) else {
            part.raise(Event::UnknownProposal);
            continue;
        };
        has_group |= kind == GROUP;
        // CCM, GCM and ChaCha20-Poly1305 protect integrity themselves.
        has_integrity |= matches!((kind, value), (AUTHENTICATION, 1..) | (ENCRYPTION, 14..=16 | 18..=20 | 25..=28));
        part.raise(match (kind, value) {
            // DES, 3DES and their contemporaries, and no cipher at all.
            (ENCRYPTION, 1..=9 | 11) => Event::WeakEncryption,
            (RANDOM_FUNCTION | GROUP, 0) => Event::InvalidProposal,
            // MD5 and SHA-1.
            (RANDOM_FUNCTION, 1 | 2) => Event::WeakRandomFunction,
            (AUTHENTICATION, 1..=7) => Event::WeakIntegrity,
            // Moduli of fewer than 2,048 bits.
            (GROUP, 1 | 2 | 5 | 22) => Event::WeakGroup,
            _ => continue,
        });
    }
    if !has_group {
        part.raise(Event::NoGroup);
    }
    if !has_integrity {
        part.raise(Event::NoIntegrity);
    }
    if proposal.protocol == AUTHENTICATION_HEADER {
        part.raise(Event::NoEncryption);
    }
}
