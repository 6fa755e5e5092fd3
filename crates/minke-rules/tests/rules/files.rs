//! Encodings, line endings, folders, configuration files and the places of diagnostics.

use std::fs;

use minke_rules::model::*;
use minke_rules::{Diagnostic, RuleSet};

use crate::{load, loader, refusal, rule, underlined, whole_rule};

fn load_bytes(bytes: &[u8]) -> RuleSet {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let mut loader = loader();
    loader.load_path(file.path()).unwrap();
    loader.finish()
}

fn sids_and_lines(set: &RuleSet) -> Vec<(u32, u32)> {
    assert_eq!(set.diagnostics, []);
    set.rules.iter().map(|rule| (rule.info.sid, rule.origin.line)).collect()
}

#[test]
fn every_encoding_and_line_ending_reads_alike() {
    let text = "# é\n\n  alert tcp any any -> any any (msg:\"é\"; \\ \n\tsid:1;)\n\
                alert udp any any -> any any (sid:2;)";
    for ending in ["\n", "\r\n", "\r"] {
        for mark in ["", "\u{feff}"] {
            let text = format!("{mark}{}", text.replace('\n', ending));
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                let set = load_bytes(bytes);
                assert_eq!(sids_and_lines(&set), [(1, 3), (2, 5)]);
                assert_eq!(&*set.rules[0].info.message, "é");
            }
        }
    }
}

#[test]
fn a_latin_1_byte_stays_that_byte() {
    let set = load_bytes(
        b"alert tcp any any -> any any (msg:\"\xe9\"; \\\n\
          content:\"\xe9|ff|\"; pcre:\"/\xe9\\\xe9\\Q\xe9\\E/\"; sid:1;)",
    );
    let rule = &set.rules[0];
    let [first, second] = &rule.inspections[0].steps[..] else { panic!() };
    let (Step::Content(content), Step::Regex(regex)) = (&first.value, &second.value) else {
        panic!()
    };
    assert_eq!((&*rule.info.message, &*content.bytes), ("é", &b"\xe9\xff"[..]));
    assert_eq!(&*regex.pattern, r"\xe9\xe9\Q\E\xe9\Q\E");
    assert_eq!(
        underlined(&Diagnostic::refusal(rule, first.span, String::new())),
        "content:\"é|ff|\""
    );
}

#[test]
fn comments_and_continued_lines_mix() {
    let set = load(
        "#alert tcp any any -> any any ( \\\n  content:\"a\"; \\\n  sid:1;)\n\
         # C:\\rules\\\n\
         alert tcp any any -> any any ( \\\n  # bad; \\\n  # note\n  sid:2;)\n",
    );
    assert_eq!(sids_and_lines(&set), [(2, 5)]);
}

#[test]
fn a_line_may_be_long() {
    let rule = rule(&format!("content:\"{}\";", "a".repeat(70_000)));
    assert!(
        matches!(&rule.inspections[0].steps[0].value, Step::Content(it) if it.bytes.len() == 70_000)
    );
}

#[test]
fn diagnostics_point_into_continued_lines() {
    let error =
        refusal("\r\nalert tcp any any -> any any ( \\\r\n  msg:\"é\"; ttl:x; \\\r\n sid:7;)");
    assert_eq!((error.line, error.column, error.sid), (3, 12, Some(7)));
    assert_eq!((&*error.source_line, underlined(&error)), ("  msg:\"é\"; ttl:x; \\", "ttl:x"));

    let rule = whole_rule("alert tcp any any -> any any (sid:7;\\\npcre:\"/(/\";)");
    let later = Diagnostic::refusal(&rule, rule.inspections[0].steps[0].span, "unclosed".into());
    assert_eq!(later.to_string(), "test.rules:2:1: unclosed");
    assert_eq!(underlined(&later), "pcre:\"/(/\"");
}

#[test]
fn a_diagnostic_cannot_steer_a_terminal() {
    let shown = refusal("alert tcp any any -> any any (\x1b[2J\u{202e}; sid:1;)").to_string();
    assert!(shown.contains(r"`\u{1b}[2J\u{202e}`"), "{shown}");
}

