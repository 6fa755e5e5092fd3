use minke_net::Direction;
use minke_rules::ProtocolId;

use crate::parser::{Opening, Parser, Sample, Transport, Verdict};
use crate::{Field, Record, Transaction};

/// Writes a protocol's own top-level keys of one log record.
pub type Describe<'a> = &'a dyn Fn(&mut dyn Record);

/// Takes log records: for each its event type, its direction and its content.
pub(crate) type RecordSink<'a> = &'a mut dyn FnMut(&'static str, Direction, Describe<'_>);

/// All that minke knows of an application protocol.
#[derive(Clone, Copy, Debug)]
pub struct Protocol {
    /// Its id.
    pub id: ProtocolId,
    /// Its name, then other names that cover it, as `http` covers `http2`.
    pub names: &'static [&'static str],
    /// The anomalies that its parser reports, without the protocol's name in front.
    pub events: &'static [&'static str],
    /// The fields that its parser fills, those shared with other protocols included.
    pub fields: &'static [Field],
    /// Whether it is recognised on TCP.
    pub over_tcp: bool,
    /// Whether it is recognised on UDP.
    pub over_udp: bool,
    pub(crate) probe: fn(&Sample<'_>) -> Verdict,
    pub(crate) open: fn(Opening) -> Box<dyn Parser>,
    pub(crate) records: fn(&Transaction, RecordSink<'_>),
    pub(crate) describe_for_alert: fn(&Transaction, Direction, &mut dyn Record),
}

impl Protocol {
    pub(crate) fn runs_over(&self, transport: Transport) -> bool {
        match transport {
            Transport::Stream => self.over_tcp,
            Transport::Datagram => self.over_udp,
        }
    }
}

/// Declares a protocol's anomalies: an enum `Event`, and `EVENTS` with their names in rules.
macro_rules! events {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Event {
            $($variant),*
        }

        impl From<Event> for u16 {
            fn from(event: Event) -> u16 {
                event as u16
            }
        }

        pub(crate) const EVENTS: &[&str] = &[$($name),*];
    };
}
pub(crate) use events;
