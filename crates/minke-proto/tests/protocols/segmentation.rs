//! However sound or damaged a stream is, and however it is cut, the results are the same.

use minke_net::Direction;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::framework::CONNECT;
use crate::harness::{Setup, Step, client, counted, cut, server};
use crate::http::{GET, OK};
use crate::http_bodies::{CHUNKED, gzip, response, upload};
use crate::{dns, tls};

fn http_steps() -> Vec<Step> {
    vec![
        client(GET),
        client(CHUNKED),
        client(upload()),
        client(CONNECT),
        client("GET /old\r\n"),
        client("GET http://A:1/%u0041/../%c3%a9?%41 HTTP/1.1\nA: 1\n 2\na: 3\nCookie: c\n\n"),
        client("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n"),
        client("stray\r\nPOS"),
        server(OK),
        server("HTTP/1.1 100 Continue\r\n\r\n"),
        server("HTTP/1.1 101 S\r\nUpgrade: TLS/1.2\r\n\r\n"),
        server("HTTP/1.1 403 No\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n0\r\n\r\n"),
        server(response("gzip", &gzip(&b"abc".repeat(99)))),
        server(response("br", b"\x8b\x04\x80plain text\x03")),
        server("HHTTP/1.x"),
    ]
}

fn scripts() -> impl Strategy<Value = Vec<Step>> {
    let dns = vec![client(counted(2, &dns::query())), server(counted(2, &dns::answer()))];
    let tunnel = [vec![client(CONNECT), server(OK)], tls::handshake()].concat();
    prop_oneof![
        4 => vec(select(http_steps()), 1..12),
        1 => vec(select(dns), 1..6),
        1 => Just(tls::handshake()),
        1 => Just(tunnel),
    ]
}

#[derive(Clone, Debug)]
enum Damage {
    Replace(u8),
    Truncate,
    Gap(u64),
}

fn damaged(scripts: impl Strategy<Value = Vec<Step>>) -> impl Strategy<Value = Vec<Step>> {
    let damage = prop_oneof![
        3 => prop_oneof![any::<u8>(), select(&b"\0\r\n :%/\x01\xc0"[..])].prop_map(Damage::Replace),
        1 => Just(Damage::Truncate),
        1 => prop_oneof![1..9u64, Just(u64::MAX)].prop_map(Damage::Gap),
    ];
    (
        scripts,
        vec(any::<(Index, Index)>().prop_flat_map(move |at| (Just(at), damage.clone())), 0..6),
    )
        .prop_map(|(mut steps, damages)| {
            for ((step, byte), damage) in damages {
                let step = step.index(steps.len());
                let (Step::Bytes(direction, bytes) | Step::Datagram(direction, bytes)) =
                    &mut steps[step]
                else {
                    continue;
                };
                let (direction, at) = (*direction, byte.index(bytes.len()));
                match damage {
                    Damage::Replace(value) => bytes[at] = value,
                    Damage::Truncate => bytes.truncate(at + 1),
                    Damage::Gap(length) => {
                        bytes.truncate(at + 1);
                        steps.insert(step + 1, Step::Gap(direction, length));
                    }
                }
            }
            steps
        })
}

/// Damages a sample exchange in many ways. Cutting must change nothing, and scarce memory must
/// break none of the promises that the harness checks.
pub fn check(port: u16, sample: &[Step]) {
    crate::script::save_as_seed(port, sample);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 200,
        ..ProptestConfig::default()
    };
    proptest!(config, |(steps in damaged(Just(sample.to_vec())), size in 2..40usize, limit in 0..300usize)| {
        let setup = || Setup { port, ..Setup::default() };
        let whole = setup().play(&steps);
        prop_assert_eq!(&whole, &setup().play(&cut(&steps, 1)));
        prop_assert_eq!(&whole, &setup().play(&cut(&steps, size)));
        let mut scarce = setup();
        scarce.config.memory_limit = limit;
        scarce.play(&cut(&steps, size));
    });
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1500, ..ProptestConfig::default() })]

    #[test]
    fn cutting_changes_nothing(steps in damaged(scripts()), size in 2..40usize, limit in select(vec![3, 64, 0]), port in select(vec![53, 80])) {
        let run = |steps: &[Step]| {
            let mut setup = Setup { port, ..Setup::default() };
            (setup.config.request_body_limit, setup.config.response_body_limit) = (limit, limit);
            setup.play(steps)
        };
        let whole = run(&steps);
        prop_assert_eq!(&whole, &run(&cut(&steps, 1)));
        prop_assert_eq!(&whole, &run(&cut(&steps, size)));
    }

    /// The harness checks that transactions are finished and that memory is given back.
    #[test]
    fn scarce_memory_keeps_the_promises(steps in damaged(scripts()), size in 1..40usize, limit in 0..200usize, midstream: bool) {
        let mut setup = Setup { midstream, ..Setup::default() };
        setup.config.memory_limit = limit;
        setup.play(&cut(&steps, size));
    }

    #[test]
    fn a_damaged_datagram_is_one_transaction(damages in vec(any::<(Index, u8)>(), 0..6)) {
        let mut answer = dns::answer();
        damages.into_iter().for_each(|(at, value)| *at.get_mut(&mut answer) = value);
        let steps = [Step::Datagram(Direction::ToServer, dns::query()), Step::Datagram(Direction::ToClient, answer)];
        prop_assert_eq!(Setup::default().play(&steps).counters.transactions, 2);
    }
}
