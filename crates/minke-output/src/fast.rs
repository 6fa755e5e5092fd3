//! `fast.log`: one line for each alert, in Suricata's layout.

use minke_rules::model::Action;

use crate::Alert;
use crate::calendar::Calendar;
use crate::escape::push_inert;
use crate::json::push_number;
use crate::names::{push_address, push_protocol};

pub(crate) fn push_alert(out: &mut Vec<u8>, calendar: &mut Calendar, alert: &Alert) {
    const ABSENT: &str = "(null)";
    let (info, connection) = (&alert.rule.info, &alert.connection);

    calendar.push_month_first(out, alert.time);
    out.extend_from_slice(match (alert.blocked, alert.action) {
        (true, _) => b"  [Drop] [**] [",
        (false, Action::Drop | Action::Reject(_)) => b"  [wDrop] [**] [",
        (false, _) => b"  [**] [",
    });
    for (number, after) in [(info.gid, ":"), (info.sid, ":"), (info.rev, "] ")] {
        push_number(out, number);
        out.extend_from_slice(after.as_bytes());
    }
    push_inert(out, if info.message.is_empty() { ABSENT } else { &info.message }.as_bytes());
    out.extend_from_slice(b" [**] [Classification: ");
    push_inert(out, info.category.as_deref().unwrap_or(ABSENT).as_bytes());
    out.extend_from_slice(b"] [Priority: ");
    push_number(out, info.priority);
    out.extend_from_slice(b"] {");
    push_protocol(out, connection.protocol, "PROTO:");
    out.extend_from_slice(b"} ");

    let (mut source, mut destination) = (connection.source, connection.destination);
    if let Some((kind, code)) = connection.icmp {
        (source.1, destination.1) = (kind.into(), code.into());
    }
    for ((address, port), after) in [(source, " -> "), (destination, "\n")] {
        push_address(out, address, connection.version);
        out.push(b':');
        push_number(out, port);
        out.extend_from_slice(after.as_bytes());
    }
}
