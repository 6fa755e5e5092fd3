//! The `flow` record.

use minke_net::Direction::{ToClient, ToServer};
use minke_net::{EndReason, Flow, TcpFlags, TcpSession};
use minke_proto::Record;

use super::{Eve, Header};
use crate::calendar::Calendar;
use crate::json::{Json, hex};
use crate::{Connection, FlowEnd, FlowTotals};

/// The names of TCP's flags, lowest bit first.
const FLAG_NAMES: [&str; 8] = ["fin", "syn", "rst", "psh", "ack", "urg", "ecn", "cwr"];

impl Eve {
    /// The record's time is that of the flow's last packet, which does not depend on when a worker
    /// noticed the end.
    pub fn flow(&mut self, flow: &Flow, FlowEnd { application, labels, alerted }: FlowEnd) {
        if !self.config.flows {
            return;
        }
        let (connection, ended) = (&Connection::of_flow(flow), flow.last_seen());
        let header = Header { kind: "flow", time: ended, sequence: None, connection };
        let mut json =
            header.begin(&mut self.lines, &mut self.calendar, &self.config, &self.interfaces);
        if let Some((kind, code)) = flow.icmp(ToClient) {
            json.number("response_icmp_type", kind.into());
            json.number("response_icmp_code", code.into());
        }
        if let Some(application) = application {
            json.word("app_proto", application);
        }
        if !labels.is_empty() {
            json.open_array("labels");
            labels.iter().for_each(|label| json.text("", label.as_bytes()));
            json.close();
        }

        json.open_object("flow");
        describe_totals(&mut json, &mut self.calendar, &FlowTotals::of_flow(flow));
        json.plain_with("end", |out| self.calendar.push_iso(out, ended));
        json.number("age", ended.seconds().saturating_sub(flow.started().seconds()));
        json.word("state", flow.state().name());
        json.word("reason", flow.end_reason().map_or("unknown", EndReason::name));
        json.flag("alerted", alerted);
        json.close();

        if flow.protocol() == 6 {
            describe_tcp(&mut json, flow.tcp());
        }
        json.finish();
    }
}

pub(super) fn describe_totals(json: &mut Json, calendar: &mut Calendar, totals: &FlowTotals) {
    json.number("pkts_toserver", totals.packets[ToServer]);
    json.number("pkts_toclient", totals.packets[ToClient]);
    json.number("bytes_toserver", totals.bytes[ToServer]);
    json.number("bytes_toclient", totals.bytes[ToClient]);
    json.plain_with("start", |out| calendar.push_iso(out, totals.started));
}

fn describe_tcp(json: &mut Json, session: Option<&TcpSession>) {
    let flags = |direction| session.map_or(TcpFlags(0), |session| session.flags(direction)).0;
    let (sent, received) = (flags(ToServer), flags(ToClient));
    json.open_object("tcp");
    for (key, flags) in
        [("tcp_flags", sent | received), ("tcp_flags_ts", sent), ("tcp_flags_tc", received)]
    {
        json.plain_with(key, |out| out.extend_from_slice(&hex(flags)));
    }
    for (bit, name) in FLAG_NAMES.into_iter().enumerate() {
        if (sent | received) >> bit & 1 == 1 {
            json.flag(name, true);
        }
    }
    if let Some(session) = session {
        json.word("state", session.state_name());
    }
    json.close();
}
