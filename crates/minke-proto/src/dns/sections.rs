//! The fields of one message, section by section.

use minke_net::Direction::{ToClient, ToServer};
use minke_rules::FieldId;

use super::fields::*;
use super::message::{Header, Name, Question, Resource, Z_FLAG};
use super::mnemonics::{CNAME, MX, NS, PTR, SOA};
use crate::reader::Reader;
use crate::{Context, Part};

/// Servers answer one question with a few records. With compression, thousands would swell to megabytes.
pub(super) const SECTION_LIMIT: u16 = 256;

/// Fills `part`. What came before an error is still inspected, but the message is not logged.
pub(super) fn read(context: &mut Context, part: &mut Part, message: &[u8]) -> Result<(), Event> {
    let mut reader = Reader(message);
    let header = Header::read(&mut reader).ok_or(Event::MalformedData)?;
    match (part.direction, header.direction()) {
        (ToServer, ToClient) => return Err(Event::NotRequest),
        (ToClient, ToServer) => return Err(Event::NotResponse),
        _ => {}
    }
    part.set_number(OPCODE, header.opcode().into());
    part.set_number(RESPONSE_CODE, header.response_code().into());
    if header.flags & Z_FLAG != 0 {
        part.raise(Event::ZFlagSet);
    }
    if header.opcode() >= 7 {
        part.raise(Event::InvalidOpcode);
    }
    let mut sections = Sections { context, part, message, reader };
    sections.questions(header.questions)?;
    sections.resources(ANSWER_NAME, header.answers)?;
    sections.resources(AUTHORITY_NAME, header.authorities)?;
    if sections.wants_names(ADDITIONAL_NAME) {
        // Resolvers do without this section, so a fault in it spoils nothing.
        let _ = sections.resources(ADDITIONAL_NAME, header.additionals);
    }
    Ok(())
}

struct Sections<'a> {
    context: &'a mut Context,
    part: &'a mut Part,
    message: &'a [u8],
    reader: Reader<'a>,
}

impl Sections<'_> {
    fn questions(&mut self, count: u16) -> Result<(), Event> {
        for index in 0..count {
            let question = Question::read(&mut self.reader).ok_or(Event::MalformedData)?;
            if !self.admits(index) {
                continue;
            }
            let is_request = self.part.direction == ToServer;
            if is_request {
                self.part.set_number(RECORD_TYPE, question.kind.into());
            }
            let fields = [QUESTION_NAME, if is_request { QUERY } else { RESPONSE_NAME }];
            match self.set_name(question.name, &fields) {
                Ok(()) => {}
                Err(Event::MalformedData) => return Err(Event::MalformedData),
                Err(event) => self.part.raise(event),
            }
        }
        Ok(())
    }

    fn resources(&mut self, field: FieldId, count: u16) -> Result<(), Event> {
        let is_response = self.part.direction == ToClient;
        let response_name = &[RESPONSE_NAME][..usize::from(is_response)];
        for index in 0..count {
            let resource = Resource::read(&mut self.reader).ok_or(Event::MalformedData)?;
            if !self.admits(index) {
                continue;
            }
            if field == ANSWER_NAME && is_response {
                self.part.set_number(RECORD_TYPE, resource.kind.into());
            }
            self.resource_name(resource.name, &[field, RESPONSE_NAME][..1 + response_name.len()])?;
            if let Some(target) = target_of(resource) {
                self.resource_name(target, response_name)?;
            }
        }
        Ok(())
    }

    fn wants_names(&self, field: FieldId) -> bool {
        self.context.wants(field) || self.context.wants(RESPONSE_NAME)
    }

    fn admits(&mut self, index: u16) -> bool {
        self.context.counters.oversized_messages += u64::from(index == SECTION_LIMIT);
        index < SECTION_LIMIT
    }

    /// A name that is merely too long is cut. Any other fault makes the record worthless.
    fn resource_name(&mut self, name: Name<'_>, fields: &[FieldId]) -> Result<(), Event> {
        match self.set_name(name, fields) {
            Err(Event::NameTooLong) => self.part.raise(Event::NameTooLong),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Follows a name to find its faults, and copies it only if a rule wants one of `fields`.
    fn set_name(&mut self, name: Name<'_>, fields: &[FieldId]) -> Result<(), Event> {
        if !fields.iter().any(|&field| self.context.wants(field)) {
            return name.follow(self.message, |_| {});
        }
        let start = self.part.bytes.len();
        let outcome = name.write(self.message, &mut self.part.bytes);
        fields.iter().for_each(|&field| self.part.set(field, start..self.part.bytes.len()));
        outcome
    }
}

/// The name that a record points to.
fn target_of(resource: Resource<'_>) -> Option<Name<'_>> {
    let mut reader = Reader(resource.data);
    match resource.kind {
        CNAME | NS | PTR | SOA => Name::read(&mut reader),
        MX => reader.u16().and_then(|_preference| Name::read(&mut reader)),
        _ => None,
    }
}
