//! Everything between the start of a frame and its IP header.

use minke_capture::LinkType;

use super::{Anomalies, Anomaly, Undecoded, array, be16, field, ipv4, ipv6, ppp, wireless};
use crate::Packet;

pub const ETHERNET_LENGTH: usize = 14;
pub const ETHER_TYPE_IPV4: u16 = 0x0800;
pub const ETHER_TYPE_PPP: u16 = 0x880b;
pub const ETHER_TYPE_ERSPAN: u16 = 0x88be;
const ETHER_TYPE_ARP: u16 = 0x0806;

/// More headers than this before the IP header raise an event. The packet is still decoded.
const USUAL_LAYERS: usize = 14;

/// The kind of header that comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// IP of the version that its first byte says.
    Ip,
    Ipv4,
    Ipv6,
    Ethernet,
    Vlan,
    VirtualNetworkTag,
    ProviderBackbone,
    FabricPath,
    ServiceHeader,
    Erspan,
    Mpls,
    LogicalLink,
    Ppp,
    Pppoe,
    PppoeDiscovery,
    CiscoHdlc,
    Loopback,
    LinuxCooked,
    LinuxCooked2,
    NetfilterLog,
    PerPacketInformation,
    Radiotap,
    Wireless,
}

impl Layer {
    pub fn of(link: LinkType) -> Option<Self> {
        Some(match link {
            LinkType::ETHERNET => Self::Ethernet,
            // Old files hold the system's own number for raw IP.
            LinkType::RAW | LinkType::IPV4 | LinkType::IPV6 | LinkType(12 | 14) => Self::Ip,
            LinkType::NULL | LinkType::LOOP => Self::Loopback,
            LinkType::PPP | LinkType::PPP_HDLC => Self::Ppp,
            LinkType::PPP_ETHER => Self::Pppoe,
            LinkType::C_HDLC => Self::CiscoHdlc,
            LinkType::LINUX_SLL => Self::LinuxCooked,
            LinkType::LINUX_SLL2 => Self::LinuxCooked2,
            LinkType::NFLOG => Self::NetfilterLog,
            LinkType::PPI => Self::PerPacketInformation,
            LinkType::IEEE802_11_RADIOTAP => Self::Radiotap,
            LinkType::IEEE802_11 => Self::Wireless,
            _ => return None,
        })
    }

    pub fn of_ether_type(ether_type: u16) -> Result<Self, Undecoded> {
        Ok(match ether_type {
            ETHER_TYPE_IPV4 => Self::Ipv4,
            0x86dd => Self::Ipv6,
            0x8100 | 0x88a8 | 0x9100 => Self::Vlan,
            0x8847 | 0x8848 => Self::Mpls,
            0x8863 => Self::PppoeDiscovery,
            0x8864 => Self::Pppoe,
            ETHER_TYPE_PPP => Self::Ppp,
            0x6558 => Self::Ethernet,
            ETHER_TYPE_ERSPAN | 0x22eb => Self::Erspan,
            0x8926 => Self::VirtualNetworkTag,
            0x88e7 => Self::ProviderBackbone,
            0x8903 => Self::FabricPath,
            0x894f => Self::ServiceHeader,
            // IEEE 802.3 has a length here.
            ..=1500 => Self::LogicalLink,
            _ => return Err(Undecoded::NotIp),
        })
    }
}

/// Steps over one header after another. Every step consumes bytes, so a walk is linear in the frame's length.
pub struct Walker<'a> {
    bytes: &'a [u8],
    at: usize,
    vlans: [u16; 3],
    anomalies: Anomalies,
}

