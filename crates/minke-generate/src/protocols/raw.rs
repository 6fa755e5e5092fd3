//! Raw payloads, after a greeting that makes their protocol known.

use minke_craft::Side;

use super::{Script, Turn, split_once};
use crate::attempt::Attempt;
use crate::demand::{Demand, PAYLOAD, Transport};
use crate::solve::Shape;

pub(super) const SSH_FIELDS: [&str; 2] = ["ssh.proto", "ssh.software"];

/// Bytes that pass the rule's raw options.
pub(super) fn payload(demand: &Demand, attempt: &mut Attempt) -> Option<Vec<u8>> {
    attempt.fill(&demand.needs_of(PAYLOAD), &Shape::ANY, &[])
}

pub(super) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    let is_bare_header = !demand.reads(PAYLOAD) && !demand.header_tests.is_empty();
    let mut bytes = if is_bare_header { Vec::new() } else { payload(demand, attempt)? };
    let opening = match (demand.application, demand.transport) {
        (Some("ftp"), _) => {
            if !bytes.ends_with(b"\n") && !attempt.strays() {
                bytes.extend(b"\r\n");
            }
            ftp_login()
        }
        (Some("smb"), _) => smb_negotiation(),
        (_, Transport::Udp) if demand.established == Some(true) => {
            vec![Turn::client("ping"), Turn::server("pong")]
        }
        (_, Transport::Udp) if demand.sender == Side::Server => vec![Turn::client("ping")],
        _ => Vec::new(),
    };
    Some(Script { opening, turns: vec![Turn { from: demand.sender, bytes }], buffers: Vec::new() })
}

pub(super) fn compose_ssh(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    const VERSION: Shape = Shape { usual: &["2.0"], ..Shape::LINE };
    let [version, software] = SSH_FIELDS.map(|keyword| demand.needs_of(keyword));
    let version = attempt.fill(&version, &VERSION, &[])?;
    let software = attempt.fill(&software, &Shape::LINE, &[])?;
    let banner = [b"SSH-", &version[..], b"-", &software, b"\r\n"].concat();
    let mut said = match payload(demand, attempt)? {
        _ if !demand.reads(PAYLOAD) => vec![banner],
        own if own.starts_with(b"SSH-") => vec![[&own[..], b"\r\n"].concat()],
        bytes => vec![banner, bytes],
    };
    let (version, software) = split_once(said[0][4..].trim_ascii_end(), "-")?;
    let buffers = SSH_FIELDS.into_iter().zip([version.to_vec(), software.to_vec()]).collect();
    let mut turns = vec![
        Turn { from: demand.sender, bytes: said.remove(0) },
        Turn { from: demand.sender.peer(), bytes: b"SSH-2.0-peer\r\n".to_vec() },
    ];
    turns.extend(said.into_iter().map(|bytes| Turn { from: demand.sender, bytes }));
    Some(Script { opening: Vec::new(), turns, buffers })
}

fn ftp_login() -> Vec<Turn> {
    vec![
        Turn::server("220 FTP server ready\r\n"),
        Turn::client("USER alice\r\n"),
        Turn::server("331 Password required\r\n"),
        Turn::client("PASS secret\r\n"),
        Turn::server("230 Logged in\r\n"),
    ]
}

/// An SMB2 NEGOTIATE request and response that agree on dialect 2.0.2.
fn smb_negotiation() -> Vec<Turn> {
    let message = |is_response: bool, body: &[u8]| {
        let mut header = [0; 64];
        header[..5].copy_from_slice(b"\xfeSMB\x40");
        header[16] = is_response.into();
        [&(64 + body.len() as u32).to_be_bytes()[..], &header, body].concat()
    };
    let (mut request, mut response) = ([0; 38], [0; 65]);
    request[..4].copy_from_slice(&[36, 0, 1, 0]);
    request[36..].copy_from_slice(&[2, 2]);
    response[..6].copy_from_slice(&[65, 0, 0, 0, 2, 2]);
    vec![Turn::client(message(false, &request)), Turn::server(message(true, &response))]
}
