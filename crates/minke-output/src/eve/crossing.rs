//! The `crossing` record.

use minke_capture::Timestamp;
use minke_proto::Record;

use super::Eve;
use crate::Crossing;

impl Eve {
    pub fn crossing(&mut self, time: Timestamp, crossing: &Crossing) {
        let mut json = self.begin_summary("crossing", time);
        json.text("name", crossing.name.as_bytes());
        json.text("expression", crossing.expression.as_bytes());
        json.real("threshold", crossing.threshold);
        json.real("estimate", crossing.estimate);
        json.flag("above", crossing.is_above);
        json.number("sensors", crossing.sensors);
        json.finish();
    }
}