#[test]
fn a_folder_is_read_in_order_with_its_definitions() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("b.rules", "alert ip any any -> any any (sid:1;)"),
        ("a.rules", "alert ip any any -> any any (classtype:own; reference:wiki,A; sid:2;)"),
        ("._a.rules", "junk"),
        ("notes.txt", "junk"),
        ("classification.config", "config classification: own,Ours, really, 2\nwrong"),
        ("reference.config", "config reference: Wiki\thttps://example.com/"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut loader = loader();
    loader.load_path(folder.path()).unwrap();
    let set = loader.finish();
    assert_eq!(set.rules.iter().map(|rule| rule.info.sid).collect::<Vec<_>>(), [2, 1]);
    let info = &set.rules[0].info;
    assert_eq!((info.category.as_deref(), info.priority), (Some("Ours, really"), 2));
    assert_eq!(info.references, ["https://example.com/A".into()]);
    let [error] = &set.diagnostics[..] else { panic!("{:?}", set.diagnostics) };
    assert!(error.file.ends_with("classification.config") && error.line == 2 && set.refused == 0);
}

#[test]
fn an_unreadable_path_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("rules.tar.gz");
    fs::write(&archive, b"\x1f\x8b\x08\0").unwrap();
    for (path, reason) in [
        (folder.path().join("missing.rules"), "No such file"),
        (folder.path().to_owned(), "no *.rules"),
        (archive, "not text"),
    ] {
        let error = loader().load_path(&path).unwrap_err().to_string();
        assert!(error.contains(path.to_str().unwrap()) && error.contains(reason), "{error}");
    }
}

#[test]
fn threshold_config_gives_filters() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "event_filter gen_id 0, sig_id 0, type limit, \\\n track by_rule, count 3, seconds 9\n\
                suppress gen_id 1, sig_id 2 # noisy\n\
                suppress gen_id 1, sig_id 3, track by_dst, ip [0.0.0.1, 0.0.0.2],0.0.0.3\n\
                suppress gen_id 1, sig_id 4, track by_src\n\
                rate_filter gen_id 1, sig_id 5, track by_src, count 1, seconds 1\n";
    fs::write(&file, text).unwrap();
    let mut loader = loader();
    loader.load_thresholds(file.path()).unwrap();
    let set = loader.finish();
    let [limit, everywhere, to_hosts] = &set.filters[..] else { panic!("{:?}", set.filters) };

    let expected =
        Threshold { kind: ThresholdKind::Limit, track: Track::Rule, count: 3, seconds: 9 };
    assert_eq!(*limit, AlertFilter { gid: 0, sid: 0, kind: AlertFilterKind::Threshold(expected) });
    let AlertFilterKind::Suppress { source, destination } = &everywhere.kind else { panic!() };
    assert!(source.is_any() && destination.is_any());
    let AlertFilterKind::Suppress { source, destination } = &to_hosts.kind else { panic!() };
    assert_eq!((&source.v4[..], &destination.v4[..], to_hosts.sid), (&[][..], &[(1, 3)][..], 3));
    let errors: Vec<_> = set.diagnostics.iter().map(|it| (it.line, &*it.message)).collect();
    assert_eq!(errors, [(5, "`ip` is missing"), (6, "`new_action` is missing")]);
}

#[test]
fn a_file_that_is_read_on_several_threads_gives_what_its_pieces_do() {
    let line = |number: u32| {
        let extra = match number % 700 {
            1 => "nonsense;".to_owned(),
            2 => "classtype:unheard-of;".to_owned(),
            3 => format!("dns.query; dataset:set,names{number},type string;"),
            _ => format!("content:\"{number}\"; metadata:key value;"),
        };
        format!("alert udp any any -> any any ({extra} sid:{};)\n", 1 + number % 4990)
    };
    let lines: Vec<String> = (0..5000).map(line).collect();
    let load_in_pieces_of = |size: usize| {
        let mut loader = loader();
        for (index, piece) in lines.chunks(size).enumerate() {
            loader.load_text("big.rules", &("\n".repeat(index * size) + &piece.concat()));
        }
        loader.finish()
    };
    let (whole, pieces) = (load_in_pieces_of(5000), load_in_pieces_of(500));
    assert_eq!((whole.refused, whole.datasets.len()), (17, 8));
    assert!(whole.rules == pieces.rules);
    assert_eq!(whole.diagnostics, pieces.diagnostics);
}
