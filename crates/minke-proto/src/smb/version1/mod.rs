//! The commands of SMB 1, as [MS-CIFS] and [MS-SMB] lay them out.

mod block;
mod setup;
mod transactions;

use self::block::Block;
use super::exchange::Exchange;
use super::handles::Serial;
use super::header::{BUFFER_OVERFLOW, Header, Layout, VERSION_1_SIZE};
use super::parser::Command;
use super::record::note;
use super::session::{Outlet, Session};
use crate::Context;

const OPEN: u16 = 0x02;
const CREATE: u16 = 0x03;
const CLOSE: u16 = 0x04;
const RENAME: u16 = 0x07;
const READ: u16 = 0x0a;
const WRITE: u16 = 0x0b;
const CREATE_NEW: u16 = 0x0f;
const LOCK_AND_READ: u16 = 0x13;
const WRITE_AND_UNLOCK: u16 = 0x14;
const LOCKING_ANDX: u16 = 0x24;
const TRANS: u16 = 0x25;
const TRANS_SECONDARY: u16 = 0x26;
const WRITE_AND_CLOSE: u16 = 0x2c;
const OPEN_ANDX: u16 = 0x2d;
pub(super) const READ_ANDX: u16 = 0x2e;
pub(super) const WRITE_ANDX: u16 = 0x2f;
const TRANS2: u16 = 0x32;
const TREE_DISCONNECT: u16 = 0x71;
const NEGOTIATE: u16 = 0x72;
const SESSION_SETUP_ANDX: u16 = 0x73;
const LOGOFF_ANDX: u16 = 0x74;
const TREE_CONNECT_ANDX: u16 = 0x75;
const NT_CREATE_ANDX: u16 = 0xa2;
const NO_COMMAND: u8 = 0xff;

/// How many commands of one message are read.
const CHAIN_LIMIT: usize = 64;

/// Where the data starts, if the message is one write or the response to one read.
pub(super) fn data_offset(front: &[u8]) -> Option<usize> {
    let (header, words) = (Header::read(front)?, front.get(VERSION_1_SIZE + 1..)?);
    let offset = match (header.command, header.is_response, *words.first()?) {
        (WRITE_ANDX, false, NO_COMMAND) => words.u16_at(22),
        (READ_ANDX, true, NO_COMMAND) => words.u16_at(12),
        _ => None,
    };
    offset.map(usize::from)
}

pub(super) fn read(
    context: &mut Context,
    session: &mut Session,
    mut header: Header,
    command: Command<'_>,
) -> Option<Outlet> {
    let read = if header.is_response { response } else { request };
    let (mut start, mut follows_open) = (VERSION_1_SIZE, false);
    for _ in 0..CHAIN_LIMIT {
        let block = Block::at(command, start, header.is_unicode, follows_open);
        let outlet = Exchange::run(context, session, header, |exchange| read(exchange, block?));
        match block.and_then(|block| successor(header.command, block)) {
            Some((next, offset)) if offset > start => {
                follows_open |= matches!(header.command, OPEN_ANDX | NT_CREATE_ANDX);
                (header.command, start) = (next.into(), offset);
            }
            _ => return outlet,
        }
    }
    context.counters.oversized_messages += 1;
    None
}

/// The next command of a chain, and its offset.
fn successor(command: u16, block: Block<'_>) -> Option<(u8, usize)> {
    let may_chain = matches!(
        command,
        LOCKING_ANDX | OPEN_ANDX
            ..=WRITE_ANDX | SESSION_SETUP_ANDX | LOGOFF_ANDX | TREE_CONNECT_ANDX | NT_CREATE_ANDX
    );
    let next = *block.words.first().filter(|&&next| may_chain && next != NO_COMMAND)?;
    Some((next, block.words.u16_at(2)?.into()))
}

