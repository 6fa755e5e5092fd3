//! A mail, with the rule's bytes as its text or as an attachment.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minke_craft::Side;

use super::{Script, Turn, raw};
use crate::attempt::Attempt;
use crate::demand::{Demand, PAYLOAD};
use crate::solve::Shape;

pub(super) const FIELDS: [&str; 2] = ["file.data", "file.name"];
/// The bytes that one line of base64 holds.
const LINE_BYTES: usize = 57;

pub(super) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    let opening = vec![
        Turn::server("220 mail.example.test ESMTP\r\n"),
        Turn::client("EHLO client.example.test\r\n"),
        Turn::server("250 mail.example.test\r\n"),
    ];
    let text = raw::payload(demand, attempt)?;
    if demand.sender == Side::Server {
        let turns = vec![Turn::client("NOOP\r\n"), Turn::server(text)];
        return Some(Script { opening, turns, buffers: Vec::new() });
    }
    let mut turns = vec![
        Turn::client("MAIL FROM:<alice@example.test>\r\n"),
        Turn::server("250 OK\r\n"),
        Turn::client("RCPT TO:<bob@example.test>\r\n"),
        Turn::server("250 OK\r\n"),
        Turn::client("DATA\r\n"),
        Turn::server("354 Go ahead\r\n"),
    ];
    let mut buffers = Vec::new();
    if demand.needs.iter().all(|need| need.buffer == PAYLOAD) {
        turns.push(Turn::client(text));
    } else {
        for (keyword, shape) in FIELDS.into_iter().zip([Shape::ANY, Shape::LINE]) {
            buffers.push((keyword, attempt.fill(&demand.needs_of(keyword), &shape, &[])?));
        }
        turns.push(Turn::client(mail(&text, &buffers[1].1, &buffers[0].1)));
    }
    turns.extend([Turn::client("\r\n.\r\n"), Turn::server("250 Queued\r\n")]);
    Some(Script { opening, turns, buffers })
}

fn mail(text: &[u8], file_name: &[u8], file: &[u8]) -> Vec<u8> {
    let lines: String =
        file.chunks(LINE_BYTES).map(|line| STANDARD.encode(line) + "\r\n").collect();
    let pieces: [&[u8]; _] = [
        b"MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=\"part\"\r\n\r\n",
        b"--part\r\nContent-Type: text/plain\r\n\r\n",
        text,
        b"\r\n--part\r\nContent-Type: application/octet-stream\r\n",
        b"Content-Transfer-Encoding: base64\r\nContent-Disposition: attachment; filename=\"",
        file_name,
        b"\"\r\n\r\n",
        lines.as_bytes(),
        b"--part--",
    ];
    pieces.concat()
}
