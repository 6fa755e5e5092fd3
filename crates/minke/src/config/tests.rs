use std::fmt::Write;
use std::fs;

use minke_proto::ids;

use super::*;

/// Loads `minke.yaml` from a folder that holds `files`, then applies `assignments`.
fn load_files(
    files: &[(&str, &str)],
    assignments: &[(&str, &str)],
) -> Result<Configuration, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let overrides = assignments.iter().map(|&(key, value)| Override::new("--set", key, value));
    Configuration::load(Some(&folder.path().join("minke.yaml")), &overrides.collect::<Vec<_>>())
        .map_err(|error| error.to_string().replace(&format!("{}/", folder.path().display()), ""))
}

fn load(text: &str) -> Result<Configuration, String> {
    load_files(&[("minke.yaml", text)], &[])
}

fn set(assignments: &[(&str, &str)]) -> Result<Configuration, String> {
    load_files(&[("minke.yaml", "")], assignments)
}

#[test]
fn the_manual_lists_exactly_the_keys() {
    let manual = include_str!("../../../../docs/configuration.md");
    let mut table = String::from("| Key | Default | Meaning |\n|---|---|---|\n");
    for key in all_keys() {
        writeln!(table, "| `{}` | {} | {} |", key.pattern, key.default, key.help).unwrap();
    }
    let start = manual.find("| Key | Default |").unwrap();
    let end =
        start + manual[start..].find("\n\n").map_or(manual.len() - start, |length| length + 1);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md");
        return fs::write(page, [&manual[..start], &table, &manual[end..]].concat()).unwrap();
    }
    assert!(manual[start..end] == table, "run `UPDATE_DOCS=1 cargo test -p minke`");
}

#[test]
fn each_stated_default_changes_nothing() {
    let effect = |config: Configuration| format!("{:?}", (&config.engine, config.outputs()));
    let base = [("default-log-dir", "."), ("outputs.1.eve-log.community-id", "no")];
    let unchanged = effect(set(&base).unwrap());
    for key in all_keys().filter(|key| !key.pattern.ends_with("tagged-packets")) {
        let Some(default) = key.default.strip_prefix('`') else { continue };
        if default.starts_with('[')
            || key.pattern.contains("store")
            || key.pattern.contains(".files.")
        {
            continue;
        }
        let name = (key.pattern.replace("outputs.*.fast", "outputs.0.fast"))
            .replace("outputs.*", "outputs.1")
            .replace("types.*.*", "types.2.http")
            .replace("types.*", "types.0")
            .replace('*', "http");
        let config = set(&[base[0], base[1], (&name, default.trim_end_matches('`'))]).unwrap();
        assert_eq!(config.ignored, [""; 0], "{name}");
        assert_eq!(effect(config), unchanged, "{name}");
    }
}

#[test]
fn suricatas_spellings_are_read() {
    let config = load(
        "\u{feff}%YAML 1.1\r\n---\r\nstream:\r\n  midstream: Yes\r\n  async_oneside: on\r\n  \
         reassembly: {depth: 1.5 mb, memcap: }\r\nflow-timeouts.tcp.new: 7 # seconds\r\n",
    )
    .unwrap();
    let stream = config.engine.stream;
    assert!(stream.midstream && stream.async_oneside);
    assert_eq!((stream.depth, config.engine.flow.tcp.new), (3 << 19, 7));
    assert_eq!(config.ignored, [""; 0]);
}

#[test]
fn anchors_and_merges_share_values() {
    let config = load(
        "flow-timeouts:\n  udp: &short {new: 1, established: 2}\n  icmp: *short\n  \
         tcp: {new: 9, <<: *short}",
    );
    let flow = config.unwrap().engine.flow;
    assert_eq!((flow.icmp.new, flow.tcp.new, flow.tcp.established), (1, 9, 2));
}

#[test]
fn includes_and_set_replace_what_came_before() {
    let files = [
        (
            "minke.yaml",
            "stream: {midstream: yes}\nflow-timeouts: !include t.yaml\ninclude: [a.yaml]",
        ),
        ("t.yaml", "%YAML 1.1\n---\nudp: {new: 3, established: 4}"),
        ("a.yaml", "stream: {async-oneside: yes}\nflow-timeouts.udp.new: 5"),
    ];
    let engine = load_files(&files, &[("flow-timeouts.udp.established", "6")]).unwrap().engine;
    assert!(!engine.stream.midstream && engine.stream.async_oneside);
    assert_eq!((engine.flow.udp.new, engine.flow.udp.established), (5, 6));
}

#[test]
fn lists_keep_their_order_past_ten_items() {
    let files =
        [("minke.yaml", "default-rule-path: r\nrule-files: [a, b, c, d, e, f, g, h, i, j, k]")];
    let config = load_files(&files, &[("rule-files.1", "/x"), ("rule-files.11", "l")]).unwrap();
    let paths = config.rules.configured_paths().unwrap();
    let expected = "r/a /x r/c r/d r/e r/f r/g r/h r/i r/j r/k r/l";
    assert_eq!(paths, expected.split(' ').map(PathBuf::from).collect::<Vec<_>>());
}

