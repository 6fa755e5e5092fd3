//! The token of a session setup: NTLMSSP or Kerberos, bare or wrapped in SPNEGO.

use memchr::memmem;
use minke_net::Direction;

use super::fields::{Event, NTLMSSP_DOMAIN, NTLMSSP_USER};
use super::header::{Layout, push_narrowed};
use super::record::note;
use crate::Part;
use crate::kerberos::Ticket;

const NTLMSSP_SIGNATURE: &[u8] = b"NTLMSSP\0";
const CHALLENGE: u32 = 2;
const AUTHENTICATE: u32 = 3;
const CHALLENGE_SIZE: usize = 32;
const HAS_VERSION: u32 = 0x0200_0000;

/// The end of Kerberos' object identifier, and the id of a token that holds an AP-REQ.
const KERBEROS_PREFIX: &[u8] = b"\x12\x01\x02\x02\x01\x00";

pub(super) fn read(part: &mut Part, token: &[u8]) {
    if let Some(start) = memmem::find(token, NTLMSSP_SIGNATURE) {
        let message = &token[start..];
        let is_request = part.direction == Direction::ToServer;
        let is_sound = match message.u32_at(8) {
            Some(AUTHENTICATE) if is_request => authenticate(part, message).is_some(),
            Some(CHALLENGE) => message.len() >= CHALLENGE_SIZE,
            kind => kind.is_some(),
        };
        if !is_sound {
            part.raise(if is_request {
                Event::MalformedNtlmsspRequest
            } else {
                Event::MalformedNtlmsspResponse
            });
        }
    } else if let Some(start) = memmem::find(token, KERBEROS_PREFIX)
        && let Some(ticket) =
            Ticket::in_application_request(&token[start + KERBEROS_PREFIX.len()..])
    {
        part.note_bytes(note::REALM, ticket.realm);
        ticket.service.components().for_each(|name| part.note_bytes(note::SERVICE_NAME, name));
    }
}

fn authenticate(part: &mut Part, message: &[u8]) -> Option<()> {
    let mut previous = 0;
    for (at, key, field) in [
        (28, note::DOMAIN, Some(NTLMSSP_DOMAIN)),
        (36, note::USER, Some(NTLMSSP_USER)),
        (44, note::HOST, None),
    ] {
        let offset = message.u32_at(at + 4)?;
        let text = message.span(offset, message.u16_at(at)?)?;
        if !text.is_empty() && offset < std::mem::replace(&mut previous, offset) {
            part.raise(Event::UnusualNtlmsspOrder);
        }
        let range = part.write(|out| push_narrowed(out, text));
        part.note_text(key, range.clone());
        field.inspect(|&field| part.set(field, range));
    }
    if message.u32_at(60).is_some_and(|flags| flags & HAS_VERSION != 0) {
        message.u64_at(64).inspect(|&version| part.note_number(note::WINDOWS_VERSION, version));
    }
    Some(())
}
