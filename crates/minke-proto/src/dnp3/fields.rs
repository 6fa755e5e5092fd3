//! What DNP3 adds to the rule language.

use minke_rules::grammar::{arguments, choose, number};
use minke_rules::{FieldSyntax, FieldTest};

use crate::field::{STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::DNP3);

    /// The application function, as a number or a name such as `cold_restart`.
    FUNCTION: ["dnp3_func"], FUNCTIONS, Both, Head;
    /// Tests whether any of the listed internal indications is set in a response.
    INDICATIONS: ["dnp3_ind"], INDICATION_TEST, ToClient, Head;
    /// Tests for an object of a group and variation.
    OBJECT: ["dnp3_obj"], OBJECT_TEST, Both, Head;
    /// An application fragment, put together from its frames, without checksums.
    DATA: ["dnp3.data", "dnp3_data"], STICKY, Both, Head;
}

events! {
    Flooded = "flooded",
    LengthTooSmall = "len_too_small",
    BadLinkChecksum = "bad_link_crc",
    BadTransportChecksum = "bad_transport_crc",
    Malformed = "malformed",
    UnknownObject = "unknown_object",
}

const FUNCTIONS: FieldSyntax = FieldSyntax::Number {
    names: &[
        ("confirm", 0),
        ("read", 1),
        ("write", 2),
        ("select", 3),
        ("operate", 4),
        ("direct_operate", 5),
        ("direct_operate_nr", 6),
        ("immed_freeze", 7),
        ("immed_freeze_nr", 8),
        ("freeze_clear", 9),
        ("freeze_clear_nr", 10),
        ("freeze_at_time", 11),
        ("freeze_at_time_nr", 12),
        ("cold_restart", 13),
        ("warm_restart", 14),
        ("initialize_data", 15),
        ("initialize_appl", 16),
        ("start_appl", 17),
        ("stop_appl", 18),
        ("save_config", 19),
        ("enable_unsolicited", 20),
        ("disable_unsolicited", 21),
        ("assign_class", 22),
        ("delay_measure", 23),
        ("record_current_time", 24),
        ("open_file", 25),
        ("close_file", 26),
        ("delete_file", 27),
        ("get_file_info", 28),
        ("authenticate_file", 29),
        ("abort_file", 30),
        ("activate_config", 31),
        ("authenticate_req", 32),
        ("authenticate_err", 33),
        ("response", 129),
        ("unsolicited_response", 130),
        ("authenticate_resp", 131),
    ],
};

pub(super) const INDICATION_NAMES: &[(&str, u64)] = &[
    ("device_restart", 0x8000),
    ("device_trouble", 0x4000),
    ("local_control", 0x2000),
    ("need_time", 0x1000),
    ("class_3_events", 0x0800),
    ("class_2_events", 0x0400),
    ("class_1_events", 0x0200),
    ("all_stations", 0x0100),
    ("reserved_1", 0x0080),
    ("reserved_2", 0x0040),
    ("config_corrupt", 0x0020),
    ("already_executing", 0x0010),
    ("event_buffer_overflow", 0x0008),
    ("parameter_error", 0x0004),
    ("object_unknown", 0x0002),
    ("no_func_code_support", 0x0001),
];

const INDICATION_TEST: FieldSyntax =
    FieldSyntax::Custom { argument: "FLAG[,...]", field: "dnp3_ind", parse: indications };
const OBJECT_TEST: FieldSyntax =
    FieldSyntax::Custom { argument: "GROUP,VARIATION", field: "dnp3_obj", parse: object };

fn indications(text: &str) -> Result<FieldTest, String> {
    let bits = |word| number(word, u16::MAX.into()).or_else(|_| choose(word, INDICATION_NAMES));
    let wanted = arguments(text).try_fold(0, |all, word| bits(word).map(|bits| all | bits))?;
    Ok(FieldTest::number(move |set| set & wanted != 0))
}

fn object(text: &str) -> Result<FieldTest, String> {
    let (group, variation) = text.split_once(',').ok_or("the variation is missing")?;
    let wanted = object_number(number(group, 255)? as u8, number(variation, 255)? as u8);
    Ok(FieldTest::number(move |object| object == wanted))
}

pub(super) fn object_number(group: u8, variation: u8) -> u64 {
    u16::from_be_bytes([group, variation]).into()
}
