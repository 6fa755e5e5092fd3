use serde_json::json;

use crate::story;
use crate::workspace::{Run, WEB_RULE, Workspace, capture_of, exchange, web_capture, web_frames};

#[test]
fn alerts_are_printed_and_summed_up() {
    let run =
        Workspace::new().run("-r web.pcap -S web.rules").exits(0).says("1 alert in 10 packets");
    assert!(run.stdout.starts_with("2024-01-01 00:00:00.00"), "{}", run.stdout);
    let rest = "  low     secret [1:1:0]  TCP 10.0.0.1:4000 -> 192.0.2.1:80  host=example.com  url=/secret\n";
    assert_eq!(&run.stdout[23..], rest);
    assert!(!run.stderr.contains("built-in"));
}

#[test]
fn a_log_folder_gets_every_kind_of_record() {
    let workspace = Workspace::new().with("x.pcap", story::capture());
    let run = workspace.run("-r x.pcap -l new/out").exits(0).says("new/out/eve.json");
    assert_eq!(run.stdout, "");
    let records = |kind| workspace.records("new/out/eve.json", kind);
    let counts = ["alert", "http", "dns", "tls", "flow", "stats"].map(|kind| records(kind).len());
    assert_eq!(counts, [7, 5, 6, 1, 10, 1]);
    assert_eq!(workspace.text("new/out/fast.log").lines().count(), 7);

    let (http, flows) = (&records("http")[0], records("flow"));
    assert_eq!((&http["tx_id"], &http["http"]["hostname"]), (&json!(0), &json!("www.example.com")));
    let flow = flows.iter().find(|flow| flow["flow_id"] == http["flow_id"]).unwrap();
    assert_eq!(flow["community_id"], http["community_id"]);
    assert_eq!([&flow["app_proto"], &flow["tcp"]["tcp_flags"]], ["http", "1b"]);
    let packets = |flow: &serde_json::Value, key| flow["flow"][key].as_u64().unwrap();
    let total: u64 = flows
        .iter()
        .map(|flow| packets(flow, "pkts_toserver") + packets(flow, "pkts_toclient"))
        .sum();
    assert_eq!(records("stats")[0]["stats"]["decoder"]["pkts"], total);
}

#[test]
fn records_do_not_depend_on_run_mode_or_algorithm() {
    let workspace = Workspace::new().with("x.pcap", story::capture());
    workspace.run("-r x.pcap -l a --runmode single --algorithm s-patch").exits(0);
    workspace.run("-r x.pcap -l b --runmode autofp --algorithm auto").exits(0);
    for kind in ["alert", "http", "dns", "tls", "flow"] {
        assert_eq!(workspace.records("a/eve.json", kind), workspace.records("b/eve.json", kind));
    }
}

#[test]
fn captures_come_from_folders_and_standard_input() {
    let workspace = Workspace::new().with("captures/1.pcap", web_capture());
    assert_eq!(workspace.run("-r captures -S web.rules").sids(), [1]);
    let mut piped = workspace.command("-r - -S web.rules");
    assert_eq!(Run::of(piped.stdin(workspace.open("web.pcap").unwrap())).sids(), [1]);
}

#[test]
fn capital_s_replaces_configured_rules_and_small_s_adds() {
    let workspace = Workspace::new()
        .with("r/two.rules", WEB_RULE.replace("sid:1", "sid:2"))
        .with("c.yaml", "default-rule-path: r\nrule-files: ['t*.rules']");
    assert_eq!(workspace.run("-r web.pcap -c c.yaml").sids(), [2]);
    assert_eq!(workspace.run("-r web.pcap -c c.yaml -S web.rules").sids(), [1]);
    assert_eq!(workspace.run("-r web.pcap -c c.yaml -s web.rules").sids(), [1, 2]);
    assert_eq!(workspace.run("-r web.pcap -S r -S web.rules").sids(), [1, 2]);
}

#[test]
fn configured_outputs_replace_the_defaults() {
    let config =
        "%YAML 1.1\n---\nmpm-algo: hs\noutputs:\n  - fast: {enabled: yes, filename: f.log}";
    let workspace = Workspace::new().with("c.yaml", config);
    workspace.run("-r web.pcap -S web.rules -c c.yaml -l out").exits(0).says("mpm-algo");
    assert!(workspace.text("out/f.log").contains("[1:1:0] secret"));
    assert!(workspace.open("out/eve.json").is_none());
}

