/// What a frame starts with, as numbered in the IETF's registry of link types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkType(pub u16);

impl LinkType {
    /// Ethernet II and IEEE 802.3.
    pub const ETHERNET: Self = Self(1);
    /// An IPv4 or IPv6 header with nothing before it.
    pub const RAW: Self = Self(101);
}
