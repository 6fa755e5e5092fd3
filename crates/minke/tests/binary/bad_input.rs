use crate::workspace::{Run, Workspace, capture_of, web_capture, web_frames};

#[test]
fn what_cannot_be_used_is_named() {
    let workspace = Workspace::new().with("empty", "").with("bad.yaml", "a:\n  b: [");
    for (arguments, cause) in [
        ("-r absent.pcap -l out", "absent.pcap"),
        ("-r web.rules -l out", "web.rules"),
        ("-r empty -l out", "empty"),
        ("-r web.pcap -S absent.rules -l out", "absent.rules"),
        ("-r web.pcap -c absent.yaml", "absent.yaml"),
        ("-r web.pcap -c bad.yaml", "bad.yaml:"),
        ("-r web.pcap -c web.pcap", "web.pcap is not a text file"),
        ("-r web.pcap -l empty", "empty/eve.json"),
        ("-r web.pcap --set stream.reassembly.depth=deep", "`stream.reassembly.depth`"),
        ("-r web.pcap --home-net 10.0.0.0/33", "--home-net: `vars.address-groups.HOME_NET`"),
        ("-r web.pcap -l logs --set outputs.1.eve-log.filename=/dev/full", "/dev/full"),
        ("check absent.rules", "absent.rules"),
    ] {
        let stderr = workspace.run(arguments).exits(1).stderr;
        let last = stderr.lines().last().unwrap();
        assert!(last.starts_with("error: ") && last.contains(cause), "{arguments}: {stderr}");
    }
    assert!(workspace.open("out").is_none());
}

#[test]
fn a_wrong_command_line_exits_2() {
    for arguments in
        ["", "-S web.rules", "-r", "-T -k some", "-T --set a", "-T --algorithm x", "check"]
    {
        Workspace::new().run(arguments).exits(2).says("--help");
    }
}

#[test]
fn a_capture_cut_short_gives_its_whole_packets() {
    let capture = web_capture();
    let workspace = Workspace::new().with("cut.pcap", &capture[..capture.len() - 10]);
    let run = workspace.run("-r cut.pcap -S web.rules").says("warning: ").says("cut.pcap");
    assert_eq!(run.says("9 packets").sids(), [1]);
}

#[test]
fn a_malformed_packet_is_counted_and_the_run_goes_on() {
    let frames = web_frames();
    let capture = capture_of([frames[0][..20].to_vec()].into_iter().chain(frames));
    let run = Workspace::new().with("x.pcap", capture).run("-r x.pcap -S web.rules");
    assert_eq!(run.says("11 packets").says("malformed").sids(), [1]);
}

#[test]
fn a_missing_configured_file_warns_in_a_run_and_fails_a_test() {
    let workspace = Workspace::new().with("c.yaml", "rule-files: [absent.rules, web.rules]");
    assert_eq!(workspace.run("-r web.pcap -c c.yaml").says("absent.rules").sids(), [1]);
    workspace.run("-T -c c.yaml").exits(1).says("absent.rules");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let eve = "-r web.pcap -l out --set outputs.1.eve-log.filename=/dev/stdout";
    for arguments in [eve, "-r web.pcap -S web.rules", "check web.rules"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(Workspace::new().command(arguments).stdout(writer)).exits(0);
        assert!(!run.stderr.contains("error") && !run.stderr.contains("panic"), "{run:?}");
    }
}