#[test]
fn set_reaches_into_the_default_outputs() {
    let workspace = Workspace::new();
    let key = "outputs.1.eve-log.types.0.alert.metadata.rule.raw";
    workspace.run(&format!("-r web.pcap -S web.rules -l out --set {key}=yes")).exits(0);
    assert_eq!(workspace.records("out/eve.json", "alert")[0]["alert"]["rule"], WEB_RULE.trim());
}

#[test]
fn home_net_decides_which_rules_apply() {
    let workspace = Workspace::new().with("x.rules", WEB_RULE.replace("-> any", "-> $HOME_NET"));
    let run = |flags| workspace.run(&format!("-r web.pcap -S x.rules {flags}"));
    assert_eq!(run("").sids(), [0; 0]);
    assert_eq!(run("--home-net 192.0.2.0/24,2001:db8::/32").sids(), [1]);
    assert_eq!(run("--home-net any").sids(), [1]);
    run("--home-net 203.0.113.0/24").exits(0).says("HOME_NET");
}

#[test]
fn a_missing_handshake_is_reported_with_its_remedy() {
    let workspace = Workspace::new().with("x.pcap", capture_of(web_frames().split_off(3)));
    assert_eq!(
        workspace.run("-r x.pcap -S web.rules").says("stream.midstream=true").sids(),
        [0; 0]
    );
    assert_eq!(workspace.run("-r x.pcap -S web.rules --set stream.midstream=true").sids(), [1]);
}

#[test]
fn bad_checksums_hide_nothing_unless_asked() {
    const TCP_CHECKSUM: usize = 14 + 20 + 16;
    let mut frames = web_frames();
    frames.iter_mut().for_each(|frame| frame[TCP_CHECKSUM] ^= 0x55);
    let workspace = Workspace::new().with("x.pcap", capture_of(frames));
    assert_eq!(workspace.run("-r x.pcap -S web.rules").says("checksum").sids(), [1]);
    assert_eq!(workspace.run("-r x.pcap -S web.rules -k none").sids(), [1]);
    assert_eq!(workspace.run("-r x.pcap -S web.rules -k all").says("checksum").sids(), [0; 0]);
}

#[test]
fn drop_rules_block_only_when_inline() {
    let workspace = Workspace::new().with("x.rules", WEB_RULE.replace("alert", "drop"));
    for (flags, action) in [("", "allowed"), ("--simulate-ips", "blocked")] {
        workspace.run(&format!("-r web.pcap -S x.rules -l {action} {flags}")).exits(0);
        let alerts = workspace.records(&format!("{action}/eve.json"), "alert");
        assert_eq!(alerts[0]["alert"]["action"], action);
    }
}

#[test]
fn a_threshold_file_suppresses_alerts() {
    let workspace = Workspace::new().with("t.config", "suppress gen_id 1, sig_id 1\n");
    assert_eq!(
        workspace.run("-r web.pcap -S web.rules --set threshold-file=t.config").sids(),
        [0; 0]
    );
}

#[test]
fn traffic_cannot_steer_the_terminal() {
    let request = "GET /secret\x1b[2J\u{202e} HTTP/1.1\r\n\r\n";
    let capture = capture_of(exchange(request.as_bytes(), b"HTTP/1.1 204 No Content\r\n\r\n"));
    let stdout = Workspace::new().with("x.pcap", capture).run("-r x.pcap -S web.rules").stdout;
    assert!(stdout.ends_with("url=/secret\\x1b[2J\\u{202e}\n"), "{stdout}");
}

#[test]
fn verbose_names_the_instruction_set() {
    let run = Workspace::new().run("-r web.pcap -v --algorithm v-patch").exits(0);
    run.says("v-patch").says(&minke_match::InstructionSet::detect().to_string());
}

#[test]
fn the_manual_has_every_flag_of_the_help() {
    let manual = concat!(
        include_str!("../../../../docs/command-line.md"),
        include_str!("../../../../docs/live.md"),
        include_str!("../../../../docs/explain.md"),
        include_str!("../../../../docs/report.md"),
    );
    let help = ["--help", "check --help", "explain --help", "profile --help", "report --help"]
        .map(|flags| Workspace::new().run(flags).exits(0).stdout)
        .concat();
    let flags: Vec<_> = help
        .lines()
        .filter_map(|line| line.split([' ', ',', '.', '[']).find(|word| !word.is_empty()))
        .filter(|word| word.starts_with('-'))
        .collect();
    assert!(flags.len() > 15);
    for flag in flags {
        assert!(manual.contains(&format!("`{flag}")), "{flag}");
    }
}
