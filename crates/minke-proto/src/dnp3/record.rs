//! The `dnp3` object of EVE records.

use minke_net::Direction::{self, ToServer};

use super::application::{Fragment, Object};
use super::fields::INDICATION_NAMES;
use super::link::Header;
use crate::messages::{MESSAGE_NOTE, Notation};
use crate::{Record, Transaction};

/// The key under which a part notes the header of its last link frame.
pub(super) const LINK_NOTE: u8 = MESSAGE_NOTE + 1;

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    record.open_object("dnp3");
    describe_fragment(transaction, direction, record);
    record.close();
}

pub(super) fn describe_for_alert(
    transaction: &Transaction,
    direction: Direction,
    record: &mut dyn Record,
) {
    record.open_object("dnp3");
    record.open_object(role(direction));
    describe_fragment(transaction, direction, record);
    record.close();
    record.close();
}

fn role(direction: Direction) -> &'static str {
    if direction == ToServer { "request" } else { "response" }
}

fn describe_fragment(
    transaction: &Transaction,
    direction: Direction,
    record: &mut dyn Record,
) -> Option<()> {
    let link = Header::read(transaction.noted_text(LINK_NOTE, direction)?.first_chunk()?).ok()?;
    let fragment = Fragment::read(transaction.noted_text(MESSAGE_NOTE, direction)?, direction)?;
    record.text("type", role(direction).as_bytes());
    describe_control(link.control, ["dir", "pri", "fcb", "fcv"], "function_code", record);
    record.number("src", link.source.into());
    record.number("dst", link.destination.into());
    record.open_object("application");
    describe_control(fragment.control, ["fir", "fin", "con", "uns"], "sequence", record);
    record.number("function_code", fragment.function.into());
    let mut is_complete = true;
    if fragment.has_objects() {
        record.open_array("objects");
        is_complete = fragment.walk(|object| describe_object(object, record)).is_ok();
        record.close();
    }
    record.flag("complete", is_complete);
    record.close();
    if let Some(indications) = fragment.indications {
        record.open_object("iin");
        record.bits("indicators", INDICATION_NAMES, indications.into());
        record.close();
    }
    Some(())
}

/// Both layers have a byte of four flags and a number.
fn describe_control(
    byte: u8,
    flags: [&'static str; 4],
    number: &'static str,
    record: &mut dyn Record,
) {
    record.open_object("control");
    for (index, key) in flags.into_iter().enumerate() {
        record.flag(key, byte & 0x80 >> index != 0);
    }
    record.number(number, (byte & 15).into());
    record.close();
}

fn describe_object(object: Object, record: &mut dyn Record) {
    record.open_object("");
    record.number("group", object.group.into());
    record.number("variation", object.variation.into());
    record.number("qualifier", object.qualifier.into());
    record.number("prefix_code", object.prefix_code().into());
    record.number("range_code", object.range_code().into());
    record.number("start", object.start.into());
    record.number("stop", object.stop.into());
    record.number("count", object.count);
    record.close();
}
