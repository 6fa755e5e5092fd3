//! The `rfb` object of EVE records.

use super::handshake::{NAME_OFFSET, Step, number, version_digits};
use crate::messages::Notation;
use crate::{Record, Transaction};

const RESULTS: &[(u64, &str)] = &[(0, "OK"), (1, "FAIL"), (2, "TOOMANY")];

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    let message =
        |step: Step| transaction.parts.iter().find_map(|part| part.noted_text(step as u8));
    record.open_object("rfb");
    for (key, step) in [
        ("server_protocol_version", Step::ServerVersion),
        ("client_protocol_version", Step::ClientVersion),
    ] {
        if let Some([major, minor]) = message(step).and_then(version_digits) {
            record.open_object(key);
            record.text("major", major);
            record.text("minor", minor);
            record.close();
        }
    }
    record.open_object("authentication");
    if let Some(kind) = message(Step::ChosenSecurity).or(message(Step::ImposedSecurity)) {
        record.number("security_type", number(kind));
    }
    if let Some(challenge) = message(Step::Challenge) {
        record.open_object("vnc");
        record.hex("challenge", challenge, b"");
        if let Some(response) = message(Step::Response) {
            record.hex("response", response, b"");
        }
        record.close();
    }
    if let Some(result) = message(Step::SecurityResult) {
        record.named("security_result", RESULTS, number(result));
    }
    record.close();
    if let Some([_, _, _, _, reason @ ..]) = message(Step::FailureReason) {
        record.text("server_security_failure_reason", reason);
    }
    if let Some(shared) = message(Step::ClientInit) {
        record.flag("screen_shared", shared != [0]);
    }
    if let Some((format, name)) = message(Step::ServerInit).and_then(<[u8]>::split_first_chunk) {
        describe_framebuffer(format, name, record);
    }
    record.close();
}

fn describe_framebuffer(format: &[u8; NAME_OFFSET], name: &[u8], record: &mut dyn Record) {
    record.open_object("framebuffer");
    record.number("width", number(&format[0..2]));
    record.number("height", number(&format[2..4]));
    record.text("name", name);
    record.open_object("pixel_format");
    record.number("bits_per_pixel", format[4].into());
    record.number("depth", format[5].into());
    record.flag("big_endian", format[6] != 0);
    record.flag("true_color", format[7] != 0);
    for (key, maximum) in
        ["red_max", "green_max", "blue_max"].into_iter().zip(format[8..].chunks(2))
    {
        record.number(key, number(maximum));
    }
    for (key, &shift) in ["red_shift", "green_shift", "blue_shift"].into_iter().zip(&format[14..]) {
        record.number(key, shift.into());
    }
    record.close();
    record.close();
}