#[test]
fn outputs_replace_the_default_logs() {
    let outputs = load(
        "default-log-dir: logs
outputs:
  - fast: {enabled: no, filetype: unix_dgram}
  - eve-log:
      filename: alerts.json
      append: no
      community-id: yes
      community-id-seed: 7
      types: [alert: {payload: yes, metadata: no}]
  - eve-log:
      filename: /traffic.json
      types:
        - dns:
        - tls: {enabled: no}
        - http: {extended: yes}
        - flow",
    )
    .unwrap()
    .outputs();
    let [alerts, traffic] = &outputs.eve[..] else { panic!("{outputs:?}") };
    assert!(outputs.fast.is_empty() && !outputs.terminal);
    assert_eq!((&*alerts.file.path, alerts.file.append), (Path::new("logs/alerts.json"), false));
    assert_eq!((alerts.community_id_seed, alerts.flows), (Some(7), false));
    assert!(alerts.alerts.is_some_and(|fields| fields.payload && !fields.flow));
    assert_eq!((&*traffic.file.path, traffic.alerts), (Path::new("/traffic.json"), None));
    assert_eq!((&traffic.protocols[..], traffic.flows), (&[ids::DNS, ids::HTTP][..], true));
}

#[test]
fn a_log_folder_turns_printing_into_logging() {
    let printing = OutputConfig { terminal: true, ..OutputConfig::default() };
    assert_eq!(set(&[]).unwrap().outputs(), printing);
    let logging = set(&[("default-log-dir", "out")]).unwrap().outputs();
    assert_eq!(logging, OutputConfig::logs_in(Path::new("out")));
}

#[test]
fn ignored_keys_are_named_by_their_largest_section() {
    let config = load(
        "napatech: {streams: [1, 2], inline: no}
plugins:
stream: {midstream: yes, midstraem: yes, reassembly: {depth: 1mb, raw: yes, x: 1}}
app-layer: {protocols: {http: {enabled: yes}, gopher: {enabled: yes}, finger: {enabled: no}}}
outputs:
  - pcap-log: {enabled: no, limit: 1mb}
  - lua: {enabled: yes}
  - eve-log: {types: [alert, gopher, finger: {enabled: yes}, uucp: ~, http: {extended: no}]}",
    );
    let expected = [
        "app-layer.protocols.gopher",
        "napatech",
        "outputs.eve-log.types.http.extended",
        "outputs.eve-log.types.{finger,gopher,uucp}",
        "outputs.lua",
        "stream.midstraem",
        "stream.reassembly.{raw,x}",
    ];
    assert_eq!(config.unwrap().ignored, expected);
}

#[test]
fn mistakes_are_located_and_name_their_key() {
    for (text, expected) in [
        ("stream:\n  midstream: maybe", "2:14: `stream.midstream` must be yes or no, not `maybe`"),
        ("stream.midstream: [yes]", "1:19: `stream.midstream` takes one value"),
        (
            "flow-timeouts.tcp.new: 4294967296",
            "1:24: `flow-timeouts.tcp.new` must be a whole number",
        ),
        ("stream.reassembly.depth: -1kb", "1:26: `stream.reassembly.depth` must be a size"),
        ("outputs: [eve-log: {filetype: redis}]", "1:31: `outputs.0.eve-log.filetype` must be"),
        ("a: 1\n b: 2", "2:3: this is not valid YAML"),
        ("just text", "1:1: expected `key: value`"),
        ("a: &a [*a]", "1:8: this alias is inside"),
        ("include: absent.yaml", "1:10: cannot read absent.yaml"),
        ("include: minke.yaml", "1:10: includes nest more than 16 deep"),
    ] {
        let error = load(text).unwrap_err();
        assert!(error.starts_with(&format!("minke.yaml:{expected}")), "{error}");
    }
    let error = set(&[("stream.midstream", "2")]).unwrap_err();
    assert_eq!(error, "--set: `stream.midstream` must be yes or no, not `2`");
}

#[test]
fn expansion_and_nesting_are_bounded() {
    let mut laughs = String::from("a0: &a0 [x]\n");
    let mut tower = laughs.clone();
    for level in 1..60 {
        let below = format!("*a{}", level - 1);
        writeln!(laughs, "a{level}: &a{level} [{}]", [&*below; 9].join(",")).unwrap();
        writeln!(tower, "a{level}: &a{level} [{below}]").unwrap();
    }
    assert!(load(&laughs).unwrap_err().contains("expands to more than"));
    for text in
        [tower, format!("a:\n{}x", "- ".repeat(100_000)), format!("{}a: 1", "a.".repeat(99))]
    {
        assert!(load(&text).unwrap_err().contains("levels deep"));
    }
    assert!(set(&[(&"a.".repeat(100_000), "1")]).unwrap_err().contains("levels deep"));
}
