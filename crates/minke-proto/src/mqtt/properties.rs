//! The properties of version 5 (section 2.2.2), which only records show.

use super::packet::variable_integer;
use crate::Record;
use crate::reader::Reader;

#[derive(Clone, Copy)]
enum Form {
    Byte,
    TwoBytes,
    FourBytes,
    Variable,
    Text,
}

const USER_PROPERTY: u8 = 38;
const PROPERTIES: &[(u8, &str, Form)] = &[
    (1, "payload_format_indicator", Form::Byte),
    (2, "message_expiry_interval", Form::FourBytes),
    (3, "content_type", Form::Text),
    (8, "response_topic", Form::Text),
    (9, "correlation_data", Form::Text),
    (11, "subscription_identifier", Form::Variable),
    (17, "session_expiry_interval", Form::FourBytes),
    (18, "assigned_client_identifier", Form::Text),
    (19, "server_keep_alive", Form::TwoBytes),
    (21, "authentication_method", Form::Text),
    (22, "authentication_data", Form::Text),
    (23, "request_problem_information", Form::Byte),
    (24, "will_delay_interval", Form::FourBytes),
    (25, "request_response_information", Form::Byte),
    (26, "response_information", Form::Text),
    (28, "server_reference", Form::Text),
    (31, "reason_string", Form::Text),
    (33, "receive_maximum", Form::TwoBytes),
    (34, "topic_alias_maximum", Form::TwoBytes),
    (35, "topic_alias", Form::TwoBytes),
    (36, "maximum_qos", Form::Byte),
    (37, "retain_available", Form::Byte),
    (39, "maximum_packet_size", Form::FourBytes),
    (40, "wildcard_subscription_available", Form::Byte),
    (41, "subscription_identifier_available", Form::Byte),
    (42, "shared_subscription_available", Form::Byte),
];

pub(super) fn describe(properties: &[u8], record: &mut dyn Record) {
    if properties.is_empty() {
        return;
    }
    let (mut reader, mut users) = (Reader(properties), Vec::new());
    record.open_object("properties");
    while describe_next(&mut reader, &mut users, record).is_some() {}
    if !users.is_empty() {
        record.open_array("user_properties");
        for (name, value) in users {
            record.open_object("");
            record.text("name", name);
            record.text("value", value);
            record.close();
        }
        record.close();
    }
    record.close();
}

fn describe_next<'a>(
    reader: &mut Reader<'a>,
    users: &mut Vec<(&'a [u8], &'a [u8])>,
    record: &mut dyn Record,
) -> Option<()> {
    let id = reader.u8()?;
    if id == USER_PROPERTY {
        users.push((reader.counted::<2>()?, reader.counted::<2>()?));
        return Some(());
    }
    let &(_, key, form) = PROPERTIES.iter().find(|&&(known, ..)| known == id)?;
    match form {
        Form::Byte => record.number(key, reader.u8()?.into()),
        Form::TwoBytes => record.number(key, reader.u16()?.into()),
        Form::FourBytes => record.number(key, reader.u32()?.into()),
        Form::Variable => record.number(key, variable_integer(reader)?.into()),
        Form::Text => record.text(key, reader.counted::<2>()?),
    }
    Some(())
}