fn request(exchange: &mut Exchange<'_>, mut block: Block<'_>) -> Option<()> {
    let (command, words) = (exchange.header.command, block.words);
    exchange.is_transaction = !matches!(command, READ_ANDX | WRITE_ANDX | TRANS | TRANS2);
    let long_offset = |low, high| {
        Some(u64::from(words.u32_at(high).unwrap_or(0)) << 32 | u64::from(words.u32_at(low)?))
    };
    match command {
        NEGOTIATE => setup::negotiate(exchange, block),
        SESSION_SETUP_ANDX => setup::session(exchange, block)?,
        TREE_CONNECT_ANDX => setup::connect_tree(exchange, block)?,
        TREE_DISCONNECT => exchange.disconnect_tree(),
        NT_CREATE_ANDX => exchange.create(block.text(), words.u32_at(35)?, words.u32_at(39)?),
        OPEN_ANDX => _ = exchange.open(block.text()),
        OPEN | CREATE | CREATE_NEW => _ = exchange.open(block.marked_text()),
        RENAME => {
            exchange.note_text(note::OLD_NAME, block.marked_text());
            exchange.note_text(note::NEW_NAME, block.marked_text());
        }
        CLOSE => {
            let serial = handle_at(exchange, block, 0)?;
            exchange.close(serial);
        }
        READ_ANDX => {
            let serial = handle_at(exchange, block, 4)?;
            exchange.read(serial, long_offset(6, 20)?, words.u16_at(10)?.into());
        }
        READ | LOCK_AND_READ => {
            let serial = handle_at(exchange, block, 0)?;
            exchange.read(serial, words.u32_at(4)?.into(), words.u16_at(2)?.into());
        }
        WRITE_ANDX => {
            let (serial, start) = (handle_at(exchange, block, 4)?, words.u16_at(22)?.into());
            let length = u32::from(words.u16_at(18)?) << 16 | u32::from(words.u16_at(20)?);
            exchange.carry(block.command, serial, Some(long_offset(6, 24)?), start, length)?;
        }
        WRITE | WRITE_AND_UNLOCK | WRITE_AND_CLOSE => {
            let (serial, offset) = (handle_at(exchange, block, 0)?, words.u32_at(4)?.into());
            let start = block.position + if command == WRITE_AND_CLOSE { 1 } else { 3 };
            exchange.carry(block.command, serial, Some(offset), start, words.u16_at(2)?.into())?;
            if command == WRITE_AND_CLOSE {
                exchange.close(serial);
            }
        }
        TRANS => transactions::request(exchange, block)?,
        TRANS_SECONDARY => transactions::continuation(exchange, block)?,
        TRANS2 => transactions::set_info(exchange, block)?,
        _ => {}
    }
    Some(())
}

fn response(exchange: &mut Exchange<'_>, block: Block<'_>) -> Option<()> {
    let (words, succeeded) = (block.words, exchange.succeeded());
    let has_data = succeeded || exchange.header.status == BUFFER_OVERFLOW && !words.is_empty();
    let id_at = |offset| words.u16_at(offset).map(u128::from);
    match exchange.header.command {
        NEGOTIATE if succeeded => setup::negotiated(exchange, block)?,
        SESSION_SETUP_ANDX if !words.is_empty() => setup::session(exchange, block)?,
        TREE_CONNECT_ANDX => setup::tree_connected(exchange, block),
        NT_CREATE_ANDX if succeeded => exchange.created(id_at(5)?, words.get(11..)?, 44)?,
        OPEN_ANDX if succeeded => exchange.opened(Some(id_at(4)?)),
        OPEN | CREATE | CREATE_NEW if succeeded => exchange.opened(Some(id_at(0)?)),
        NT_CREATE_ANDX | OPEN_ANDX | OPEN | CREATE | CREATE_NEW => exchange.opened(None),
        CLOSE | WRITE_AND_CLOSE => exchange.closed(),
        READ_ANDX if has_data => {
            let length = u32::from(words.u16_at(14)?) << 16 | u32::from(words.u16_at(10)?);
            exchange.received(block.command, words.u16_at(12)?.into(), length)?;
        }
        READ | LOCK_AND_READ if has_data => {
            exchange.received(block.command, block.position + 3, words.u16_at(0)?.into())?;
        }
        TRANS if has_data => transactions::response(exchange, block)?,
        _ => {}
    }
    Some(())
}

fn handle_at(exchange: &mut Exchange<'_>, block: Block<'_>, offset: usize) -> Option<Serial> {
    let id = block.words.u16_at(offset)?;
    Some(exchange.handle((!block.follows_open).then_some(id.into())))
}
