//! The messages of RFC 4120, as far as they are not encrypted.

use crate::reader::Reader;

pub(super) const AS_REQUEST: u8 = 10;
pub(super) const AS_REPLY: u8 = 11;
pub(super) const TGS_REQUEST: u8 = 12;
pub(super) const TGS_REPLY: u8 = 13;
const APPLICATION_REQUEST: u8 = 14;
const APPLICATION_REPLY: u8 = 15;
pub(super) const ERROR: u8 = 30;
const TICKET: u8 = 1;

/// The first bytes of elements, to which a tag's number is added.
pub(super) const APPLICATION: u8 = 0x60;
const CONTEXT: u8 = 0xa0;
pub(super) const SEQUENCE: u8 = 0x30;

/// How many components of a name are read.
const COMPONENT_LIMIT: usize = 64;

/// A sequence whose members have numbered tags.
#[derive(Clone, Copy)]
struct Members<'a>(&'a [u8]);

impl<'a> Members<'a> {
    fn of(mut reader: Reader<'a>) -> Option<Self> {
        reader.expect(SEQUENCE).map(Self)
    }

    fn of_application(mut reader: Reader<'a>, tag: u8) -> Option<Self> {
        Self::of(Reader(reader.expect(APPLICATION + tag)?))
    }

    fn get(self, tag: u8) -> Option<Reader<'a>> {
        let mut reader = Reader(self.0);
        let mut elements = std::iter::from_fn(|| reader.element());
        elements.find(|&(found, _)| found == CONTEXT + tag).map(|(_, content)| Reader(content))
    }

    fn number(self, tag: u8) -> Option<u32> {
        self.get(tag)?.integer().map(|number| number as u32)
    }

    fn text(self, tag: u8) -> Option<&'a [u8]> {
        self.get(tag)?.element().map(|(_, text)| text)
    }

    fn name(self, tag: u8) -> Option<Name<'a>> {
        Self::of(self.get(tag)?)?.get(1)?.expect(SEQUENCE).map(Name)
    }

    /// The type of the encrypted data under a tag.
    fn encryption(self, tag: u8) -> Option<u32> {
        Self::of(self.get(tag)?)?.number(0)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    pub fn components(self) -> impl Iterator<Item = &'a [u8]> {
        let mut reader = Reader(self.0);
        std::iter::from_fn(move || reader.element()).map(|(_, text)| text).take(COMPONENT_LIMIT)
    }
}

pub(crate) struct Ticket<'a> {
    pub realm: &'a [u8],
    pub service: Name<'a>,
    encryption: u32,
}

impl<'a> Ticket<'a> {
    /// The ticket of the AP-REQ that starts `bytes`, as other protocols carry it.
    pub fn in_application_request(bytes: &'a [u8]) -> Option<Self> {
        Self::read(Members::of_application(Reader(bytes), APPLICATION_REQUEST)?.get(3)?)
    }

    fn read(reader: Reader<'a>) -> Option<Self> {
        let members = Members::of_application(reader, TICKET)?;
        Some(Self {
            realm: members.text(1)?,
            service: members.name(2)?,
            encryption: members.encryption(3)?,
        })
    }
}

#[derive(Default)]
pub(super) struct Message<'a> {
    pub kind: u8,
    pub client: Option<Name<'a>>,
    pub realm: Option<&'a [u8]>,
    pub service: Option<Name<'a>>,
    pub encryption: Option<u32>,
    pub ticket_encryption: Option<u32>,
    pub error: Option<u32>,
}

impl<'a> Message<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let kind = bytes.first()?.checked_sub(APPLICATION).filter(|&kind| kind <= ERROR)?;
        let members = Members::of_application(Reader(bytes), kind)?;
        let bare = Self { kind, ..Self::default() };
        Some(match kind {
            AS_REQUEST | TGS_REQUEST => {
                let body = Members::of(members.get(4)?)?;
                Self {
                    client: body.name(1),
                    realm: Some(body.text(2)?),
                    service: body.name(3),
                    ..bare
                }
            }
            AS_REPLY | TGS_REPLY => {
                let ticket = Ticket::read(members.get(5)?)?;
                Self {
                    client: members.name(4),
                    realm: members.text(3),
                    service: Some(ticket.service),
                    encryption: Some(members.encryption(6)?),
                    ticket_encryption: Some(ticket.encryption),
                    ..bare
                }
            }
            ERROR => Self {
                client: members.name(8),
                realm: members.text(7),
                service: members.name(10),
                error: Some(members.number(6)?),
                ..bare
            },
            APPLICATION_REQUEST | APPLICATION_REPLY => bare,
            _ => return None,
        })
    }

    /// Whether it passes between a client and the key distribution centre.
    pub fn is_of_the_centre(&self) -> bool {
        !matches!(self.kind, APPLICATION_REQUEST | APPLICATION_REPLY)
    }
}
