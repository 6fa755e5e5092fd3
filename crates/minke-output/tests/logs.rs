//! Events in, log files out. The expected records are Suricata's for the same traffic.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use minke_capture::{Frame, LinkType, Timestamp};
use minke_net::{Address, Direction, FlowConfig, FlowTable, IpVersion, PerDirection};
use minke_output::*;
use minke_rules::model::*;
use serde_json::{Value, json};

const TIME: Timestamp = Timestamp::from_nanos(1_700_000_006_001_234_000);

const WEB: Connection = Connection {
    flow_id: Some(7),
    version: IpVersion::V4,
    protocol: 6,
    source: (Address(0x0a00_0001), 4000),
    destination: (Address(0xc000_0201), 80),
    icmp: None,
    vlans: [0; 3],
};

fn rule(message: &str) -> Rule {
    let anyone = Endpoint { addresses: Arc::default(), ports: Arc::default() };
    Rule {
        action: Action::Alert,
        header: Header {
            services: None,
            sight: Sight::Message,
            protocol: HeaderProtocol::Ip,
            source: anyone.clone(),
            destination: anyone,
            either_way: false,
            span: Span::default(),
        },
        conditions: Vec::new(),
        inspections: Vec::new(),
        effects: Vec::new(),
        threshold: None,
        alerts: true,
        info: RuleInfo {
            gid: 1,
            sid: 2,
            message: message.into(),
            priority: 3,
            ..RuleInfo::default()
        },
        origin: Origin::default(),
    }
}

fn alert(rule: &Rule, connection: Connection) -> Alert<'_> {
    Alert {
        action: rule.action,
        stored: &[],
        talker: None,
        time: TIME,
        sequence: None,
        connection,
        direction: None,
        rule,
        blocked: false,
        application: None,
        totals: None,
        transaction: None,
        payload: b"",
        from_stream: false,
        frame: None,
        tunnel: None,
    }
}

/// The records of `eve.json` and the text of `fast.log`.
fn read(folder: &Path) -> (Vec<Value>, String) {
    let text = |name| fs::read_to_string(folder.join(name)).unwrap();
    let records =
        text("eve.json").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (records, text("fast.log"))
}

fn logged(
    configure: impl FnOnce(&mut EveConfig),
    write: impl FnOnce(&mut Writer),
) -> (Vec<Value>, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut config = OutputConfig::logs_in(folder.path());
    configure(&mut config.eve[0]);
    let mut writer = Outputs::open(&config).unwrap().writer();
    write(&mut writer);
    writer.flush().unwrap();
    read(folder.path())
}

#[test]
fn an_alert_on_a_response_has_every_field() {
    let mut rule = rule("raw");
    rule.info.category = Some("A Network Trojan was detected".into());
    rule.info.target = Some(Side::Destination);
    rule.info.metadata = [("a", "b"), ("c\"", "d"), ("a", "e")]
        .map(|(key, value)| (key.into(), value.into()).into())
        .into();
    let alert = Alert {
        sequence: Some(6),
        direction: Some(Direction::ToClient),
        application: Some("http"),
        totals: Some(FlowTotals {
            packets: PerDirection([4, 3]),
            bytes: PerDirection([282, 204]),
            started: Timestamp::from_nanos(0),
        }),
        payload: b"evil\t\n\r\x0b\xff and more",
        from_stream: true,
        frame: Some((LinkType::ETHERNET, b"ping")),
        ..alert(&rule, WEB.reversed())
    };
    let fields = AlertFields {
        payload: true,
        payload_printable: true,
        payload_limit: 9,
        packet: true,
        ..AlertFields::default()
    };
    let (records, fast) = logged(|eve| eve.alerts = Some(fields), |writer| writer.alert(&alert));
    let expected = json!({
        "timestamp": "2023-11-14T22:13:26.001234+0000", "flow_id": 7, "pcap_cnt": 6,
        "event_type": "alert", "src_ip": "192.0.2.1", "src_port": 80,
        "dest_ip": "10.0.0.1", "dest_port": 4000, "proto": "TCP", "pkt_src": "wire/pcap",
        "community_id": "1:5RvV7rkVZb6n+/zkNL4IxpxLT1w=",
        "alert": {
            "action": "allowed", "gid": 1, "signature_id": 2, "rev": 0, "signature": "raw",
            "category": "A Network Trojan was detected", "severity": 3,
            "source": {"ip": "192.0.2.1", "port": 80}, "target": {"ip": "10.0.0.1", "port": 4000},
            "metadata": {"a": ["b", "e"], "c\"": ["d"]},
        },
        "app_proto": "http", "direction": "to_client",
        "flow": {
            "pkts_toserver": 4, "pkts_toclient": 3, "bytes_toserver": 282, "bytes_toclient": 204,
            "start": "1970-01-01T00:00:00.000000+0000",
            "src_ip": "10.0.0.1", "dest_ip": "192.0.2.1", "src_port": 4000, "dest_port": 80,
        },
        "payload": "ZXZpbAkKDQv/", "payload_printable": "evil.\n\r..", "stream": 1,
        "packet": "cGluZw==", "packet_info": {"linktype": 1},
    });
    assert_eq!(records, [expected]);
    assert_eq!(
        fast,
        "11/14/2023-22:13:26.001234  [**] [1:2:0] raw [**] [Classification: A Network Trojan was \
         detected] [Priority: 3] {TCP} 192.0.2.1:80 -> 10.0.0.1:4000\n"
    );
}

