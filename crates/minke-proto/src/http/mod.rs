//! HTTP/0.9 to 1.1, read as tolerantly as the servers and browsers that it must keep up with.

mod best_fit;
mod body;
mod chunks;
mod codings;
mod disposition;
mod exchanges;
pub(crate) mod fields;
mod frames;
mod gathered;
mod head;
mod head_reader;
mod headers;
mod host;
mod multipart;
mod names;
mod opening;
mod parser;
mod range;
mod record;
mod snort;
mod uri;

pub(crate) use body::Body;
pub(crate) use codings::Codings;
pub(crate) use gathered::{Files, Gathered};
pub(crate) use headers::Header;
pub(crate) use host::Authority;
pub(crate) use names::Name;
pub(crate) use range::{Assembly, ContentRange};
pub use snort::normalize_as_snort;
pub(crate) use snort::set_query_parameters;
pub(crate) use uri::normalize as normalize_uri;

use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::HTTP,
    names: &["http", "http1"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: opening::probe,
    open: |opening| Box::new(parser::HttpParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};

/// The field whose prefilter serves `field` too. Those of a body mostly have the same bytes.
pub fn stand_in(field: minke_rules::FieldId) -> minke_rules::FieldId {
    let is_body = [fields::REQUEST_BODY, fields::RESPONSE_BODY, fields::ANY_BODY].contains(&field);
    if is_body { crate::file::DATA } else { field }
}
