use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use minke_match::Algorithm;
use serde_json::{Value, json};

use crate::workspace::{Run, Workspace};

/// What a thread reads at a time.
const BLOCK: usize = 256 << 10;

fn whales() -> Workspace {
    Workspace::new()
        .with("words", "whale\nhale\n")
        .with("sea/b", "a whale")
        .with("sea/a/deep", "inhale, WHALE")
        .with("land", "no such animal")
}

#[test]
fn folders_are_listed_by_path_and_offset() {
    let stdout = whales().run("scan --literals words sea land").exits(0).stdout;
    assert_eq!(stdout, "sea/a/deep:2:hale\nsea/b:2:whale\nsea/b:3:hale\n");
}

#[test]
fn count_stands_alone() {
    assert_eq!(whales().run("scan --literals words --count sea").exits(0).stdout, "3\n");
    assert_eq!(whales().run("scan --literals words -i --count sea").exits(0).stdout, "5\n");
    assert_eq!(whales().run("scan --literals words --count land").exits(1).stdout, "0\n");
    assert_eq!(whales().run("scan --literals words land").exits(1).stdout, "");
}

#[test]
fn contents_have_hex_escapes_and_their_own_case() {
    let workspace = Workspace::new()
        .with("set", "# a comment\n\n\"get |2f 00|\" nocase\n\"a\\;b\"\n")
        .with("input", "GET /\0 A;B a;b");
    let stdout = workspace.run("scan --contents set input").exits(0).stdout;
    assert_eq!(stdout, "input:0:get /|00|\ninput:11:a|3b|b\n");
}

#[test]
fn files_saved_on_windows_hold_the_same_patterns() {
    let workspace = whales()
        .with("words", "\u{feff}whale\r\nhale\r\n\r\n")
        .with("set", "\u{feff}\"whale\"\r\n \"hale\"\t");
    for patterns in ["--literals words", "--contents set"] {
        assert_eq!(workspace.run(&format!("scan {patterns} --count sea")).exits(0).stdout, "3\n");
    }
}

#[test]
fn a_trailing_space_is_kept_and_pointed_out() {
    let run = whales().with("words", "hale\na \nwhale\t\n").run("scan --literals words sea/b");
    let run = run.exits(0).says("words, line 2: the space or tab").says("2 such lines");
    assert_eq!(run.stdout, "sea/b:0:a \nsea/b:3:hale\n");
}

#[test]
fn names_and_patterns_stay_text() {
    let workspace =
        Workspace::new().with("words", b"x\n\"\x1b\xff\n").with("in/\"\n\x1b", b"-\"\x1b\xff");
    let stdout = workspace.run("scan --literals words --json in").exits(0).stdout;
    let expected = json!({"path": "in/\"\n\x1b", "offset": 1, "pattern": "\"\x1b\\xff", "line": 2});
    assert_eq!(serde_json::from_str::<Value>(&stdout).unwrap(), expected);

    let stdout = workspace.run("scan --literals words in").exits(0).stdout;
    assert_eq!(stdout.matches(char::is_control).collect::<Vec<_>>(), ["\n"]);
}

#[test]
fn occurrences_across_blocks_are_found_once() {
    // The word starts at each distance from the end of a block at which it could be lost.
    let starts: Vec<_> = (0..=6).map(|back| (back + 1) * BLOCK - back).collect();
    let mut input = vec![b'.'; starts[6] + 5];
    starts.iter().for_each(|&start| input[start..start + 5].copy_from_slice(b"whale"));
    let expected = |path: &str| -> String {
        starts.iter().map(|at| format!("{path}:{at}:whale\n{path}:{}:hale\n", at + 1)).collect()
    };
    let workspace = whales().with("long", input);
    for threads in [1, 3] {
        let scan = format!("scan --literals words --threads {threads}");
        assert_eq!(workspace.run(&format!("{scan} long")).exits(0).stdout, expected("long"));
        assert_eq!(workspace.run(&format!("{scan} --count long")).exits(0).stdout, "14\n");
        let piped = Run::of(workspace.command(&scan).stdin(workspace.open("long").unwrap()));
        assert_eq!(piped.exits(0).stdout, expected("-"));
    }
}

#[test]
fn more_occurrences_than_are_sorted_at_once_come_in_order() {
    let length = BLOCK + 1000;
    let workspace = Workspace::new().with("words", "aa\n").with("run", "a".repeat(length));
    let stdout = workspace.run("scan --literals words --threads 2 run").exits(0).stdout;
    assert!(stdout.lines().eq((0..length - 1).map(|offset| format!("run:{offset}:aa"))));
}

