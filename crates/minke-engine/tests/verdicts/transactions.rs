use minke_craft::Side::{Client, Server};
use minke_craft::{Datagram, dns, tls};

use crate::run::*;

#[test]
fn a_rule_waits_for_its_last_buffer_and_fires_once() {
    let rules = [
        r#"http (http.uri; content:"/upload.cgi"; http.request_body; content:"x";"#,
        r#"http (http.method; content:"POST"; http.user_agent; content:!"curl";"#,
        r#"http (http.header_names; content:!"Referer";"#,
        r#"http (http.stat_code; content:"200"; file.data; content:"MZ"; startswith;"#,
        r#"http (content:"X-Raw: 1"; file.data; content:"MZ";"#,
    ];
    let body = [b"MZ".as_slice(), &[0; 40_000]].concat();
    for size in [1000, 13] {
        let traffic = connection(|c| {
            c.segment_size(size)
                .send(Client, b"POST /upload.cgi HTTP/1.1\r\nContent-Length: 3\r\n\r\nxxx");
            c.send(Server, b"HTTP/1.1 200 OK\r\nX-Raw: 1\r\nContent-Length: 40002\r\n\r\n")
                .send(Server, &body)
        });
        assert_eq!(inspect(&rules, traffic).sids(), [1, 3, 3, 4, 5], "segments of {size}");
    }
}

#[test]
fn buffers_of_different_requests_are_not_mixed() {
    let rules = [
        r#"http (http.uri; content:"/one"; http.host; content:"two.example";"#,
        r#"http (http.host; content:".example"; endswith;"#,
    ];
    let traffic = connection(|c| {
        c.send(Client, b"GET /one HTTP/1.1\r\nHost: one.example\r\n\r\nGET /two HTTP/1.1\r\nHost: two.example\r\n\r\n")
    });
    let outcome = inspect(&rules, traffic);
    let alerts: Vec<_> = outcome
        .of_type("alert")
        .map(|alert| (alert["alert"]["signature_id"].as_u64(), alert["http"]["url"].as_str()))
        .collect();
    assert_eq!(alerts, [(Some(2), Some("/one")), (Some(2), Some("/two"))]);
}

#[test]
fn dotprefix_matches_a_domain_and_its_subdomains() {
    let query = |name| Datagram::udp(CLIENT, "192.0.2.1:53", &dns::query(1, name, dns::A)).frame();
    let traffic = pcap(
        ["evil.example", "www.evil.example", "notevil.example", "evil.example.org"].map(query),
    );
    assert_eq!(
        inspect(&[r#"dns (dns.query; dotprefix; content:".evil.example"; endswith;"#], traffic)
            .sids(),
        [1, 1]
    );
}

#[test]
fn raw_rules_stop_where_tls_ciphertext_starts() {
    let flight =
        [tls::server_hello(), tls::certificates(&[b"plain"]), tls::record(23, b"cipher")].concat();
    for size in [1, 7, 1000] {
        let traffic = connection(|c| {
            c.segment_size(size).send(Client, &tls::client_hello("a.example")).send(Server, &flight)
        });
        assert_eq!(
            inspect(&[r#"tcp (content:"plain";"#, r#"tcp (content:"cipher";"#], traffic).sids(),
            [1]
        );
    }
}

#[test]
fn raw_rules_see_a_tls_handshake() {
    let rules = [
        r#"tls (tls.sni; content:"c2.example"; bsize:10;"#,
        r#"tls (content:"c2.example";"#,
        r#"http (content:"c2.example";"#,
        "tcp (app-layer-protocol:tls; flow:to_server;",
    ];
    assert_eq!(
        inspect(&rules, connection(|c| c.send(Client, &tls::client_hello("c2.example")))).sids(),
        [1, 2, 4]
    );
}

#[test]
fn a_raw_content_beside_a_field_is_found_however_the_message_is_cut() {
    let rules = [
        r#"http (content:"|0d 0a|X-Quirk: zebra"; http.method; content:"GET";"#,
        r#"http (content:"|0d 0a|X-Quirk: okapi"; http.method; content:"GET";"#,
    ];
    for size in [1, 5, 31, 32, 1460] {
        let request = b"GET / HTTP/1.1\r\nHost: a\r\nX-Quirk: zebra\r\n\r\n";
        let traffic = connection(|c| c.segment_size(size).send(minke_craft::Side::Client, request));
        assert_eq!(inspect(&rules, traffic).sids(), [1], "{size}");
    }
}

#[test]
fn each_field_of_a_body_fires_once_and_only_on_its_own_bytes() {
    let form = "--b\r\nContent-Disposition: form-data; name=\"outside\"; filename=\"f\"\r\n\r\ninside\r\n--b--\r\n";
    let request = format!(
        "POST / HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: {}\r\n\r\n{form}",
        form.len()
    );
    let traffic =
        exchange(request.as_bytes(), b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nanswer");
    assert_alerts(
        minke_rules::Dialect::Suricata,
        traffic,
        &[
            (r#"http (http.request_body; content:"outside";"#, 1),
            (r#"http (file.data; content:"outside";"#, 0),
            (r#"http (file.data; content:"inside"; startswith;"#, 1),
            (r#"http (http.request_body; content:"inside"; startswith;"#, 0),
            (r#"http (http.response_body; content:"answer"; endswith;"#, 1),
            (r#"http (file.data; content:"answer"; bsize:6;"#, 1),
        ],
    );
}
