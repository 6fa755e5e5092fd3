mod fields;

use crate::parser::Verdict;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::TLS,
    names: &["tls", "ssl"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    one_sided: false,
    probe: |_| Verdict::No,
    open: |_| unreachable!("the probe accepts nothing"),
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};
