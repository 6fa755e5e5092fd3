//! X.509 certificates that parse, but prove nothing.

/// The object identifier of each attribute that names can have.
const ATTRIBUTES: [(&str, &[u8]); 6] = [
    ("CN=", &[0x55, 4, 3]),
    ("C=", &[0x55, 4, 6]),
    ("L=", &[0x55, 4, 7]),
    ("ST=", &[0x55, 4, 8]),
    ("O=", &[0x55, 4, 10]),
    ("OU=", &[0x55, 4, 11]),
];
const ED25519: &[u8] = &[0x2b, 0x65, 0x70];

const INTEGER: u8 = 0x02;
const BIT_STRING: u8 = 0x03;
const OBJECT_ID: u8 = 0x06;
const UTF8_STRING: u8 = 0x0c;
const UTC_TIME: u8 = 0x17;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const VERSION: u8 = 0xa0;

/// The parts of a certificate that can be chosen.
#[derive(Clone, Copy, Debug)]
pub struct Certificate<'a> {
    /// The bytes of its serial number.
    pub serial: &'a [u8],
    /// A name such as `C=SE, CN=Example CA`, which starts with an attribute.
    pub issuer: &'a str,
    /// A name like the issuer's.
    pub subject: &'a str,
    /// Any bytes.
    pub signature: &'a [u8],
}

impl Certificate<'_> {
    /// Its bytes.
    pub fn der(&self) -> Vec<u8> {
        let algorithm = element(SEQUENCE, &[&element(OBJECT_ID, &[ED25519])]);
        let times = [b"230101000000Z", b"330101000000Z"].map(|time| element(UTC_TIME, &[time]));
        let signed = [
            &element(VERSION, &[&element(INTEGER, &[&[2]])])[..],
            &element(INTEGER, &[self.serial]),
            &algorithm,
            &name(self.issuer),
            &element(SEQUENCE, &[&times.concat()]),
            &name(self.subject),
            &element(SEQUENCE, &[&algorithm, &element(BIT_STRING, &[&[0], &[0x5a; 32]])]),
        ];
        let signature = element(BIT_STRING, &[&[0], self.signature]);
        element(SEQUENCE, &[&element(SEQUENCE, &signed), &algorithm, &signature])
    }
}

/// `text` if it starts with an attribute, or else the name that has it as its `CN`.
pub fn as_name(text: String) -> String {
    if attribute(&text).is_some() { text } else { format!("CN={text}") }
}

fn attribute(text: &str) -> Option<(&'static [u8], &str)> {
    ATTRIBUTES.iter().find_map(|(key, id)| Some((*id, text.strip_prefix(key)?)))
}

fn name(text: &str) -> Vec<u8> {
    let mut attributes: Vec<(&[u8], String)> = Vec::new();
    for piece in text.split(", ") {
        match (attribute(piece), attributes.last_mut()) {
            (Some((id, value)), _) => attributes.push((id, value.to_owned())),
            (None, Some((_, value))) => value.extend([", ", piece]),
            (None, None) => panic!("{text} does not start with an attribute"),
        }
    }
    let set = |(id, value): &(&[u8], String)| {
        let pair = [element(OBJECT_ID, &[id]), element(UTF8_STRING, &[value.as_bytes()])];
        element(SET, &[&element(SEQUENCE, &[&pair.concat()])])
    };
    element(SEQUENCE, &[&attributes.iter().flat_map(set).collect::<Vec<u8>>()])
}

fn element(tag: u8, pieces: &[&[u8]]) -> Vec<u8> {
    let body = pieces.concat();
    match body.len() {
        length @ ..0x80 => [vec![tag, length as u8], body].concat(),
        ..0x100 => [vec![tag, 0x81], crate::length_prefixed(1, &body)].concat(),
        _ => [vec![tag, 0x82], crate::length_prefixed(2, &body)].concat(),
    }
}
