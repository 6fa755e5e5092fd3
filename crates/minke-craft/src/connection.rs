//! A scripted TCP connection.

use std::fmt::Display;
use std::net::SocketAddr;

use crate::transport::endpoint;
use crate::{ACK, Datagram, FIN, PSH, RST, SYN, TcpHeader};

/// One end of a [`Connection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The end that opens it.
    Client,
    /// The end that accepts it.
    Server,
}

impl Side {
    /// The other end.
    pub const fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

#[derive(Clone, Debug)]
struct End {
    address: SocketAddr,
    initial_sequence: u32,
    /// The offset of the next byte to send; a FIN counts as one.
    sent: i64,
}

impl End {
    fn sequence_at(&self, offset: i64) -> u32 {
        self.initial_sequence.wrapping_add(1).wrapping_add(offset as u32)
    }
}

/// Plays both ends of a TCP connection and collects what they send. Offset 0 is a side's first byte of data.
#[derive(Clone, Debug)]
pub struct Connection {
    ends: [End; 2],
    segment_size: usize,
    vlans: Vec<u16>,
    datagrams: Vec<Datagram>,
}

impl Connection {
    /// A connection on which nothing has been sent. Endpoints are [`SocketAddr`]s or text.
    pub fn new(client: impl Display, server: impl Display) -> Self {
        let end = |address, initial_sequence| End { address, initial_sequence, sent: 0 };
        Self {
            ends: [end(endpoint(client), 1000), end(endpoint(server), 5000)],
            segment_size: 1460,
            vlans: Vec::new(),
            datagrams: Vec::new(),
        }
    }

    /// Sets the sequence numbers of the two SYNs, which are 1000 and 5000 otherwise.
    pub fn initial_sequences(&mut self, client: u32, server: u32) -> &mut Self {
        self.ends[0].initial_sequence = client;
        self.ends[1].initial_sequence = server;
        self
    }

    /// Sets the most bytes that [`send`](Self::send) puts in a segment, which is 1460 otherwise.
    pub fn segment_size(&mut self, bytes: usize) -> &mut Self {
        self.segment_size = bytes;
        self
    }

    /// Tags later frames with `vlans`, outermost first.
    pub fn vlans(&mut self, vlans: &[u16]) -> &mut Self {
        self.vlans = vlans.to_vec();
        self
    }

    /// Sends SYN, SYN-ACK and ACK.
    pub fn handshake(&mut self) -> &mut Self {
        self.segment(Side::Client, -1, SYN, &[])
            .segment(Side::Server, -1, SYN | ACK, &[])
            .acknowledge(Side::Client)
    }

    /// Sends `bytes` in order. The peer acknowledges the last segment, and others before its window fills.
    pub fn send(&mut self, from: Side, bytes: &[u8]) -> &mut Self {
        for flight in bytes.chunks(self.segment_size * (32 * 1024 / self.segment_size).max(1)) {
            for piece in flight.chunks(self.segment_size) {
                self.segment(from, self.sent(from), PSH | ACK, piece);
            }
            self.acknowledge(from.peer());
        }
        self
    }

    /// Sends one segment at any offset, and no answer. Later segments continue after the furthest byte sent.
    pub fn segment(&mut self, from: Side, offset: i64, flags: u8, bytes: &[u8]) -> &mut Self {
        self.inject(from, &self.header(from, offset, flags), bytes);
        let end =
            offset + bytes.len() as i64 + i64::from(flags & SYN != 0) + i64::from(flags & FIN != 0);
        self.ends[from as usize].sent = self.sent(from).max(end);
        self
    }

    /// The header that [`segment`](Self::segment) would send, to change and [`inject`](Self::inject).
    pub fn header(&self, from: Side, offset: i64, flags: u8) -> TcpHeader {
        let peer = &self.ends[from.peer() as usize];
        let acknowledgement = if flags & ACK != 0 { peer.sequence_at(peer.sent) } else { 0 };
        TcpHeader {
            sequence: self.ends[from as usize].sequence_at(offset),
            acknowledgement,
            flags,
            ..TcpHeader::default()
        }
    }

    /// Sends a segment that neither end takes into account.
    pub fn inject(&mut self, from: Side, header: &TcpHeader, bytes: &[u8]) -> &mut Self {
        let [source, destination] =
            [from, from.peer()].map(|side| self.ends[side as usize].address);
        self.datagrams.push(Datagram {
            vlans: self.vlans.clone(),
            ..Datagram::tcp_between(source, destination, header, bytes)
        });
        self
    }

    /// Acknowledges all that the peer has sent.
    pub fn acknowledge(&mut self, from: Side) -> &mut Self {
        self.segment(from, self.sent(from), ACK, &[])
    }

    /// Sends a FIN each way, the client's first, and the last ACK.
    pub fn close(&mut self) -> &mut Self {
        for side in [Side::Client, Side::Server] {
            self.segment(side, self.sent(side), FIN | ACK, &[]);
        }
        self.acknowledge(Side::Client)
    }

    /// Aborts the connection.
    pub fn reset(&mut self, from: Side) -> &mut Self {
        self.segment(from, self.sent(from), RST | ACK, &[])
    }

    /// The offset of the next byte that `side` would send.
    pub fn sent(&self, side: Side) -> i64 {
        self.ends[side as usize].sent
    }

    /// Takes what was sent since the last take.
    pub fn take_datagrams(&mut self) -> Vec<Datagram> {
        std::mem::take(&mut self.datagrams)
    }

    /// Takes what was sent since the last take, as Ethernet frames.
    pub fn take_frames(&mut self) -> Vec<Vec<u8>> {
        self.take_datagrams().iter().map(Datagram::frame).collect()
    }
}
