//! `TRANS`, which carries calls through named pipes, and `TRANS2`, which renames and deletes.

use super::block::Block;
use super::handle_at;
use crate::smb::exchange::Exchange;
use crate::smb::header::Layout;
use crate::smb::record::note;
use crate::smb::session::Purpose;

const TRANSACT_PIPE: u16 = 0x26;
const RAW_WRITE_PIPE: u16 = 0x31;
const WRITE_PIPE: u16 = 0x37;
const SET_PATH_INFO: u16 = 6;
const SET_FILE_INFO: u16 = 8;
const RENAME_LEVEL: u16 = 1010;
const DISPOSITION_LEVEL: u16 = 1013;

/// Where the setup words start, the first of which is the subcommand.
const SETUP: usize = 28;

pub(super) fn request(exchange: &mut Exchange<'_>, block: Block<'_>) -> Option<()> {
    let words = block.words;
    let (length, start) = (words.u16_at(22)?, words.u16_at(24)?);
    if let Some(TRANSACT_PIPE | RAW_WRITE_PIPE | WRITE_PIPE) = words.u16_at(SETUP) {
        let serial = handle_at(exchange, block, SETUP + 2)?;
        exchange.purpose = Purpose::Transact(serial);
        exchange.carry(block.command, serial, None, start.into(), length.into())?;
    }
    Some(())
}

/// More data for the request with the same id.
pub(super) fn continuation(exchange: &mut Exchange<'_>, block: Block<'_>) -> Option<()> {
    let (length, start) = (block.words.u16_at(10)?, block.words.u16_at(12)?);
    let mut earlier = exchange.session.requests.iter().rev();
    let serial = earlier.find_map(|request| match request.purpose {
        Purpose::Transact(serial) if request.id == exchange.header.id => Some(serial),
        _ => None,
    });
    serial.map_or(Some(()), |serial| {
        exchange.carry(block.command, serial, None, start.into(), length.into())
    })
}

pub(super) fn response(exchange: &mut Exchange<'_>, block: Block<'_>) -> Option<()> {
    let words = block.words;
    if words.is_empty() {
        exchange.is_interim = true;
        return Some(());
    }
    let (length, start, displacement) = (words.u16_at(12)?, words.u16_at(14)?, words.u16_at(16)?);
    exchange.is_interim = displacement.saturating_add(length) < words.u16_at(2)?;
    exchange.received(block.command, start.into(), length.into())
}

pub(super) fn set_info(exchange: &mut Exchange<'_>, mut block: Block<'_>) -> Option<()> {
    let (words, message) = (block.words, block.command.bytes);
    let (subcommand, level_offset): (&[u8], _) = match words.u16_at(SETUP)? {
        SET_PATH_INFO => (b"SET_PATH_INFO", 0),
        SET_FILE_INFO => (b"SET_FILE_INFO", 2),
        _ => return Some(()),
    };
    let parameters = message.span(words.u16_at(20)?, words.u16_at(18)?)?;
    let data = message.span(words.u16_at(24)?, words.u16_at(22)?)?;
    let name_key = match parameters.u16_at(level_offset)? {
        RENAME_LEVEL => {
            exchange.note_text(note::NEW_NAME, data.span(12u32, data.u32_at(8)?)?);
            note::OLD_NAME
        }
        DISPOSITION_LEVEL => {
            exchange.part.note_number(note::DELETES, (data.first()? & 1).into());
            exchange.part.note_bytes(note::SUBCOMMAND, subcommand);
            exchange.part.note_bytes(note::LEVEL_OF_INTEREST, b"Set Disposition Information");
            note::FILE_NAME
        }
        _ => return Some(()),
    };
    exchange.is_transaction = true;
    if words.u16_at(SETUP) == Some(SET_FILE_INFO) {
        let serial = exchange.handle(Some(parameters.u16_at(0)?.into()));
        exchange.note_handle(name_key, serial);
    } else {
        block.position = usize::from(words.u16_at(20)?) + 6;
        exchange.note_text(name_key, block.text());
    }
    Some(())
}
