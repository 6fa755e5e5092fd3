//! The keywords of TLS that have a grammar of their own.

use minke_rules::FieldTest;
use minke_rules::grammar::{choose, negation, number, unquoted};

use super::hello::{SSL2, TLS13};

/// The steps of a handshake, as values of `ssl_state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    ClientHello,
    ServerHello,
    ClientKeyExchange,
    ServerKeyExchange,
    /// A record or a message of no known type.
    Unknown,
    /// It has no name in rules, but satisfies any negation.
    CipherChanged,
}

pub(super) fn state(text: &str) -> Result<FieldTest, String> {
    const STATES: &[(&str, u64)] = &[
        ("client_hello", State::ClientHello as u64),
        ("server_hello", State::ServerHello as u64),
        ("client_keyx", State::ClientKeyExchange as u64),
        ("server_keyx", State::ServerKeyExchange as u64),
        ("unknown", State::Unknown as u64),
    ];
    list(text, STATES)
}

pub(super) fn version(text: &str) -> Result<FieldTest, String> {
    const VERSIONS: &[(&str, u64)] = &[
        ("sslv2", SSL2 as u64),
        ("sslv3", 0x0300),
        ("tls1.0", 0x0301),
        ("tls1.1", 0x0302),
        ("tls1.2", 0x0303),
        ("tls1.3", TLS13 as u64),
    ];
    list(text, VERSIONS)
}

/// A value passes if it is one of the plain names, or if there are negated ones and it is none of those.
fn list(text: &str, names: &[(&str, u64)]) -> Result<FieldTest, String> {
    let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
    for item in unquoted(text).split([',', '|']) {
        let (negated, name) = negation(item.trim());
        if negated { &mut unwanted } else { &mut wanted }.push(choose(name, names)?);
    }
    Ok(FieldTest::number(move |value| {
        wanted.contains(&value) || !unwanted.is_empty() && !unwanted.contains(&value)
    }))
}

pub(super) fn expired(text: &str) -> Result<FieldTest, String> {
    truth(text, 0)
}

pub(super) fn valid(text: &str) -> Result<FieldTest, String> {
    truth(text, 1)
}

fn truth(text: &str, wanted: u64) -> Result<FieldTest, String> {
    if !text.trim().is_empty() {
        return Err("this keyword takes no value".to_owned());
    }
    Ok(FieldTest::number(move |value| value == wanted))
}

/// Tests a time, which is a signed count of seconds since 1970.
pub(super) fn date(text: &str) -> Result<FieldTest, String> {
    let text = unquoted(text).trim();
    let range = if let Some((first, last)) = text.split_once("<>") {
        seconds(first)?..=seconds(last)?
    } else if let Some(last) = text.strip_prefix('<') {
        i64::MIN..=seconds(last)?
    } else if let Some(first) = text.strip_prefix('>') {
        seconds(first)?..=i64::MAX
    } else {
        seconds(text)?..=seconds(text)?
    };
    if range.is_empty() {
        return Err("the second date is before the first".to_owned());
    }
    Ok(FieldTest::number(move |time| range.contains(&time.cast_signed())))
}

/// Reads `2016-02-24T13:37:00` or a start of it, in UTC, or else a count of seconds.
fn seconds(text: &str) -> Result<i64, String> {
    const MOST: [u64; 6] = [9999, 12, 31, 23, 59, 60];
    let text = text.trim();
    if text.len() != 4 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return number(text, i64::MAX as u64).map(u64::cast_signed);
    }
    let mut pieces = text.split(['-', 'T', ' ', ':']);
    let mut values = [0, 1, 1, 0, 0, 0];
    for ((value, most), piece) in values.iter_mut().zip(MOST).zip(&mut pieces) {
        let read = piece.parse().ok().filter(|read| (*value..=most as i64).contains(read));
        *value = read.ok_or_else(|| format!("`{text}` is not a date"))?;
    }
    if pieces.next().is_some() {
        return Err(format!("`{text}` is not a date"));
    }
    let [year, month, day, hour, minute, second] = values;
    Ok(((days_since_1970(year, month, day) * 24 + hour) * 60 + minute) * 60 + second)
}

fn days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    const MARCH_OF_YEAR_0: i64 = -719_468;
    // Counted from March, a year ends with its leap day.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year / 4 - year / 100 + year / 400;
    MARCH_OF_YEAR_0 + year * 365 + leap_days + (153 * month + 2) / 5 + day - 1
}
