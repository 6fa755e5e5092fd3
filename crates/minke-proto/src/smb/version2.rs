//! The commands of SMB 2 and 3, as [MS-SMB2] lays them out.

use std::io::Write;

use minke_net::Direction::{ToClient, ToServer};

use super::exchange::Exchange;
use super::fields::Event;
use super::handles::Serial;
use super::header::{BUFFER_OVERFLOW, END_OF_FILE, Header, Layout, PENDING, VERSION_2_SIZE};
use super::parser::Command;
use super::record::note;
use super::security;
use super::session::{CHUNK_LIMIT, Outlet, Purpose, Session};
use crate::Context;

pub(super) const NEGOTIATE: u16 = 0;
const SESSION_SETUP: u16 = 1;
const TREE_CONNECT: u16 = 3;
const TREE_DISCONNECT: u16 = 4;
const CREATE: u16 = 5;
const CLOSE: u16 = 6;
const READ: u16 = 8;
const WRITE: u16 = 9;
const IOCTL: u16 = 11;
const QUERY_INFO: u16 = 16;
const SET_INFO: u16 = 17;

const PIPE_TRANSCEIVE: u32 = 0x0011_c017;
const PIPE_SHARE: u8 = 2;
const FILE_INFO: u8 = 1;
const RENAME_INFO: u8 = 10;
const DISPOSITION_INFO: u8 = 13;
const DISPOSITION_INFO_EXTENDED: u8 = 64;

/// Where the data starts, if the command is a write or the response to a read.
pub(super) fn data_offset(front: &[u8]) -> Option<usize> {
    let (header, body) = (Header::read(front)?, &front[VERSION_2_SIZE..]);
    match (header.command, header.is_response) {
        (WRITE, false) => body.u16_at(2).map(usize::from),
        (READ, true) => body.get(2).map(|&offset| offset.into()),
        _ => None,
    }
}

pub(super) fn read(
    context: &mut Context,
    session: &mut Session,
    mut header: Header,
    command: Command<'_>,
) -> Option<Outlet> {
    // In a compound, all ones stand for the tree of the command before.
    if header.tree == u32::MAX
        && let Some(handle) = session.related.and_then(|serial| session.handles.get(serial))
    {
        header.tree = handle.tree;
    }
    let body = &command.bytes[VERSION_2_SIZE..];
    let read = if header.is_response { response } else { request };
    Exchange::run(context, session, header, |exchange| read(exchange, command, body))
}

fn request(exchange: &mut Exchange<'_>, command: Command<'_>, body: &[u8]) -> Option<()> {
    let buffer_at = |offset| command.bytes.span(body.u16_at(offset)?, body.u16_at(offset + 2)?);
    exchange.is_transaction =
        !matches!(exchange.header.command, READ | WRITE | QUERY_INFO | SET_INFO);
    match exchange.header.command {
        NEGOTIATE => {
            exchange.negotiate();
            exchange.part.note_bytes(note::CLIENT_GUID, body.get(12..28)?);
            for &dialect in body.span(36u32, u32::from(body.u16_at(2)?) * 2)?.as_chunks().0 {
                let name = exchange.part.write(|out| push_dialect(out, dialect));
                exchange.part.note_text(note::OFFERED_DIALECT, name);
            }
        }
        SESSION_SETUP => security::read(&mut exchange.part, buffer_at(12)?),
        TREE_CONNECT => exchange.connect_tree(buffer_at(4)?),
        TREE_DISCONNECT => exchange.disconnect_tree(),
        CREATE => exchange.create(buffer_at(44)?, body.u32_at(36)?, body.u32_at(40)?),
        CLOSE => {
            let serial = handle_at(exchange, body, 8)?;
            exchange.close(serial);
        }
        READ => {
            let serial = handle_at(exchange, body, 16)?;
            exchange.read(serial, body.u64_at(8)?, body.u32_at(4)?);
        }
        WRITE => {
            let (serial, start) = (handle_at(exchange, body, 16)?, data_offset(command.bytes)?);
            exchange.carry(command, serial, Some(body.u64_at(8)?), start, body.u32_at(4)?)?;
        }
        IOCTL => {
            let (function, start, length) = (body.u32_at(4)?, body.u32_at(24)?, body.u32_at(28)?);
            exchange.part.note_number(note::FUNCTION, function.into());
            if function == PIPE_TRANSCEIVE {
                let serial = handle_at(exchange, body, 8)?;
                let is_call = command
                    .bytes
                    .get(start as usize..)
                    .is_some_and(|data| data.starts_with(&[5, 0]));
                (exchange.purpose, exchange.is_transaction) = (Purpose::Transact(serial), !is_call);
                exchange.carry(command, serial, None, start as usize, length)?;
            }
        }
        SET_INFO => set_info(exchange, command, body)?,
        _ => {}
    }
    Some(())
}

