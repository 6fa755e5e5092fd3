//! What a sensor does before it needs privileges, and where logs can go. `checks/live` has the rest.

use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;

use minke_craft::Datagram;

use crate::workspace::{Run, WEB_RULE, Workspace, capture_of};

#[test]
fn wrong_sources_are_explained() {
    let bridge = "--af-packet --set af-packet.0.interface=one --set af-packet.0.copy-mode=ips";
    let space = Workspace::new();
    space.run("-i no-such-link").exits(1).says("there is no interface `no-such-link`");
    space.run("--af-xdp").exits(1).says("lists no interface under `af-xdp`");
    space.run(bridge).exits(1).says("`copy-iface` must name another interface");
    space
        .run(&format!("{bridge} --set af-packet.0.copy-iface=two"))
        .exits(1)
        .says("one, two must all have the same `copy-mode`");
    space
        .run("-i no-such-link --user no-such-user")
        .exits(1)
        .says("there is no user `no-such-user`");
    space.run("-i no-such-link -r web.pcap").exits(2);
    space.run("-r web.pcap port 80").exits(2);
}

#[test]
fn the_dump_has_given_keys_and_default_variables() {
    let space =
        Workspace::new().with("a.yaml", "rule-files: [a.rules]\nsensor-name: \"two\\nlines\"\n");
    let dump = space.run("--dump-config -c a.yaml --home-net 10.0.0.0/8").exits(0).stdout;
    for line in [
        "rule-files = (null)",
        "rule-files.0 = a.rules",
        "vars.address-groups.HOME_NET = 10.0.0.0/8",
        "vars.port-groups.HTTP_PORTS = 80",
    ] {
        assert!(dump.lines().any(|dumped| dumped == line), "no {line} in:\n{dump}");
    }
    assert!(dump.lines().all(|line| line.contains(" = ")), "{dump}");
}

#[test]
fn under_suricatas_name_it_answers_its_updater() {
    let space = Workspace::new()
        .with("mixed.rules", format!("{WEB_RULE}bad\n"))
        .with("bad.rules", "bad\n")
        .with("empty.yaml", "");
    let run = |arguments| Run::of(space.command(arguments).arg0("/usr/bin/suricata"));
    assert!(run("-V").stdout.starts_with("This is Suricata version 7.0.10 RELEASE"));
    assert!(run("--build-info").stdout.contains("HAVE_NSS"));
    run("-T -c empty.yaml -S mixed.rules").exits(0).says("1 refused");
    run("-T -c empty.yaml -S bad.rules").exits(1);
    space.run("-T -S mixed.rules").exits(1);
    assert!(space.run("--build-info").stdout.starts_with("This is minke version"));
}

#[test]
fn rotation_keeps_whole_lines_in_the_newest_files() {
    let frames = (0..5000).map(|_| Datagram::udp("10.0.0.1:1", "10.0.0.2:2", b"whale").frame());
    let space = Workspace::new()
        .with("many.pcap", capture_of(frames))
        .with("udp.rules", "alert udp any any -> any any (dsize:5; sid:1;)");
    let eve = "--set outputs.1.eve-log";
    space
        .run(&format!(
            "-r many.pcap -S udp.rules -l out {eve}.rotate-size=300kb {eve}.rotate-keep=2"
        ))
        .exits(0);
    let alerts = ["out/eve.json.2", "out/eve.json.1", "out/eve.json"]
        .map(|name| space.records(name, "alert"))
        .concat();
    let numbers = Vec::from_iter(alerts.iter().map(|alert| alert["pcap_cnt"].as_u64().unwrap()));
    assert!(numbers[0] > 1 && numbers == Vec::from_iter(numbers[0]..=5000));
    assert!(space.open("out/eve.json.3").is_none());
}

#[test]
fn a_socket_gets_one_record_in_each_datagram() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut line) = (folder.path().join("socket"), [0; 4096]);
    let reader = UnixDatagram::bind(&path).unwrap();
    let fast = format!(
        "--set outputs.0.fast.filetype=unix_dgram --set outputs.0.fast.filename={}",
        path.display()
    );
    Workspace::new().run(&format!("-r web.pcap -S web.rules -l out {fast}")).exits(0);
    let length = reader.recv(&mut line).unwrap();
    assert!(line[..length].ends_with(b"10.0.0.1:4000 -> 192.0.2.1:80\n"));
}
