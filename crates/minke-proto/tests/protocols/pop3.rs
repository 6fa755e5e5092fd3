use minke_net::Direction::ToClient;
use minke_proto::{FieldSet, Recognition, ids};

use crate::harness::{Setup, Step, client, run, server};
use crate::smtp::MESSAGE;
use crate::{segmentation, tls};

fn fetch() -> Vec<Step> {
    vec![
        server("+OK ready\r\n"),
        client("USER a\r\nLIST\r\nRETR 9\r\nRETR 1\r\nRETR 2\r\n"),
        server("+OK\r\n+OK\r\n1 300\r\n.\r\n-ERR none\r\n"),
        server(format!("+OK\r\n{MESSAGE}.\r\n").repeat(2)),
    ]
}

#[test]
fn each_message_gives_its_attachments() {
    let run = run(&fetch());
    assert_eq!(run.recognition, Recognition::Known(ids::POP3));
    assert_eq!(run.text("file.data"), ["hello"; 2]);
    assert_eq!((run.counters.transactions, run.records.len()), (2, 0));
}

#[test]
fn files_are_made_only_for_rules() {
    let run = Setup { wanted: FieldSet::default(), ..Setup::default() }.run(&fetch());
    assert_eq!((run.counters.transactions, run.files.len()), (0, 0));
}

#[test]
fn a_bare_status_needs_the_port() {
    let recognition =
        |port| Setup { port, ..Setup::default() }.run(&[server("+OK\r\n")]).recognition;
    assert_eq!(recognition(110), Recognition::Known(ids::POP3));
    assert_ne!(recognition(6379), Recognition::Known(ids::POP3));
}

#[test]
fn a_command_ends_a_message_that_a_gap_cut() {
    let cut = [server("+OK hi\r\n+OK\r\nA: 1\r\n\r\ntext"), Step::Gap(ToClient, 50)];
    assert_eq!(run(&[&cut, &fetch()[1..]].concat()).text("file.data"), ["hello"; 2]);
}

#[test]
fn tls_takes_over() {
    let upgrade = vec![server("+OK hi\r\n"), client("STLS\r\n"), server("+OK\r\n")];
    assert_eq!(
        run(&[upgrade, tls::handshake()].concat()).recognition,
        Recognition::Known(ids::TLS)
    );
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(110, &fetch());
}
