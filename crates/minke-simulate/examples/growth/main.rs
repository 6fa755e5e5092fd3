//! How messages grow with the nodes, as a Markdown table.

mod rooms;

use minke_monitor::{Function, Method, Monitor};
use minke_simulate::{Network, Trial};

const EPOCHS: usize = 1000;

fn main() -> Result<(), minke_monitor::ExpressionError> {
    println!(
        "| Nodes | Readings | Updates | Readings for an update | Crossings | Wrong epochs |\n|--:|--:|--:|--:|--:|--:|"
    );
    let monitor = &Monitor::new(Function::parse("var(x)", &["x"])?, 2.0, Method::default());
    for nodes in [10, 30, 100, 300, 1000] {
        let readings = &rooms::temperatures(nodes, EPOCHS);
        let outcome = Trial {
            monitor,
            readings,
            network: Network::Ideal,
            loss: 0.0,
            epoch_seconds: 31.0,
            seed: 1,
            sends_all: false,
        }
        .run();
        let (updates, saving) =
            (outcome.updates(), outcome.readings as f64 / outcome.updates() as f64);
        println!(
            "| {nodes} | {} | {updates} | {saving:.1} | {} | {} |",
            outcome.readings, outcome.crossings, outcome.wrong_epochs
        );
    }
    Ok(())
}
