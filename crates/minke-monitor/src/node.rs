use crate::{Ack, Estimate, Monitor, Update, Vector};

/// Times, in whatever unit the caller's clock has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// How long an update waits for its acknowledgement before it is repeated.
    pub retry: u64,
    /// The longest that a node stays silent.
    pub heartbeat: u64,
}

/// One node. After anything has changed, and as time passes, [`poll`](Self::poll) it.
#[derive(Clone, Debug)]
pub struct Node {
    monitor: Monitor,
    timing: Timing,
    weight: f64,
    present: Option<Vector>,
    estimate: Option<Estimate>,
    /// The last update.
    sent: Update,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug)]
enum Delivery {
    /// The coordinator needs a new update.
    Owed,
    Waiting {
        since: u64,
    },
    Acknowledged {
        since: u64,
        term: u64,
    },
}

impl Node {
    /// Its `id` must be unique, and its `weight` positive.
    pub fn new(id: u64, weight: f64, monitor: Monitor, timing: Timing) -> Self {
        let sent = Update { node: id, serial: 0, weight, vector: Vector::default() };
        Self {
            monitor,
            timing,
            weight,
            present: None,
            estimate: None,
            sent,
            delivery: Delivery::Owed,
        }
    }

    /// Takes new readings, and says whether they were usable. If not, the last ones stand.
    pub fn observe(&mut self, readings: &[f64]) -> bool {
        self.monitor.function().vector(readings).map(|vector| self.present = Some(vector)).is_some()
    }

    /// Takes an estimate, unless it has a later one.
    pub fn hear(&mut self, estimate: &Estimate) {
        if self
            .estimate
            .is_none_or(|known| (known.term, known.version) < (estimate.term, estimate.version))
        {
            self.estimate = Some(*estimate);
        }
    }

    /// Takes an acknowledgement, if it is its own.
    pub fn acknowledge(&mut self, ack: &Ack) {
        match self.delivery {
            _ if ack.node != self.sent.node => {}
            // It got further before it restarted.
            _ if ack.serial > self.sent.serial => {
                (self.sent.serial, self.delivery) = (ack.serial, Delivery::Owed)
            }
            Delivery::Waiting { since } if ack.serial == self.sent.serial => {
                self.delivery = Delivery::Acknowledged { since, term: ack.term }
            }
            _ => {}
        }
    }

    /// From now on it has no weight. Poll it once more, or until it is acknowledged.
    pub fn leave(&mut self) {
        (self.weight, self.delivery) = (0.0, Delivery::Owed);
    }

    /// What it must send now, if anything.
    pub fn poll(&mut self, now: u64) -> Option<Update> {
        let vector = self.present?;
        match self.delivery {
            Delivery::Waiting { since } if now.saturating_sub(since) < self.timing.retry => {
                return None;
            }
            Delivery::Waiting { .. } => {}
            Delivery::Acknowledged { .. } if self.weight == 0.0 => return None,
            Delivery::Acknowledged { since, term }
                if now.saturating_sub(since) < self.timing.heartbeat
                    && self.is_safe(&vector, term) =>
            {
                return None;
            }
            _ => {
                self.sent = Update {
                    serial: self.sent.serial.saturating_add(1),
                    weight: self.weight,
                    vector,
                    ..self.sent
                }
            }
        }
        self.delivery = Delivery::Waiting { since: now };
        Some(self.sent)
    }

    /// Whether the function is above the threshold, as far as it has heard.
    pub fn is_above(&self) -> bool {
        self.estimate.is_some_and(|estimate| self.monitor.is_above(&estimate))
    }

    fn is_safe(&self, vector: &Vector, term: u64) -> bool {
        let drift = core::array::from_fn(|index| vector[index] - self.sent.vector[index]);
        self.estimate.map_or(drift == Vector::default(), |estimate| {
            estimate.term <= term && self.monitor.is_safe(&estimate, &drift)
        })
    }
}
