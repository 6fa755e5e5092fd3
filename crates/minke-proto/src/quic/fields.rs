//! What QUIC adds to the rule language.

use crate::field::{STICKY, block_of, fields};
use crate::protocol::events;
use crate::{ids, tls};

fields! {
    block: block_of(ids::QUIC);
    shares: tls::FINGERPRINTS;

    /// The four bytes of the version in a long header, such as `|00 00 00 01|` or `Q046`.
    VERSION: ["quic.version"], STICKY, Both, Head;
    /// The server name that the client asks for.
    SNI: ["quic.sni"], STICKY, ToServer, Head;
    /// The user agent in the client's hello of Google QUIC.
    USER_AGENT: ["quic.ua"], STICKY, ToServer, Head;
    /// The CYU fingerprint of the client's hello of Google QUIC, in hexadecimal.
    CYU_HASH: ["quic.cyu.hash"], STICKY, ToServer, Head;
    /// The text of which `quic.cyu.hash` is the digest.
    CYU_STRING: ["quic.cyu.string"], STICKY, ToServer, Head;
}

events! {
    FailedDecrypt = "failed_decrypt",
    ErrorOnData = "error_on_data",
    CryptoFragmentTooLong = "crypto_frag_too_long",
}
