//! The `dns` object of EVE records, in version 2 of its format.

use minke_net::Direction::{self, ToClient, ToServer};

use super::message::{Header, Name, Question, Resource, Z_FLAG};
use super::mnemonics::{self, A, AAAA, CNAME, MX, NS, NULL, PTR, SOA, SRV, SSHFP, TXT};
use super::sections::SECTION_LIMIT;
use crate::protocol::RecordSink;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, push_decimal, push_hex};
use crate::{Record, Transaction};

/// The key under which a part notes its message, if that is well formed.
pub(super) const MESSAGE_NOTE: u8 = 0;

/// The types whose data is shown, in the order in which `grouped` lists them.
const SHOWN: [u16; 11] = [A, AAAA, CNAME, MX, NS, NULL, PTR, SOA, SRV, SSHFP, TXT];
const FLAGS: [(&str, u16); 6] =
    [("qr", 0x8000), ("aa", 0x0400), ("tc", 0x0200), ("rd", 0x0100), ("ra", 0x0080), ("z", Z_FLAG)];

/// One record for each question of a request, and one for a response that has a question. All name the client first.
pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if let Some(request) = Message::of(transaction, ToServer) {
        for question in request.questions() {
            sink("dns", ToServer, &|record| {
                record.open_object("dns");
                record.number("version", 2);
                request.describe_question(question, record);
                record.close();
            });
        }
    }
    if let Some(response) = Message::of(transaction, ToClient)
        && response.header.questions > 0
    {
        sink("dns", ToServer, &|record| response.describe_response("dns", true, record));
    }
}

pub(super) fn describe_for_alert(
    transaction: &Transaction,
    direction: Direction,
    record: &mut dyn Record,
) {
    let Some(message) = Message::of(transaction, direction) else { return };
    record.open_object("dns");
    record.number("version", 2);
    if direction == ToClient {
        message.describe_response("answer", false, record);
    } else {
        record.open_array("query");
        for question in message.questions() {
            record.open_object("");
            message.describe_question(question, record);
            record.close();
        }
        record.close();
    }
    record.close();
}

struct Message<'a> {
    transaction: u64,
    bytes: &'a [u8],
    header: Header,
    sections: Reader<'a>,
}

impl<'a> Message<'a> {
    fn of(transaction: &'a Transaction, direction: Direction) -> Option<Self> {
        let bytes = transaction.noted_text(MESSAGE_NOTE, direction)?;
        let mut sections = Reader(bytes);
        let header = Header::read(&mut sections)?;
        Some(Self { transaction: transaction.id, bytes, header, sections })
    }

    fn questions(&self) -> impl Iterator<Item = Question<'a>> {
        let mut reader = self.sections;
        (0..self.header.questions.min(SECTION_LIMIT))
            .map_while(move |_| Question::read(&mut reader))
    }

    /// The answers and then the authorities.
    fn resources(&self) -> impl Iterator<Item = Resource<'a>> + Clone {
        let mut reader = self.sections;
        let whole = (0..self.header.questions).all(|_| Question::read(&mut reader).is_some());
        let count = usize::from(self.header.answers) + usize::from(self.header.authorities);
        (0..if whole { count } else { 0 }).map_while(move |_| Resource::read(&mut reader))
    }

    fn describe_question(&self, question: Question<'_>, record: &mut dyn Record) {
        let mut writer = Writer { message: self.bytes, record, text: Vec::with_capacity(256) };
        writer.record.text("type", b"query");
        writer.record.number("id", self.header.id.into());
        writer.subject(question.name, question.kind);
        record.number("tx_id", self.transaction);
        if self.header.flags & Z_FLAG != 0 {
            record.flag("z", true);
        }
        record.number("opcode", self.header.opcode().into());
    }

    fn describe_response(&self, key: &'static str, with_answers: bool, record: &mut dyn Record) {
        let Header { id, flags, answers, authorities, .. } = self.header;
        let mut writer = Writer { message: self.bytes, record, text: Vec::with_capacity(256) };
        writer.record.open_object(key);
        writer.record.number("version", 2);
        writer.record.text("type", b"answer");
        writer.record.number("id", id.into());
        writer.text("flags", |text| push_hex(text, &flags.to_be_bytes(), LOWER_HEX, b""));
        for (key, _) in FLAGS.into_iter().filter(|(_, bit)| flags & bit != 0) {
            writer.record.flag(key, true);
        }
        writer.record.number("opcode", self.header.opcode().into());
        if let Some(question) = self.questions().next() {
            writer.subject(question.name, question.kind);
        }
        let code = self.header.response_code();
        writer.mnemonic("rcode", mnemonics::response_code(code), code);
        let resources = self.resources();
        if with_answers && answers > 0 {
            writer.section("answers", resources.clone().take(answers.into()));
            writer.grouped(resources.clone().take(answers.into()));
        }
        if authorities > 0 {
            writer.section("authorities", resources.skip(answers.into()));
        }
        writer.record.close();
    }
}

