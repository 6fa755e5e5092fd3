//! Tells the ends of a rejected packet so: by a reset for TCP, and otherwise by an ICMP error.

use std::net::SocketAddr;

use minke_capture::live::Outlet;
use minke_craft::{ACK, Datagram, RST, TcpHeader};
use minke_net::{IpVersion, Packet, TcpFlags, Transport};

use crate::round::Round;

/// How much of a packet an ICMP error quotes.
const QUOTED: usize = 128;

/// Sends what the round's verdicts ask for, and says how many packets went. Tunnels get none.
pub(super) fn answer(round: &Round, outlet: &mut Outlet) -> u64 {
    let mut sent = 0;
    for arrival in round
        .arrivals
        .iter()
        .filter(|arrival| arrival.tunnel.is_none() && arrival.datagram.is_none())
    {
        let Some(packet) = arrival.packet.as_ref().filter(|packet| packet.inner.is_none()) else {
            continue;
        };
        let (index, link_length) = (arrival.frame as usize, packet.network_header.start as usize);
        for (is_wanted, to_sender) in round.batch.rejections(index).into_iter().zip([true, false]) {
            if let Some(refusal) =
                is_wanted.then(|| refusal(packet, round.bytes_of(arrival), to_sender)).flatten()
            {
                let frame = (&round.batch, index, link_length);
                sent +=
                    u64::from(outlet.inject(frame, to_sender, refusal.destination, &refusal.ip()));
            }
        }
    }
    sent
}

fn refusal(packet: &Packet, bytes: &[u8], to_sender: bool) -> Option<Datagram> {
    let sender = SocketAddr::new(packet.source.to_ip(packet.version), packet.source_port);
    let receiver =
        SocketAddr::new(packet.destination.to_ip(packet.version), packet.destination_port);
    match packet.transport {
        // RFC 9293, section 3.5.2: a reset is never answered, and must carry the number that is expected.
        Transport::Tcp(tcp) if !tcp.flags.contains(TcpFlags::RST) => {
            let controls = [TcpFlags::SYN, TcpFlags::FIN]
                .into_iter()
                .filter(|&flag| tcp.flags.contains(flag))
                .count();
            let end = tcp.sequence.wrapping_add((packet.payload.len() + controls) as u32);
            let (from, to, sequence, acknowledgement) = match to_sender {
                true => (receiver, sender, tcp.acknowledgement, end),
                false => (sender, receiver, tcp.sequence, tcp.acknowledgement),
            };
            let header = TcpHeader {
                sequence,
                acknowledgement,
                flags: RST | ACK,
                window: 0,
                ..TcpHeader::default()
            };
            Some(Datagram::tcp(from, to, &header, &[]))
        }
        Transport::Udp | Transport::Sctp if to_sender && !receiver.ip().is_multicast() => {
            let whole = &bytes[packet.network_header.start as usize..packet.payload.end as usize];
            let quoted = &whole[..whole.len().min(QUOTED)];
            // "Administratively prohibited", in each version.
            let (kind, code) = if packet.version == IpVersion::V4 { (3, 10) } else { (1, 1) };
            Some(Datagram::icmp(receiver.ip(), sender.ip(), kind, code, [0; 4], quoted))
        }
        _ => None,
    }
}
