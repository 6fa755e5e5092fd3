use minke_net::Direction::{ToClient, ToServer};

use crate::dcerpc::{accepted, parse};
use crate::harness::{Step, client, counted, run, server};
use crate::segmentation;

fn element(identifier: u8, content: &[u8]) -> Vec<u8> {
    [&[identifier, 0x82], &counted(2, content)[..]].concat()
}

fn members(members: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let tagged =
        |(tag, value): &(u8, Vec<u8>)| [&[0xa0 + tag, 0x81], &counted(1, value)[..]].concat();
    element(0x30, &members.iter().flat_map(tagged).collect::<Vec<_>>())
}

fn message(kind: u8, version_tag: u8, rest: &[(u8, Vec<u8>)]) -> Vec<u8> {
    element(
        0x60 + kind,
        &element(0x30, &[&[0xa0 + version_tag, 3, 2, 1, 5], &members(rest)[4..]].concat()),
    )
}

fn text(text: &str) -> Vec<u8> {
    element(0x1b, text.as_bytes())
}

fn name(components: &[&str]) -> Vec<u8> {
    members(&[(1, element(0x30, &components.iter().flat_map(|it| text(it)).collect::<Vec<_>>()))])
}

fn encrypted(kind: u8) -> Vec<u8> {
    members(&[(0, vec![2, 1, kind])])
}

fn ticket() -> Vec<u8> {
    message(1, 0, &[(1, text("ORG")), (2, name(&["cifs", "host"])), (3, encrypted(18))])
}

pub fn application_request() -> Vec<u8> {
    message(14, 0, &[(3, ticket())])
}

fn request() -> Vec<u8> {
    message(
        10,
        1,
        &[(4, members(&[(1, name(&["ann"])), (2, text("ORG")), (3, name(&["krbtgt", "ORG"]))]))],
    )
}

fn reply() -> Vec<u8> {
    message(11, 0, &[(3, text("ORG")), (4, name(&["ann"])), (5, ticket()), (6, encrypted(23))])
}

fn sample() -> Vec<Step> {
    vec![client(counted(4, &request())), server(counted(4, &reply()))]
}

#[test]
fn each_message_is_a_logged_transaction() {
    let run = run(&sample());
    assert_eq!(run.text("krb5_msg_type"), ["10", "11"]);
    assert_eq!(run.text("krb5.cname"), ["ann"]);
    assert_eq!(run.text("krb5.sname"), ["cifs", "host"]);
    assert_eq!(run.text("krb5.ticket_encryption"), ["18"]);
    assert_eq!(run.events, ["weak_encryption"]);
    assert_eq!(
        run.records[1],
        "krb5{msg_type=KRB_AS_REP cname=ann realm=ORG sname=cifs/host encryption=rc4-hmac weak_encryption=true \
         ticket_encryption=aes256-cts-hmac-sha1-96 ticket_weak_encryption=false}"
    );
}

#[test]
fn an_error_names_the_request_that_failed() {
    let error = message(30, 0, &[(6, vec![2, 1, 25]), (10, name(&["krbtgt"]))]);
    let run = run(&[
        Step::Datagram(ToServer, request()),
        Step::Datagram(ToClient, error),
        Step::Datagram(ToServer, request()[..20].into()),
    ]);
    assert_eq!(run.text("krb5_err_code"), ["25"]);
    assert!(
        run.records[1].contains(
            "failed_request=KRB_AS_REQ error_code=KDC_ERR_PREAUTH_REQUIRED cname=<empty>"
        )
    );
    assert_eq!((run.records.len(), run.events), (2, vec!["malformed_data"]));
}

#[test]
fn encryption_is_tested_by_name_number_or_weakness() {
    let keyword = "krb5.ticket_encryption";
    assert_eq!(accepted(keyword, "!weak"), [17, 18, 19, 20, 25, 26]);
    assert_eq!(accepted(keyword, "rc4-hmac, 3, -128"), [3, 23]);
    assert_eq!(accepted(keyword, "!23").len(), 29);
    assert!(parse(keyword, "rot13").is_err());
}

#[test]
fn a_gap_or_a_huge_message_costs_only_that_message() {
    let whole = counted(4, &request());
    let huge = counted(4, &vec![0; 300_000]);
    let run = run(&[
        client(&whole[..30]),
        Step::Gap(ToServer, 5),
        client(&whole[35..]),
        client(huge),
        client(&whole),
    ]);
    assert_eq!((run.records.len(), run.counters.oversized_messages), (1, 1));
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(88, &sample());
}
