use aes::Aes128;
use aes::cipher::BlockCipherEncrypt;
use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use minke_net::Direction::{ToClient, ToServer};
use minke_proto::Recognition;

use crate::harness::{Run, Setup, Step, counted};
use crate::{segmentation, tls};

/// The connection id of the examples in RFC 9001 and RFC 9369, and the keys that they derive from it.
const ORIGIN: &[u8] = b"\x83\x94\xc8\xf0\x3e\x51\x57\x08";

struct Keys {
    front: &'static [u8],
    key: u128,
    iv: u128,
    header: u128,
}

const CLIENT: Keys = Keys {
    front: b"\xc1\0\0\0\x01",
    key: 0x1f369613dd76d5467730efcbe3b1a22d,
    iv: 0xfa044b2f42a3fd3b46fb255c,
    header: 0x9f50449e04a0e810283a1e9933adedd2,
};
const SERVER: Keys = Keys {
    front: CLIENT.front,
    key: 0xcf3a5331653c364c88f0f379b6067e37,
    iv: 0x0ac1493ca1905853b0bba03e,
    header: 0xc206b8d9b9f0f37644430b490eeaa314,
};
const CLIENT_2: Keys = Keys {
    front: b"\xd1\x6b\x33\x43\xcf",
    key: 0x8b1a0bc121284290a29e0971b5cd045d,
    iv: 0x91f73e2351d8fa91660e909f,
    header: 0x45b95e15235d6f45a6b19cbcb0294ba9,
};

fn integer(value: usize) -> [u8; 4] {
    (0x8000_0000 | value as u32).to_be_bytes()
}

fn crypto(offset: usize, bytes: &[u8]) -> Vec<u8> {
    [&[6][..], &integer(offset), &integer(bytes.len()), bytes].concat()
}

/// An Initial packet with the number 7.
fn initial(keys: &Keys, destination: &[u8], frames: &[u8]) -> Vec<u8> {
    let length = integer(2 + frames.len() + 16);
    let mut header = [keys.front, &counted(1, destination), b"\0\0", &length, b"\0\x07"].concat();
    let nonce: [u8; 12] = *(keys.iv ^ 7).to_be_bytes().last_chunk().unwrap();
    let mut body = frames.to_vec();
    let tag = Aes128Gcm::new(&keys.key.to_be_bytes().into())
        .encrypt_inout_detached(&nonce.into(), &header, (&mut body[..]).into())
        .unwrap();
    body.extend(tag);
    let mut mask = (*body[2..].first_chunk::<16>().unwrap()).into();
    Aes128::new(&keys.header.to_be_bytes().into()).encrypt_block(&mut mask);
    let number_at = header.len() - 2;
    header[0] ^= mask[0] & 15;
    header[number_at] ^= mask[1];
    header[number_at + 1] ^= mask[2];
    [header, body].concat()
}

fn offer() -> Vec<u8> {
    let extensions: [(u16, &[u8]); 3] =
        [(0, b"\0\x08\0\0\x05a.org"), (16, b"\0\x03\x02h3"), (43, b"\x02\x03\x04")];
    tls::hello(1, b"\0\x02\x13\x01\x01\0", &extensions)
}

fn ask(frames: &[u8]) -> Step {
    Step::Datagram(ToServer, initial(&CLIENT, ORIGIN, frames))
}

fn answer() -> Step {
    let choice = tls::hello(2, b"\x13\x01\0", &[(43, b"\x03\x04")]);
    let frames = [&b"\x03\x07\0\x01\0\0\0\0\0\0"[..], &crypto(0, &choice)].concat();
    Step::Datagram(ToClient, initial(&SERVER, b"", &frames))
}

fn run(steps: &[Step]) -> Run {
    Setup { port: 443, ..Setup::default() }.run(steps)
}

#[test]
fn each_side_is_logged_up_to_its_hello() {
    let hello = ask(&crypto(0, &offer()));
    let run = run(&[hello.clone(), hello, answer(), answer()]);
    assert_eq!(run.bytes("quic.version"), [b"\0\0\0\x01"; 2]);
    assert_eq!(run.text("quic.sni"), ["a.org"]);
    assert_eq!(run.text("ja3.string"), ["771,4865,0-16-43,,"]);
    assert_eq!(run.text("ja3s.string"), ["771,4865,43"]);
    assert!(run.text("ja4.hash")[0].starts_with("q13d0103h3_"));
    assert!(run.records[0].starts_with("quic{version=1 sni=a.org ja3{"));
    assert!(
        run.records[1].ends_with("extensions[{name=supported_versions type=43 values[Tls13]}]}")
    );
    assert!(run.events.is_empty());
}

#[test]
fn version_2_has_its_own_keys() {
    let run = run(&[Step::Datagram(ToServer, initial(&CLIENT_2, ORIGIN, &crypto(0, &offer())))]);
    assert!(run.records[0].starts_with("quic{version=v2 sni=a.org "));
}

#[test]
fn a_hello_is_put_together_in_any_order() {
    let offer = offer();
    let piece = |start, end| crypto(start, &offer[start..end]);
    let steps = [
        ask(&[piece(40, offer.len()), vec![0, 1], piece(2, 20)].concat()),
        ask(&piece(0, 9)),
        ask(&piece(15, 45)),
        answer(),
    ];
    assert_eq!(run(&steps).transactions("quic.sni"), [2]);
    segmentation::check(443, &steps);
}

#[test]
fn a_client_retries_once() {
    let hello = ask(&crypto(0, &offer()));
    let retry = Step::Datagram(ToClient, [&b"\xf0\0\0\0\x01\0\0"[..], &[0; 20]].concat());
    let run = run(&[hello.clone(), retry.clone(), hello.clone(), retry, hello, answer()]);
    assert_eq!(run.transactions("quic.sni"), [0, 2]);
    assert_eq!(run.transactions("ja3s.hash"), [4]);
}

#[test]
fn googles_hello_is_in_the_clear() {
    let hello = b"CHLO\x02\0\0\0SNI\0\x05\0\0\0UAID\x07\0\0\0a.orgua";
    let packet = |header: &[u8]| Step::Datagram(ToServer, [header, &[0; 16], hello].concat());
    let steps = [packet(b"\xc3Q046\x50"), packet(b"\x0d12345678Q039"), packet(b"\x40")];
    let run = run(&steps);
    assert_eq!(run.text("quic.ua"), ["ua"; 2]);
    assert_eq!(run.text("quic.cyu.string"), ["46,SNI-UAID"]);
    assert_eq!(run.records[1..], ["quic{version=Q039 sni=a.org ua=ua}"]);
    segmentation::check(443, &steps);
}

#[test]
fn anomalies_are_named() {
    let scattered: Vec<u8> = (1..300).flat_map(|offset| crypto(2 * offset, b"a")).collect();
    for (step, event) in [
        (Step::Datagram(ToServer, initial(&SERVER, ORIGIN, &[0; 20])), "failed_decrypt"),
        (ask(&[0x30; 20]), "error_on_data"),
        (ask(&crypto(0, b"\x01\0\0\x02\x03\x03")), "error_on_data"),
        (ask(&crypto(70_000, b"a")), "crypto_frag_too_long"),
        (ask(&scattered), "crypto_frag_too_long"),
    ] {
        assert_eq!(run(&[step]).events, [event]);
    }
}

#[test]
fn only_the_ports_of_the_web_are_probed() {
    let steps = [ask(&crypto(0, &offer()))];
    assert_eq!(Setup::default().run(&steps).recognition, Recognition::Failed);
}
