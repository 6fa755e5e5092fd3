use crate::parser::Verdict;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SSH,
    names: &["ssh"],
    events: &[],
    fields: &[],
    over_tcp: false,
    over_udp: false,
    probe: |_| Verdict::No,
    open: |_| unimplemented!(),
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};
