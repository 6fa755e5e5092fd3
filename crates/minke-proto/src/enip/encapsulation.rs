//! The encapsulation header, and the items of the common packet format.

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::cip;
use super::fields::*;
use crate::framer::Length;
use crate::messages::{Grammar, Landmark, Ledger, Message, Next, offer};
use crate::reader::Reader;
use crate::{Context, Part, ids};

const HEADER_SIZE: usize = 24;

const NO_OPERATION: u16 = 0x00;
const LIST_SERVICES: u16 = 0x04;
const LIST_IDENTITY: u16 = 0x63;
const REGISTER_SESSION: u16 = 0x65;
const SEND_REQUEST_OR_REPLY: u16 = 0x6f;
const SEND_UNIT_DATA: u16 = 0x70;

const IDENTITY_ITEM: u16 = 0x0c;
const CONNECTED_DATA_ITEM: u16 = 0xb1;
const UNCONNECTED_DATA_ITEM: u16 = 0xb2;
const SERVICE_ITEM: u16 = 0x100;

pub(super) struct Header {
    command: u16,
    length: u16,
    status: u32,
    options: u32,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let (command, length) = (reader.u16_le()?, reader.u16_le()?);
        let (_session, status) = (reader.u32_le()?, reader.u32_le()?);
        let (_sender_context, options) = (reader.u64_le()?, reader.u32_le()?);
        Some(Self { command, length, status, options })
    }

    pub fn is_ordinary(&self) -> bool {
        let is_in = |table: &[(&str, u64)], value| table.iter().any(|&(_, known)| known == value);
        self.options == 0
            && is_in(COMMAND_NAMES, self.command.into())
            && is_in(STATUS_NAMES, self.status.into())
    }
}

#[derive(Debug, Default)]
pub(super) struct Enip;

impl Grammar for Enip {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::ENIP;
    const MESSAGE_LIMIT: usize = HEADER_SIZE + u16::MAX as usize;
    const HEADER_SIZE: usize = HEADER_SIZE;
    // Any run of zeros would pass for a no-operation.
    const LANDMARK: Option<Landmark> = Some(|bytes| {
        Header::read(bytes)
            .is_some_and(|header| header.command != NO_OPERATION && header.is_ordinary())
    });

    fn measure(&self, _: Direction, front: &[u8]) -> Length {
        let length = |header: Header| Length::Is(HEADER_SIZE as u64 + u64::from(header.length));
        Header::read(front).map_or(Length::Unknown, length)
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let mut part = ledger.begin(context, message.direction);
        if read_message(context, &mut part, message.bytes).is_none() && message.is_whole {
            part.raise(Event::InvalidPdu);
        }
        ledger.complete(context, part);
        Next::Message
    }
}

fn read_message(context: &mut Context, part: &mut Part, message: &[u8]) -> Option<()> {
    let header = Header::read(message)?;
    let (front, payload) = message.split_at(HEADER_SIZE);
    part.set_number(COMMAND, header.command.into());
    part.set_number(STATUS, header.status.into());
    context.frame(ids::ENIP, part.direction, MESSAGE_FRAME, message);
    context.frame(ids::ENIP, part.direction, HEADER_FRAME, front);
    if payload.is_empty() {
        return Some(());
    }
    context.frame(ids::ENIP, part.direction, PAYLOAD_FRAME, payload);
    let mut reader = Reader(payload);
    match header.command {
        REGISTER_SESSION => part.set_number(VERSION, reader.u16_le()?.into()),
        LIST_SERVICES | LIST_IDENTITY => read_items(context, part, reader)?,
        SEND_REQUEST_OR_REPLY | SEND_UNIT_DATA => {
            let _interface_and_timeout = reader.bytes(6)?;
            read_items(context, part, reader)?;
        }
        _ => {}
    }
    Some(())
}

fn read_items(context: &mut Context, part: &mut Part, mut reader: Reader<'_>) -> Option<()> {
    for _ in 0..reader.u16_le()? {
        let start = reader.0;
        let (kind, length) = (reader.u16_le()?, usize::from(reader.u16_le()?));
        let mut item = Reader(reader.bytes(length)?);
        context.frame(ids::ENIP, part.direction, ITEM_FRAME, &start[..4 + length]);
        match kind {
            IDENTITY_ITEM => read_identity(context, part, item)?,
            SERVICE_ITEM => {
                part.set_number(VERSION, item.u16_le()?.into());
                part.set_number(CAPABILITIES, item.u16_le()?.into());
                offer(context, part, SERVICE_NAME, item.0.split(|&byte| byte == 0).next()?);
            }
            CONNECTED_DATA_ITEM | UNCONNECTED_DATA_ITEM => {
                if kind == CONNECTED_DATA_ITEM {
                    let _sequence_count = item.u16_le()?;
                }
                context.frame(ids::ENIP, part.direction, CIP_FRAME, item.0);
                cip::read(part, item.0, 0)?;
            }
            _ => {}
        }
    }
    Some(())
}

fn read_identity(context: &Context, part: &mut Part, mut item: Reader<'_>) -> Option<()> {
    part.set_number(VERSION, item.u16_le()?.into());
    let _socket_address = item.bytes(16)?;
    for field in [VENDOR, DEVICE_TYPE, PRODUCT_CODE] {
        part.set_number(field, item.u16_le()?.into());
    }
    part.set_number(REVISION, item.u16()?.into());
    part.set_number(IDENTITY_STATUS, item.u16_le()?.into());
    part.set_number(SERIAL, item.u32_le()?.into());
    offer(context, part, PRODUCT_NAME, item.counted::<1>()?);
    part.set_number(STATE, item.u8()?.into());
    Some(())
}
