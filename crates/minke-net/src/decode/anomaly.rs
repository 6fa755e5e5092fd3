//! The faults that decoding can find, under the names that `decode-event` gives them.

use std::fmt;

macro_rules! anomalies {
    (fatal { $($fatal:ident = $fatal_name:literal,)* } tolerated { $($tolerated:ident = $tolerated_name:literal,)* }) => {
        /// One fault in a packet's headers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Anomaly {
            $(#[doc = concat!("`", $fatal_name, "`, which stops decoding.")] $fatal,)*
            $(#[doc = concat!("`", $tolerated_name, "`.")] $tolerated,)*
        }

        impl Anomaly {
            /// Every fault that minke can find.
            pub const ALL: &[Self] = &[$(Self::$fatal,)* $(Self::$tolerated,)*];

            const FATAL_BITS: u128 = $(Self::$fatal.bit())|*;

            /// Its name in rules and logs.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$fatal => $fatal_name,)*
                    $(Self::$tolerated => $tolerated_name,)*
                }
            }
        }
    };
}

anomalies! {
    fatal {
        EthernetPacketTooSmall = "ethernet.pkt_too_small",
        SllPacketTooSmall = "sll.pkt_too_small",
        CiscoHdlcPacketTooSmall = "chdlc.pkt_too_small",
        LoopbackPacketTooSmall = "ltnull.pkt_too_small",
        LoopbackUnsupportedType = "ltnull.unsupported_type",
        NflogPacketTooSmall = "nflog.pkt_too_small",
        WirelessPacketTooSmall = "wlan.pkt_too_small",
        RawInvalidIpVersion = "ipraw.invalid_ip_version",
        VlanHeaderTooSmall = "vlan.header_too_small",
        VlanUnknownType = "vlan.unknown_type",
        VntagUnknownType = "vntag.unknown_type",
        VntagHeaderTooSmall = "vntag.header_too_small",
        BackboneHeaderTooSmall = "ieee8021ah.header_too_small",
        FabricPathPacketTooSmall = "dce.pkt_too_small",
        NshHeaderTooSmall = "nsh.header_too_small",
        MplsHeaderTooSmall = "mpls.header_too_small",
        MplsPacketTooSmall = "mpls.pkt_too_small",
        MplsUnknownPayloadType = "mpls.unknown_payload_type",
        PppPacketTooSmall = "ppp.pkt_too_small",
        PppVanJacobsonPacketTooSmall = "ppp.vju_pkt_too_small",
        PppIpv4PacketTooSmall = "ppp.ip4_pkt_too_small",
        PppIpv6PacketTooSmall = "ppp.ip6_pkt_too_small",
        PppWrongType = "ppp.wrong_type",
        PppUnsupportedProtocol = "ppp.unsup_proto",
        PppoePacketTooSmall = "pppoe.pkt_too_small",
        PppoeWrongCode = "pppoe.wrong_code",
        PppoeMalformedTags = "pppoe.malformed_tags",
        ErspanHeaderTooSmall = "erspan.header_too_small",
        ErspanUnsupportedVersion = "erspan.unsupported_version",
        Ipv4PacketTooSmall = "ipv4.pkt_too_small",
        Ipv4WrongIpVersion = "ipv4.wrong_ip_version",
        Ipv4HeaderLengthTooSmall = "ipv4.hlen_too_small",
        Ipv4LengthSmallerThanHeaderLength = "ipv4.iplen_smaller_than_hlen",
        Ipv6PacketTooSmall = "ipv6.pkt_too_small",
        Ipv6WrongIpVersion = "ipv6.wrong_ip_version",
        Ipv6TruncatedExtension = "ipv6.trunc_exthdr",
        Ipv4InIpv6TooSmall = "ipv6.ipv4_in_ipv6_too_small",
        Ipv4InIpv6WrongVersion = "ipv6.ipv4_in_ipv6_wrong_version",
        Ipv6InIpv6TooSmall = "ipv6.ipv6_in_ipv6_too_small",
        Ipv6InIpv6WrongVersion = "ipv6.ipv6_in_ipv6_wrong_version",
        TcpPacketTooSmall = "tcp.pkt_too_small",
        TcpHeaderLengthTooSmall = "tcp.hlen_too_small",
        TcpInvalidOptionLength = "tcp.invalid_optlen",
        UdpPacketTooSmall = "udp.pkt_too_small",
        UdpHeaderLengthTooSmall = "udp.hlen_too_small",
        UdpLengthInvalid = "udp.len_invalid",
        SctpPacketTooSmall = "sctp.pkt_too_small",
        EspPacketTooSmall = "esp.pkt_too_small",
        Icmpv4PacketTooSmall = "icmpv4.pkt_too_small",
        Icmpv6PacketTooSmall = "icmpv6.pkt_too_small",
        GrePacketTooSmall = "gre.pkt_too_small",
        GreWrongVersion = "gre.wrong_version",
        GreVersion0HeaderTooBig = "gre.version0_hdr_too_big",
        GreVersion0MalformedRouteHeader = "gre.version0_malformed_sre_hdr",
        GreVersion1Checksum = "gre.version1_chksum",
        GreVersion1Route = "gre.version1_route",
        GreVersion1StrictRoute = "gre.version1_ssr",
        GreVersion1Recursion = "gre.version1_recur",
        GreVersion1Flags = "gre.version1_flags",
        GreVersion1NoKey = "gre.version1_no_key",
        GreVersion1WrongProtocol = "gre.version1_wrong_protocol",
        GreVersion1HeaderTooBig = "gre.version1_hdr_too_big",
    }
    tolerated {
        TooManyLayers = "too_many_layers",
        MplsRouterAlertLabel = "mpls.bad_label_router_alert",
        MplsImplicitNullLabel = "mpls.bad_label_implicit_null",
        MplsReservedLabel = "mpls.bad_label_reserved",
        VlanTooManyLayers = "vlan.too_many_layers",
        Ipv4TruncatedPacket = "ipv4.trunc_pkt",
        Ipv4OptionInvalid = "ipv4.opt_invalid",
        Ipv4OptionInvalidLength = "ipv4.opt_invalid_len",
        Ipv4OptionMalformed = "ipv4.opt_malformed",
        Ipv4OptionEndRequired = "ipv4.opt_eol_required",
        Ipv4OptionPaddingRequired = "ipv4.opt_pad_required",
        Ipv4OptionDuplicate = "ipv4.opt_duplicate",
        Ipv4Icmpv6 = "ipv4.icmpv6",
        Ipv4FragmentOverlap = "ipv4.frag_overlap",
        Ipv4FragmentPacketTooLarge = "ipv4.frag_pkt_too_large",
        Ipv6TruncatedPacket = "ipv6.trunc_pkt",
        Ipv6ExtensionDuplicateFragment = "ipv6.exthdr_dupl_fh",
        Ipv6ExtensionUselessFragment = "ipv6.exthdr_useless_fh",
        Ipv6ExtensionDuplicateRouting = "ipv6.exthdr_dupl_rh",
        Ipv6ExtensionDuplicateHopByHop = "ipv6.exthdr_dupl_hh",
        Ipv6ExtensionDuplicateDestination = "ipv6.exthdr_dupl_dh",
        Ipv6ExtensionDuplicateAuthentication = "ipv6.exthdr_dupl_ah",
        Ipv6ExtensionInvalidOptionLength = "ipv6.exthdr_invalid_optlen",
        Ipv6ExtensionAuthenticationReservedNotNull = "ipv6.exthdr_ah_res_not_null",
        Ipv6HopByHopUnknownOption = "ipv6.hopopts_unknown_opt",
        Ipv6HopByHopOnlyPadding = "ipv6.hopopts_only_padding",
        Ipv6DestinationUnknownOption = "ipv6.dstopts_unknown_opt",
        Ipv6DestinationOnlyPadding = "ipv6.dstopts_only_padding",
        Ipv6RoutingType0 = "ipv6.rh_type_0",
        Ipv6ZeroLengthPadding = "ipv6.zero_len_padn",
        Ipv6FragmentNonZeroReservedField = "ipv6.fh_non_zero_reserved_field",
        Ipv6DataAfterNoneHeader = "ipv6.data_after_none_header",
        Ipv6UnknownNextHeader = "ipv6.unknown_next_header",
        Ipv6Icmpv4 = "ipv6.icmpv4",
        Ipv6FragmentInvalidLength = "ipv6.frag_invalid_length",
        Ipv6FragmentOverlap = "ipv6.frag_overlap",
        Ipv6FragmentPacketTooLarge = "ipv6.frag_pkt_too_large",
        TcpOptionInvalidLength = "tcp.opt_invalid_len",
        TcpOptionDuplicate = "tcp.opt_duplicate",
        Icmpv4UnknownType = "icmpv4.unknown_type",
        Icmpv4UnknownCode = "icmpv4.unknown_code",
        Icmpv4Ipv4TruncatedPacket = "icmpv4.ipv4_trunc_pkt",
        Icmpv4Ipv4UnknownVersion = "icmpv4.ipv4_unknown_ver",
        Icmpv6UnknownType = "icmpv6.unknown_type",
        Icmpv6UnknownCode = "icmpv6.unknown_code",
        Icmpv6UnassignedType = "icmpv6.unassigned_type",
        Icmpv6ExperimentationType = "icmpv6.experimentation_type",
        Icmpv6Ipv6TruncatedPacket = "icmpv6.ipv6_trunc_pkt",
        Icmpv6Ipv6UnknownVersion = "icmpv6.ipv6_unknown_version",
        Icmpv6MldMessageWithInvalidHopLimit = "icmpv6.mld_message_with_invalid_hl",
        GreVersion0Recursion = "gre.version0_recur",
        GreVersion0Flags = "gre.version0_flags",
    }
}

