//! The `flow` record.

use minke_net::Direction::{ToClient, ToServer};
use minke_proto::Record;

use crate::FlowTotals;
use crate::calendar::Calendar;
use crate::json::Json;

pub(super) fn describe_totals(json: &mut Json, calendar: &mut Calendar, totals: &FlowTotals) {
    json.number("pkts_toserver", totals.packets[ToServer]);
    json.number("pkts_toclient", totals.packets[ToClient]);
    json.number("bytes_toserver", totals.bytes[ToServer]);
    json.number("bytes_toclient", totals.bytes[ToClient]);
    json.plain_with("start", |out| calendar.push_iso(out, totals.started));
}
