//! The `rpc` and `nfs` objects of EVE records.

use minke_net::Direction;

use super::{version3, version4};
use crate::notes::Notes;
use crate::protocol::RecordSink;
use crate::{Record, Transaction};

/// The keys of notes.
pub(super) mod note {
    pub const CALL: u8 = 0;
    pub const IS_ACCEPTED: u8 = 1;
    pub const FLAVOUR: u8 = 2;
    pub const MACHINE: u8 = 3;
    pub const USER: u8 = 4;
    pub const GROUP: u8 = 5;

    pub const VERSION: u8 = 10;
    pub const PROCEDURE: u8 = 11;
    pub const STATUS: u8 = 12;
    pub const HANDLE: u8 = 13;
    pub const HANDLE_NAME: u8 = 14;
    pub const NAME: u8 = 15;
    pub const NEW_NAME: u8 = 16;

    /// Only the transaction of a file has these.
    pub const IS_WRITE: u8 = 20;
    pub const IS_WHOLE: u8 = 21;
    pub const CHUNKS: u8 = 22;
}

#[rustfmt::skip]
const VERSION_2_PROCEDURES: &[(u32, &str)] = &[
    (0, "NULL"), (1, "GETATTR"), (2, "SETATTR"), (3, "ROOT"), (4, "LOOKUP"), (5, "READLINK"),
    (6, "READ"), (7, "WRITECACHE"), (8, "WRITE"), (9, "CREATE"), (10, "REMOVE"), (11, "RENAME"),
    (12, "LINK"), (13, "SYMLINK"), (14, "MKDIR"), (15, "RMDIR"), (16, "READDIR"), (17, "STATFS"),
];

#[rustfmt::skip]
const VERSION_3_PROCEDURES: &[(u32, &str)] = &[
    (0, "NULL"), (1, "GETATTR"), (2, "SETATTR"), (3, "LOOKUP"), (4, "ACCESS"), (5, "READLINK"),
    (6, "READ"), (7, "WRITE"), (8, "CREATE"), (9, "MKDIR"), (10, "SYMLINK"), (11, "MKNOD"),
    (12, "REMOVE"), (13, "RMDIR"), (14, "RENAME"), (15, "LINK"), (16, "READDIR"),
    (17, "READDIRPLUS"), (18, "FSSTAT"), (19, "FSINFO"), (20, "PATHCONF"), (21, "COMMIT"),
];

const VERSION_4_OPERATIONS: &[(u32, &str)] = &[
    (version4::CREATE, "CREATE"),
    (version4::READ, "READ"),
    (version4::REMOVE, "REMOVE"),
    (version4::WRITE, "WRITE"),
];

#[rustfmt::skip]
const STATUSES: &[(u32, &str)] = &[
    (0, "OK"), (1, "ERR_PERM"), (2, "ERR_NOENT"), (5, "ERR_IO"), (6, "ERR_NXIO"), (13, "ERR_ACCES"),
    (17, "ERR_EXIST"), (18, "ERR_XDEV"), (19, "ERR_NODEV"), (20, "ERR_NOTDIR"), (21, "ERR_ISDIR"),
    (22, "ERR_INVAL"), (27, "ERR_FBIG"), (28, "ERR_NOSPC"), (30, "ERR_ROFS"), (31, "ERR_MLINK"),
    (63, "ERR_NAMETOOLONG"), (66, "ERR_NOTEMPTY"), (69, "ERR_DQUOT"), (70, "ERR_STALE"),
    (71, "ERR_REMOTE"), (10001, "ERR_BADHANDLE"), (10002, "ERR_NOT_SYNC"),
    (10003, "ERR_BAD_COOKIE"), (10004, "ERR_NOTSUPP"), (10005, "ERR_TOOSMALL"),
    (10006, "ERR_SERVERFAULT"), (10007, "ERR_BADTYPE"), (10008, "ERR_JUKEBOX"),
];

const FLAVOURS: &[(u32, &str)] = &[(0, "NULL"), (1, "UNIX"), (2, "SHORT"), (3, "DH"), (6, "GSS")];

/// Requests for attributes are too many to log.
pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    let procedure = Notes(transaction).number(note::PROCEDURE);
    if procedure.is_some_and(|procedure| procedure != version3::GET_ATTRIBUTES.into()) {
        let direction = Direction::ToServer;
        sink("nfs", direction, &|record| describe_for_alert(transaction, direction, record));
    }
}

pub(super) fn describe_for_alert(transaction: &Transaction, _: Direction, record: &mut dyn Record) {
    let notes = Notes(transaction);
    let Some(version) = notes.number(note::VERSION) else { return };
    write_rpc(notes, record);
    record.open_object("nfs");
    record.number("version", version);
    let procedures = match version {
        2 => VERSION_2_PROCEDURES,
        3 => VERSION_3_PROCEDURES,
        _ => VERSION_4_OPERATIONS,
    };
    notes.write_name(record, "procedure", note::PROCEDURE, procedures);
    record.text(
        "filename",
        notes.text(note::NAME).or(notes.text(note::HANDLE_NAME)).unwrap_or_default(),
    );
    if let Some(handle) = notes.number(note::HANDLE) {
        record.text("hhash", format!("{handle:x}").as_bytes());
    }
    record.number("id", transaction.id + 1);
    record.flag("file_tx", notes.number(note::IS_WRITE).is_some());
    record.text("type", b"response");
    notes.write_name(record, "status", note::STATUS, STATUSES);
    if let Some(is_write) = notes.number(note::IS_WRITE) {
        record.open_object(if is_write == 1 { "write" } else { "read" });
        record.flag("first", true);
        record.flag("last", notes.number(note::IS_WHOLE) == Some(1));
        notes.write_numbers(record, &[("chunks", note::CHUNKS)]);
        record.close();
    }
    if notes.text(note::NEW_NAME).is_some() {
        notes.write_object(record, "rename", &[("from", note::NAME), ("to", note::NEW_NAME)]);
    }
    record.close();
}

fn write_rpc(notes: Notes<'_>, record: &mut dyn Record) {
    record.open_object("rpc");
    notes.write_numbers(record, &[("xid", note::CALL)]);
    notes.write_name(record, "status", note::IS_ACCEPTED, &[(0, "DENIED"), (1, "ACCEPTED")]);
    notes.write_name(record, "auth_type", note::FLAVOUR, FLAVOURS);
    if let Some(machine) = notes.text(note::MACHINE) {
        record.open_object("creds");
        record.text("machine_name", machine);
        notes.write_numbers(record, &[("uid", note::USER), ("gid", note::GROUP)]);
        record.close();
    }
    record.close();
}
