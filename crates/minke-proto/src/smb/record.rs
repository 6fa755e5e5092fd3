//! The `smb` object of EVE records.

use minke_net::Direction;

use super::names;
use crate::notes::Notes;
use crate::protocol::RecordSink;
use crate::text::{LOWER_HEX, push_hex};
use crate::{Part, Record, Transaction, dcerpc};

/// The keys of notes.
pub(super) mod note {
    /// The version times 65,536, plus the command.
    pub const COMMAND: u8 = 0;
    pub const SESSION: u8 = 1;
    pub const TREE: u8 = 2;
    pub const DIALECT: u8 = 3;
    pub const STATUS: u8 = 4;
    pub const DOS_STATUS: u8 = 5;
    /// If the first part has 0 here, the transaction has no record.
    pub const IS_LOGGED: u8 = 6;

    pub const OFFERED_DIALECT: u8 = 10;
    pub const CLIENT_GUID: u8 = 11;
    pub const SERVER_GUID: u8 = 12;
    pub const LARGEST_READ: u8 = 13;
    pub const LARGEST_WRITE: u8 = 14;

    pub const DOMAIN: u8 = 20;
    pub const USER: u8 = 21;
    pub const HOST: u8 = 22;
    pub const WINDOWS_VERSION: u8 = 23;
    pub const REALM: u8 = 24;
    pub const SERVICE_NAME: u8 = 25;
    /// The operating system and the LAN manager.
    pub const CLIENT_SOFTWARE: [u8; 2] = [26, 27];
    pub const SERVER_SOFTWARE: [u8; 2] = [28, 29];

    pub const TREE_PATH: u8 = 30;
    pub const IS_PIPE: u8 = 31;
    pub const SHARE_TYPE: u8 = 32;
    pub const ASKED_SERVICE: u8 = 33;
    pub const GIVEN_SERVICE: u8 = 34;

    pub const FILE_NAME: u8 = 40;
    pub const FILE_ID: u8 = 41;
    pub const SHARE: u8 = 42;
    pub const DISPOSITION: u8 = 43;
    pub const DELETES: u8 = 44;
    pub const SIZE: u8 = 45;
    /// When a file was created, accessed, modified and changed.
    pub const TIMES: [u8; 4] = [46, 47, 48, 49];

    pub const OLD_NAME: u8 = 50;
    pub const NEW_NAME: u8 = 51;
    pub const INFO_CLASS: u8 = 52;
    pub const INFO_LEVEL: u8 = 53;
    pub const SUBCOMMAND: u8 = 54;
    pub const LEVEL_OF_INTEREST: u8 = 55;
    pub const FUNCTION: u8 = 56;
}

pub(super) fn note_file_id(part: &mut Part, version: u8, id: Option<u128>) {
    let size = id.map_or(0, |_| if version == 1 { 2 } else { 16 });
    part.note_bytes(note::FILE_ID, &id.unwrap_or(0).to_le_bytes()[..size]);
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if transaction.parts.first().is_some_and(|first| {
        first.noted_number(note::COMMAND).is_some()
            && first.noted_number(note::IS_LOGGED) != Some(0)
    }) {
        let direction = Direction::ToServer;
        sink("smb", direction, &|record| describe_for_alert(transaction, direction, record));
    }
}

pub(super) fn describe_for_alert(transaction: &Transaction, _: Direction, record: &mut dyn Record) {
    let Some(command) = transaction.parts.iter().find_map(|part| part.noted_number(note::COMMAND))
    else {
        return;
    };
    let notes = Notes(transaction);
    record.open_object("smb");
    record.number("id", transaction.id + 1);
    let dialect = notes.text(note::DIALECT).filter(|dialect| !dialect.is_empty());
    record.text("dialect", dialect.unwrap_or(b"unknown"));
    record.text("command", names::command(command >> 16, command as u16).as_bytes());
    write_status(notes, record);
    for (name, key) in [("session_id", note::SESSION), ("tree_id", note::TREE)] {
        // A response may give the id, and one that comes late may lack it.
        let mut ids = transaction.parts.iter().rev().filter_map(|part| part.noted_number(key));
        record.number(name, ids.find(|&id| id != 0).unwrap_or(0));
    }
    write_negotiation(notes, record);
    write_session(notes, record);
    write_tree(notes, record);
    write_file(notes, record);
    notes.write_name(record, "function", note::FUNCTION, names::FUNCTIONS);
    dcerpc::describe_in_smb(transaction, record);
    record.close();
}