const _: () = assert!(Anomaly::ALL.len() <= u128::BITS as usize);

impl Anomaly {
    /// The fault that has this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|anomaly| anomaly.name() == name)
    }

    const fn bit(self) -> u128 {
        1 << self as u32
    }
}

/// A set of faults.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Anomalies(u128);

impl Anomalies {
    /// Whether nothing is wrong.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it holds a fault that stops decoding.
    pub const fn is_malformed(self) -> bool {
        self.0 & Anomaly::FATAL_BITS != 0
    }

    /// Whether it holds `anomaly`.
    pub const fn contains(self, anomaly: Anomaly) -> bool {
        self.0 & anomaly.bit() != 0
    }

    /// Adds `anomaly`.
    pub const fn insert(&mut self, anomaly: Anomaly) {
        self.0 |= anomaly.bit();
    }

    /// Its faults, the fatal ones first.
    pub fn iter(self) -> impl Iterator<Item = Anomaly> {
        Anomaly::ALL.iter().copied().filter(move |&anomaly| self.contains(anomaly))
    }

    pub(crate) const fn extend(&mut self, others: Self) {
        self.0 |= others.0;
    }

    pub(crate) const fn insert_if(&mut self, found: bool, anomaly: Anomaly) {
        if found {
            self.insert(anomaly);
        }
    }
}

impl fmt::Debug for Anomalies {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter().map(Anomaly::name)).finish()
    }
}
