//! The state machines on a hostile network, beside the function of all readings.

use fastrand::Rng;
use minke_monitor::arctium::{Aggregator, Receipt, Sink, Tag};
use minke_monitor::{Coordinator, Function, Method, Monitor, Node, Timing, Update};

type Readings = [f64; 2];
/// An expression, its threshold, and its twin, which gets a way to average.
type Case = (&'static str, f64, fn(&dyn Fn(fn(Readings) -> f64) -> f64, f64) -> f64);

const NODES: usize = 5;
const CASES: [Case; 8] = [
    ("avg(x) - 2 * avg(y)", 0.0, |avg, _| avg(|[x, y]| x - 2.0 * y)),
    ("var(x + 100)", 1.5, |avg, _| avg(|[x, _]| x * x) - avg(|[x, _]| x).powi(2)),
    ("sum(x - y) / sum(x)", 0.5, |avg, _| avg(|[x, y]| x - y) / avg(|[x, _]| x)),
    ("sum(abs(x))", 12.0, |avg, weight| weight * avg(|[x, _]| x.abs())),
    ("max(avg(x)^2, abs(avg(y))) / -2", -0.3, |avg, _| {
        avg(|[x, _]| x).powi(2).max(avg(|[_, y]| y).abs()) / -2.0
    }),
    ("ln(1 + sqrt(avg(x^2))) - avg(y)", 0.8, |avg, _| {
        (1.0 + avg(|[x, _]| x * x).sqrt()).ln() - avg(|[_, y]| y)
    }),
    ("avg(x * y) - avg(x) * avg(y)", 0.1, |avg, _| {
        avg(|[x, y]| x * y) - avg(|[x, _]| x) * avg(|[_, y]| y)
    }),
    ("avg(x)^3 + avg(y)^-1", 1e-1, |avg, _| avg(|[x, _]| x).powi(3) + 1.0 / avg(|[_, y]| y)),
];

/// Gives the crossings, and the readings that needed no update.
fn run(
    (text, threshold, twin): Case,
    method: Method,
    trouble: f64,
    random: &mut Rng,
) -> (usize, usize) {
    let monitor = Monitor::new(Function::parse(text, &["x", "y"]).unwrap(), threshold, method);
    let weight = |id: usize| 1.0 + id as f64 / 2.0;
    let start = |id: usize| {
        Node::new(id as u64, weight(id), monitor.clone(), Timing { retry: 2, heartbeat: u64::MAX })
    };
    let (mut nodes, mut coordinator) = (Vec::from_iter((0..NODES).map(start)), Coordinator::new(0));
    let (mut readings, mut is_present, mut late) =
        ([[0.0; 2]; NODES], [true; NODES], Vec::<Update>::new());
    let (mut crossings, mut silences, mut was_above) = (0, 0, false);
    for epoch in 1..=400 {
        let victim = random.usize(1..NODES);
        match (random.f64() < trouble).then(|| random.u8(0..3)) {
            Some(0) => (coordinator, late) = (Coordinator::new(epoch), Vec::new()),
            Some(1) => {
                (nodes[victim], is_present[victim], late) = (start(victim), true, Vec::new())
            }
            Some(_) => (is_present[victim], ()) = (false, nodes[victim].leave()),
            None => {}
        }
        for (node, reading) in nodes.iter_mut().zip(&mut readings) {
            *reading = reading.map(|value| 0.98 * value + 0.8 * (random.f64() - 0.5));
            node.observe(reading);
        }
        let (mut spoke, mut quiet) = ([false; NODES], 0);
        for tick in 0.. {
            let mut is_lost = || tick < 6 && random.f64() < 4.0 * trouble;
            for (id, node) in nodes.iter_mut().enumerate() {
                if !is_lost() {
                    node.hear(&coordinator.estimate());
                }
                let Some(update) = node.poll(1000 * epoch + tick) else { continue };
                (spoke[id], quiet) = (true, 0);
                if is_lost() {
                    late.push(update);
                } else if let Some(ack) = coordinator.receive(&update, 0).filter(|_| !is_lost()) {
                    node.acknowledge(&ack);
                }
            }
            if let Some(update) = late.pop() {
                (_, quiet) = (coordinator.receive(&update, 0), 0);
            }
            quiet += usize::from(tick >= 6 || trouble == 0.0);
            if quiet > 3 {
                break;
            }
        }
        let present = || (0..NODES).filter(|&id| is_present[id]);
        let total: f64 = present().map(weight).sum();
        let is_above = twin(
            &|of| present().map(|id| weight(id) * of(readings[id])).sum::<f64>() / total,
            total,
        ) > threshold;
        assert_eq!(
            (monitor.is_above(&coordinator.estimate()), nodes[0].is_above()),
            (is_above, is_above),
            "{text}, {method:?}, epoch {epoch}"
        );
        crossings += usize::from(std::mem::replace(&mut was_above, is_above) != is_above);
        silences += spoke.iter().filter(|&&spoke| !spoke).count();
    }
    (crossings, silences)
}

#[test]
fn the_side_is_right_once_all_is_quiet_whatever_was_lost_and_whoever_left_or_restarted() {
    let random = &mut Rng::with_seed(1);
    for case in CASES {
        for (method, trouble) in [Method::SafeZone, Method::Ball, Method::Box]
            .into_iter()
            .flat_map(|method| [(method, 0.0), (method, 0.1)])
        {
            let (crossings, silences) = run(case, method, trouble, random);
            assert!(
                crossings > 0 && silences > 300,
                "{}, {method:?}: {crossings}, {silences}",
                case.0
            );
        }
    }
}

#[test]
fn only_functions_without_a_convex_zone_get_balls() {
    let methods = CASES.map(|(text, ..)| {
        Monitor::new(Function::parse(text, &["x", "y"]).unwrap(), 0.0, Method::SafeZone).method()
    });
    assert_eq!(
        methods.map(|method| method == Method::Ball),
        [false, false, false, false, false, false, true, true]
    );
}

#[test]
fn a_silent_node_is_forgotten_and_comes_back_with_its_heartbeat() {
    let monitor = Monitor::new(Function::parse("avg(x)", &["x"]).unwrap(), 0.0, Method::Box);
    let (mut node, mut coordinator) =
        (Node::new(7, 1.0, monitor, Timing { retry: 1, heartbeat: 10 }), Coordinator::new(0));
    assert!(node.observe(&[1.0]) && !node.observe(&[f64::NAN]) && !node.observe(&[]));
    let members = [0, 9, 10].map(|now| {
        node.poll(now)
            .into_iter()
            .for_each(|update| node.acknowledge(&coordinator.receive(&update, now).unwrap()));
        coordinator.forget_before(now);
        coordinator.nodes()
    });
    assert_eq!(members, [1, 0, 1]);
    assert_eq!(
        coordinator
            .receive(&Update { node: 8, serial: 1, weight: 1.0, vector: [f64::INFINITY; 8] }, 0),
        None
    );
}

#[test]
fn a_bad_expression_is_located() {
    let (deep, long) = ("(".repeat(99), "avg(x)".to_owned() + &"+1".repeat(99));
    for (text, fault, problem) in [
        ("avg(x) + y", "y", "no reading"),
        ("x + 1", "x", "inside `avg`"),
        ("avg(var(x))", "var", "nested"),
        ("mean(x)", "mean", "the functions are"),
        ("avg(x)^0.5", "0.5", "whole number"),
        ("avg(x", "", "expected `)`"),
        ("avg(x) é", "é", "an operator"),
        ("min(avg(x))", ")", "second argument"),
        ("avg(1e+999)", "1e+999", "no number"),
        ("2", "2", "needs an `avg`"),
        ("var(x)+var(x)+var(x)+avg(x)+var(x)", "var", "eight"),
        (&deep, "(", "too deeply"),
        (&long, "+", "too long"),
    ] {
        let error = Function::parse(text, &["x"]).unwrap_err();
        assert!(
            &text[error.span.clone()] == fault && error.problem.contains(problem),
            "{text}: {error:?}"
        );
    }
}

/// Each value is a 1 in its node's place, so the sink's sum says how often it counted each node.
#[test]
fn arctium_delivers_each_value_exactly_once_under_loss() {
    let (mut random, mut sums_seen, mut repeats_seen) = (Rng::with_seed(1), 0, 0);
    for factor in [0, 1, 2, 7] {
        let mut nodes = Vec::from_iter(
            (0..12).map(|node| Aggregator::<12>::new(Tag { node, serial: 0 }, factor)),
        );
        let (mut serials, mut offered, mut counted) = ([0; 12], [0.0; 12], [0.0; 12]);
        let mut sink = Sink::new(&mut serials);
        for phase in 0..3000 {
            for (id, node) in nodes.iter_mut().enumerate().filter(|_| phase % 20 == 0) {
                node.begin_epoch();
                offered[id] += f64::from(
                    phase < 2000
                        && node
                            .offer(std::array::from_fn(|place| f64::from(place == id)))
                            .is_some(),
                );
            }
            let packets = Vec::from_iter(nodes.iter().map(|node| node.transmit(random.bool())));
            let on_air = Vec::from_iter(packets.iter().flatten());
            let mut heard = || random.choice(&on_air).filter(|_| random.f64() > 0.3);
            for (node, _) in nodes.iter_mut().zip(&packets).filter(|(_, own)| own.is_none()) {
                heard().into_iter().for_each(|packet| node.overhear(packet));
            }
            let tags = match heard().map(|packet| sink.receive(packet)) {
                Some(Receipt::New(packet)) => {
                    counted.iter_mut().zip(packet.sum).for_each(|(count, more)| *count += more);
                    sums_seen += usize::from(packet.tags().len() > 1);
                    packet.tags().to_vec()
                }
                Some(Receipt::Repeated(packet)) => (packet.tags().to_vec(), repeats_seen += 1).0,
                None => Vec::new(),
            };
            nodes
                .iter_mut()
                .filter(|_| random.f64() > 0.3)
                .for_each(|node| _ = node.acknowledge(&tags));
        }
        assert!(
            counted == offered && offered.iter().all(|&count| count > 10.0),
            "{factor}: {counted:?} of {offered:?}"
        );
    }
    assert!(sums_seen > 100 && repeats_seen > 100);
}
