//! Nodes speak one at a time, and all hear the new estimate at once.

use minke_monitor::Coordinator;

use crate::ledger::Ledger;
use crate::{Outcome, Trial};

pub(crate) fn run(trial: &Trial) -> Outcome {
    let (mut nodes, mut coordinator, mut ledger) =
        (trial.nodes(u64::MAX), Coordinator::new(0), Ledger::new(trial));
    let mut estimate = coordinator.estimate();
    for epoch in 0..trial.readings.len() {
        nodes.iter_mut().enumerate().for_each(|(id, node)| ledger.read(epoch, id, node));
        ledger.judge(0.0, &nodes);
        let mut checked = None;
        while checked.replace(estimate.version) != Some(estimate.version) {
            for (id, node) in nodes.iter_mut().enumerate() {
                node.hear(&estimate);
                let Some(update) = node.poll(epoch as u64) else { continue };
                ledger.sent(id, update.serial, 0.0);
                coordinator.receive(&update, 0).into_iter().for_each(|ack| node.acknowledge(&ack));
                estimate = coordinator.estimate();
            }
        }
        ledger.end_epoch(&nodes, 0.0);
    }
    ledger.finish()
}
