//! `minke profile`.

use minke_craft::Datagram;
use serde_json::{Value, json};

use crate::workspace::{Workspace, capture_of};

#[test]
fn checks_matches_and_alerts_are_counted_for_each_rule() {
    let rules = r#"
        alert udp any any -> any any (msg:"noisy"; content:"humpback"; sid:1;)
        alert udp any any -> any any (content:"humpback"; threshold:type limit, track by_src, count 2, seconds 99; sid:2;)
        alert udp any any -> any any (pcre:"/^b/"; sid:3;)
        alert udp any any -> any any (content:"never seen"; sid:4;)"#;
    let payloads = ["humpback"; 5].into_iter().chain(["beluga", "orca"]);
    let frames =
        payloads.map(|text| Datagram::udp("10.0.0.1:1", "10.0.0.2:2", text.as_bytes()).frame());
    let space = Workspace::new().with("udp.rules", rules).with("udp.pcap", capture_of(frames));
    let answer: Value =
        serde_json::from_str(&space.run("profile -r udp.pcap -S udp.rules --json").exits(0).stdout)
            .unwrap();
    let row = |rule: &Value| {
        json!(["sid", "checks", "matches", "alerts", "prefilter"].map(|key| &rule[key]))
    };
    let literal = "\"humpback\" in payload";
    let noisiest = Value::from_iter(answer["noisiest"].as_array().unwrap().iter().map(row));
    assert_eq!(
        noisiest,
        json!([[1, 5, 5, 5, literal], [2, 5, 5, 2, literal], [3, 7, 1, 1, "none"]])
    );
    let times = Vec::from_iter(
        answer["costliest"]
            .as_array()
            .unwrap()
            .iter()
            .map(|rule| rule["seconds"].as_f64().unwrap()),
    );
    assert!(times.len() == 3 && times.is_sorted_by(|more, less| more >= less));
    let text = space.run("profile -r udp.pcap -S udp.rules --limit 1").exits(0).stdout;
    assert_eq!(text.matches("prefilter: ").count(), 2, "{text}");
}
