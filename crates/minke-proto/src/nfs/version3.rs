//! The procedures of version 3 (RFC 1813), and of version 2 (RFC 1094), which differs little.

use minke_net::Direction::{ToClient, ToServer};

use super::fields::{PDU, STATUS};
use super::files::{Chunk, Handle};
use super::rpc::{Call, Xdr};
use super::session::{Answer, Awaited, Intent, emit_frames};
use crate::Context;
use crate::reader::Reader;

pub(super) const GET_ATTRIBUTES: u32 = 1;
const LOOKUP: u32 = 3;
pub(super) const READ: u32 = 6;
pub(super) const WRITE: u32 = 7;
const CREATE: u32 = 8;
const MAKE_DIRECTORY: u32 = 9;
const REMOVE_DIRECTORY: u32 = 13;
const RENAME: u32 = 14;
const COMMIT: u32 = 21;

/// A write that the server must store at once.
pub(super) const FILE_SYNC: u32 = 2;

const ATTRIBUTES_SIZE: usize = 84;
const OLD_ATTRIBUTES_SIZE: usize = 68;
const OLD_HANDLE_SIZE: usize = 32;

/// The procedure of version 3 whose arguments start like those of this one.
fn counterpart(version: u32, procedure: u32) -> u32 {
    match (version, procedure) {
        (3, _) | (_, 0..=2 | 5 | READ) => procedure,
        (_, 3 | 7) => 0,
        (_, 4) => LOOKUP,
        (_, 9) => CREATE,
        (_, 11) => RENAME,
        (_, 13 | 14) => MAKE_DIRECTORY,
        (_, 10 | 15) => REMOVE_DIRECTORY,
        _ => GET_ATTRIBUTES,
    }
}

fn handle(reader: &mut Reader<'_>, version: u32) -> Option<Handle> {
    if version == 2 { reader.bytes(OLD_HANDLE_SIZE) } else { reader.opaque() }.map(Handle::of)
}

pub(super) fn call<'a>(
    context: &mut Context,
    call: &Call<'_>,
    arguments: &'a [u8],
    intent: &mut Intent<'a>,
) -> Option<()> {
    emit_frames(context, ToServer, &[(PDU, arguments)]);
    let (mut reader, procedure) = (Reader(arguments), counterpart(call.version, call.procedure));
    intent.procedure = (!matches!(procedure, READ | WRITE | COMMIT)).then_some(call.procedure);
    if procedure == 0 {
        return Some(());
    }
    let handle = *intent.handle.insert(handle(&mut reader, call.version)?);
    match procedure {
        READ if call.version == 2 => intent.read = Some((handle, reader.u32()?.into())),
        READ => intent.read = Some((handle, reader.u64()?)),
        WRITE => {
            let (offset, _count, stability, length) =
                (reader.u64()?, reader.u32()?, reader.u32()?, reader.u32()?);
            intent.writes.push(Chunk {
                handle,
                offset,
                length,
                front: reader.0,
                is_last: stability == FILE_SYNC,
            });
        }
        COMMIT => intent.committed = Some(handle),
        LOOKUP | CREATE..=RENAME => {
            intent.name = Some(reader.opaque()?);
            intent.asks_for_handle = matches!(procedure, LOOKUP | CREATE);
            if procedure == RENAME {
                self::handle(&mut reader, call.version)?;
                intent.new_name = Some(reader.opaque()?);
            }
        }
        _ => {}
    }
    Some(())
}

pub(super) fn reply<'a>(
    context: &mut Context,
    call: &Awaited,
    results: &'a [u8],
    answer: &mut Answer<'a>,
) -> Option<()> {
    let mut reader = Reader(results);
    let status = reader.bytes(4)?;
    emit_frames(context, ToClient, &[(PDU, results), (STATUS, status)]);
    match (counterpart(call.version, call.procedure), call.read) {
        _ if status != [0; 4] => {}
        (CREATE, _) if call.version == 3 && reader.u32()? == 0 => {}
        (LOOKUP | CREATE, _) => answer.handle = Some(handle(&mut reader, call.version)?),
        (READ, Some((handle, offset))) => {
            let (length, is_last) = if call.version == 2 {
                let size = Reader(&reader.bytes(OLD_ATTRIBUTES_SIZE)?[20..]).u32()?;
                let length = reader.u32()?;
                (length, offset + u64::from(length) >= size.into())
            } else {
                reader.skip_optional(ATTRIBUTES_SIZE)?;
                let (_count, is_last) = (reader.u32()?, reader.u32()? != 0);
                (reader.u32()?, is_last)
            };
            answer.data = Some(Chunk { handle, offset, length, front: reader.0, is_last });
        }
        _ => {}
    }
    Some(())
}
