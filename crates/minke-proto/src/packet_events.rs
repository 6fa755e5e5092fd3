//! All that can be wrong with one packet, from its headers up to the recognition of its protocol.

use minke_net::{Anomalies, Anomaly, StreamEvent, StreamEvents};

/// Something odd about how a flow's protocol was recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecognitionEvent {
    Mismatch,
    WrongDirection,
    OnlyOneDirection,
    Skipped,
    NoTlsAfterStartTls,
    UnexpectedProtocol,
}

/// In the order of [`RecognitionEvent`].
const RECOGNITION_EVENTS: &[&str] = &[
    "applayer_mismatch_protocol_both_directions",
    "applayer_wrong_direction_first_data",
    "applayer_detect_protocol_only_one_direction",
    "applayer_proto_detection_skipped",
    "applayer_no_tls_after_starttls",
    "applayer_unexpected_protocol",
];

/// A set of the oddities that recognition finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecognitionEvents(u8);

impl RecognitionEvents {
    pub(crate) fn insert(&mut self, event: RecognitionEvent) {
        self.0 |= 1 << event as u8;
    }
}

/// The events of one packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct PacketEvents {
    /// The faults in its headers.
    pub decoder: Anomalies,
    /// The ways in which it does not fit its connection.
    pub stream: StreamEvents,
    /// What it showed about its flow's protocol.
    pub recognition: RecognitionEvents,
}

impl PacketEvents {
    /// The name of each event. Rules refer to one by its place here.
    pub fn names() -> impl Iterator<Item = String> {
        let decoder = Anomaly::ALL.iter().map(|event| format!("decoder.{}", event.name()));
        let stream = StreamEvent::ALL.iter().map(|event| format!("stream.{}", event.name()));
        decoder.chain(stream).chain(RECOGNITION_EVENTS.iter().map(|&name| name.to_owned()))
    }

    /// Whether there are none.
    pub const fn is_empty(&self) -> bool {
        self.decoder.is_empty() && self.stream.is_empty() && self.recognition.0 == 0
    }

    /// Whether it holds the event at this place in [`Self::names`].
    pub fn contains(&self, index: u16) -> bool {
        let index = usize::from(index);
        let Some(later) = index.checked_sub(Anomaly::ALL.len()) else {
            return self.decoder.contains(Anomaly::ALL[index]);
        };
        match later.checked_sub(StreamEvent::ALL.len()) {
            None => self.stream.contains(StreamEvent::ALL[later]),
            Some(bit) => self.recognition.0 >> bit & 1 != 0,
        }
    }
}
