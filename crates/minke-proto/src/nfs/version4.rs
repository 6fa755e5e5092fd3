//! The compounds of version 4 (RFC 7530 and RFC 8881).
//!
//! Operations do not announce their lengths, so a compound is read up to the first that is not
//! known here. Those that come before reads and writes in practice are.

use minke_net::Direction::{self, ToClient, ToServer};

use super::fields::{COMPOUND_HEADER, COMPOUND_OPERATIONS, COMPOUND_PDU, COMPOUND_STATUS};
use super::files::{Chunk, Handle};
use super::rpc::{Call, Xdr};
use super::session::{Answer, Awaited, Intent, emit_frames};
use super::version3::FILE_SYNC;
use crate::Context;
use crate::reader::Reader;

const COMPOUND: u32 = 1;

const ACCESS: u32 = 3;
const CLOSE: u32 = 4;
const COMMIT: u32 = 5;
pub(super) const CREATE: u32 = 6;
const RETURN_DELEGATION: u32 = 8;
const GET_ATTRIBUTES: u32 = 9;
const GET_HANDLE: u32 = 10;
const LOOKUP: u32 = 15;
const LOOKUP_PARENT: u32 = 16;
const VERIFY_DIFFERENT: u32 = 17;
const OPEN: u32 = 18;
const PUT_HANDLE: u32 = 22;
const PUT_PUBLIC_HANDLE: u32 = 23;
const PUT_ROOT_HANDLE: u32 = 24;
pub(super) const READ: u32 = 25;
pub(super) const REMOVE: u32 = 28;
const RENEW: u32 = 30;
const RESTORE_HANDLE: u32 = 31;
const SAVE_HANDLE: u32 = 32;
const SET_ATTRIBUTES: u32 = 34;
const VERIFY: u32 = 37;
pub(super) const WRITE: u32 = 38;
const SEQUENCE: u32 = 53;

const STATE_SIZE: usize = 16;

