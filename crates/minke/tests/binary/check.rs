use serde_json::{Value, json};

use crate::workspace::{WEB_RULE, Workspace};

fn with_a_typo() -> Workspace {
    let typo = "alert tcp any any -> any any (contnet:\"x\"; sid:2;)";
    Workspace::new().with("typo.rules", format!("{WEB_RULE}{typo}"))
}

#[test]
fn good_rules_pass() {
    assert_eq!(Workspace::new().run("check web.rules").exits(0).stdout, "1 rule loaded\n");
    Workspace::new().run("-T -S web.rules").exits(0).says("1 rule loaded");
}

#[test]
fn a_bad_rule_is_shown_in_place() {
    let stdout = with_a_typo().run("check typo.rules").exits(1).stdout;
    for part in ["typo.rules:2:31", "any any (contnet:", "^^^^^^^", "`content`", "1 refused"] {
        assert!(stdout.contains(part), "no {part:?} in:\n{stdout}");
    }
    with_a_typo().run("-T -S typo.rules").exits(1).says("typo.rules:2:31");
}

#[test]
fn json_has_counts_and_places() {
    let stdout = with_a_typo().run("check typo.rules --json").exits(1).stdout;
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&report["loaded"], &report["refused"]], [1, 1]);
    let place =
        ["severity", "file", "line", "column", "sid"].map(|key| &report["diagnostics"][0][key]);
    assert_eq!(json!(place), json!(["error", "typo.rules", 2, 31, 2]));
}

#[test]
fn a_run_skips_bad_rules_and_shows_only_a_few() {
    let rules = format!("{}{WEB_RULE}", "nonsense\n".repeat(50));
    let run = Workspace::new().with("bad.rules", rules).run("-r web.pcap -S bad.rules");
    let run = run.says("bad.rules:1:1").says("47 more").says("1 rule loaded, 50 refused");
    assert!(!run.stderr.contains("bad.rules:4:"));
    assert_eq!(run.sids(), [1]);
}

#[test]
fn a_long_hostile_line_gives_a_short_harmless_report() {
    let rule =
        format!("alert tcp any any -> any any (msg:\"{}\"; \x1b[2J:1; sid:1;)", "x".repeat(65_000));
    let stdout = Workspace::new().with("x.rules", rule).run("check x.rules").exits(1).stdout;
    assert!(stdout.len() < 1000 && !stdout.contains('\x1b'), "{stdout}");
    assert!(stdout.contains("x.rules:1:65039"), "{stdout}");
}

#[test]
fn check_takes_variables_from_the_configuration() {
    let workspace = Workspace::new().with("x.rules", "alert ip $LAB any -> any any (sid:1;)");
    workspace.run("check x.rules").exits(1);
    workspace.run("check x.rules --set vars.address-groups.LAB=10.1.0.0/16").exits(0);
}

/// The warnings about a rule, each of which must come with its help.
fn warnings_about(rule: &str) -> Vec<String> {
    let rules = format!(
        "alert {} sid:1;)\nalert tcp any any -> any any (content:\"setter\"; flowbits:set,logged.in; sid:2;)",
        rule.replacen(" (", " any any -> any any (", 1)
    );
    let report: Value = serde_json::from_str(
        &Workspace::new().with("x.rules", rules).run("check x.rules --json").exits(0).stdout,
    )
    .unwrap();
    let own = report["diagnostics"].as_array().unwrap().iter().filter(|found| found["sid"] == 1);
    own.map(|found| {
        format!("{}: {}", found["message"].as_str().unwrap(), found["help"].as_str().unwrap())
    })
    .collect()
}

#[test]
fn doubtful_rules_load_with_a_warning_and_a_fix() {
    for (rule, words) in [
        ("udp (flags:S;", "can never match: no packet has"),
        ("tcp (ttl:<5; ttl:>9;", "can never match: this test excludes"),
        (
            "tcp (flowbits:isset,logged.in; flowbits:isnotset,logged.in;",
            "can never match: this test excludes",
        ),
        (
            "udp (dsize:<9; content:\"humpback\"; content:\"s\"; distance:3;",
            "needs 12 bytes of payload, which may have only 8",
        ),
        (
            "tcp (content:\"humpback\"; content:!\"BACK\"; nocase;",
            "forbids bytes that another content needs",
        ),
        ("http (http.uri; to_lowercase; content:\"/Humpback\";", "is in lower case"),
        (
            "tcp (flowbits:isset,loged.in;",
            "never set, so this rule can never match: did you mean `logged.in`?",
        ),
        ("tcp (pcre:\"/humpback/\";", "has no prefilter"),
        ("tcp (content:\"|00|a\";", "the prefilter \"|00|a\" is weak"),
        ("tcp (content:\"humpback\"; pcre:\"/^(a+)+$/\";", "may backtrack badly: `(a+)+`"),
    ] {
        let warnings = warnings_about(rule);
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{rule}: {warnings:?}");
    }
}

#[test]
fn their_sound_kin_get_none() {
    for rule in [
        "tcp (flags:S; ttl:>5; ttl:<9;",
        "udp (dsize:12; content:\"humpback\"; content:\"s\"; distance:3;",
        "tcp (content:\"humpback\"; content:!\"back\"; distance:0;",
        "tcp (content:\"humpback\"; nocase; content:!\"back\";",
        "tcp (flowbits:isset,logged.in; pcre:\"/^(a+b)+$/\";",
        "tcp (content:\"|00|a\"; depth:2;",
    ] {
        assert_eq!(warnings_about(rule), [""; 0], "{rule}");
    }
}
