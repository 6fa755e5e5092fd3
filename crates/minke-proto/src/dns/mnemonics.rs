//! The names that logs and rules give to DNS numbers. Any other is logged in decimal.

pub(super) const A: u16 = 1;
pub(super) const NS: u16 = 2;
pub(super) const CNAME: u16 = 5;
pub(super) const SOA: u16 = 6;
pub(super) const NULL: u16 = 10;
pub(super) const PTR: u16 = 12;
pub(super) const MX: u16 = 15;
pub(super) const TXT: u16 = 16;
pub(super) const AAAA: u16 = 28;
pub(super) const SRV: u16 = 33;
pub(super) const SSHFP: u16 = 44;

/// In the order of their numbers.
pub(super) const RECORD_TYPES: &[(&str, u64)] = &[
    ("A", A as u64),
    ("NS", NS as u64),
    ("MD", 3),
    ("MF", 4),
    ("CNAME", CNAME as u64),
    ("SOA", SOA as u64),
    ("MB", 7),
    ("MG", 8),
    ("MR", 9),
    ("NULL", NULL as u64),
    ("WKS", 11),
    ("PTR", PTR as u64),
    ("HINFO", 13),
    ("MINFO", 14),
    ("MX", MX as u64),
    ("TXT", TXT as u64),
    ("RP", 17),
    ("AFSDB", 18),
    ("X25", 19),
    ("ISDN", 20),
    ("RT", 21),
    ("NSAP", 22),
    ("NSAPPTR", 23),
    ("SIG", 24),
    ("KEY", 25),
    ("PX", 26),
    ("GPOS", 27),
    ("AAAA", AAAA as u64),
    ("LOC", 29),
    ("NXT", 30),
    ("SRV", SRV as u64),
    ("ATMA", 34),
    ("NAPTR", 35),
    ("KX", 36),
    ("CERT", 37),
    ("A6", 38),
    ("DNAME", 39),
    ("OPT", 41),
    ("APL", 42),
    ("DS", 43),
    ("SSHFP", SSHFP as u64),
    ("IPSECKEY", 45),
    ("RRSIG", 46),
    ("NSEC", 47),
    ("DNSKEY", 48),
    ("DHCID", 49),
    ("NSEC3", 50),
    ("NSEC3PARAM", 51),
    ("TLSA", 52),
    ("HIP", 55),
    ("CDS", 59),
    ("CDNSKEY", 60),
    ("HTTPS", 65),
    ("SPF", 99),
    ("TKEY", 249),
    ("TSIG", 250),
    ("MAILA", 254),
    ("ANY", 255),
    ("URI", 256),
];

pub(super) const RESPONSE_CODES: &[(&str, u64)] = &[
    ("NOERROR", 0),
    ("FORMERR", 1),
    ("SERVFAIL", 2),
    ("NXDOMAIN", 3),
    ("NOTIMP", 4),
    ("REFUSED", 5),
    ("YXDOMAIN", 6),
    ("YXRRSET", 7),
    ("NXRRSET", 8),
    ("NOTAUTH", 9),
    ("NOTZONE", 10),
];

pub(super) fn record_type(number: u16) -> Option<&'static str> {
    let index = RECORD_TYPES.binary_search_by_key(&number.into(), |&(_, known)| known).ok()?;
    Some(RECORD_TYPES[index].0)
}

pub(super) fn response_code(number: u16) -> Option<&'static str> {
    RESPONSE_CODES.get(usize::from(number)).map(|&(name, _)| name)
}
