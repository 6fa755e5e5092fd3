//! What needs no broker. `checks/fleet` has the rest.

use minke_craft::Datagram;
use serde_json::Value;

use crate::workspace::{Workspace, capture_of};

#[test]
fn shards_together_give_each_alert_once() {
    let datagram = |port| {
        Datagram::udp(
            format!("10.0.0.1:{port}"),
            "192.0.2.1:9",
            &[&[0; 100][..], b"whale"].concat(),
        )
    };
    let frames = (1000..1060)
        .flat_map(|port| datagram(port).fragments(if port % 2 == 0 { 64 } else { 1000 }))
        .map(|piece| piece.frame());
    let workspace = Workspace::new()
        .with("t.pcap", capture_of(frames))
        .with("t.rules", "alert udp any any -> any any (content:\"whale\"; sid:1;)");
    let alerts = |flags: &str| {
        Vec::from_iter(
            workspace
                .run(&format!("-r t.pcap -S t.rules {flags}"))
                .exits(0)
                .stdout
                .lines()
                .map(String::from),
        )
    };
    let shards = ["--shard 1/3 --threads 1", "--shard 2/3 --threads 2", "--shard 3/3"].map(alerts);
    let mut together = shards.concat();
    together.sort();
    assert!(
        together.len() == 60
            && together == alerts("")
            && shards.iter().all(|shard| shard.len() > 5)
    );
    workspace.run("-r t.pcap --shard 1/3").says("belonged to another shard");
    workspace.run("-r t.pcap --shard 0/3").exits(2).says("I from 1 to N");
}

#[test]
fn a_replay_counts_updates_and_plots_a_simulated_network() {
    let rows = (0..60).map(|epoch| format!("{epoch},20,{},\n", 20.0 + f64::from(epoch) / 10.0));
    let workspace =
        Workspace::new().with("t.csv", format!("epoch,a,b,silent\n{}", String::from_iter(rows)));
    for flags in ["", "--method ball", "--method box --network arctium --plot t.svg"] {
        let run = workspace
            .run(&format!("monitor replay t.csv --function variance --threshold 2 --json {flags}"))
            .exits(0);
        let figures: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(
            [&figures["readings"], &figures["crossings"], &figures["wrong_epochs"]],
            [120, 1, 0]
        );
        assert!(
            figures["updates"].as_u64().unwrap() < 30
                && figures["duty_cycle"].is_f64() == flags.contains("network")
        );
    }
    assert_eq!(workspace.text("t.svg").matches("<polyline").count(), 6);
}

#[test]
fn a_bad_expression_is_underlined() {
    let workspace = Workspace::new();
    workspace
        .run("fleet watch sum(tcp.synak) --threshold 1")
        .exits(1)
        .says("^^^^^^^^^ did you mean `tcp.synack`?")
        .says("column 5");
    workspace
        .run("monitor replay t.csv --function avg(x --threshold 1")
        .exits(1)
        .says("expected `)`");
}

#[test]
fn without_a_broker_to_name_kafka_is_an_error() {
    let cause = if minke_kafka::IS_BUILT_IN { "kafka.brokers" } else { "built without Kafka" };
    for command in [
        "fleet status",
        "fleet work",
        "fleet ship -r web.pcap",
        "-r web.pcap -l out --set outputs.1.eve-log.filetype=kafka",
    ] {
        Workspace::new().run(command).exits(1).says(cause);
    }
}
