//! The flow table against a plain map, and its limits.

use std::collections::HashMap;

use minke_capture::{Frame, Timestamp};
use minke_net::Direction::{ToClient, ToServer};
use minke_net::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::wire::{frame, udp};

fn retired<T: Default>(table: &mut FlowTable<T>) -> Vec<(Flow, T)> {
    std::iter::from_fn(|| table.pop_retired().map(|index| table.release(index))).collect()
}

fn icmp(source: u8, destination: u8, kind: u8) -> Packet {
    Packet {
        protocol: 1,
        transport: Transport::Icmp { kind, code: 0 },
        ..udp((source, 0), (destination, 0))
    }
}

/// A table with one unanswered UDP flow from each of `ports`, seen at `second`.
fn table_of(config: FlowConfig, ports: std::ops::Range<u16>, second: u64) -> FlowTable<()> {
    let mut table = FlowTable::new(config);
    for port in ports {
        table.touch(&udp((1, port), (2, 53)), &frame(port.into(), second));
    }
    table
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn flows_agree_with_a_map_whenever_sweeps_run(
        steps in vec(((0..3u8, 0..2u16), (0..3u8, 0..2u16), prop_oneof![9 => 0..5u64, 1 => 0..200u64], any::<bool>()), 1..200),
    ) {
        let mut table = FlowTable::<Vec<u64>>::new(FlowConfig::default());
        // Each flow is its frame numbers; a live one also has its last second, and whether it was answered.
        let mut live = HashMap::<_, (Vec<u64>, u64, bool)>::new();
        let (mut expected, mut found, mut now) = (Vec::new(), Vec::new(), 0);
        for (number, (source, destination, pause, sweeps)) in (1..).zip(steps) {
            now += pause;
            let is_stale = |flow: &(_, u64, bool)| now > flow.1 + if flow.2 { 300 } else { 30 };
            expected.extend(live.extract_if(|_, flow| is_stale(flow)).map(|(_, flow)| flow.0));
            let answers = source != destination && live.contains_key(&(destination, source));
            let flow = live.entry(if answers { (destination, source) } else { (source, destination) }).or_default();
            flow.0.push(number);
            (flow.1, flow.2) = (now, flow.2 || answers);

            let (index, direction) = table.touch(&udp(source, destination), &frame(number, now)).unwrap();
            prop_assert_eq!(direction, if answers { ToClient } else { ToServer });
            prop_assert_eq!(table.get(index).0.is_established(), flow.2);
            table.get_mut(index).1.push(number);
            if sweeps {
                table.sweep(now);
                found.extend(retired(&mut table));
            }
        }
        table.retire_all();
        found.extend(retired(&mut table));
        for (flow, numbers) in &found {
            prop_assert_eq!(flow.bytes().0.iter().sum::<u64>(), 100 * numbers.len() as u64);
            prop_assert!(flow.id() < 1 << 53);
        }
        let mut found: Vec<_> = found.into_iter().map(|(_, numbers)| numbers).collect();
        expected.extend(live.into_values().map(|flow| flow.0));
        found.sort();
        expected.sort();
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn ids_and_the_order_of_retirement_are_the_same_in_every_table() {
    let ids = || {
        let mut table = table_of(FlowConfig { max_flows: 50, ..FlowConfig::default() }, 0..100, 0);
        table.retire_all();
        retired(&mut table).iter().map(|(flow, ())| flow.id()).collect::<Vec<_>>()
    };
    assert_eq!(ids(), ids());
    assert_eq!(ids().into_iter().collect::<std::collections::HashSet<_>>().len(), 100);
}

#[test]
fn icmp_pairs_requests_with_replies_and_errors_have_no_flow() {
    let mut table = FlowTable::<()>::new(FlowConfig::default());
    let mut touch = |packet| table.touch(&packet, &frame(1, 0));
    let (ping, _) = touch(icmp(1, 2, 8)).unwrap();
    assert_eq!(touch(icmp(2, 1, 0)), Some((ping, ToClient)));
    assert_ne!(touch(icmp(2, 1, 8)).unwrap().0, ping);
    assert_ne!(touch(icmp(1, 2, 40)).unwrap().0, touch(icmp(2, 1, 40)).unwrap().0);
    assert_eq!(touch(icmp(2, 1, 3)), None);
    assert_eq!(touch(Packet { transport: Transport::Other, ..udp((1, 0), (2, 0)) }), None);
    let (flow, ()) = table.get(ping);
    assert_eq!(
        (flow.icmp(ToServer), flow.icmp(ToClient), flow.client().1),
        (Some((8, 0)), Some((0, 0)), 0)
    );
    assert_eq!(table.find(&icmp(1, 2, 8)), Some((ping, ToServer)));
}

#[test]
fn an_icmp_error_counts_in_the_flow_that_it_quotes_but_is_no_answer() {
    let mut table = table_of(FlowConfig::default(), 0..1, 0);
    let quoted = udp((1, 0), (2, 53));
    let (index, direction) = table.touch_quoted(&quoted, &frame(2, 20)).unwrap();
    table.sweep(40);
    let (flow, ()) = table.get(index);
    assert_eq!((direction, flow.packets().0), (ToClient, [1, 1]));
    assert_eq!((flow.state(), flow.end_reason()), (FlowState::New, None));
    assert_eq!(table.touch_quoted(&quoted, &frame(3, 51)), None);
}

#[test]
fn esp_has_one_flow_each_way() {
    let esp =
        |from, to| Packet { protocol: 50, transport: Transport::Other, ..udp((from, 0), (to, 0)) };
    let mut table = FlowTable::<()>::new(FlowConfig::default());
    let [out, again, back] =
        [esp(1, 2), esp(1, 2), esp(2, 1)].map(|packet| table.touch(&packet, &frame(1, 0)).unwrap());
    assert_eq!((out, table.get(out.0).0.server().1), (again, 0));
    assert_ne!(out.0, back.0);
}

#[test]
fn time_outs_count_whole_seconds() {
    for (nanos, flows) in [(30_999_999_999, 1), (31_000_000_000, 2)] {
        let mut table = table_of(FlowConfig::default(), 0..1, 0);
        table.touch(
            &udp((1, 0), (2, 53)),
            &Frame { time: Timestamp::from_nanos(nanos), ..frame(2, 0) },
        );
        assert_eq!(table.counters().created, flows);
    }
}

#[test]
fn vlans_tell_flows_apart_unless_turned_off() {
    for (use_vlans, flows) in [(true, 2), (false, 1)] {
        let mut table = table_of(FlowConfig { use_vlans, ..FlowConfig::default() }, 0..1, 0);
        table.touch(&Packet { vlans: [7, 0, 0], ..udp((1, 0), (2, 53)) }, &frame(2, 0));
        assert_eq!(table.live(), flows);
    }
}

#[test]
fn a_flood_of_new_flows_does_not_evict_an_established_one() {
    let mut table = table_of(FlowConfig { max_flows: 8, ..FlowConfig::default() }, 0..1, 0);
    let answer = udp((2, 53), (1, 0));
    let established = table.touch(&answer, &frame(1, 0));
    for port in 1..100 {
        table.touch(&udp((1, port), (2, 53)), &frame(2, 1));
    }
    assert_eq!((table.live(), table.counters().evicted, table.find(&answer)), (8, 92, established));
    assert!(
        retired(&mut table).iter().all(|(flow, ())| flow.end_reason() == Some(EndReason::Forced))
    );
}

#[test]
fn idle_established_flows_make_room_for_new_ones() {
    let mut table = table_of(FlowConfig { max_flows: 8, ..FlowConfig::default() }, 0..8, 0);
    for port in 0..8 {
        table.touch(&udp((2, 53), (1, port)), &frame(1, 0));
    }
    let newcomers = [udp((3, 1), (2, 53)), udp((3, 2), (2, 53))];
    let flows = newcomers.map(|packet| table.touch(&packet, &frame(2, 1)));
    assert_eq!(newcomers.map(|packet| table.find(&packet)), flows);
}

#[test]
fn sweeps_follow_a_clock_that_jumps_and_ignore_one_wrong_time() {
    for (seconds, live) in [
        (&[5000, 5008, 5016, 5024][..], 3),
        (&[5000, 5008, 5016, 5024, 5033], 0),
        (&[5000, 999_999, 5001, 5002], 3),
        (&[5000, 0, 5001, 5002], 3),
        (&[5000, 0, 0, 5001, 5002], 3),
        (&[5000, 6000, 7000], 0),
        (&[5000, 100, 101, 120, 121], 3),
        (&[5000, 100, 101, 140, 141], 0),
    ] {
        let mut table = table_of(FlowConfig::default(), 0..3, 5000);
        let mut clock = SweepClock::default();
        seconds.iter().for_each(|&second| table.sweep(clock.believe(second)));
        assert_eq!(table.live(), live, "{seconds:?}");
    }
}

#[test]
fn shrinking_keeps_each_flow_with_its_value_and_its_time_out() {
    let mut table = FlowTable::<u16>::new(FlowConfig::default());
    for port in 0..3000 {
        let second = if port < 2900 { 0 } else { 20 };
        let (index, _) = table.touch(&udp((1, port), (2, 9)), &frame(1, second)).unwrap();
        *table.get_mut(index).1 = port;
    }
    let sweep = |table: &mut FlowTable<u16>, second| {
        table.sweep(second);
        let ports = Vec::from_iter(std::iter::from_fn(|| {
            table.pop_retired().map(|index| table.release(index).1)
        }));
        table.shrink();
        ports
    };
    assert_eq!((sweep(&mut table, 40).len(), table.values_mut().len()), (2900, 100));
    assert!(
        (2900..3000)
            .all(|port| *table.get(table.find(&udp((2, 9), (1, port))).unwrap().0).1 == port)
    );
    assert_eq!(sweep(&mut table, 60), Vec::from_iter(2900..3000));
}
