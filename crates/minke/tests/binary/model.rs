use serde_json::Value;

use crate::workspace::Workspace;

/// One position in four starts a short pattern, and one a long one.
fn workspace() -> Workspace {
    Workspace::new().with("words", "ab\ncdab\n").with("sample", "abcd".repeat(1024) + "abc")
}

#[test]
fn json_has_rates_and_times_for_each_algorithm() {
    let stdout = workspace().run("model --literals words --json sample").exits(0).stdout;
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&report["patterns"], &report["bytes"]], [2, 4099]);
    let algorithms = report["algorithms"].as_array().unwrap();
    let names: Vec<_> = algorithms.iter().map(|entry| &entry["algorithm"]).collect();
    assert_eq!(names, ["dfc", "s-patch", "v-patch"]);

    let first = &algorithms[1]["hit_rates"][0];
    assert_eq!(first["filter"], "filter 1");
    assert_eq!(first["counted"], 0.25);
    // Drawn independently, the four letters would make the pair once in sixteen times.
    assert!((first["predicted"].as_f64().unwrap() - 0.0625).abs() < 0.001, "{first}");
    for algorithm in algorithms {
        let [built, without, ..] = algorithm["ns_per_byte"].as_array().unwrap().as_slice() else {
            panic!("no design lacks a filter: {algorithm}");
        };
        assert!(built["predicted"].is_f64() && built["measured"].is_f64(), "{built}");
        assert!(without["predicted"].is_f64() && without["measured"].is_null(), "{without}");
    }
}

#[test]
fn the_table_has_rates_in_percent() {
    let stdout = workspace().run("model --literals words sample").exits(0).stdout;
    assert!(stdout.starts_with("2 patterns on 4,099 bytes\n"), "{stdout}");
    let row = stdout.lines().find(|line| line.trim_start().starts_with("filter 1 ")).unwrap();
    assert!(row.ends_with(" 25.000"), "{stdout}");
    assert_eq!(stdout.matches("without filter 3").count(), 2, "{stdout}");
}

#[test]
fn bad_input_is_named() {
    workspace().run("model --literals words missing").exits(1).says("cannot read missing");
    workspace().run("model --literals words words").exits(1).says("at least 1 KiB");
    workspace().run("model --contents words").exits(1).says("words, line 1");
}
