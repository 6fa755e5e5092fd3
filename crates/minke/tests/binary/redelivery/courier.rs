//! Delivers a conversation in a random one of the ways that give its receivers the same bytes.

use std::ops::Range;

use fastrand::Rng;
use minke_craft::{ACK, Connection, Datagram, PSH, Side};

use super::conversation::Conversation;

/// Less than a window.
const FLIGHT_BYTES: usize = 30_000;
const TUNNEL_ENDS: [&str; 2] = ["192.0.2.250", "192.0.2.251"];

pub fn deliver(conversation: &Conversation, random: &mut Rng) -> Vec<Vec<u8>> {
    let mut datagrams = if conversation.is_tcp {
        segments(conversation, random)
    } else {
        let end = |side: Side| conversation.ends[side as usize];
        conversation
            .turns
            .iter()
            .map(|(side, bytes)| Datagram::udp(end(*side), end(side.peer()), bytes))
            .collect()
    };
    for _ in 0..2 {
        match random.u8(..5) {
            0 => {
                datagrams =
                    datagrams.into_iter().flat_map(|whole| fragments(whole, random)).collect()
            }
            1 => {
                let kind = random.u8(..3);
                datagrams = datagrams.iter().map(|inner| tunnelled(inner, kind)).collect();
            }
            _ => {}
        }
    }
    datagrams.iter().map(Datagram::frame).collect()
}

fn segments(
    Conversation { ends: [client, server], turns, .. }: &Conversation,
    random: &mut Rng,
) -> Vec<Datagram> {
    let mut connection = Connection::new(client, server);
    connection.initial_sequences(random.u32(..), u32::MAX - random.u32(..200)).handshake();
    for (side, flight) in turns
        .iter()
        .flat_map(|(side, bytes)| bytes.chunks(FLIGHT_BYTES).map(|flight| (*side, flight)))
    {
        let origin = connection.sent(side);
        let mut send = |range: Range<usize>, lies: bool| {
            let bytes = Vec::from_iter(
                flight[range.clone()].iter().map(|byte| byte ^ if lies { 0xa5 } else { 0 }),
            );
            connection.segment(side, origin + range.start as i64, PSH | ACK, &bytes);
        };
        if flight.len() > 3 && random.u8(..4) == 0 {
            // Behind a hole, the default policies prefer a later segment only if it starts earlier.
            let start = random.usize(1..flight.len() - 1);
            let end = random.usize(start + 2..=flight.len().min(start + 100));
            [(start + 1, true), (start, false), (start, true)]
                .into_iter()
                .for_each(|(start, lies)| send(start..end, lies));
        }
        pieces(flight.len(), random).into_iter().for_each(|piece| send(piece, false));
        connection.acknowledge(side.peer());
    }
    connection.close().take_datagrams()
}

/// Ranges that cover `length` bytes: cut anywhere, and perhaps overlapping, repeated or out of order.
fn pieces(length: usize, random: &mut Rng) -> Vec<Range<usize>> {
    let longest = random.choice([2, 20, 100, 1460]).unwrap().max(length / 100);
    let (overlaps, repeats, mut pieces, mut start) =
        (random.u8(..3) == 0, random.u8(..3) == 0, Vec::new(), 0);
    while start < length {
        let end = length.min(start + random.usize(1..=longest));
        let piece = start - if overlaps { random.usize(..=start.min(longest)) } else { 0 }..end;
        pieces.extend(std::iter::repeat_n(piece, 1 + usize::from(repeats && random.bool())));
        start = end;
    }
    match random.u8(..4) {
        0 => random.shuffle(&mut pieces),
        1 => pieces.reverse(),
        _ => {}
    }
    pieces
}

fn fragments(whole: Datagram, random: &mut Rng) -> Vec<Datagram> {
    if whole.fragment.is_some() || whole.payload.len() <= 8 {
        return vec![whole];
    }
    let size = 8 * random.usize(1..whole.payload.len().div_ceil(8)).max(whole.payload.len() / 100);
    let mut fragments = Datagram { id: random.u32(..), ..whole }.fragments(size);
    random.shuffle(&mut fragments);
    if random.bool() {
        fragments.insert(0, fragments[random.usize(..fragments.len() - 1)].clone());
    }
    fragments
}

fn tunnelled(inner: &Datagram, kind: u8) -> Datagram {
    let ([from, to], is_v4) = (TUNNEL_ENDS, inner.source.is_ipv4());
    match kind {
        0 => Datagram::new(from, to, if is_v4 { 4 } else { 41 }, &inner.ip()),
        1 => Datagram::new(from, to, 47, &[&[0, 0], &inner.frame()[12..]].concat()),
        _ => Datagram::udp(
            format!("{from}:9"),
            format!("{to}:4789"),
            &[&[8, 0, 0, 0, 0, 0, 1, 0], &inner.frame()[..]].concat(),
        ),
    }
}
