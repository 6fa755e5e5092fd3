//! What SSH adds to the rule language.

use minke_rules::{FieldSyntax, FieldTest};

use crate::field::{FRAME, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

const PROTO_TEST: FieldSyntax =
    FieldSyntax::Custom { argument: "VERSION|2_compat", field: "ssh.proto", parse: proto_test };
const SOFTWARE_TEST: FieldSyntax =
    FieldSyntax::Custom { argument: "NAME", field: "ssh.software", parse: equals };

fields! {
    block: block_of(ids::SSH);

    /// The protocol version in a banner, such as `2.0`.
    PROTO: ["ssh.proto", "ssh_proto"], STICKY, Both, Head;
    /// The software in a banner, without the comment that may follow it.
    SOFTWARE: ["ssh.software", "ssh_software"], STICKY, Both, Head;
    /// The MD5 digest of `ssh.hassh.string`, in hexadecimal.
    HASSH: ["ssh.hassh", "ssh-hassh"], STICKY, ToServer, Body;
    /// The key exchanges, ciphers, authentication codes and compressions that the client offers.
    HASSH_STRING: ["ssh.hassh.string", "ssh-hassh-string"], STICKY, ToServer, Body;
    /// The MD5 digest of `ssh.hassh.server.string`, in hexadecimal.
    SERVER_HASSH: ["ssh.hassh.server", "ssh-hassh-server"], STICKY, ToClient, Body;
    /// The key exchanges, ciphers, authentication codes and compressions that the server offers.
    SERVER_HASSH_STRING: ["ssh.hassh.server.string", "ssh-hassh-server-string"], STICKY, ToClient, Body;
    /// The first six bytes of a record in the clear: its length, padding length and message code.
    HEADER_FRAME: ["ssh.record_hdr"], FRAME, Both, Head;
    /// The rest of such a record.
    DATA_FRAME: ["ssh.record_data"], FRAME, Both, Head;
    /// The whole of such a record.
    RECORD_FRAME: ["ssh.record_pdu"], FRAME, Both, Head;
    /// Whether `ssh.proto` is exactly this. `2_compat` stands for 1.99 and any version 2.
    PROTO_VERSION: ["ssh.protoversion"], PROTO_TEST, Both, Head;
    /// Whether `ssh.software` is exactly this.
    SOFTWARE_VERSION: ["ssh.softwareversion"], SOFTWARE_TEST, Both, Head;
}

events! {
    InvalidBanner = "invalid_banner",
    LongBanner = "long_banner",
    InvalidRecord = "invalid_record",
    LongKeyExchange = "long_kex_record",
}

pub(super) fn speaks_version_2(version: &[u8]) -> bool {
    matches!(version, b"2" | [b'2', b'.', ..] | b"1.99")
}

fn proto_test(text: &str) -> Result<FieldTest, String> {
    match bare(text) {
        "2_compat" => Ok(FieldTest::bytes(speaks_version_2)),
        version if version.starts_with(|first: char| first.is_ascii_digit()) => equals(version),
        _ => Err("expected a version such as `2.0`, or `2_compat`".into()),
    }
}

fn equals(text: &str) -> Result<FieldTest, String> {
    match bare(text).as_bytes().to_vec() {
        wanted if wanted.is_empty() => Err("expected a name such as `OpenSSH_9.6`".into()),
        wanted => Ok(FieldTest::bytes(move |value| value == wanted)),
    }
}

fn bare(text: &str) -> &str {
    text.trim().trim_matches('"')
}
