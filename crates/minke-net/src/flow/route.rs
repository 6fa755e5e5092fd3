//! Which packets must meet in one flow table.

use super::key::{Key, fold};
use crate::packet::protocol::TCP;
use crate::{Address, IpVersion, Packet, Transport};

const ICMP_UNREACHABLE: u8 = 3;

impl Packet {
    /// The packet that this one says could not be delivered, in whose flow it is judged.
    pub fn undelivered(&self, bytes: &[u8]) -> Option<Self> {
        match (self.version, self.transport) {
            (IpVersion::V4, Transport::Icmp { kind: ICMP_UNREACHABLE, .. }) => self.quoted(bytes),
            _ => None,
        }
    }

    /// A hash that is the same for every packet of a flow, and on every run. Its high bits are the
    /// good ones. `None` if the packet belongs to no flow.
    ///
    /// TCP's ports are left out, so that a connection meets the one that announced it, as in FTP.
    #[inline]
    pub fn route(&self, bytes: &[u8]) -> Option<u64> {
        match self.transport {
            Transport::Tcp(_) | Transport::Udp => Some(self.own_route()),
            _ if Key::ports_of(self).is_some() => Some(self.own_route()),
            _ => self.undelivered(bytes).map(|quoted| quoted.own_route()),
        }
    }

    #[inline]
    fn own_route(&self) -> u64 {
        let end = |address: Address, port: u16| {
            let port = if self.protocol == TCP { 0 } else { u64::from(port) };
            mix(((address.0 >> 64) as u64).rotate_left(17) ^ address.0 as u64 ^ port << 48)
        };
        mix(end(self.source, self.source_port)
            .wrapping_add(end(self.destination, self.destination_port)))
    }
}

#[inline]
fn mix(word: u64) -> u64 {
    fold(word, 0x9e37_79b9_7f4a_7c15)
}
