//! What EtherNet/IP and CIP add to the rule language.

use minke_rules::grammar::{arguments, negation, number};
use minke_rules::{FieldSyntax, FieldTest};

use super::cip::Call;
use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::ENIP);

    /// The command in the encapsulation header, as a number or a name such as `ListIdentity`.
    COMMAND: ["enip_command", "enip.command"], COMMANDS, Both, Head;
    /// The status in the encapsulation header.
    STATUS: ["enip.status"], STATUSES, Both, Head;
    /// Tests a CIP service, and perhaps its class and attribute. A reply's service is 128 higher.
    CALL: ["cip_service"], CALLS, Both, Head;
    /// Each class that a CIP request names.
    CLASS: ["enip.cip_class"], NUMBER, Both, Head;
    /// Each instance that a CIP request names.
    INSTANCE: ["enip.cip_instance"], NUMBER, Both, Head;
    /// Each attribute that a CIP request names, in its path or in a list.
    ATTRIBUTE: ["enip.cip_attribute"], NUMBER, Both, Head;
    /// The general status of each CIP reply.
    CIP_STATUS: ["enip.cip_status"], NUMBER, Both, Head;
    /// Each word of extended status in a CIP reply.
    EXTENDED_STATUS: ["enip.cip_extendedstatus"], NUMBER, Both, Head;
    /// The version in a session's registration, an identity or a list of services.
    VERSION: ["enip.protocol_version"], NUMBER, Both, Head;
    /// The vendor in a device's identity.
    VENDOR: ["enip.vendor_id"], NUMBER, Both, Head;
    /// The type in a device's identity.
    DEVICE_TYPE: ["enip.device_type"], NUMBER, Both, Head;
    /// The product code in a device's identity.
    PRODUCT_CODE: ["enip.product_code"], NUMBER, Both, Head;
    /// The revision in a device's identity: 256 times the major one, plus the minor.
    REVISION: ["enip.revision"], NUMBER, Both, Head;
    /// The status in a device's identity.
    IDENTITY_STATUS: ["enip.identity_status"], NUMBER, Both, Head;
    /// The serial number in a device's identity.
    SERIAL: ["enip.serial"], NUMBER, Both, Head;
    /// The product name in a device's identity.
    PRODUCT_NAME: ["enip.product_name"], STICKY, Both, Head;
    /// The state in a device's identity.
    STATE: ["enip.state"], NUMBER, Both, Head;
    /// The capability flags of each service that a device lists.
    CAPABILITIES: ["enip.capabilities"], NUMBER, Both, Head;
    /// The name of each service that a device lists.
    SERVICE_NAME: ["enip.service_name"], STICKY, Both, Head;
    /// A whole message.
    MESSAGE_FRAME: ["enip.pdu"], FRAME, Both, Head;
    /// The encapsulation header.
    HEADER_FRAME: ["enip.hdr"], FRAME, Both, Head;
    /// What follows the encapsulation header.
    PAYLOAD_FRAME: ["enip.payload"], FRAME, Both, Head;
    /// An item of a message, with its type and length.
    ITEM_FRAME: ["enip.enip_item"], FRAME, Both, Head;
    /// A CIP request or reply.
    CIP_FRAME: ["enip.cip"], FRAME, Both, Head;
}

events! {
    InvalidPdu = "invalid_pdu",
}

pub(super) const COMMAND_NAMES: &[(&str, u64)] = &[
    ("Nop", 0x00),
    ("ListServices", 0x04),
    ("ListIdentity", 0x63),
    ("ListInterfaces", 0x64),
    ("RegisterSession", 0x65),
    ("UnregisterSession", 0x66),
    ("SendRRData", 0x6f),
    ("SendUnitData", 0x70),
    ("IndicateStatus", 0x72),
    ("Cancel", 0x73),
];
pub(super) const STATUS_NAMES: &[(&str, u64)] = &[
    ("Success", 0x00),
    ("InvalidCmd", 0x01),
    ("NoResources", 0x02),
    ("IncorrectData", 0x03),
    ("InvalidSession", 0x64),
    ("InvalidLength", 0x65),
    ("UnsupportedProtRev", 0x69),
    ("EncapHeaderError", 0x6a),
];

const COMMANDS: FieldSyntax = FieldSyntax::Number { names: COMMAND_NAMES };
const STATUSES: FieldSyntax = FieldSyntax::Number { names: STATUS_NAMES };
const CALLS: FieldSyntax = FieldSyntax::Custom {
    argument: "SERVICE[,CLASS[,[!]ATTRIBUTE]]",
    field: "cip_service",
    parse: call,
};

fn call(text: &str) -> Result<FieldTest, String> {
    let word = |text: &str| number(text, u16::MAX.into()).map(|value| value as u16);
    let mut words = arguments(text);
    let service = number(words.next().unwrap_or_default(), u8::MAX.into())? as u8;
    let class = words.next().map(word).transpose()?;
    let attribute = match words.next().map(negation) {
        Some((negated, text)) => Some((negated, word(text)?)),
        None => None,
    };
    if words.next().is_some() {
        return Err("there are more than three numbers".into());
    }
    Ok(FieldTest::number(move |packed| {
        let call = Call::unpacked(packed);
        call.service == service
            && (class.is_none() || call.class == class)
            && attribute.is_none_or(|(negated, wanted)| {
                call.attribute.is_some_and(|attribute| (attribute == wanted) != negated)
            })
    }))
}
