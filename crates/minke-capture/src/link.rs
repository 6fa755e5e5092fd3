/// What a frame starts with, as numbered in the IETF's registry of link types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkType(pub u16);

impl LinkType {
    /// BSD loopback: an address family in the host's byte order.
    pub const NULL: Self = Self(0);
    /// Ethernet II and IEEE 802.3.
    pub const ETHERNET: Self = Self(1);
    /// PPP.
    pub const PPP: Self = Self(9);
    /// PPP in HDLC framing.
    pub const PPP_HDLC: Self = Self(50);
    /// PPPoE without its Ethernet header.
    pub const PPP_ETHER: Self = Self(51);
    /// An IPv4 or IPv6 header with nothing before it.
    pub const RAW: Self = Self(101);
    /// Cisco HDLC.
    pub const C_HDLC: Self = Self(104);
    /// Wi-Fi.
    pub const IEEE802_11: Self = Self(105);
    /// OpenBSD loopback: a big-endian address family.
    pub const LOOP: Self = Self(108);
    /// Linux's cooked header, as in captures of the `any` interface.
    pub const LINUX_SLL: Self = Self(113);
    /// Wi-Fi after a radiotap header.
    pub const IEEE802_11_RADIOTAP: Self = Self(127);
    /// Per-packet information, which names the link type that follows.
    pub const PPI: Self = Self(192);
    /// An IPv4 header with nothing before it.
    pub const IPV4: Self = Self(228);
    /// An IPv6 header with nothing before it.
    pub const IPV6: Self = Self(229);
    /// Linux's netfilter log.
    pub const NFLOG: Self = Self(239);
    /// The second version of Linux's cooked header.
    pub const LINUX_SLL2: Self = Self(276);
}
