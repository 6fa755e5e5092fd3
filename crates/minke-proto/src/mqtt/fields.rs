//! What MQTT adds to the rule language. A field of an acknowledgement travels with its transaction.

use minke_rules::grammar::{arguments, choose, negation};
use minke_rules::{FieldSyntax, FieldTest};

use super::packet::{CONNECT_FLAG_NAMES, HEADER_FLAG_NAMES, KINDS};
use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::MQTT);

    /// The type of any packet of the transaction, as a number or a name such as `CONNACK`.
    TYPE: ["mqtt.type"], TYPES, Both, Head;
    /// Tests `dup` and `retain` in the fixed header. `!` asks for a flag to be clear.
    FLAGS: ["mqtt.flags"], HEADER_FLAG_TEST, ToServer, Head;
    /// The quality of service in the fixed header.
    QUALITY: ["mqtt.qos"], NUMBER, ToServer, Head;
    /// Each reason code, and the return code of a `CONNACK` or `SUBACK`.
    REASON: ["mqtt.reason_code", "mqtt.connack.return_code"], NUMBER, Both, Head;
    /// The version of the session: 3 for 3.1, 4 for 3.1.1, or 5.
    VERSION: ["mqtt.protocol_version"], NUMBER, ToServer, Head;
    /// The protocol's name in a `CONNECT`.
    PROTOCOL_NAME: ["mqtt.connect.protocol_string"], STICKY, Both, Head;
    /// Tests `username`, `password`, `will`, `will_retain` and `clean_session` in a `CONNECT`.
    CONNECT_FLAGS: ["mqtt.connect.flags"], CONNECT_FLAG_TEST, Both, Head;
    /// The client's identifier in a `CONNECT`.
    CLIENT_ID: ["mqtt.connect.clientid"], STICKY, Both, Head;
    /// The user name in a `CONNECT`.
    USER_NAME: ["mqtt.connect.username"], STICKY, Both, Head;
    /// The password in a `CONNECT`.
    PASSWORD: ["mqtt.connect.password"], STICKY, Both, Head;
    /// The topic of the will in a `CONNECT`.
    WILL_TOPIC: ["mqtt.connect.willtopic"], STICKY, Both, Head;
    /// The message of the will in a `CONNECT`.
    WILL_MESSAGE: ["mqtt.connect.willmessage"], STICKY, Both, Head;
    /// Whether a `CONNACK` resumes a session: `yes`, `true`, `no` or `false`.
    SESSION_PRESENT: ["mqtt.connack.session_present"], TRUTH, Both, Head;
    /// The topic of a `PUBLISH`.
    PUBLISH_TOPIC: ["mqtt.publish.topic"], STICKY, Both, Head;
    /// The message of a `PUBLISH`.
    PUBLISH_MESSAGE: ["mqtt.publish.message"], STICKY, Both, Head;
    /// Each topic filter of a `SUBSCRIBE`.
    SUBSCRIBE_TOPIC: ["mqtt.subscribe.topic"], STICKY, Both, Head;
    /// Each topic filter of an `UNSUBSCRIBE`.
    UNSUBSCRIBE_TOPIC: ["mqtt.unsubscribe.topic"], STICKY, Both, Head;
    /// A whole packet.
    PACKET_FRAME: ["mqtt.pdu"], FRAME, Both, Head;
    /// The fixed header.
    HEADER_FRAME: ["mqtt.header"], FRAME, Both, Head;
    /// What follows the fixed header.
    BODY_FRAME: ["mqtt.data"], FRAME, Both, Head;
}

events! {
    MissingConnect = "missing_connect",
    MissingPublish = "missing_publish",
    MissingSubscribe = "missing_subscribe",
    MissingUnsubscribe = "missing_unsubscribe",
    DoubleConnect = "double_connect",
    UnintroducedMessage = "unintroduced_message",
    InvalidQuality = "invalid_qos_level",
    MissingMessageId = "missing_msg_id",
    UnassignedType = "unassigned_msg_type",
    TooManyTransactions = "too_many_transactions",
    MalformedTraffic = "malformed_traffic",
}

const TYPES: FieldSyntax = FieldSyntax::Number {
    names: &{
        let mut names = [("", 0); KINDS.len()];
        let mut number = 0;
        while number < KINDS.len() {
            names[number] = (KINDS[number].1, number as u64);
            number += 1;
        }
        names
    },
};
const TRUTH: FieldSyntax =
    FieldSyntax::Number { names: &[("yes", 1), ("true", 1), ("no", 0), ("false", 0)] };
const HEADER_FLAG_TEST: FieldSyntax = FieldSyntax::Custom {
    argument: "[!]FLAG[,...]",
    field: "mqtt.flags",
    parse: |text| flags(text, HEADER_FLAG_NAMES),
};
const CONNECT_FLAG_TEST: FieldSyntax = FieldSyntax::Custom {
    argument: "[!]FLAG[,...]",
    field: "mqtt.connect.flags",
    parse: |text| flags(text, CONNECT_FLAG_NAMES),
};

fn flags(text: &str, names: &[(&str, u8)]) -> Result<FieldTest, String> {
    let (mut tested, mut set) = (0, 0);
    for (negated, name) in arguments(text).map(negation) {
        let bit = u64::from(choose(name, names)?);
        if tested & bit != 0 {
            return Err(format!("`{name}` is given twice"));
        }
        tested |= bit;
        set |= if negated { 0 } else { bit };
    }
    Ok(FieldTest::number(move |flags| flags & tested == set))
}
