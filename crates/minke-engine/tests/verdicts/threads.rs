//! However the work is shared out, the records are those of one thread, in the same order.

use std::time::Duration;

use minke_craft::Side::{Client, Server};
use minke_craft::{Connection, Datagram, Pcap, dns};
use minke_engine::{Scheduler, Settings, Threading};
use serde_json::Value;

use crate::run::*;

/// One rule for each kind of state that spans flows, and some that span only packets.
const RULES: &[&str] = &[
    r#"http (http.uri; content:"/1"; threshold:type limit, track by_dst, count 3, seconds 100;"#,
    r#"udp (content:"host2"; threshold:type threshold, track by_rule, count 4, seconds 900;"#,
    r#"drop udp any any -> any any (content:"host3"; detection_filter:track by_dst, count 2, seconds 200;"#,
    r#"http (http.uri; content:"/4"; xbits:toggle,lit,track ip_dst,expire 300;"#,
    r#"http (http.uri; content:"/5"; xbits:isset,lit,track ip_dst;"#,
    "dns (dns.query; dataset:set,names,type string;",
    r#"http (http.uri; content:"/6"; tag:host,4,packets,dst;"#,
    r#"http (http.uri; content:"/7";"#,
    r#"udp (content:"in many fragments";"#,
    r#"udp (content:"in a tunnel";"#,
    r#"ftp-data (file.name; content:"plans";"#,
    r#"tcp (content:"never answered"; threshold:type limit, track by_rule, count 9, seconds 500;"#,
    r#"tcp (content:"across a boundary"; flowbits:set,crossed;"#,
    r#"tcp (flowbits:isset,crossed; content:"afterwards";"#,
];
const RATE_FILTER: &str = "rate_filter gen_id 1, sig_id 8, track by_dst, count 2, seconds 300, new_action drop, timeout 50";

fn frames_of_session(number: usize) -> Vec<Vec<u8>> {
    let (client, server) =
        (format!("10.0.{}.{}", number / 200, number % 200), format!("192.0.2.{}", number % 3));
    let open = |from: u16, to: u16| {
        let mut connection = Connection::new(format!("{client}:{from}"), format!("{server}:{to}"));
        connection.handshake();
        connection
    };
    let udp = |port: u16, payload: &[u8]| {
        Datagram::udp(format!("{client}:999"), format!("{server}:{port}"), payload)
    };
    match number % 11 {
        0 => udp(7, &b"in many fragments".repeat(3))
            .fragments(8)
            .iter()
            .map(Datagram::frame)
            .collect(),
        1 => vec![
            Datagram::new("198.51.100.1", "198.51.100.2", 4, &udp(7, b"in a tunnel").ip()).frame(),
        ],
        2 | 3 => {
            vec![udp(53, &dns::query(1, &format!("host{}.example", number % 37), dns::A)).frame()]
        }
        4 => {
            let mut control = open(4000, 21);
            control
                .send(Server, b"220 Hello\r\n")
                .send(Client, b"USER a\r\n")
                .send(Server, b"230 In\r\n");
            let passive = format!("227 Passive ({},8,0).\r\n", server.replace('.', ","));
            control
                .send(Client, b"PASV\r\n")
                .send(Server, passive.as_bytes())
                .send(Client, b"RETR plans\r\n");
            [control.take_frames(), open(4001, 2048).send(Server, b"a file").close().take_frames()]
                .concat()
        }
        5 => open(4000, 9).send(Client, b"this is never answered").take_frames(),
        _ => {
            let request = format!("GET /{} HTTP/1.1\r\n\r\n", number % 8);
            open(4000, 80)
                .send(Client, request.as_bytes())
                .send(Server, b"HTTP/1.1 204 No\r\n\r\n")
                .close()
                .take_frames()
        }
    }
}

/// Short sessions, twenty at a time, around one long one. It lasts long enough for flows to time out.
fn traffic() -> Pcap {
    let mut elephant = Connection::new(CLIENT, SERVER);
    elephant.handshake().segment_size(7);
    let mut pcap = Pcap::new();
    for first in (0..900).step_by(20) {
        let mut sessions: Vec<_> =
            (first..first + 20).map(|number| frames_of_session(number).into_iter()).collect();
        sessions.push(
            elephant
                .send(Client, &b"across a boundary, and afterwards; ".repeat(9))
                .take_frames()
                .into_iter(),
        );
        while sessions.iter().any(|frames| frames.len() > 0) {
            pcap.extend(sessions.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        }
        pcap.wait(Duration::from_secs(40));
    }
    pcap
}

#[test]
fn every_scheduler_gives_the_records_of_one_thread() {
    let rules = database(RULES, RATE_FILTER);
    for inline in [false, true] {
        let records = |threads: usize, scheduler, batch_size| {
            let threading =
                Threading { threads: threads.try_into().ok(), scheduler, ..Threading::default() };
            let mut outcome = run(
                &rules,
                traffic(),
                &Settings { threading, inline, ..Settings::default() },
                batch_size,
            );
            outcome.records.last_mut().unwrap()["stats"]["uptime"] = Value::Null;
            outcome
        };
        let expected = records(1, Scheduler::Hash, 256);
        let mut fired = expected.sids();
        fired.dedup();
        assert_eq!(fired, (1..=RULES.len() as u64).collect::<Vec<_>>());
        assert!(expected.of_type("packet").count() > 0);
        assert!(expected.of_type("flow").any(|flow| flow["flow"]["reason"] == "timeout"));

        for (threads, scheduler, batch_size) in [
            (1, Scheduler::Flow, 1),
            (2, Scheduler::Hash, 256),
            (8, Scheduler::Hash, 3),
            (2, Scheduler::Flow, 5),
            (8, Scheduler::Flow, 256),
            (2, Scheduler::Optimistic, 16),
            (8, Scheduler::Optimistic, 2),
        ] {
            let found = records(threads, scheduler, batch_size);
            let differing =
                found.records.iter().zip(&expected.records).find(|(one, other)| one != other);
            assert_eq!(
                (differing, found.records.len()),
                (None, expected.records.len()),
                "{threads} {scheduler:?}"
            );
            let working = found.report.loads.iter().filter(|load| load.packets > 0).count();
            assert!(scheduler != Scheduler::Hash || working == threads);
        }
    }
}

#[test]
fn a_flood_between_two_hosts_evicts_only_their_flows() {
    let mut victim = Connection::new(CLIENT, SERVER);
    let mut pcap = pcap(victim.handshake().send(Client, b"nee").take_frames());
    for port in 1..3000 {
        pcap.push(
            &Connection::new(format!("10.9.9.9:{port}"), SERVER).handshake().take_frames()[0],
        );
    }
    pcap.extend(victim.send(Client, b"dle").close().take_frames());
    let mut settings = Settings::default();
    (settings.flow.max_flows, settings.threading.threads) = (1000, 2.try_into().ok());
    let outcome = run(&database(&[r#"tcp (content:"needle";"#], ""), pcap, &settings, 64);
    let forced = outcome.of_type("flow").filter(|flow| flow["flow"]["reason"] == "forced").count();
    assert_eq!(outcome.sids(), [1]);
    // They get the 744 that 256 equal shares of one flow leave.
    assert!((2245..=2265).contains(&forced), "{forced}");
}