struct Writer<'a> {
    message: &'a [u8],
    record: &'a mut dyn Record,
    text: Vec<u8>,
}

impl Writer<'_> {
    fn text(&mut self, key: &'static str, write: impl FnOnce(&mut Vec<u8>)) {
        self.text.clear();
        write(&mut self.text);
        self.record.text(key, &self.text);
    }

    fn name(&mut self, key: &'static str, name: Name<'_>) {
        let message = self.message;
        // A name that cannot be followed to its end is shown as far as it goes.
        self.text(key, |text| name.write(message, text).unwrap_or(()));
    }

    fn mnemonic(&mut self, key: &'static str, mnemonic: Option<&str>, number: u16) {
        match mnemonic {
            Some(mnemonic) => self.record.text(key, mnemonic.as_bytes()),
            None => self.text(key, |text| push_decimal(text, number)),
        }
    }

    fn subject(&mut self, name: Name<'_>, kind: u16) {
        self.name("rrname", name);
        self.mnemonic("rrtype", mnemonics::record_type(kind), kind);
    }

    fn section<'a>(&mut self, key: &'static str, resources: impl Iterator<Item = Resource<'a>>) {
        self.record.open_array(key);
        for resource in resources.flat_map(split_strings) {
            self.record.open_object("");
            self.subject(resource.name, resource.kind);
            self.record.number("ttl", resource.ttl.into());
            self.data(resource);
            self.record.close();
        }
        self.record.close();
    }

    fn grouped<'a>(&mut self, resources: impl Iterator<Item = Resource<'a>> + Clone) {
        let bit = |kind: u16| 1u64.checked_shl(kind.into()).unwrap_or(0);
        let present = resources.clone().fold(0, |present, resource| present | bit(resource.kind));
        self.record.open_object("grouped");
        for kind in SHOWN.into_iter().filter(|&kind| present & bit(kind) != 0) {
            self.record.open_array(mnemonics::record_type(kind).unwrap_or_default());
            for resource in
                resources.clone().filter(|resource| resource.kind == kind).flat_map(split_strings)
            {
                self.data(resource);
            }
            self.record.close();
        }
        self.record.close();
    }

    /// Writes a record's data, or nothing if its type is not shown or the data is too short.
    fn data(&mut self, resource: Resource<'_>) -> Option<()> {
        let mut reader = Reader(resource.data);
        match resource.kind {
            A | AAAA => self.text("rdata", |text| push_address(text, resource.data)),
            TXT | NULL => self.record.text("rdata", resource.data),
            CNAME | NS | PTR => self.name("rdata", Name::read(&mut reader)?),
            MX => self.name("rdata", reader.u16().and_then(|_| Name::read(&mut reader))?),
            SOA => {
                let (server, mailbox) = (Name::read(&mut reader)?, Name::read(&mut reader)?);
                let mut times = Reader(reader.bytes(20)?);
                self.record.open_object("soa");
                self.name("mname", server);
                self.name("rname", mailbox);
                for key in ["serial", "refresh", "retry", "expire", "minimum"] {
                    self.record.number(key, times.u32().unwrap_or_default().into());
                }
                self.record.close();
            }
            SRV => {
                let numbers = [reader.u16()?, reader.u16()?, reader.u16()?];
                let target = Name::read(&mut reader)?;
                self.record.open_object("srv");
                for (key, number) in ["priority", "weight", "port"].into_iter().zip(numbers) {
                    self.record.number(key, number.into());
                }
                self.name("name", target);
                self.record.close();
            }
            SSHFP => {
                let [algorithm, digest] = reader.array()?;
                self.record.open_object("sshfp");
                self.text("fingerprint", |text| push_hex(text, reader.0, LOWER_HEX, b":"));
                self.record.number("algo", algorithm.into());
                self.record.number("type", digest.into());
                self.record.close();
            }
            _ => {}
        }
        Some(())
    }
}

/// Each string of a TXT record as a record of its own; any other record as it is.
fn split_strings(resource: Resource<'_>) -> impl Iterator<Item = Resource<'_>> {
    let is_text = resource.kind == TXT;
    let mut reader = Reader(if is_text { resource.data } else { &[] });
    let strings =
        std::iter::from_fn(move || Some(Resource { data: reader.counted::<1>()?, ..resource }));
    (!is_text).then_some(resource).into_iter().chain(strings)
}

fn push_address(text: &mut Vec<u8>, address: &[u8]) {
    match address.len() {
        4 => address.iter().for_each(|&byte| {
            push_decimal(text, byte);
            text.push(b'.');
        }),
        16 => address.chunks(2).for_each(|group| {
            push_hex(text, group, LOWER_HEX, b"");
            text.push(b':');
        }),
        _ => {}
    }
    text.pop();
}
