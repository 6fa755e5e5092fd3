//! What `minke report` puts in its page. `checks/report` opens that in a browser.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::workspace::Workspace;

fn data_of(page: &str) -> Value {
    let data = page.split_once(r#"type="application/json">"#).unwrap().1;
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

fn alert(sid: u32, source: u32, flow: u64) -> String {
    let rule = json!({"signature_id": sid, "signature": "</script><!--{data}", "severity": 1});
    let source = std::net::Ipv4Addr::from_bits(source).to_string();
    format!(
        "{}\n",
        json!({"timestamp": "2024-01-01T00:00:00.0+0000", "event_type": "alert", "flow_id": flow, "src_ip": source, "dest_ip": "::1", "alert": rule})
    )
}

#[test]
fn an_alert_comes_with_its_connection_and_its_rule() {
    let space = Workspace::new();
    space.run("-r web.pcap -S web.rules -l out").exits(0);
    space
        .run("report out/eve.json -S web.rules -o page.html")
        .exits(0)
        .says("1 alert in 4 records");
    let data = data_of(&space.text("page.html"));
    let records = &data["shown"]["connections"]
        [data["shown"]["alerts"][0]["flow"].as_str().unwrap()]["records"];
    let kind = |text: &Value| {
        serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap()["event_type"].clone()
    };
    assert_eq!(Vec::from_iter(records.as_array().unwrap().iter().map(kind)), ["http", "flow"]);
    assert_eq!(data["sources"][0]["contents"], json!([{"bytes": "/secret", "caseless": false}]));
    space
        .run("report out/eve.json -o out/../out/eve.json")
        .exits(1)
        .says("would overwrite the log");
}

#[test]
fn broken_lines_are_counted_however_the_log_was_saved() {
    let log = [
        "\u{feff}",
        &alert(1, 1, 1).replace('\n', "\r\n"),
        "\n[\"alert\"]\n{\"event_type\":\"alert\"}\n\0\0",
        &alert(1, 1, 1),
        "{\"cut",
    ]
    .concat();
    let mut zipped = GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(log.as_bytes()).unwrap();
    for bytes in [log.into_bytes(), zipped.finish().unwrap()] {
        let run = Workspace::new()
            .with("eve", bytes)
            .run("report eve -o -")
            .exits(0)
            .says("skipped 3 broken lines, the first at line 3");
        let data = data_of(&run.stdout);
        assert_eq!(
            json!([data["alerts"], data["broken"], data["rules"][0]["message"]]),
            json!([2, 3, "</script><!--{data}"])
        );
    }
    Workspace::new().run("report web.rules").exits(1).says("is no EVE log");
    Workspace::new().run("report missing").exits(1).says("cannot read missing");
}

#[test]
fn a_flood_is_counted_whole_and_hides_no_rare_alert() {
    let log = String::from_iter(
        (0..12_000).map(|nth| alert(1, nth, nth.into())).chain([alert(2, 1, 1), alert(2, 1, 1)]),
    );
    let data = data_of(&Workspace::new().with("eve", log).run("report eve -o -").exits(0).stdout);
    let (groups, shown) =
        (data["groups"].as_array().unwrap(), data["shown"]["alerts"].as_array().unwrap());
    assert_eq!(
        (groups.len(), groups.iter().map(|group| group["count"].as_u64().unwrap()).sum()),
        (10_002, 12_002_u64)
    );
    assert_eq!(
        (shown.len(), shown.iter().filter(|alert| alert["group"] == 10_001).count()),
        (3000, 2)
    );
}

#[test]
fn a_huge_record_is_shortened() {
    let log = alert(1, 1, 1).replacen(
        '{',
        &format!(r#"{{"payload":"{}","list":[{}0],"#, "QUFB".repeat(100_000), "0,".repeat(100_000)),
        1,
    );
    let data = data_of(&Workspace::new().with("eve", log).run("report eve -o -").exits(0).stdout);
    let text = data["shown"]["alerts"][0]["record"].as_str().unwrap();
    assert!(
        text.len() < 16 << 10 && text.contains(r#""shortened":true"#) && text.contains("QUFB\"")
    );
}