#[test]
fn icmp_has_a_type_and_code_and_ipv6_is_written_in_full() {
    let echo = Connection {
        version: IpVersion::V6,
        protocol: 58,
        source: (Address(0x2001_0db8 << 96 | 1), 0),
        destination: (Address(2), 0),
        icmp: Some((128, 0)),
        vlans: [5, 0, 0],
        ..WEB
    };
    let rule = Rule { action: Action::Drop, ..rule("") };
    let (records, fast) = logged(|_| {}, |writer| writer.alert(&alert(&rule, echo)));
    let record = &records[0];
    assert_eq!(record["src_ip"], "2001:0db8:0000:0000:0000:0000:0000:0001");
    assert_eq!((&record["icmp_type"], &record["vlan"]), (&json!(128), &json!([5])));
    assert_eq!(record.get("src_port"), None);
    assert!(fast.ends_with(
        "  [wDrop] [**] [1:2:0] (null) [**] [Classification: (null)] [Priority: 3] {IPv6-ICMP} \
         2001:0db8:0000:0000:0000:0000:0000:0001:128 -> 0000:0000:0000:0000:0000:0000:0000:0002:0\n"
    ));
}

#[test]
fn a_message_cannot_forge_a_line() {
    let rule = rule("a\"\n\x1b[2J");
    let alert = Alert { blocked: true, ..alert(&rule, Connection { protocol: 200, ..WEB }) };
    let (records, fast) = logged(|_| {}, |writer| writer.alert(&alert));
    assert_eq!(records[0]["alert"]["signature"], "a\"\n\x1b[2J");
    assert_eq!(records[0]["alert"]["action"], "blocked");
    assert!(fast.contains(r#"[Drop] [**] [1:2:0] a"\x0a\x1b[2J [**]"#), "{fast}");
    assert!(fast.contains("{PROTO:200}"));
}

#[test]
fn a_flow_record_sums_up_both_directions() {
    let mut table = FlowTable::<()>::new(FlowConfig::default());
    for (seconds, from, to, kind) in
        [(0, "10.0.0.1", "192.0.2.1", 8), (1, "192.0.2.1", "10.0.0.1", 0)]
    {
        let bytes = minke_craft::Datagram::icmp(from, to, kind, 0, [0; 4], b"ping").frame();
        let (time, link, length) = (TIME.plus_seconds(seconds), LinkType::ETHERNET, 46);
        let frame = Frame { sequence: 1, time, link, start: 0, length, wire_length: length };
        table.touch(&minke_net::decode(link, &bytes).unwrap(), &frame).unwrap();
    }
    table.retire_all();
    let index = table.pop_retired().unwrap();
    let (flow, ()) = table.release(index);

    let expected = json!({
        "timestamp": "2023-11-14T22:13:27.001234+0000", "flow_id": flow.id(), "event_type": "flow",
        "src_ip": "10.0.0.1", "dest_ip": "192.0.2.1", "proto": "ICMP",
        "icmp_type": 8, "icmp_code": 0, "response_icmp_type": 0, "response_icmp_code": 0,
        "flow": {
            "pkts_toserver": 1, "pkts_toclient": 1, "bytes_toserver": 46, "bytes_toclient": 46,
            "start": "2023-11-14T22:13:26.001234+0000", "end": "2023-11-14T22:13:27.001234+0000",
            "age": 1, "state": "established", "reason": "shutdown", "alerted": true,
        },
        "community_id": "1:e7yZv91HOs5UbnlvaDCUL+Tp21A=",
    });
    assert_eq!(
        logged(
            |_| {},
            |writer| writer
                .flow(&flow, minke_output::FlowEnd { alerted: true, ..Default::default() })
        )
        .0,
        [expected]
    );
}

#[test]
fn counters_nest_by_their_dots_in_any_order() {
    let counters = [("a.x", 1), ("top", 2), ("a_b.c", 3), ("a.deep.y", 4), ("a.z", 5)];
    let (records, _) = logged(|_| {}, |writer| writer.stats(TIME, 9, &counters));
    let expected =
        json!({"uptime": 9, "top": 2, "a": {"x": 1, "deep": {"y": 4}, "z": 5}, "a_b": {"c": 3}});
    assert_eq!(records[0]["stats"], expected);
}

#[test]
fn a_log_holds_only_the_records_asked_for() {
    let only_packets = |eve: &mut EveConfig| {
        *eve = EveConfig { tagged_packets: true, ..EveConfig::empty(eve.file.clone()) };
    };
    let (records, _) = logged(only_packets, |writer| {
        writer.alert(&alert(&rule("unwanted"), WEB));
        writer.stats(TIME, 0, &[]);
        writer.tagged_packet(TIME, 8, WEB, LinkType::RAW, b"ping");
    });
    assert_eq!(records.len(), 1);
    assert_eq!(
        (&records[0]["event_type"], &records[0]["packet"]),
        (&json!("packet"), &json!("cGluZw=="))
    );
}

#[test]
fn workers_never_mix_their_lines() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = Outputs::open(&OutputConfig::logs_in(folder.path())).unwrap();
    let rule = rule("shared");
    std::thread::scope(|scope| {
        for mut writer in [(); 4].map(|()| outputs.writer()) {
            let alert = alert(&rule, WEB);
            scope.spawn(move || {
                for _ in 0..1000 {
                    writer.alert(&alert);
                    writer.flush_if_full().unwrap();
                }
                writer.flush().unwrap();
            });
        }
    });
    let (records, fast) = read(folder.path());
    assert_eq!((records.len(), fast.lines().count()), (4000, 4000));
}

#[test]
fn only_append_keeps_what_was_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut config = OutputConfig::logs_in(folder.path());
    config.fast[0].append = false;
    for _ in 0..2 {
        let mut writer = Outputs::open(&config).unwrap().writer();
        writer.alert(&alert(&rule("again"), WEB));
        writer.flush().unwrap();
    }
    let (records, fast) = read(folder.path());
    assert_eq!((records.len(), fast.lines().count()), (2, 1));
}

#[test]
fn failures_name_the_log_and_spare_the_others() {
    let error = Outputs::open(&OutputConfig::logs_in(Path::new("/dev/null/logs"))).unwrap_err();
    assert!(error.to_string().contains("/dev/null/logs/eve.json"), "{error}");

    let folder = tempfile::tempdir().unwrap();
    let mut config = OutputConfig::logs_in(folder.path());
    config.eve[0].file.path = "/dev/full".into();
    let mut writer = Outputs::open(&config).unwrap().writer();
    writer.alert(&alert(&rule("kept"), WEB));
    assert!(writer.flush().unwrap_err().to_string().starts_with("cannot write to /dev/full: "));
    assert!(fs::read_to_string(&config.fast[0].path).unwrap().contains("kept"));
}
