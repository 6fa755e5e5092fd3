use minke_proto::{Recognition, ids};

use crate::harness::{Step, client, server};
use crate::ntp::on_port;
use crate::{segmentation, tls};

const TLS_REQUEST: &[u8] = b"\0\0\0\x08\x04\xd2\x16\x2f";

fn message(kind: &str, body: &[u8]) -> Vec<u8> {
    [kind.as_bytes(), &(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

fn session() -> Vec<Step> {
    let row = message("D", b"\0\x01\0\0\0\x02ab");
    vec![
        client(TLS_REQUEST),
        server("N"),
        client(message("", b"\0\x03\0\0user\0ann\0database\0db\0\0")),
        server(message("R", b"\0\0\0\x03")),
        client(message("p", b"secret\0")),
        server([message("R", &[0; 4]), message("Z", b"I")].concat()),
        client(message("Q", b"select 1\0")),
        server(
            [
                message("T", b"\0\x01"),
                row.repeat(2),
                message("C", b"SELECT 2\0"),
                message("Z", b"I"),
            ]
            .concat(),
        ),
        client(message("P", b"name\0select $1\0\0\0")),
    ]
}

#[test]
fn a_request_and_its_answers_are_one_record() {
    let run = on_port(5432, &session());
    assert_eq!(run.text("pgsql.query"), ["select 1", "select $1"]);
    assert_eq!(
        run.records[0],
        "pgsql{tx_id=1 request{message=SSL Request} response{ssl_accepted=false}}"
    );
    assert!(
        run.records[1].contains("startup_parameters{user=ann optional_parameters[{database=db}]}")
    );
    assert_eq!(
        run.records[2],
        "pgsql{tx_id=3 request{password_redacted=true} response{message=authentication_ok}}"
    );
    assert!(
        run.records[3].ends_with(
            "response{field_count=1 data_rows=2 data_size=4 command_completed=SELECT 2}}"
        )
    );
}

#[test]
fn tls_takes_over_when_the_server_agrees() {
    let steps = [vec![client(TLS_REQUEST), server("S")], tls::handshake()].concat();
    assert_eq!(on_port(5432, &steps).recognition, Recognition::Known(ids::TLS));
}

#[test]
fn anomalies_and_limits_are_reported() {
    let after_session = |step| on_port(5432, &[session(), vec![step]].concat());
    assert_eq!(after_session(client(b"Q\0\0\0\x03")).events, ["invalid_length"]);
    let query = message("Q", b"x\0");
    assert_eq!(after_session(client(query.repeat(501))).events, ["too_many_transactions"]);
    let chatty =
        on_port(5432, &[client(query.repeat(2)), server(message("N", b"Mx\0\0").repeat(99))]);
    assert_eq!(chatty.counters.oversized_messages, 1);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(5432, &session());
}
