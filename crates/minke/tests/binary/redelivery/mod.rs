//! However a connection is delivered, the same rules fire on it.

mod conversation;
mod courier;
mod recode;
mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use minke_craft::Pcap;
use minke_rules::{Loader, Variables};

use self::conversation::Conversation;
use crate::workspace::{Run, Workspace};

/// The sids that fired, by the two ends of a connection in order.
type Verdicts = BTreeMap<[SocketAddr; 2], BTreeSet<u32>>;

fn verdicts(workspace: &Workspace, minke: &Path, capture: &str) -> Verdicts {
    let mut command = Command::new(minke);
    command.args([
        "-r",
        capture,
        "-S",
        "kept.rules",
        "--set",
        "outputs.0.fast.filename=/dev/stdout",
    ]);
    let mut verdicts = Verdicts::new();
    for line in Run::of(command.current_dir(workspace.path(""))).exits(0).stdout.lines() {
        let sid = line.split(" [1:").nth(1).unwrap().split(':').next().unwrap().parse().unwrap();
        let end = |text: &str| {
            let (address, port) = text.rsplit_once(':').unwrap();
            SocketAddr::new(address.parse().unwrap(), port.parse().unwrap())
        };
        let (source, destination) = line.rsplit_once("} ").unwrap().1.split_once(" -> ").unwrap();
        verdicts
            .entry(conversation::in_order([end(source), end(destination)]))
            .or_default()
            .insert(sid);
    }
    verdicts
}

/// Makes traffic for `rules`, and delivers all of it in new ways until `count` connections have been compared.
fn redeliver(minke: &Path, rules: &Path, count: usize) {
    let mut loader = Loader::new(minke_proto::vocabulary(), Variables::default());
    loader.load_path(rules).unwrap();
    let mut rules = loader.finish().rules;
    rules.retain(|rule| !scope::sees_packets(rule));
    let blind = BTreeSet::from_iter(
        rules.iter().filter(|rule| scope::is_blind_to_codings(rule)).map(|rule| rule.info.sid),
    );
    let text: String = rules.iter().flat_map(|rule| [&rule.origin.text, "\n"]).collect();
    let workspace = Workspace::new().with("kept.rules", text);
    let mut generate = Command::new(minke);
    Run::of(
        generate
            .args(["generate", "rules", "kept.rules", "-w", "plain.pcap"])
            .current_dir(workspace.path("")),
    )
    .exits(0);
    let (conversations, expected) = (
        Conversation::all_in(&workspace.path("plain.pcap")),
        verdicts(&workspace, minke, "plain.pcap"),
    );
    assert!(expected.len() > rules.len() * 9 / 10, "too few rules fire to show anything");

    // A threshold ties together all connections of two hosts.
    let hosts = |key: [SocketAddr; 2]| key.map(|end| end.ip());
    let (mut compared, mut changed, mut recoded_hits) = (0, Vec::new(), 0);
    for seed in 0..count.div_ceil(conversations.len()) as u64 {
        let (mut random, mut pcap, mut recoded) =
            (Rng::with_seed(seed), Pcap::new(), BTreeSet::new());
        pcap.tick = Default::default();
        for conversation in &conversations {
            let mut conversation = conversation.clone();
            if random.u8(..3) == 0 && recode::recode(&mut conversation, &mut random) {
                recoded.insert(hosts(conversation.key()));
            }
            pcap.clock = conversation.start;
            pcap.extend(courier::deliver(&conversation, &mut random));
        }
        std::fs::write(workspace.path("again.pcap"), pcap.into_bytes()).unwrap();
        let found = verdicts(&workspace, minke, "again.pcap");
        for key in conversations.iter().map(Conversation::key) {
            let counts = |sid: &&u32| !recoded.contains(&hosts(key)) || blind.contains(sid);
            let [before, after] = [&expected, &found]
                .map(|all| Vec::from_iter(all.get(&key).into_iter().flatten().filter(counts)));
            compared += 1;
            recoded_hits += usize::from(recoded.contains(&hosts(key)) && !before.is_empty());
            changed.extend(
                (before != after)
                    .then(|| format!("seed {seed}, {key:?}: {before:?} became {after:?}")),
            );
        }
    }
    println!(
        "{} rules, {compared} deliveries, {recoded_hits} recoded with an alert, {} changed",
        rules.len(),
        changed.len()
    );
    assert!(changed.is_empty() && recoded_hits > 0, "{}", changed.join("\n"));
}

#[test]
fn no_delivery_changes_a_verdict() {
    let workspace = crate::generate::with_rules(crate::generate::RULES);
    redeliver(env!("CARGO_BIN_EXE_minke").as_ref(), &workspace.path("a.rules"), 1000);
}

#[test]
#[ignore = "it needs MINKE, RULES and DELIVERIES: see docs/robustness.md"]
fn no_delivery_changes_a_verdict_of_real_rules() {
    let [minke, rules, count] =
        ["MINKE", "RULES", "DELIVERIES"].map(|name| std::env::var(name).expect(name));
    redeliver(minke.as_ref(), rules.as_ref(), count.parse().unwrap());
}
