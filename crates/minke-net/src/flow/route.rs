//! Which packets must meet in one flow table.

use super::key::Key;
use crate::packet::protocol::TCP;
use crate::{Direction, IpVersion, Packet, Transport};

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
        let key = Key::of(self).or_else(|| Key::of(&self.undelivered(bytes)?))?;
        let [one, other] = Direction::BOTH.map(|direction| {
            let (address, port) = key.sender(direction);
            let port = if key.protocol == TCP { 0 } else { u64::from(port) };
            mix(mix((address.0 >> 64) as u64 ^ port) ^ address.0 as u64)
        });
        Some(mix(one.wrapping_add(other)))
    }
}

fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
