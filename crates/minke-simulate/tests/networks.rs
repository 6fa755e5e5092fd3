//! What each network should and should not change.

#[path = "../examples/growth/rooms.rs"]
mod rooms;

use minke_monitor::{Function, Method, Monitor};
use minke_simulate::{Network, Outcome, Trial};

fn run(network: Network, loss: f64, sends_all: bool) -> Outcome {
    let monitor = &Monitor::new(Function::parse("var(x)", &["x"]).unwrap(), 2.0, Method::default());
    Trial {
        monitor,
        readings: &rooms::temperatures(20, 120),
        network,
        loss,
        epoch_seconds: 31.0,
        seed: 1,
        sends_all,
    }
    .run()
}

fn duty_cycle(outcome: &Outcome) -> f64 {
    outcome.radio.unwrap().duty_cycle
}

#[test]
fn monitoring_saves_updates_and_energy_and_finds_both_crossings() {
    for network in
        [Network::Ideal, Network::Flooding(12.0), Network::Crystal(0), Network::Crystal(2)]
    {
        let [quiet, all] = [false, true].map(|sends_all| run(network, 0.05, sends_all));
        assert!(
            quiet.crossings >= 2 && quiet.wrong_epochs <= 1 && all.updates() > 2 * quiet.updates(),
            "{network:?}"
        );
        assert!(
            network == Network::Ideal || duty_cycle(&all) > 1.3 * duty_cycle(&quiet),
            "{network:?}"
        );
    }
}

#[test]
fn aggregation_shortens_a_busy_epoch() {
    assert!(
        duty_cycle(&run(Network::Crystal(0), 0.05, true))
            > 1.1 * duty_cycle(&run(Network::Crystal(2), 0.05, true))
    );
}

#[test]
fn loss_leaves_flooded_nodes_out_of_sync_for_longer() {
    let [calm, lossy] =
        [0.0, 0.7].map(|loss| run(Network::Flooding(16.0), loss, false).radio.unwrap());
    assert!(
        lossy.loss > 5.0 * calm.loss && lossy.out_of_sync > 2.0 * calm.out_of_sync,
        "{calm:?} {lossy:?}"
    );
}

#[test]
fn a_trial_repeats_exactly() {
    assert_eq!(run(Network::Flooding(8.0), 0.1, false), run(Network::Flooding(8.0), 0.1, false));
}