impl<'a> Walker<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, vlans: [0; 3], anomalies: Anomalies::default() }
    }

    /// Walks from `layer` to an IP header, and decodes that.
    pub fn decode(mut self, mut layer: Layer) -> Result<Packet, Undecoded> {
        let mut layers = 0;
        let mut packet = loop {
            layer = match layer {
                Layer::Ipv4 => break ipv4::decode(self.bytes, self.at)?,
                Layer::Ipv6 => break ipv6::decode(self.bytes, self.at)?,
                Layer::Ip => self.ip_version().ok_or(Anomaly::RawInvalidIpVersion)?,
                Layer::Ethernet => {
                    self.typed_header::<ETHERNET_LENGTH>(12, Anomaly::EthernetPacketTooSmall)?
                }
                Layer::VirtualNetworkTag => {
                    self.tag::<6>(Anomaly::VntagHeaderTooSmall, Anomaly::VntagUnknownType)?
                }
                Layer::ProviderBackbone => {
                    self.typed_header::<18>(16, Anomaly::BackboneHeaderTooSmall)?
                }
                Layer::FabricPath => {
                    self.typed_header::<16>(14, Anomaly::FabricPathPacketTooSmall)?
                }
                Layer::CiscoHdlc => self.typed_header::<4>(2, Anomaly::CiscoHdlcPacketTooSmall)?,
                Layer::LinuxCooked => self.typed_header::<16>(14, Anomaly::SllPacketTooSmall)?,
                Layer::LinuxCooked2 => self.typed_header::<20>(0, Anomaly::SllPacketTooSmall)?,
                Layer::Vlan => self.vlan()?,
                Layer::ServiceHeader => self.service_header()?,
                Layer::Erspan => self.erspan()?,
                Layer::Mpls => self.mpls()?,
                Layer::LogicalLink => self.logical_link()?,
                Layer::Ppp => ppp::frame(&mut self)?,
                Layer::PppoeDiscovery => return Err(ppp::discovery(self.rest())),
                Layer::Pppoe => self.skip(6, Anomaly::PppoePacketTooSmall).and(Ok(Layer::Ppp))?,
                Layer::Loopback => self.loopback()?,
                Layer::NetfilterLog => self.netfilter_log()?,
                Layer::PerPacketInformation => wireless::per_packet_information(&mut self)?,
                Layer::Radiotap => wireless::radiotap(&mut self)?,
                Layer::Wireless => wireless::data_frame(&mut self)?,
            };
            layers += 1;
        };
        packet.vlans = self.vlans;
        packet.anomalies.extend(self.anomalies);
        packet.anomalies.insert_if(layers > USUAL_LAYERS, Anomaly::TooManyLayers);
        Ok(packet)
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    pub fn peek<const N: usize>(&self, too_small: Anomaly) -> Result<[u8; N], Anomaly> {
        array(self.bytes, self.at).ok_or(too_small)
    }

    pub fn skip(&mut self, length: usize, too_small: Anomaly) -> Result<(), Anomaly> {
        if length > self.rest().len() {
            return Err(too_small);
        }
        self.at += length;
        Ok(())
    }

    pub fn take<const N: usize>(&mut self, too_small: Anomaly) -> Result<[u8; N], Anomaly> {
        self.peek(too_small).inspect(|_| self.at += N)
    }

    /// Steps over a header of `N` bytes with an EtherType at `type_at`.
    fn typed_header<const N: usize>(
        &mut self,
        type_at: usize,
        too_small: Anomaly,
    ) -> Result<Layer, Undecoded> {
        Layer::of_ether_type(u16::from_be_bytes(field(&self.take::<N>(too_small)?, type_at)))
    }

    /// Steps over a tag of `N` bytes that ends with an EtherType.
    fn tag<const N: usize>(
        &mut self,
        too_small: Anomaly,
        unknown: Anomaly,
    ) -> Result<Layer, Undecoded> {
        match u16::from_be_bytes(field(&self.take::<N>(too_small)?, N - 2)) {
            ETHER_TYPE_ARP => Err(Undecoded::NotIp),
            ether_type => Layer::of_ether_type(ether_type).or(Err(Undecoded::Foreign(unknown))),
        }
    }

    fn ip_version(&self) -> Option<Layer> {
        match self.rest().first()? >> 4 {
            4 => Some(Layer::Ipv4),
            6 => Some(Layer::Ipv6),
            _ => None,
        }
    }

    fn note_vlan(&mut self, tag: [u8; 2]) {
        match self.vlans.iter_mut().find(|id| **id == 0) {
            Some(free) => *free = u16::from_be_bytes(tag) & 0x0fff,
            None => self.anomalies.insert(Anomaly::VlanTooManyLayers),
        }
    }

    fn vlan(&mut self) -> Result<Layer, Undecoded> {
        self.note_vlan(self.peek(Anomaly::VlanHeaderTooSmall)?);
        self.tag::<4>(Anomaly::VlanHeaderTooSmall, Anomaly::VlanUnknownType)
    }

    /// The network service header of RFC 8300.
    fn service_header(&mut self) -> Result<Layer, Undecoded> {
        let [_, words, _, next] = self.peek(Anomaly::NshHeaderTooSmall)?;
        self.skip(usize::from(words & 0x3f).max(2) * 4, Anomaly::NshHeaderTooSmall)?;
        match next {
            1 => Ok(Layer::Ipv4),
            2 => Ok(Layer::Ipv6),
            3 => Ok(Layer::Ethernet),
            4 => Ok(Layer::ServiceHeader),
            5 => Ok(Layer::Mpls),
            _ => Err(Undecoded::NotIp),
        }
    }

    /// ERSPAN types II and III. Type I has no header.
    fn erspan(&mut self) -> Result<Layer, Undecoded> {
        const TOO_SMALL: Anomaly = Anomaly::ErspanHeaderTooSmall;
        let header: [u8; 8] = self.take(TOO_SMALL)?;
        self.note_vlan(field(&header, 0));
        match header[0] >> 4 {
            1 => Ok(Layer::Ethernet),
            2 => {
                let [_, _, frame_type, flags] = self.take(TOO_SMALL)?;
                let has_platform_header = flags & 1 != 0;
                self.skip(if has_platform_header { 8 } else { 0 }, TOO_SMALL)?;
                Ok(if frame_type >> 2 & 0x1f == 2 { Layer::Ip } else { Layer::Ethernet })
            }
            _ => Err(Anomaly::ErspanUnsupportedVersion.into()),
        }
    }

    /// MPLS does not say what it carries, so the first four bits decide, as in RFC 4928.
    fn mpls(&mut self) -> Result<Layer, Undecoded> {
        const BOTTOM_OF_STACK: u32 = 0x100;
        let mut entry = 0;
        while entry & BOTTOM_OF_STACK == 0 {
            entry = u32::from_be_bytes(self.take(Anomaly::MplsHeaderTooSmall)?);
        }
        match entry >> 12 {
            1 => self.anomalies.insert(Anomaly::MplsRouterAlertLabel),
            3 => self.anomalies.insert(Anomaly::MplsImplicitNullLabel),
            4..15 => self.anomalies.insert(Anomaly::MplsReservedLabel),
            _ => {}
        }
        let [first, _, _, _] = self.peek(Anomaly::MplsPacketTooSmall)?;
        if first >> 4 == 0 {
            // A pseudowire's control word.
            self.at += 4;
            return Ok(Layer::Ethernet);
        }
        self.ip_version().ok_or(Undecoded::Foreign(Anomaly::MplsUnknownPayloadType))
    }

    /// IEEE 802.2, which carries IP under a SNAP header.
    fn logical_link(&mut self) -> Result<Layer, Undecoded> {
        match self.rest() {
            [0xaa, 0xaa, 3, 0, 0, 0 | 0xf8, ..] => {
                self.typed_header::<8>(6, Anomaly::EthernetPacketTooSmall)
            }
            _ => Err(Undecoded::NotIp),
        }
    }

    /// An address family, in the byte order and numbering of the system that captured it.
    fn loopback(&mut self) -> Result<Layer, Undecoded> {
        const UNSUPPORTED: Undecoded = Undecoded::Foreign(Anomaly::LoopbackUnsupportedType);
        let ([family, 0, 0, 0] | [0, 0, 0, family]) = self.take(Anomaly::LoopbackPacketTooSmall)?
        else {
            return Err(UNSUPPORTED);
        };
        match family {
            2 => Ok(Layer::Ipv4),
            10 | 23 | 24 | 26 | 28 | 30 => Ok(Layer::Ipv6),
            _ => Err(UNSUPPORTED),
        }
    }

    /// A list of attributes in the byte order of the system that captured it. One of them is the packet.
    fn netfilter_log(&mut self) -> Result<Layer, Undecoded> {
        const TOO_SMALL: Anomaly = Anomaly::NflogPacketTooSmall;
        const PAYLOAD: u16 = 9;
        self.skip(4, TOO_SMALL)?;
        // The first attribute is short, so the high byte of its length is the zero one.
        let big_endian = be16(self.rest(), 0).is_some_and(|length| length < 256);
        let number = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        while !self.rest().is_empty() {
            let header: [u8; 4] = self.take(TOO_SMALL)?;
            if number(field(&header, 2)) == PAYLOAD {
                return self.ip_version().ok_or(Undecoded::NotIp);
            }
            let length = usize::from(number(field(&header, 0))).next_multiple_of(4);
            self.skip(length.checked_sub(4).ok_or(TOO_SMALL)?, TOO_SMALL)?;
        }
        Err(Undecoded::NotIp)
    }
}
