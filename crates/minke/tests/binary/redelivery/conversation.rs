//! Who says what in each connection of a generated capture.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use minke_capture::{Batch, Capture};
use minke_craft::Side;
use minke_net::{TcpFlags, Transport};

#[derive(Clone)]
pub struct Conversation {
    pub start: Duration,
    pub is_tcp: bool,
    /// The client, then the server.
    pub ends: [SocketAddr; 2],
    pub turns: Vec<(Side, Vec<u8>)>,
}

pub fn in_order(mut ends: [SocketAddr; 2]) -> [SocketAddr; 2] {
    ends.sort();
    ends
}

impl Conversation {
    pub fn key(&self) -> [SocketAddr; 2] {
        in_order(self.ends)
    }

    /// Those on UDP, and those on TCP with a handshake. The generator writes one after the other, each in order.
    pub fn all_in(capture: &Path) -> Vec<Self> {
        let (mut capture, mut batch, mut all) =
            (Capture::open(capture).unwrap(), Batch::default(), Vec::<(Self, bool)>::new());
        while capture.fill(&mut batch).unwrap() {
            for frame in batch.frames() {
                let packet = minke_net::decode(frame.link, batch.bytes_of(frame)).unwrap();
                let flags = match packet.transport {
                    Transport::Tcp(tcp) => Some(tcp.flags),
                    Transport::Udp => None,
                    _ => continue,
                };
                let ends = [
                    (packet.source, packet.source_port),
                    (packet.destination, packet.destination_port),
                ];
                let ends = ends
                    .map(|(address, port)| SocketAddr::new(address.to_ip(packet.version), port));
                if flags == Some(TcpFlags::SYN)
                    || all.last().is_none_or(|(last, _)| last.key() != in_order(ends))
                {
                    let start = Duration::from_nanos(frame.time.nanos());
                    all.push((
                        Self { start, is_tcp: flags.is_some(), ends, turns: Vec::new() },
                        flags.is_none(),
                    ));
                }
                let ((latest, is_whole), payload) =
                    (all.last_mut().unwrap(), packet.payload.of(batch.bytes_of(frame)));
                *is_whole |= flags.is_some_and(|flags| flags.contains(TcpFlags::FIN));
                let side = if ends == latest.ends { Side::Client } else { Side::Server };
                match latest.turns.last_mut() {
                    Some((speaker, bytes)) if latest.is_tcp && *speaker == side => {
                        bytes.extend(payload)
                    }
                    _ if latest.is_tcp && payload.is_empty() => {}
                    _ => latest.turns.push((side, payload.into())),
                }
            }
        }
        all.into_iter()
            .filter_map(|(conversation, is_whole)| is_whole.then_some(conversation))
            .collect()
    }
}
