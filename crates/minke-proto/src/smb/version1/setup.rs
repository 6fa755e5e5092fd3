//! The commands that set up a connection: dialects, sessions and trees.

use super::block::Block;
use crate::smb::exchange::Exchange;
use crate::smb::fields::Event;
use crate::smb::header::Layout;
use crate::smb::record::note;
use crate::smb::security;
use crate::smb::session::TEXT_LIMIT;

const DIALECT_MARK: u8 = 2;
const EXTENDED_SECURITY: u32 = 0x8000_0000;

pub(super) fn negotiate(exchange: &mut Exchange<'_>, mut block: Block<'_>) {
    exchange.negotiate();
    exchange.session.offered_dialects.clear();
    let mut is_sound = !block.rest().is_empty();
    while let Some(&[mark]) = block.bytes(1usize) {
        let name = block.ascii();
        if mark != DIALECT_MARK || name.is_empty() {
            is_sound = false;
            break;
        }
        exchange.part.note_bytes(note::OFFERED_DIALECT, name);
        let offered = &mut exchange.session.offered_dialects;
        offered.extend(name.iter().chain(&[0]).take(TEXT_LIMIT - offered.len()));
    }
    if !is_sound {
        exchange.part.raise(Event::NegotiateMalformedDialects);
    }
}

pub(super) fn negotiated(exchange: &mut Exchange<'_>, mut block: Block<'_>) -> Option<()> {
    let session = &mut *exchange.session;
    let chosen =
        session.offered_dialects.split(|&byte| byte == 0).nth(block.words.u16_at(0)?.into());
    session.dialect = chosen.unwrap_or_default().into();
    session.offered_dialects = Vec::new();
    if block.words.u32_at(19).is_some_and(|abilities| abilities & EXTENDED_SECURITY != 0) {
        exchange.part.note_bytes(note::SERVER_GUID, block.bytes(16usize)?);
    }
    Some(())
}

/// A request or a response. The count of words tells their forms apart.
pub(super) fn session(exchange: &mut Exchange<'_>, mut block: Block<'_>) -> Option<()> {
    let words = block.words;
    match words.len() / 2 {
        12 => security::read(&mut exchange.part, block.bytes(words.u16_at(14)?)?),
        4 => security::read(&mut exchange.part, block.bytes(words.u16_at(6)?)?),
        count @ (10 | 13) => {
            let unicode_password = if count == 13 { words.u16_at(16)? } else { 0 };
            block.bytes(usize::from(words.u16_at(14)?) + usize::from(unicode_password))?;
            let (_account, _domain) = (block.text(), block.text());
        }
        3 => {}
        _ => return None,
    }
    for key in
        if exchange.header.is_response { note::SERVER_SOFTWARE } else { note::CLIENT_SOFTWARE }
    {
        exchange.note_text(key, block.text());
    }
    Some(())
}

pub(super) fn connect_tree(exchange: &mut Exchange<'_>, mut block: Block<'_>) -> Option<()> {
    let _password = block.bytes(block.words.u16_at(6)?)?;
    let path = block.text();
    // Rules and logs have come to expect the path without its first backslash.
    exchange.connect_tree(path.strip_prefix(b"\\").unwrap_or(path));
    exchange.note_text(note::ASKED_SERVICE, block.ascii());
    Some(())
}

pub(super) fn tree_connected(exchange: &mut Exchange<'_>, mut block: Block<'_>) {
    let service = exchange.succeeded().then(|| block.ascii());
    if let Some(service) = service {
        exchange.note_text(note::GIVEN_SERVICE, service);
    }
    exchange.tree_connected(service.map(|service| service == b"IPC"));
}
