//! Following a connection until it is encrypted: by RDP itself, or by TLS.

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::packet::{Packet, TPKT_VERSION};
use crate::framer::{Framed, Framer, Length};
use crate::messages::{Grammar, Ledger, MESSAGE_NOTE, Message, Next};
use crate::{Context, ids};

const TLS_HANDSHAKE: u8 = 22;
const TLS_HEADER_SIZE: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Rdp {
    /// The server's TLS handshake messages, which may span records.
    handshake: Framer,
}

impl Grammar for Rdp {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::RDP;

    fn measure(&self, _: Direction, front: &[u8]) -> Length {
        let length = |high, low| u64::from(u16::from_be_bytes([high, low]));
        match *front {
            [TPKT_VERSION, _, high, low, ..] => Length::Is(length(high, low).max(4)),
            [TLS_HANDSHAKE, _, _, high, low, ..] => {
                Length::Is(TLS_HEADER_SIZE as u64 + length(high, low))
            }
            [] | [TPKT_VERSION | TLS_HANDSHAKE, ..] => Length::Unknown,
            // Ciphertext, of which one byte tells enough.
            _ => Length::Is(1),
        }
    }

    fn interrupt(&mut self, context: &mut Context, direction: Direction) {
        if direction == Direction::ToClient {
            self.handshake.reset(context);
        }
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        match (message.bytes, message.direction) {
            ([TPKT_VERSION, ..], direction) => log(context, ledger, direction, message.bytes),
            ([TLS_HANDSHAKE, ..], Direction::ToServer) => Next::Continuation,
            ([TLS_HANDSHAKE, _, _, _, _, content @ ..], _) => {
                self.read_handshake(context, ledger, content)
            }
            _ => Next::Nothing,
        }
    }
}

impl Rdp {
    fn read_handshake(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        mut bytes: &[u8],
    ) -> Next {
        let measure = |front: &[u8]| match *front {
            [_, a, b, c, ..] => Length::Is(4 + u64::from(u32::from_be_bytes([0, a, b, c]))),
            _ => Length::Unknown,
        };
        while let Some(Framed::Whole(message) | Framed::Front(message)) =
            self.handshake.next(context, &mut bytes, Self::MESSAGE_LIMIT, measure)
        {
            if let Some(Packet::Certificates(_)) = Packet::read(&message) {
                return log(context, ledger, Direction::ToClient, &message);
            }
        }
        Next::Continuation
    }
}

fn log(
    context: &mut Context,
    ledger: &mut Ledger<()>,
    direction: Direction,
    message: &[u8],
) -> Next {
    let Some(packet) = Packet::read(message) else { return Next::Message };
    let mut part = ledger.begin(context, direction);
    part.note_bytes(MESSAGE_NOTE, message);
    ledger.complete(context, part);
    match packet {
        Packet::ConnectResponse | Packet::Certificates(_) => Next::Nothing,
        _ => Next::Message,
    }
}