#[test]
fn every_algorithm_finds_the_same() {
    let workspace = whales();
    let expected = workspace.run("scan --literals words -i sea").exits(0).stdout;
    for algorithm in Algorithm::ALL {
        let run = workspace.run(&format!("scan --literals words -i --algorithm {algorithm} sea"));
        assert_eq!(run.exits(0).stdout, expected, "{algorithm}");
    }
}

#[test]
fn a_bad_pattern_is_named_by_its_line() {
    let long_line = format!("a\n{}", "b".repeat(17 << 20));
    for (flag, text, message) in [
        ("--literals", "a\n\nb\n", "set, line 2: the pattern is empty"),
        ("--literals", "a\rb\r", "set, line 1: a carriage return"),
        ("--literals", &long_line, "set, line 2: the line is past the limit"),
        ("--literals", "\n", "set holds no patterns"),
        ("--contents", "\"a\"\n\n\"\"\n", "set, line 3: the pattern is empty"),
        ("--contents", "\"a\"\n\"|4g|\"\n", "set, line 2: bad hex: `g`"),
        ("--contents", "\"|4|\"\n", "set, line 1: bad hex: a byte needs two digits"),
        ("--contents", "\"|41\"\n", "set, line 1: bad hex: the closing `|`"),
        ("--contents", "\"a\" depth:3\n", "set, line 1: only `nocase`"),
        ("--contents", "plain\n", "set, line 1: expected a content string"),
    ] {
        let run = whales().with("set", text).run(&format!("scan {flag} set sea"));
        assert_eq!(run.exits(2).says(message).stdout, "");
    }
    whales().run("scan --literals missing sea").exits(2).says("cannot read missing");
    whales().run("scan sea").exits(2).says("--contents");
}

#[test]
fn a_set_past_the_limit_is_named_by_its_line() {
    let workspace = whales();
    let mut command = workspace.command("scan --literals /dev/stdin sea");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, line) = (child.stdin.take().unwrap(), "a".repeat(8 << 20) + "\n");
    while stdin.write_all(line.as_bytes()).is_ok() {}
    let stderr = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(stderr.contains("line 33: the patterns together are past the limit"), "{stderr}");
}

#[test]
fn an_unreadable_file_is_reported_and_the_rest_are_scanned() {
    let run = whales().run("scan --literals words --count missing sea");
    assert_eq!(run.exits(2).says("cannot read missing").stdout, "3\n");
}

#[test]
fn a_closed_pipe_ends_an_endless_scan_quietly() {
    let workspace = Workspace::new().with("set", "\"|00|\"\n");
    let mut command = workspace.command("scan --contents set --threads 3");
    command.stdin(std::fs::File::open("/dev/zero").unwrap());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((first.as_str(), output.status.code()), ("-:0:|00|", Some(0)));
    assert_eq!(output.stderr, b"");
}

#[test]
fn phrases_are_trimmed_and_caseless() {
    let workspace = Workspace::new()
        .with("p.data", "# Tools\r\n\r\n  SQLmap \r\n")
        .with("t", "sqlMAP/1 # Tools");
    assert_eq!(workspace.run("scan --phrases p.data t").exits(0).stdout, "t:0:SQLmap\n");
}

#[test]
fn signatures_name_files_and_say_what_they_skip() {
    let signatures = "Whale\x1b:0:*:7768{-2}6c65\nPage:3:*:7768616c65\n";
    let workspace = Workspace::new()
        .with("s.ndb", signatures)
        .with("in/a", "whale whale")
        .with("in/b", "krill")
        .with("bad.ndb", "a:0:*:6");
    let run = workspace
        .run("scan --clamav s.ndb in")
        .exits(0)
        .says("skipped 1 signature for needing HTML to be normalised: Page");
    assert_eq!(run.stdout, "in/a:Whale\\x1b\n");
    assert_eq!(
        workspace.run("scan --clamav s.ndb --json in").stdout,
        "{\"path\":\"in/a\",\"signature\":\"Whale\\u001b\",\"line\":1}\n"
    );
    assert_eq!(workspace.run("scan --clamav s.ndb --count in/b").exits(1).stdout, "0\n");
    workspace
        .run("scan --clamav bad.ndb in")
        .exits(2)
        .says("bad.ndb, line 1: a byte needs two hex digits");
}
