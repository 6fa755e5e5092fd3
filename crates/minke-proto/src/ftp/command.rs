//! The syntax of commands, and of the ports that they and their replies name.

use crate::ftp_data::Transfer;
use crate::smtp::dialogue::{look_up, split_word};
use crate::text::decimal;

/// What a command means for the rest of the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    NamesPort,
    AsksForPort,
    Transfers(Transfer),
    AsksForTls,
    None,
}

const EFFECTS: &[(&str, Effect)] = &[
    ("PORT", Effect::NamesPort),
    ("EPRT", Effect::NamesPort),
    ("PASV", Effect::AsksForPort),
    ("EPSV", Effect::AsksForPort),
    ("RETR", Effect::Transfers(Transfer::Retrieve)),
    ("STOR", Effect::Transfers(Transfer::Store)),
    ("STOU", Effect::Transfers(Transfer::Store)),
    ("APPE", Effect::Transfers(Transfer::Store)),
    ("AUTH", Effect::AsksForTls),
    ("AUTH TLS", Effect::AsksForTls),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Command<'a> {
    pub name: &'a [u8],
    pub argument: &'a [u8],
    pub effect: Effect,
}

impl<'a> Command<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        // Telnet's signals may come first, as they do before `ABOR`.
        let start = line.iter().position(|byte| !matches!(byte, b' ' | b'\t' | 0xf0..))?;
        let (name, argument) = match &line[start..] {
            line if line.eq_ignore_ascii_case(b"AUTH TLS") => (line, &[][..]),
            line => split_word(line),
        };
        let is_name = (3..=8).contains(&name.len())
            && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b' ');
        let effect = look_up(name, EFFECTS).unwrap_or(Effect::None);
        is_name.then_some(Self { name, argument, effect })
    }
}

/// The port in `h,h,h,h,p,p` or `|1|host|port|`, which other text may surround.
pub(super) fn data_port(text: &[u8]) -> Option<u16> {
    let text = text.trim_ascii();
    let port = listed_port(text).or_else(|| {
        let start = memchr::memchr(b'(', text).map_or(0, |at| at + 1);
        let (delimiter, rest) = text[start..].split_first()?;
        decimal(rest.split(|byte| byte == delimiter).nth(2)?)
    })?;
    u16::try_from(port).ok().filter(|&port| port != 0)
}

fn listed_port(text: &[u8]) -> Option<u64> {
    let mut numbers = text.split(|&byte| byte == b',').skip(4).map(|item| {
        let digits = item.trim_ascii_start().split(|byte| !byte.is_ascii_digit()).next()?;
        u8::try_from(decimal(digits)?).ok()
    });
    Some(u16::from_be_bytes([numbers.next()??, numbers.next()??]).into())
}
