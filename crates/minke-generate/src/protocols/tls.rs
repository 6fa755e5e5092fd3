//! The readable part of a handshake: two hellos and a certificate.

use minke_craft::Side;
use minke_craft::tls::{self, Certificate};

use super::{Script, Turn, raw};
use crate::attempt::Attempt;
use crate::demand::{Demand, PAYLOAD};
use crate::solve::{ByteSet, Shape};

const SERVER_NAME: &str = "tls.sni";
const SUBJECT: &str = "tls.cert_subject";
const ISSUER: &str = "tls.cert_issuer";
const SERIAL: &str = "tls.cert_serial";
const WHOLE: &str = "tls.certs";
pub(super) const FIELDS: [&str; 6] = [SERVER_NAME, SUBJECT, ISSUER, SERIAL, WHOLE, "tls.version"];

const TEXT: Shape = Shape { alphabet: ByteSet::range(1, 0x7f), ..Shape::ANY };
const HOST: Shape = Shape { usual: &["example.test"], ..TEXT };
const NAME: Shape = Shape { separator: ", ", usual: &["CN=example.test"], ..TEXT };
const HEXADECIMAL: Shape =
    Shape { filler: ByteSet::DIGITS, separator: ":", usual: &["12:34"], ..TEXT };

/// All the rule's bytes together must leave room for the rest of one record.
const MAX_BYTES: usize = 15_000;
const PADDING_EXTENSION: u16 = 21;
/// Where a hello's record has the hello's version.
const VERSION_BYTES: std::ops::Range<usize> = 9..11;

pub(super) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    let mut text = |keyword, shape| {
        String::from_utf8(attempt.fill(&demand.needs_of(keyword), shape, &[])?).ok()
    };
    let host = text(SERVER_NAME, &HOST)?;
    let [subject, issuer] = [text(SUBJECT, &NAME)?, text(ISSUER, &NAME)?].map(tls::as_name);
    let serial = serial_bytes(&text(SERIAL, &HEXADECIMAL)?)?;
    let mut signature = attempt.fill(&demand.needs_of(WHOLE), &Shape::ANY, &[])?;
    let payload = if demand.reads(PAYLOAD) { raw::payload(demand, attempt)? } else { Vec::new() };
    let sizes =
        [host.len(), subject.len(), issuer.len(), serial.len(), signature.len(), payload.len()];
    if sizes.iter().sum::<usize>() > MAX_BYTES {
        return None;
    }

    // Raw bytes go inside a message, or else after the handshake as they are.
    let (inside, after) =
        if attempt.strays() { (Vec::new(), payload) } else { (payload, Vec::new()) };
    let mut hellos = [tls::client_hello(&host), tls::server_hello()];
    if demand.sender == Side::Server {
        signature.extend(inside);
    } else if !inside.is_empty() {
        let extensions = [(0, &tls::server_name(&host)[..]), (PADDING_EXTENSION, &inside)];
        hellos[0] = tls::client_hello_with(&[0xc02f], &extensions);
    }
    if let Some(versions) = demand.tls_version {
        let version = (0x0301..=0x0304_u16).rfind(|&version| versions.holds(version.into()))?;
        for hello in &mut hellos {
            hello[VERSION_BYTES].copy_from_slice(&version.to_be_bytes());
        }
    }
    let certificate =
        Certificate { serial: &serial, issuer: &issuer, subject: &subject, signature: &signature }
            .der();
    let chain = tls::certificates(&[&certificate]);
    let [client_hello, server_hello] = hellos;
    let mut turns =
        vec![Turn::client(client_hello), Turn::server([server_hello, chain.clone()].concat())];
    if demand.sender == Side::Client
        && [SUBJECT, ISSUER, SERIAL, WHOLE].iter().any(|field| demand.reads(field))
    {
        turns.push(Turn::client(chain));
    }
    if !after.is_empty() {
        turns.push(Turn { from: demand.sender, bytes: after });
    }
    let serial: Vec<String> = serial.iter().map(|byte| format!("{byte:02X}")).collect();
    let texts = [host, subject, issuer, serial.join(":")].map(String::into_bytes);
    let buffers = FIELDS.into_iter().zip(texts.into_iter().chain([certificate])).collect();
    Some(Script { opening: Vec::new(), turns, buffers })
}

fn serial_bytes(text: &str) -> Option<Vec<u8>> {
    let digits = text.split(':').filter(|digits| !digits.is_empty());
    digits.map(|digits| u8::from_str_radix(digits, 16).ok()).collect()
}
