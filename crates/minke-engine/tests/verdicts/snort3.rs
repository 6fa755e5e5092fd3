use minke_rules::Dialect::Snort3;

use crate::run::*;

fn traffic() -> minke_craft::Pcap {
    let request =
        b"POST http://shop.test:81/a/../b+%2563?id=x%79&Tag=1#end HTTP/1.1\r\nVia: one\r\n\
        Cookie: k=%76\r\nVia:  two \r\nContent-Length: 9\r\n\r\nname=a+%62";
    exchange(request, b"HTTP/1.1 404 Gone\r\nContent-Length: 2\r\n\r\nno")
}

#[test]
fn http_buffers_are_sticky_and_normalised_in_snorts_way() {
    assert_alerts(
        Snort3,
        traffic(),
        &[
            (r#"tcp (http_uri; content:"/b c?id=xy",depth 10;"#, 1),
            (r#"tcp (http_uri; content:"shop";"#, 0),
            (
                r#"tcp (http_raw_uri:host; content:"shop.test"; bufferlen:9; http_uri:port; content:"81";"#,
                1,
            ),
            (
                r#"tcp (http_uri:query; content:"id="; bufferlen:8,relative; http_uri:fragment; content:"end";"#,
                1,
            ),
            (r#"tcp (http_header:field VIA; content:"one,two"; bufferlen:7<=>7;"#, 1),
            (r#"tcp (http_header:field referer; content:!"x";"#, 0),
            (r#"tcp (http_header; content:"Cookie";"#, 0),
            (r#"tcp (http_cookie; content:"k=v"; http_raw_cookie; content:"%76";"#, 1),
            (r#"tcp (http_client_body; content:"name=a "; http_raw_body; content:"a+";"#, 1),
            (r#"tcp (http_param:"tag",nocase; content:"1";"#, 1),
            (r#"tcp (http_uri; content:"/b c?id"; http_param:"name"; content:"a ",depth 2;"#, 1),
            (r#"tcp (http_param:"tag"; content:"1";"#, 0),
            (r#"tcp (http_stat_code; content:"404"; http_method; content:"POST";"#, 1),
            (
                r#"tcp (http_stat_code; content:"404"; http_header:field via,request; content:"two";"#,
                1,
            ),
            (r#"tcp (http_method; content:"POST"; pkt_data; content:"Via";"#, 0),
            (r#"tcp (http_method; content:"POST"; raw_data; content:"Via";"#, 1),
        ],
    );
}

#[test]
fn a_known_service_decides_in_place_of_the_ports() {
    let rules = |alerts: [usize; 3]| {
        [
            r#"alert tcp any any -> any 80 (content:"PO"; service:smtp,http;"#,
            r#"alert tcp any any -> any 8000 (content:"PO"; service:smtp;"#,
            r#"alert tcp any any -> any 80 (content:"PO";"#,
        ]
        .into_iter()
        .zip(alerts)
        .collect::<Vec<_>>()
    };
    assert_alerts(Snort3, traffic(), &rules([1, 0, 0]));
    assert_alerts(
        Snort3,
        exchange(b"POEM of no protocol\n", b"and none in reply\n"),
        &rules([0, 1, 0]),
    );
}

#[test]
fn shared_keywords_have_snorts_meaning() {
    assert_alerts(
        Snort3,
        datagrams(&[b"\x30\x07\x02\x01\x02\x04\x02ab;010"]),
        &[
            (r#"udp (content:"ab;"; isdataat:2,relative; isdataat:!3,relative;"#, 1),
            (
                r#"udp (content:"|02 01|"; byte_extract:1,0,n,relative; content:";0"; isdataat:!n,relative;"#,
                1,
            ),
            (r#"udp (content:";"; byte_test:3,=,10,0,relative,string;"#, 1),
            (
                r#"udp (ber_data:0x30; ber_skip:0x01,optional; ber_skip:0x02; ber_data:0x04; content:"ab",within 2;"#,
                1,
            ),
            (r#"udp (ber_data:0x30; ber_data:0x04;"#, 0),
            (r#"udp (regex:"AB.0",nocase; flowbits:set,a;"#, 1),
            (r#"udp (content:"ab"; flowbits:isnotset,a&b;"#, 1),
            (r#"udp (content:"ab"; flowbits:isnotset,a|b;"#, 0),
        ],
    );
}
