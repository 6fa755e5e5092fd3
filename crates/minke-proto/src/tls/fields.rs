//! What TLS adds to the rule language.

use minke_rules::{FieldId, FieldSyntax, FieldTest};

use super::keywords;
use crate::field::{FRAME, NUMBER, STICKY, block_of, fields, shared};
use crate::protocol::events;
use crate::{Field, ids};

const VERSIONS: FieldSyntax = FieldSyntax::Number {
    names: &[("1.0", 0x0301), ("1.1", 0x0302), ("1.2", 0x0303), ("1.3", 0x0304)],
};

const fn within(buffer: &'static str) -> FieldSyntax {
    FieldSyntax::Contains { buffer, caseless: false }
}

const fn custom(
    argument: &'static str,
    field: &'static str,
    parse: fn(&str) -> Result<FieldTest, String>,
) -> FieldSyntax {
    FieldSyntax::Custom { argument, field, parse }
}

const DATES: &str = "[<|>]DATE|DATE<>DATE";

pub(crate) const JA3: [FieldId; 4] = [JA3_HASH, JA3_STRING, JA3S_HASH, JA3S_STRING];

/// The fields that QUIC fills too.
pub(crate) const FINGERPRINTS: &[Field] = &[
    shared(FIELDS, JA3_HASH),
    shared(FIELDS, JA3_STRING),
    shared(FIELDS, JA3S_HASH),
    shared(FIELDS, JA3S_STRING),
    shared(FIELDS, JA4_HASH),
];

fields! {
    block: block_of(ids::TLS);

    /// The server name that the client asks for.
    SNI: ["tls.sni", "tls_sni"], STICKY, ToServer, Head;
    /// The version in a hello. Drafts of 1.3 count as 1.3.
    VERSION: ["tls.version"], VERSIONS, Both, Head;
    /// Whether the version in a hello is among `sslv2`, `sslv3` and `tls1.0` to `tls1.3`, as listed.
    VERSION_AMONG: ["ssl_version"], custom("[!]VERSION,...", "tls.version", keywords::version), Both, Head;
    /// Whether a side has sent `client_hello`, `server_hello`, `client_keyx`, `server_keyx` or something `unknown`.
    STATE: ["ssl_state"], custom("[!]STATE,...", "ssl_state", keywords::state), Both, Head;
    /// Each application protocol that the client offers or the server chooses, such as `h2`.
    ALPN: ["tls.alpn"], STICKY, Both, Head;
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
    /// The JA4 fingerprint of the client's hello, such as `t13d1516h2_8daaf6152771_e5627efa2ab1`.
    JA4_HASH: ["ja4.hash", "ja4_hash"], STICKY, ToServer, Head;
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
    /// Each host, address, mailbox and URI that the server's certificate also stands for.
    ALTERNATIVE_NAME: ["tls.subjectaltname"], STICKY, ToClient, Body;
    /// When the server's certificate becomes valid: `2016-02-24T13:37:00` in UTC, a start of that, or seconds since 1970.
    NOT_BEFORE: ["tls_cert_notbefore"], custom(DATES, "tls_cert_notbefore", keywords::date), ToClient, Body;
    /// When the server's certificate stops being valid.
    NOT_AFTER: ["tls_cert_notafter"], custom(DATES, "tls_cert_notafter", keywords::date), ToClient, Body;
    /// Whether the packet's time lies between the dates of the server's certificate.
    VALID: ["tls_cert_valid"], custom("", "tls_cert_valid", keywords::valid), ToClient, Body;
    /// Whether the packet's time lies outside the dates of the server's certificate.
    EXPIRED: ["tls_cert_expired"], custom("", "tls_cert_valid", keywords::expired), ToClient, Body;
    /// Text that `tls.cert_subject` must contain.
    SUBJECT_CONTAINS: ["tls.subject"], within("tls.cert_subject"), Both, Body;
    /// Text that `tls.cert_issuer` must contain.
    ISSUER_CONTAINS: ["tls.issuerdn"], within("tls.cert_issuer"), Both, Body;
    /// Text that `tls.cert_fingerprint` must contain, in either case.
    FINGERPRINT_CONTAINS: ["tls.fingerprint"], FieldSyntax::Contains { buffer: "tls.cert_fingerprint", caseless: true }, Both, Body;
    /// A record with its header.
    RECORD_FRAME: ["tls.pdu"], FRAME, Both, Head;
    /// The five bytes of a record's header.
    HEADER_FRAME: ["tls.hdr"], FRAME, Both, Head;
    /// A record without its header.
    DATA_FRAME: ["tls.data"], FRAME, Both, Head;
    /// An alert record without its header.
    ALERT_FRAME: ["tls.alert"], FRAME, Both, Head;
    /// A heartbeat record without its header.
    HEARTBEAT_FRAME: ["tls.heartbeat"], FRAME, Both, Head;
    /// An SSLv2 record with its header.
    SSL2_RECORD_FRAME: ["tls.ssl2.pdu"], FRAME, Both, Head;
    /// The length and the message type of an SSLv2 record.
    SSL2_HEADER_FRAME: ["tls.ssl2.hdr"], FRAME, Both, Head;
}

events! {
    InvalidSslv2Header = "invalid_sslv2_header",
    InvalidTlsHeader = "invalid_tls_header",
    InvalidRecordVersion = "invalid_record_version",
    InvalidRecordType = "invalid_record_type",
    InvalidSslRecord = "invalid_ssl_record",
    TooManyRecords = "too_many_records_in_packet",
    ErrorMessageEncountered = "error_message_encountered",
    InvalidHandshakeMessage = "invalid_handshake_message",
    HandshakeInvalidLength = "handshake_invalid_length",
    InvalidCertificate = "invalid_certificate",
    CertificateInvalidLength = "certificate_invalid_length",
    CertificateInvalidVersion = "certificate_invalid_version",
    CertificateInvalidSerial = "certificate_invalid_serial",
    CertificateInvalidAlgorithm = "certificate_invalid_algorithmidentifier",
    CertificateInvalidName = "certificate_invalid_x509name",
    CertificateInvalidDate = "certificate_invalid_date",
    CertificateInvalidExtensions = "certificate_invalid_extensions",
    CertificateInvalidDer = "certificate_invalid_der",
    CertificateInvalidSubject = "certificate_invalid_subject",
    CertificateInvalidIssuer = "certificate_invalid_issuer",
    CertificateInvalidValidity = "certificate_invalid_validity",
    HeartbeatMessage = "heartbeat_message",
    OverflowHeartbeatMessage = "overflow_heartbeat_message",
    InvalidHeartbeatMessage = "invalid_heartbeat_message",
    DataleakHeartbeatMismatch = "dataleak_heartbeat_mismatch",
    MultipleSniExtensions = "multiple_sni_extensions",
    InvalidSniType = "invalid_sni_type",
    InvalidSniLength = "invalid_sni_length",
}
