use std::time::Duration;

use minke_craft::{Connection, Datagram, Pcap, Side, dns, tls};
use serde_json::{Value, json};

use crate::workspace::{Workspace, capture_of, exchange};

const LABELS: &str = "--set labels.whales=whales.txt --set labels.Zoo_1=zoo.txt";

fn udp(source: &str, payload: &[u8]) -> Datagram {
    Datagram::udp(format!("{source}:5000"), "192.0.2.9:4000", payload)
}

/// Each key with its packets.
fn top(workspace: &Workspace, flags: &str) -> Value {
    let listed: Vec<Value> = serde_json::from_str(
        &workspace.run(&format!("top --json -r t.pcap {flags}")).exits(0).stdout,
    )
    .unwrap();
    Value::from_iter(
        listed.iter().map(|talker| (talker["key"].as_str().unwrap(), talker["packets"].clone())),
    )
}

/// Two DNS exchanges on one flow, a TLS hello and two HTTP requests.
fn named_traffic() -> Workspace {
    let (client, server) = ("10.0.0.1:5353", "192.0.2.53:53");
    let names = ["WWW.Minke.example", "\x1b[2J.notminke.example"];
    let mut frames = Vec::from_iter(
        names.map(|name| Datagram::udp(client, server, &dns::query(1, name, 1)).frame()),
    );
    frames.push(
        Datagram::udp(server, client, &dns::answer(1, names[0], [192, 0, 2, 1].into())).frame(),
    );
    frames.extend(
        Connection::new("10.0.0.2:4000", "192.0.2.1:443")
            .handshake()
            .send(Side::Client, &tls::client_hello("minke.example"))
            .take_frames(),
    );
    frames.extend(exchange(
        b"GET / HTTP/1.1\r\nHost: a.ZOO.test:80\r\n\r\n",
        b"HTTP/1.1 204 No Content\r\n\r\n",
    ));
    Workspace::new()
        .with("t.pcap", capture_of(frames))
        .with("whales.txt", "1,MINKE.example\r\n")
        .with("zoo.txt", "0.0.0.0 zoo.test www.minke.example\n")
}

#[test]
fn each_frame_counts_once_under_its_innermost_header() {
    let (small, large) = (udp("10.0.0.1", b"hi"), udp("10.0.0.2", &[0; 1000]));
    let tunnelled = Datagram::new("10.9.9.9", "10.9.9.8", 4, &small.ip());
    let mut frames = Vec::from_iter(large.fragments(600).iter().map(Datagram::frame));
    frames.extend([
        small.frame(),
        small.frame(),
        tunnelled.frame(),
        Datagram::udp("[2001:db8::1]:1", "[2001:db8::2]:2", b"").frame(),
    ]);
    let bytes: usize = frames[2..5].iter().map(Vec::len).sum();
    let workspace = Workspace::new().with("t.pcap", capture_of(frames));
    assert_eq!(top(&workspace, ""), json!({"10.0.0.1": 3, "10.0.0.2": 2, "2001:db8::1": 1}));
    assert_eq!(top(&workspace, "--by dest-port --limit 1"), json!({"4000": 4}));
    assert_eq!(top(&workspace, "--set talkers.rank=bytes --limit 1"), json!({"10.0.0.2": 2}));
    assert_eq!(top(&workspace, "--by dest-ip --key 2001:DB8::2"), json!({"2001:db8::2": 1}));
    assert!(
        workspace
            .run("top -r t.pcap --limit 1 --json")
            .stdout
            .contains(&format!("\"bytes\":{bytes},"))
    );
    workspace.run("top -r t.pcap --key nobody").exits(1).says("`nobody` is no src-ip");
}

#[test]
fn names_and_labels_get_their_flows_packets() {
    let workspace = named_traffic();
    assert_eq!(
        top(&workspace, "--by dns-name"),
        json!({"www.minke.example": 2, "\x1b[2j.notminke.example": 1})
    );
    assert_eq!(top(&workspace, "--by sni"), json!({"minke.example": 5}));
    let http = exchange(b"?", b"!").len();
    assert_eq!(
        top(&workspace, &format!("--by label {LABELS}")),
        json!({"whales": 7, "Zoo_1": 2 + http})
    );
    assert!(!workspace.run("top -r t.pcap --by dns-name").exits(0).stdout.contains('\x1b'));

    workspace.run(&format!("-r t.pcap -l out {LABELS}")).exits(0);
    let labels = Vec::from_iter(
        workspace.records("out/eve.json", "flow").iter().map(|flow| flow["labels"].clone()),
    );
    assert_eq!(labels, [json!(["Zoo_1", "whales"]), json!(["whales"]), json!(["Zoo_1"])]);
}

#[test]
fn a_rate_is_judged_in_windows_of_packet_time_on_any_number_of_threads() {
    let mut pcap = Pcap::new();
    for second in 0..40_u32 {
        // 10.0.0.1 passes 20 packets a second only in the third window, and 10.0.0.2 just reaches that.
        let own = if (20..30).contains(&second) { 30 } else { 19 };
        pcap.extend((0..own).map(|_| udp("10.0.0.1", b"").frame()))
            .extend((0..20).map(|_| udp("10.0.0.2", b"").frame()));
        pcap.extend((0..100).map(|nth| udp(&format!("11.0.{second}.{nth}"), b"").frame()));
        pcap.wait(Duration::from_secs(1) - Duration::from_millis(own + 120));
    }
    let yaml = "talkers: {memory: 400kb, alerts: [{by: src-ip, packets-per-second: 20}, {by: dest-port, bytes-per-second: 1mb, sid: 7}]}";
    let workspace = Workspace::new().with("t.pcap", pcap.into_bytes()).with("t.yaml", yaml);
    for threads in [1, 4] {
        workspace
            .run(&format!(
                "-r t.pcap -c t.yaml -l {threads} --threads {threads} --set threading.batch-size=8"
            ))
            .exits(0);
        let records = |kind| workspace.records(&format!("{threads}/eve.json"), kind);
        let [alert] = &records("alert")[..] else { panic!("{:?}", records("alert")) };
        assert_eq!(
            [&alert["src_ip"], &alert["alert"]["signature_id"], &alert["talker"]["packets"]],
            [&json!("10.0.0.1"), &json!(9_910_001), &json!(300)]
        );
        let windows = records("talkers")
            .into_iter()
            .map(|record| record["talkers"].clone())
            .filter(|talkers| talkers["by"] == "src-ip");
        assert_eq!(
            Vec::from_iter(windows.map(|talkers| talkers["packets"].clone())),
            [1390, 1390, 1500, 1390]
        );
    }
}

#[test]
fn impossible_settings_name_their_cause() {
    let workspace = Workspace::new();
    for (flags, cause) in [
        ("talkers.memory=1kb", "needs at least"),
        ("talkers.memory=900gb", "more than 2 GiB"),
        ("talkers.top=0", "1 to 4,096"),
        ("talkers.window-seconds=0", "from 1"),
        ("talkers.alerts.0.by=src-ip", "needs `by`, and `packets-per-second`"),
        ("labels.ads=missing.txt", "cannot read missing.txt, for the label `ads`"),
    ] {
        workspace.run(&format!("-T --set talkers.enabled=yes --set {flags}")).exits(1).says(cause);
    }
    workspace.run("top --socket nothing").exits(1).says("no sensor answers at nothing");
}
