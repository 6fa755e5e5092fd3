use crate::workspace::{Workspace, capture_of, exchange};

fn rules(options: &[&str]) -> String {
    let rule = |(options, sid)| format!("alert tcp any any -> any any ({options} sid:{sid};)\n");
    options.iter().zip(1..).map(rule).collect()
}

#[test]
fn datasets_are_loaded_from_beside_their_rules() {
    let text = rules(&[
        "http.host; dataset:isset,hosts,type string,load hosts.lst;",
        "http.host; dataset:isnotset,hosts;",
        "http.host; datarep:hosts,>,6;",
        "http.host; datarep:hosts,>,7;",
        "flags:S; ip.dst; dataset:isset,servers;",
    ]);
    let workspace = Workspace::new()
        .with("rules/a.rules", text)
        .with("rules/hosts.lst", "# example.com\r\nZXhhbXBsZS5jb20=,7\r\n")
        .with("servers.lst", "::ffff:192.0.2.1\n");
    let run = workspace.run("-r web.pcap -S rules --set datasets.servers.type=ip --set datasets.servers.load=servers.lst");
    assert_eq!(run.sids(), [1, 3, 5]);
}

#[test]
fn a_dataset_with_state_remembers_across_runs() {
    let workspace = Workspace::new()
        .with("new.rules", rules(&["http.host; dataset:set,seen,type string,state seen.lst;"]));
    assert_eq!(workspace.run("-r web.pcap -S new.rules").sids(), [1]);
    assert_eq!(workspace.text("seen.lst"), "ZXhhbXBsZS5jb20=\n");
    assert_eq!(workspace.run("-r web.pcap -S new.rules").sids(), [0; 0]);
    assert_eq!(workspace.text("seen.lst"), "ZXhhbXBsZS5jb20=\n");
}

#[test]
fn a_bad_list_refuses_its_rule_and_no_rule_writes_outside_the_data_folder() {
    for (options, message) in [
        ("http.host; dataset:isset,a,type md5,load bad.lst;", "bad.lst:2: expected 32 hex digits"),
        ("filemd5:missing.lst;", "cannot read missing.lst"),
        ("http.host; dataset:set,a,type string,save ../a;", "within the data folder"),
        ("http.host; dataset:set,a,type string,state /tmp/a;", "within the data folder"),
        ("iprep:src,bad,>,1;", "`bad` is not defined"),
        ("geoip:SE;", "geoip-database"),
    ] {
        let workspace =
            Workspace::new().with("a.rules", rules(&[options])).with("bad.lst", "\nxyz\n");
        workspace.run("-T -S a.rules").exits(1).says(message);
    }
}

#[test]
fn the_smallest_listed_network_gives_the_reputation() {
    let text = rules(&[
        "iprep:src,bad,=,20;",
        "iprep:both,bad,>,0;",
        "iprep:any,bad,=,10;",
        "iprep:dst,bad,isnotset;",
    ]);
    let workspace = Workspace::new()
        .with("a.rules", text)
        .with("categories", "1,bad,Known to be bad\n")
        .with("scores", "10.0.0.0/8,1,10\n10.0.0.1,1,20\n192.0.2.1,2,5\n");
    let flags = "--set reputation-categories-file=categories --set reputation-files.0=scores";
    assert_eq!(workspace.run(&format!("-r web.pcap -S a.rules {flags}")).sids(), [1, 4]);
}

/// A MaxMind database of one node: the upper half of IPv4 is in Sweden.
fn countries() -> Vec<u8> {
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let mut file = [
        &[0, 0, 1, 0, 0, 17][..],
        &[0; 16],
        &[0xe1],
        &text("country"),
        &[0xe1],
        &text("iso_code"),
        &text("SE"),
    ]
    .concat();
    file.extend(b"\xab\xcd\xefMaxMind.com\xe9");
    for (key, value) in [
        ("binary_format_major_version", &[0xa1, 2][..]),
        ("binary_format_minor_version", &[0xa0]),
        ("build_epoch", &[0x01, 2, 1]),
        ("database_type", &text("Country")),
        ("description", &[0xe0]),
        ("ip_version", &[0xa1, 4]),
        ("languages", &[0x00, 4]),
        ("node_count", &[0xc1, 1]),
        ("record_size", &[0xa1, 24]),
    ] {
        file.extend([&text(key), value].concat());
    }
    file
}

#[test]
fn geoip_tests_the_country() {
    let options =
        ["geoip:dst,NO,se;", "geoip:src,SE;", "geoip:SE;", "geoip:both,SE;", "geoip:dst,!NO;"];
    let options = options.map(|option| format!("flags:S; {option}"));
    let workspace = Workspace::new()
        .with("a.rules", rules(&options.each_ref().map(String::as_str)))
        .with("c.mmdb", countries());
    assert_eq!(
        workspace.run("-r web.pcap -S a.rules --set geoip-database=c.mmdb").sids(),
        [1, 3, 5]
    );
}

#[test]
fn a_file_is_matched_by_its_digest_and_kept_under_it() {
    let download =
        exchange(b"GET /../a HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc");
    let workspace = Workspace::new()
        .with("file.pcap", capture_of(download))
        .with("a.rules", rules(&["filemd5:known.md5; filestore;", "filemd5:!known.md5;"]))
        .with("known.md5", "900150983CD24FB0D6963F7D28E17F72  abc.txt\n");
    workspace.run("-r file.pcap -S a.rules -l out --set outputs.9.file-store.enabled=yes").exits(0);
    let alerts = workspace.records("out/eve.json", "alert");
    assert_eq!(alerts.iter().map(|alert| &alert["alert"]["signature_id"]).collect::<Vec<_>>(), [1]);
    assert_eq!(
        workspace.text(
            "out/filestore/ba/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        ),
        "abc"
    );
}
