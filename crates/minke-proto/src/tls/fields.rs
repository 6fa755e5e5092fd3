//! What TLS adds to the rule language.

use minke_rules::FieldSyntax;

use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

const VERSIONS: FieldSyntax = FieldSyntax::Number {
    names: &[("1.0", 0x0301), ("1.1", 0x0302), ("1.2", 0x0303), ("1.3", 0x0304)],
};

const fn within(buffer: &'static str) -> FieldSyntax {
    FieldSyntax::Contains { buffer, caseless: false }
}

fields! {
    block: block_of(ids::TLS);

    /// The server name that the client asks for.
    SNI: ["tls.sni", "tls_sni"], STICKY, ToServer, Head;
    /// The version in a hello. Drafts of 1.3 count as 1.3.
    VERSION: ["tls.version"], VERSIONS, Both, Head;
    /// The 32 random bytes of a hello.
    RANDOM: ["tls.random"], STICKY, Both, Head;
    /// The first 4 random bytes of a hello, which once held the time.
    RANDOM_TIME: ["tls.random_time"], STICKY, Both, Head;
    /// The last 28 random bytes of a hello.
    RANDOM_BYTES: ["tls.random_bytes"], STICKY, Both, Head;
    /// The JA3 fingerprint of the client's hello, in hexadecimal.
    JA3_HASH: ["ja3.hash", "ja3_hash"], STICKY, ToServer, Head;
    /// The text of which `ja3.hash` is the digest.
    JA3_STRING: ["ja3.string", "ja3_string"], STICKY, ToServer, Head;
    /// The JA3S fingerprint of the server's hello, in hexadecimal.
    JA3S_HASH: ["ja3s.hash"], STICKY, ToClient, Head;
    /// The text of which `ja3s.hash` is the digest.
    JA3S_STRING: ["ja3s.string"], STICKY, ToClient, Head;
    /// Each certificate of a chain in turn, in DER.
    CERTIFICATES: ["tls.certs"], STICKY, Both, Body;
    /// The number of certificates in a chain.
    CHAIN_LENGTH: ["tls.cert_chain_len"], NUMBER, Both, Body;
    /// The subject of a chain's first certificate, such as `C=SE, CN=example.org`.
    SUBJECT: ["tls.cert_subject", "tls_cert_subject"], STICKY, Both, Body;
    /// The issuer of a chain's first certificate.
    ISSUER: ["tls.cert_issuer", "tls_cert_issuer"], STICKY, Both, Body;
    /// The serial number of a chain's first certificate, such as `0A:1B`.
    SERIAL: ["tls.cert_serial", "tls_cert_serial"], STICKY, Both, Body;
    /// The SHA-1 digest of a chain's first certificate, such as `0a:1b:...`.
    FINGERPRINT: ["tls.cert_fingerprint", "tls_cert_fingerprint"], STICKY, Both, Body;
    /// Text that `tls.cert_subject` must contain.
    SUBJECT_CONTAINS: ["tls.subject"], within("tls.cert_subject"), Both, Body;
    /// Text that `tls.cert_issuer` must contain.
    ISSUER_CONTAINS: ["tls.issuerdn"], within("tls.cert_issuer"), Both, Body;
    /// Text that `tls.cert_fingerprint` must contain, in either case.
    FINGERPRINT_CONTAINS: ["tls.fingerprint"], FieldSyntax::Contains { buffer: "tls.cert_fingerprint", caseless: true }, Both, Body;
}

events! {
    InvalidSslv2Header = "invalid_sslv2_header",
    InvalidRecordVersion = "invalid_record_version",
    InvalidRecordType = "invalid_record_type",
    InvalidSslRecord = "invalid_ssl_record",
    HandshakeInvalidLength = "handshake_invalid_length",
    InvalidCertificate = "invalid_certificate",
    CertificateInvalidLength = "certificate_invalid_length",
    HeartbeatMessage = "heartbeat_message",
    OverflowHeartbeatMessage = "overflow_heartbeat_message",
    InvalidHeartbeatMessage = "invalid_heartbeat_message",
    MultipleSniExtensions = "multiple_sni_extensions",
    InvalidSniType = "invalid_sni_type",
    InvalidSniLength = "invalid_sni_length",
}