fn write_status(notes: Notes<'_>, record: &mut dyn Record) {
    if let Some(status) = notes.number(note::DOS_STATUS) {
        let (class, code) = (status as u8, (status >> 16) as u16);
        record.text("status", names::dos_status(class, code).as_bytes());
        record.text("status_code", format!("{code:#06x}").as_bytes());
    } else if let Some(status) = notes.number(note::STATUS) {
        record.text("status", names::status(status as u32).as_bytes());
        record.text("status_code", format!("{status:#x}").as_bytes());
    }
}

fn write_negotiation(notes: Notes<'_>, record: &mut dyn Record) {
    notes.write_array(record, "client_dialects", note::OFFERED_DIALECT);
    write_id(notes, record, "client_guid", note::CLIENT_GUID);
    write_id(notes, record, "server_guid", note::SERVER_GUID);
    notes.write_numbers(
        record,
        &[("max_read_size", note::LARGEST_READ), ("max_write_size", note::LARGEST_WRITE)],
    );
}

fn write_session(notes: Notes<'_>, record: &mut dyn Record) {
    if notes.text(note::DOMAIN).is_some() {
        record.open_object("ntlmssp");
        notes.write_texts(
            record,
            &[("domain", note::DOMAIN), ("user", note::USER), ("host", note::HOST)],
        );
        if let Some(version) = notes.number(note::WINDOWS_VERSION) {
            let ([major, minor, .., revision], build) =
                (version.to_le_bytes(), (version >> 16) as u16);
            record.text(
                "version",
                format!("{major}.{minor} build {build} rev {revision}").as_bytes(),
            );
        }
        record.close();
    }
    if let Some(realm) = notes.text(note::REALM) {
        record.open_object("kerberos");
        record.text("realm", realm);
        notes.write_array(record, "snames", note::SERVICE_NAME);
        record.close();
    }
    for (name, [system, manager]) in
        [("request", note::CLIENT_SOFTWARE), ("response", note::SERVER_SOFTWARE)]
    {
        notes.write_object(record, name, &[("native_os", system), ("native_lm", manager)]);
    }
}

fn write_tree(notes: Notes<'_>, record: &mut dyn Record) {
    let name = if notes.number(note::IS_PIPE) == Some(1) { "named_pipe" } else { "share" };
    notes.write_texts(record, &[(name, note::TREE_PATH)]);
    notes.write_name(record, "share_type", note::SHARE_TYPE, names::SHARE_TYPES);
    notes.write_object(
        record,
        "service",
        &[("request", note::ASKED_SERVICE), ("response", note::GIVEN_SERVICE)],
    );
}

fn write_file(notes: Notes<'_>, record: &mut dyn Record) {
    notes.write_texts(record, &[("filename", note::FILE_NAME), ("share", note::SHARE)]);
    notes.write_name(record, "disposition", note::DISPOSITION, names::DISPOSITIONS);
    notes.write_name(record, "access", note::DELETES, &[(0, "normal"), (1, "delete on close")]);
    if notes.number(note::DISPOSITION).is_some() {
        for (name, key) in
            ["created", "accessed", "modified", "changed"].into_iter().zip(note::TIMES)
        {
            record.number(name, unix_time(notes.number(key).unwrap_or(0)));
        }
        record.number("size", notes.number(note::SIZE).unwrap_or(0));
    }
    notes.write_texts(
        record,
        &[("subcmd", note::SUBCOMMAND), ("level_of_interest", note::LEVEL_OF_INTEREST)],
    );
    notes.write_object(
        record,
        "set_info",
        &[("class", note::INFO_CLASS), ("info_level", note::INFO_LEVEL)],
    );
    notes.write_object(record, "rename", &[("from", note::OLD_NAME), ("to", note::NEW_NAME)]);
    write_id(notes, record, "fuid", note::FILE_ID);
}

/// Writes a GUID or a file's id, with its bytes in Suricata's order.
fn write_id(notes: Notes<'_>, record: &mut dyn Record, name: &'static str, key: u8) {
    const GROUPS: [&[usize]; 5] =
        [&[3, 2, 1, 0], &[5, 4], &[7, 6], &[9, 8], &[11, 10, 15, 14, 13, 12]];
    let Some(id) = notes.text(key) else { return };
    let mut text = Vec::with_capacity(37);
    for group in GROUPS {
        let start = text.len();
        for &byte in group.iter().filter_map(|&index| id.get(index)) {
            push_hex(&mut text, &[byte], LOWER_HEX, b"");
        }
        if text.len() > start {
            text.push(b'-');
        }
    }
    text.pop();
    record.text(name, &text);
}

/// From tenths of microseconds since 1601.
fn unix_time(time: u64) -> u64 {
    (time / 10_000_000).saturating_sub(11_644_473_600)
}
