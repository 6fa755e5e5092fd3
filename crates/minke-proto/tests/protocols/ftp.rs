use minke_net::Direction::{ToClient, ToServer};
use minke_proto::{Recognition, ids};

use crate::harness::{Run, Setup, Step, client, run, server};
use crate::smtp::events;
use crate::{segmentation, tls};

fn session(rest: &[Step]) -> Vec<Step> {
    [&[server("220 hi\r\n"), client("user a\r\n"), server("230-b\r\n c\r\n230 d\r\n")], rest]
        .concat()
}

fn download() -> Vec<Step> {
    session(&[
        client("PASV\r\n"),
        server("227 Passive (192,0,2,1,4,1).\r\n"),
        client("RETR a b\r\nQUIT\r\n"),
        server("150 go\r\n226 done\r\n"),
    ])
}

fn transfer(control: &[Step], data: &[Step]) -> Run {
    Setup { announced: run(control).announcements.pop(), ..Setup::default() }.run(data)
}

#[test]
fn a_command_and_its_replies_are_a_transaction() {
    let run = run(&download());
    assert_eq!(run.text("ftp.command"), ["USER", "PASV", "RETR", "QUIT"]);
    assert_eq!(run.text("ftp.command_data"), ["a", "a b"]);
    assert_eq!(run.transactions("ftp.completion_code"), [0, 1, 1, 2, 3, 3]);
    assert_eq!(run.text("ftp.dynamic_port"), ["1025"]);
    assert_eq!(run.text("ftp.reply_received").last().unwrap(), "0");
    assert_eq!(
        run.records[1],
        "tx_id=1 ftp{command=USER command_data=a command_truncated=false completion_code[230 230] \
         reply[b  c d] reply_received=yes reply_truncated=false}"
    );
    assert_eq!(run.records[4], "tx_id=4 ftp{command=QUIT reply_received=no reply_truncated=false}");
}

#[test]
fn data_ports_are_announced() {
    for (commands, replies, ports) in [
        ("PORT 192,0,2,1,4,2\r\nSTOR a\r\n", "200 a\r\n", &[1026][..]),
        ("EPRT !2!::1!1027!\r\nAPPE a\r\n", "200 a\r\n", &[1027]),
        ("EPSV\r\nRETR a\r\n", "229 Extended (|||1028|)\r\n", &[1028]),
        ("PORT 192,0,2,1,256,2\r\nRETR a\r\n", "501 a\r\n", &[]),
        ("EPSV\r\nRETR a\r\n", "229 Extended (|||65536|)\r\n", &[]),
        ("PORT 192,0,2,1,4,2\r\nLIST\r\n", "200 a\r\n", &[]),
    ] {
        let run = run(&session(&[client(commands), server(replies)]));
        assert_eq!(Vec::from_iter(run.announcements.iter().map(|announced| announced.port)), ports);
    }
}

#[test]
fn a_data_connection_is_one_file() {
    let run = transfer(&download(), &[server("hel"), server("lo"), Step::End(ToClient)]);
    assert_eq!(run.text("file.data"), ["hello"]);
    assert_eq!(run.text("file.name"), ["a b"]);
    assert_eq!(run.records, ["tx_id=0 ftp_data{filename=a b command=RETR}"]);
    assert!(run.files[0].contains("CLOSED"));

    let upload = session(&[client("PORT 192,0,2,1,4,2\r\nSTOR c\r\n")]);
    let run = transfer(&upload, &[server("cut"), Step::End(ToServer)]);
    assert_eq!(run.records, ["tx_id=0 ftp_data{filename=c command=STOR}"]);
    assert!(run.files[0].contains("TRUNCATED"));
}

#[test]
fn tls_takes_over() {
    let upgrade = session(&[client("AUTH TLS\r\n"), server("234 go\r\n")]);
    assert_eq!(
        run(&[upgrade, tls::handshake()].concat()).recognition,
        Recognition::Known(ids::TLS)
    );
}

#[test]
fn long_lines_are_cut() {
    let long = "a".repeat(9000);
    let run =
        run(&session(&[client(format!("CWD {long}\r\n")), server(format!("550 {long}\r\n"))]));
    assert_eq!(events(&run), ["request_command_too_long", "response_command_too_long"]);
    assert_eq!((run.bytes("ftp.command_data")[1].len(), run.records.len()), (4092, 3));
}

#[test]
fn lists_are_bounded() {
    let run = run(&session(&[client("NOOP\r\n".repeat(260)), server("211-a\r\n".repeat(300))]));
    assert_eq!((run.counters.pipeline_overflows, run.counters.oversized_messages), (4, 1));
}

#[test]
fn a_gap_leaves_no_command_waiting() {
    let steps =
        [client("SYST\r\n"), Step::Gap(ToClient, 9), client("PWD\r\n"), server("257 a\r\n")];
    assert!(run(&session(&steps)).records[3].contains("command=PWD completion_code[257]"));
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(21, &download());
}
