use minke_craft::Side::Client;
use minke_craft::{Connection, Datagram, ethernet};
use minke_engine::{Checksums, Settings};
use minke_rules::Variables;

use crate::run::*;

const RULE: &str = r#"ip (content:"needle";"#;

#[test]
fn every_packet_is_inspected_or_skipped_for_a_reason() {
    let good = Datagram::udp(CLIENT, SERVER, b"needle").frame();
    let outcome =
        inspect(&[RULE], pcap([ethernet(&[], 0x0806, &[0; 28]), good[..20].to_vec(), good]));
    let reasons: Vec<_> =
        outcome.report.skipped.iter().map(|notice| (notice.count, notice.event)).collect();
    assert_eq!(reasons, [(1, "carried no IP"), (1, "had a malformed link or IP header")]);
    assert_eq!((outcome.report.packets, outcome.report.inspected, outcome.sids()), (3, 1, vec![1]));
}

#[test]
fn a_bad_checksum_skips_the_packet_only_on_request() {
    let mut frame = Datagram::udp(CLIENT, SERVER, b"needle, and padding enough").frame();
    *frame.last_mut().unwrap() ^= 1;
    for (checksums, alerts, notices) in
        [(Checksums::Count, 1, 1), (Checksums::Enforce, 0, 0), (Checksums::Ignore, 1, 0)]
    {
        let settings = Settings { checksums, ..Settings::default() };
        let report = run(&database(&[RULE], ""), pcap([frame.clone()]), &settings, 256).report;
        assert_eq!(
            (report.alerts, report.inspected, report.notices.len()),
            (alerts, alerts, notices)
        );
    }
}

#[test]
fn a_missing_handshake_comes_with_a_remedy_that_works() {
    let rules = database(&[r#"tcp (flow:established; content:"needle";"#], "");
    let traffic = || {
        pcap(
            Connection::new(CLIENT, SERVER)
                .handshake()
                .send(Client, b"needle")
                .take_frames()
                .split_off(3),
        )
    };
    let mut settings = Settings::default();
    let report = run(&rules, traffic(), &settings, 256).report;
    assert_eq!(
        (report.alerts, report.notices[0].count, report.notices[0].event),
        (0, 1, "had no handshake")
    );
    assert_eq!(report.notices[0].remedy, Some("try `--set stream.midstream=true`"));
    settings.stream.midstream = true;
    assert_eq!(run(&rules, traffic(), &settings, 256).sids(), [1]);
}

#[test]
fn traffic_that_misses_home_net_is_pointed_out() {
    let settings = Settings {
        home_net: Variables::default().addresses("HOME_NET").ok(),
        ..Settings::default()
    };
    for (client, notices) in [(CLIENT, 0), ("198.51.100.1:1", 1)] {
        let traffic = pcap([Datagram::udp(client, SERVER, b"").frame()]);
        assert_eq!(
            run(&database(&[RULE], ""), traffic, &settings, 256).report.notices.len(),
            notices
        );
    }
}
