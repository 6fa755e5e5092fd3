//! The readable parts of a TLS 1.2 connection. Each function gives one record.

pub use crate::certificate::{Certificate, as_name};
use crate::length_prefixed;

const VERSION: [u8; 2] = [3, 3];
const RANDOM: [u8; 32] = [0x5a; 32];
const NO_SESSION: [u8; 1] = [0];

/// A ClientHello for `host`. Its JA3 string is `771,49199-49200-156,0-10-11,29-23,0`.
pub fn client_hello(host: &str) -> Vec<u8> {
    let groups = [0, 4, 0, 29, 0, 23];
    let point_formats = [1, 0];
    client_hello_with(
        &[0xc02f, 0xc030, 0x009c],
        &[(0, &server_name(host)), (10, &groups), (11, &point_formats)],
    )
}

/// The body of the extension that names `host`. Unlike the others, it is no record.
pub fn server_name(host: &str) -> Vec<u8> {
    length_prefixed(2, &[&[0], &length_prefixed(2, host.as_bytes())[..]].concat())
}

/// A ClientHello with these cipher suites, and these extensions' types and bodies.
pub fn client_hello_with(cipher_suites: &[u16], extensions: &[(u16, &[u8])]) -> Vec<u8> {
    let suites: Vec<u8> = cipher_suites.iter().flat_map(|suite| suite.to_be_bytes()).collect();
    let extensions: Vec<u8> = extensions
        .iter()
        .flat_map(|(kind, body)| [kind.to_be_bytes().to_vec(), length_prefixed(2, body)].concat())
        .collect();
    let no_compression = [1, 0];
    let (suites, extensions) = (length_prefixed(2, &suites), length_prefixed(2, &extensions));
    handshake(
        1,
        &[&VERSION[..], &RANDOM, &NO_SESSION, &suites, &no_compression, &extensions].concat(),
    )
}

/// A ServerHello that accepts the first cipher suite of [`client_hello`].
pub fn server_hello() -> Vec<u8> {
    handshake(2, &[&VERSION[..], &RANDOM, &NO_SESSION, &[0xc0, 0x2f], &[0], &[0, 0]].concat())
}

/// A Certificate message with a chain of DER certificates, the server's own first.
pub fn certificates(chain: &[&[u8]]) -> Vec<u8> {
    let chain: Vec<u8> =
        chain.iter().flat_map(|certificate| length_prefixed(3, certificate)).collect();
    handshake(11, &length_prefixed(3, &chain))
}

/// A record of any content type: 20 changes the cipher, 23 is application data.
pub fn record(content_type: u8, body: &[u8]) -> Vec<u8> {
    [&[content_type], &VERSION[..], &length_prefixed(2, body)].concat()
}

fn handshake(message_type: u8, body: &[u8]) -> Vec<u8> {
    record(22, &[&[message_type], &length_prefixed(3, body)[..]].concat())
}
