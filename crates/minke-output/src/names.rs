//! Addresses and IP protocols, spelled as in Suricata's logs.

use minke_net::{Address, IpVersion};

use crate::json::{hex, push_number};

/// IPv6 addresses are written in full, so that equal addresses are equal strings in every log.
pub(crate) fn push_address(out: &mut Vec<u8>, address: Address, version: IpVersion) {
    match version {
        IpVersion::V4 => {
            for octet in (address.0 as u32).to_be_bytes() {
                push_number(out, octet);
                out.push(b'.');
            }
        }
        IpVersion::V6 => {
            for &[high, low] in address.0.to_be_bytes().as_chunks().0 {
                let ([a, b], [c, d]) = (hex(high), hex(low));
                out.extend_from_slice(&[a, b, c, d, b':']);
            }
        }
    }
    out.pop();
}

/// A protocol's name, or else `unnamed_prefix` and its number.
pub(crate) fn push_protocol(out: &mut Vec<u8>, protocol: u8, unnamed_prefix: &str) {
    match PROTOCOL_NAMES.get(usize::from(protocol)) {
        Some(name) => out.extend_from_slice(name.as_bytes()),
        None => {
            out.extend_from_slice(unnamed_prefix.as_bytes());
            push_number(out, protocol);
        }
    }
}

/// The names of IANA's protocol numbers, from 0.
#[rustfmt::skip]
const PROTOCOL_NAMES: &[&str] = &[
    "HOPOPT", "ICMP", "IGMP", "GGP", "IP-in-IP", "ST", "TCP", "CBT", "EGP", "IGP", "BBN-RCC-MON",
    "NVP-II", "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP", "MUX", "DCN-MEAS", "HMP", "PRM",
    "XNS-IDP", "TRUNK-1", "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP", "ISO-TP4", "NETBLT",
    "MFE-NSP", "MERIT-INP", "DCCP", "3PC", "IDPR", "XTP", "DDP", "IDPR-CMTP", "TP++", "IL", "IPv6",
    "SDRP", "IPv6-Route", "IPv6-Frag", "IDRP", "RSVP", "GRE", "DSR", "BNA", "ESP", "AH", "I-NLSP",
    "SwIPe", "NARP", "MOBILE", "TLSP", "SKIP", "IPv6-ICMP", "IPv6-NoNxt", "IPv6-Opts", "Any",
    "CFTP", "Any", "SAT-EXPAK", "KRYPTOLAN", "RVD", "IPPC", "Any", "SAT-MON", "VISA", "IPCU",
    "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND", "WB-MON", "WB-EXPAK", "ISO-IP", "VMTP",
    "SECURE-VMTP", "VINES", "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP", "OSPF", "Sprite-RPC",
    "LARP", "MTP", "AX.25", "OS", "MICP", "SCC-SP", "ETHERIP", "ENCAP", "Any", "GMTP", "IFMP",
    "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N", "IPComp", "SNP", "Compaq-Peer", "IPX-in-IP",
    "VRRP", "PGM", "Any", "L2TP", "DDX", "IATP", "STP", "SRP", "UTI", "SMP", "SM", "PTP", "IS-IS",
    "FIRE", "CRTP", "CRUDP", "SSCOPMCE", "IPLT", "SPS", "PIPE", "SCTP", "FC", "RSVP-E2E-IGNORE",
    "Mobility", "UDPLite", "MPLS-in-IP", "manet", "HIP", "Shim6", "WESP", "ROHC", "Ethernet",
];