pub(super) fn call<'a>(
    context: &mut Context,
    call: &Call<'_>,
    arguments: &'a [u8],
    intent: &mut Intent<'a>,
) -> Option<()> {
    if call.procedure != COMPOUND {
        return Some(());
    }
    let mut reader = Reader(arguments);
    let (_tag, _minor_version) = (reader.opaque()?, reader.u32()?);
    emit_compound(context, ToServer, arguments, reader.0);
    let (mut handle, mut saved) = (Handle::default(), Handle::default());
    for _ in 0..reader.u32()? {
        match reader.u32()? {
            PUT_HANDLE => handle = Handle::of(reader.opaque()?),
            SAVE_HANDLE => saved = handle,
            RESTORE_HANDLE => handle = saved,
            operation @ (LOOKUP | OPEN) => {
                let name =
                    if operation == OPEN { opened_name(&mut reader)? } else { reader.opaque()? };
                if !name.is_empty() {
                    (intent.name, intent.asks_for_handle) = (Some(name), true);
                }
            }
            operation @ (CREATE | REMOVE) => {
                if operation == CREATE {
                    skip_file_type(&mut reader)?;
                }
                (intent.procedure, intent.handle) = (Some(operation), Some(handle));
                (intent.name, intent.asks_for_handle) = (Some(reader.opaque()?), false);
                if operation == CREATE {
                    skip_attributes(&mut reader)?;
                }
            }
            READ => {
                reader.skip(STATE_SIZE)?;
                intent.read.get_or_insert((handle, reader.u64()?));
                reader.skip(4)?;
            }
            WRITE => {
                reader.skip(STATE_SIZE)?;
                let (offset, is_last) = (reader.u64()?, reader.u32()? == FILE_SYNC);
                let mut data = reader;
                intent.writes.push(Chunk {
                    handle,
                    offset,
                    length: data.u32()?,
                    front: data.0,
                    is_last,
                });
                if reader.opaque().is_none() {
                    break;
                }
            }
            operation @ (COMMIT | CLOSE) => {
                intent.committed = Some(handle);
                reader.skip(if operation == COMMIT { 12 } else { 4 + STATE_SIZE })?;
            }
            GET_HANDLE | LOOKUP_PARENT | PUT_PUBLIC_HANDLE | PUT_ROOT_HANDLE => {}
            ACCESS => reader.skip(4)?,
            RENEW => reader.skip(8)?,
            RETURN_DELEGATION => reader.skip(STATE_SIZE)?,
            SEQUENCE => reader.skip(32)?,
            GET_ATTRIBUTES => skip_bitmap(&mut reader)?,
            VERIFY | VERIFY_DIFFERENT => skip_attributes(&mut reader)?,
            SET_ATTRIBUTES => {
                reader.skip(STATE_SIZE).and_then(|()| skip_attributes(&mut reader))?
            }
            _ => break,
        }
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
    let (status, _tag) = (reader.bytes(4)?, reader.opaque()?);
    emit_compound(context, ToClient, results, reader.0);
    emit_frames(context, ToClient, &[(COMPOUND_STATUS, status)]);
    for _ in 0..reader.u32()? {
        let (operation, 0) = (reader.u32()?, reader.u32()?) else { break };
        match operation {
            GET_HANDLE => answer.handle = Some(Handle::of(reader.opaque()?)),
            READ => {
                let (is_last, length, (handle, offset)) =
                    (reader.u32()? != 0, reader.u32()?, call.read?);
                answer.data = Some(Chunk { handle, offset, length, front: reader.0, is_last });
                break;
            }
            PUT_HANDLE | PUT_PUBLIC_HANDLE | PUT_ROOT_HANDLE | SAVE_HANDLE | RESTORE_HANDLE => {}
            LOOKUP | LOOKUP_PARENT | RENEW | RETURN_DELEGATION | VERIFY | VERIFY_DIFFERENT => {}
            ACCESS | COMMIT => reader.skip(8)?,
            CLOSE | WRITE => reader.skip(16)?,
            SEQUENCE => reader.skip(36)?,
            GET_ATTRIBUTES => skip_attributes(&mut reader)?,
            SET_ATTRIBUTES => skip_bitmap(&mut reader)?,
            OPEN => skip_opened(&mut reader)?,
            _ => break,
        }
    }
    Some(())
}

fn emit_compound(context: &mut Context, direction: Direction, whole: &[u8], operations: &[u8]) {
    let header = &whole[..whole.len() - operations.len()];
    emit_frames(
        context,
        direction,
        &[(COMPOUND_PDU, whole), (COMPOUND_HEADER, header), (COMPOUND_OPERATIONS, operations)],
    );
}

/// Reads the arguments of an open. The name is empty if it opens the current handle.
fn opened_name<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    const VERIFIER_SIZE: usize = 8;
    reader.skip(20)?;
    let (_owner, creates) = (reader.opaque()?, reader.u32()? != 0);
    if creates {
        let mode = reader.u32()?;
        reader.skip(if mode >= 2 { VERIFIER_SIZE } else { 0 })?;
        if mode != 2 {
            skip_attributes(reader)?;
        }
    }
    let claim = reader.u32()?;
    reader.skip(match claim {
        1 => 4,
        2 | 5 => STATE_SIZE,
        _ => 0,
    })?;
    if matches!(claim, 0 | 2 | 3) { reader.opaque() } else { Some(&[]) }
}

/// Skips the results of an open, with the delegation that they may grant.
fn skip_opened(reader: &mut Reader<'_>) -> Option<()> {
    reader.skip(STATE_SIZE + 24)?;
    skip_bitmap(reader)?;
    match reader.u32()? {
        kind @ (1 | 2) => {
            reader.skip(STATE_SIZE + if kind == 1 { 16 } else { 28 })?;
            reader.opaque().map(drop)
        }
        3 if matches!(reader.u32()?, 1 | 2) => reader.skip(4),
        _ => Some(()),
    }
}

/// Skips the type of a new file, with the target of a link or the numbers of a device.
fn skip_file_type(reader: &mut Reader<'_>) -> Option<()> {
    match reader.u32()? {
        3 | 4 => reader.skip(8),
        5 => reader.opaque().map(drop),
        _ => Some(()),
    }
}

fn skip_bitmap(reader: &mut Reader<'_>) -> Option<()> {
    let words = reader.u32()?;
    reader.skip((words as usize).checked_mul(4)?)
}

fn skip_attributes(reader: &mut Reader<'_>) -> Option<()> {
    skip_bitmap(reader)?;
    reader.opaque().map(drop)
}