fn set_info(exchange: &mut Exchange<'_>, command: Command<'_>, body: &[u8]) -> Option<()> {
    let [FILE_INFO, level @ (RENAME_INFO | DISPOSITION_INFO | DISPOSITION_INFO_EXTENDED)] =
        body.array_at(2)?
    else {
        return Some(());
    };
    let info = command.bytes.span(body.u16_at(8)?, body.u32_at(4)?)?;
    let serial = handle_at(exchange, body, 16)?;
    exchange.is_transaction = true;
    if level == RENAME_INFO {
        exchange.part.note_bytes(note::INFO_CLASS, b"FILE_INFO");
        exchange.part.note_bytes(note::INFO_LEVEL, b"SMB2_FILE_RENAME_INFO");
        exchange.note_handle(note::OLD_NAME, serial);
        exchange.note_text(note::NEW_NAME, info.span(20u32, info.u32_at(16)?)?);
    } else {
        exchange.note_handle(note::FILE_NAME, serial);
        exchange.part.note_number(note::DELETES, (info.first()? & 1).into());
    }
    Some(())
}

fn response(exchange: &mut Exchange<'_>, command: Command<'_>, body: &[u8]) -> Option<()> {
    let succeeded = exchange.succeeded();
    let has_data = succeeded || exchange.header.status == BUFFER_OVERFLOW;
    match exchange.header.command {
        _ if exchange.header.status == PENDING => exchange.is_interim = true,
        NEGOTIATE if succeeded => negotiated(exchange, body)?,
        SESSION_SETUP => {
            let place = body.u16_at(4).zip(body.u16_at(6));
            let token = place.and_then(|(offset, length)| command.bytes.span(offset, length));
            security::read(&mut exchange.part, token.unwrap_or_default());
        }
        TREE_CONNECT => {
            let kind = if succeeded { *body.get(2)? } else { 0 };
            exchange.part.note_number(note::SHARE_TYPE, kind.into());
            exchange.tree_connected(succeeded.then_some(kind == PIPE_SHARE));
        }
        CREATE if succeeded => {
            exchange.created(u128::from_le_bytes(body.array_at(64)?), &body[8..], 40)?
        }
        CREATE => exchange.opened(None),
        CLOSE => exchange.closed(),
        READ if has_data => {
            exchange.received(command, data_offset(command.bytes)?, body.u32_at(4)?)?
        }
        READ if exchange.header.status == END_OF_FILE => exchange.reached_end_of_file(),
        IOCTL if has_data && exchange.purpose != Purpose::Plain => {
            exchange.received(command, body.u32_at(32)? as usize, body.u32_at(36)?)?;
        }
        _ => {}
    }
    Some(())
}

fn negotiated(exchange: &mut Exchange<'_>, body: &[u8]) -> Option<()> {
    let dialect = body.array_at(4)?;
    exchange.session.dialect.clear();
    push_dialect(&mut exchange.session.dialect, dialect);
    exchange.part.note_bytes(note::SERVER_GUID, body.get(8..24)?);
    for (way, offset, key, event) in [
        (ToClient, 32, note::LARGEST_READ, Event::NegotiateMaxReadSizeTooLarge),
        (ToServer, 36, note::LARGEST_WRITE, Event::NegotiateMaxWriteSizeTooLarge),
    ] {
        let size = body.u32_at(offset)?;
        exchange.session.chunk_limits[way] = size;
        exchange.part.note_number(key, size.into());
        if size > CHUNK_LIMIT {
            exchange.part.raise(event);
        }
    }
    Some(())
}

fn handle_at(exchange: &mut Exchange<'_>, body: &[u8], offset: usize) -> Option<Serial> {
    let id = u128::from_le_bytes(body.array_at(offset)?);
    Some(exchange.handle((id != u128::MAX).then_some(id)))
}

fn push_dialect(out: &mut Vec<u8>, [minor, major]: [u8; 2]) {
    // Writing to memory cannot fail.
    let _ = if minor == 0xff {
        write!(out, "{major:x}.??")
    } else {
        write!(out, "{major:x}.{minor:02x}")
    };
}
