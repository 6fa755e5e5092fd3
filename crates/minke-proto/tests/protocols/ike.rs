use crate::ntp::{answer, ask, on_port, verdicts};
use crate::segmentation;

fn link(next: u8, content: &[u8]) -> Vec<u8> {
    [&[next, 0, 0, content.len() as u8 + 4], content].concat()
}

fn message(version: u8, first: u8, payloads: &[u8]) -> Vec<u8> {
    [b"iiiiiiiirrrrrrrr", &[first, version << 4, 2, 0][..], &[0; 8], payloads].concat()
}

fn proposal(protocol: u8, transforms: &[Vec<u8>]) -> Vec<u8> {
    let mut content = vec![1, protocol, 0, transforms.len() as u8];
    for (index, transform) in transforms.iter().enumerate() {
        content.extend(link(if index + 1 < transforms.len() { 3 } else { 0 }, transform));
    }
    link(0, &content)
}

fn v1_choice(count: usize) -> Vec<u8> {
    let transform = b"\x01\x01\0\0\x80\x01\0\x07\0\x0c\0\x04\0\x01\x51\x80".to_vec();
    let association = [vec![0, 0, 0, 1, 0, 0, 0, 1], proposal(1, &vec![transform; count])].concat();
    message(1, 1, &link(0, &association))
}

fn v2_offer(protocol: u8, transforms: &[(u8, u8)]) -> Vec<u8> {
    let transforms: Vec<_> = transforms.iter().map(|&(kind, id)| vec![kind, 0, 0, id]).collect();
    message(2, 33, &link(0, &proposal(protocol, &transforms)))
}

#[test]
fn version_1_gives_its_payloads_and_the_choice() {
    let payloads = [link(10, b"key"), link(13, b"once"), link(0, b"\xab")].concat();
    let steps = [ask(message(1, 4, &payloads)), answer(v1_choice(1))];
    let run = on_port(500, &steps);
    assert_eq!(run.text("ike.init_spi"), ["6969696969696969"]);
    assert_eq!(run.text("ike.key_exchange_payload"), ["key"]);
    assert_eq!(run.text("ike.nonce_payload_length"), ["4"]);
    assert_eq!(run.text("ike.vendor"), ["ab"]);
    assert_eq!(
        verdicts(&run, "ike.chosen_sa_attribute", "sa_life_duration=86400"),
        Ok(vec![false, true])
    );
    assert!(run.records[1].contains("alg_enc=EncAesCbc alg_enc_raw=7"));
    assert!(run.events.is_empty());
    segmentation::check(500, &steps);
}

#[test]
fn anomalies_are_named() {
    for (bytes, events) in [
        (v2_offer(1, &[(1, 20), (2, 5), (4, 19)]), &[][..]),
        (
            v2_offer(1, &[(1, 3), (2, 1), (3, 2), (4, 2)]),
            &["weak_crypto_enc", "weak_crypto_prf", "weak_crypto_auth", "weak_crypto_dh"],
        ),
        (
            v2_offer(2, &[(2, 0), (9, 1)]),
            &[
                "invalid_proposal",
                "unknown_proposal",
                "weak_crypto_no_dh",
                "weak_crypto_no_auth",
                "no_encryption",
            ],
        ),
        (v1_choice(2), &["multiple_server_proposal"]),
        (message(1, 0, b"extra"), &["payload_extra_data"]),
        (message(2, 40, b"\0\0\0\x09"), &["malformed_data"]),
    ] {
        let steps = [answer(bytes)];
        assert_eq!(on_port(500, &steps).events, events);
    }
    segmentation::check(500, &[answer(v2_offer(1, &[(1, 20), (2, 5), (4, 19)]))]);
}
