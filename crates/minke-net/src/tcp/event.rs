//! What can be odd about a segment, under the names that `stream-event` gives it.

use std::fmt;

macro_rules! stream_events {
    ($($event:ident = $name:literal,)*) => {
        /// One oddity of a TCP segment, given the state of its connection.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum StreamEvent {
            $(#[doc = concat!("`", $name, "`.")] $event,)*
        }

        impl StreamEvent {
            /// Every event that minke raises.
            pub const ALL: &[Self] = &[$(Self::$event,)*];

            /// Its name in rules, without `stream.` in front.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$event => $name,)*
                }
            }
        }
    };
}

stream_events! {
    FinWithoutSession = "fin_but_no_session",
    ResetWithoutSession = "rst_but_no_session",
    HandshakeOneSidedWrongSequence = "3whs_async_wrong_seq",
    HandshakeWrongAck = "3whs_right_seq_wrong_ack_evasion",
    HandshakeWrongSequence = "3whs_wrong_seq_wrong_ack",
    HandshakeSynAckFromClient = "3whs_synack_in_wrong_direction",
    HandshakeSynAckWrongAck = "3whs_synack_with_wrong_ack",
    HandshakeFastOpenDataIgnored = "3whs_synack_tfo_data_ignored",
    HandshakeSecondSynAckFromClient = "3whs_synack_toserver_on_syn_recv",
    HandshakeSecondSynAckOtherAck = "3whs_synack_resend_with_different_ack",
    HandshakeSynAckFlood = "3whs_synack_flood",
    HandshakeSynFlood = "3whs_syn_flood",
    HandshakeLateSynOtherSequence = "3whs_syn_resend_diff_seq_on_syn_recv",
    HandshakeLateSynFromServer = "3whs_syn_toclient_on_syn_recv",
    SplitSynAckWrongAck = "4whs_synack_with_wrong_ack",
    SplitSynAckWrongSequence = "4whs_synack_with_wrong_syn",
    SplitWrongSequence = "4whs_wrong_seq",
    SplitInvalidAck = "4whs_invalid_ack",
    EstablishedOutOfWindow = "est_packet_out_of_window",
    EstablishedBeforeLastAck = "est_pkt_before_last_ack",
    EstablishedInvalidAck = "est_invalid_ack",
    EstablishedSynAck = "est_synack_resend",
    EstablishedSynAckOtherAck = "est_synack_resend_with_different_ack",
    EstablishedSynAckOtherSequence = "est_synack_resend_with_diff_seq",
    EstablishedSynAckFromClient = "est_synack_toserver",
    EstablishedSyn = "est_syn_resend",
    EstablishedSynOtherSequence = "est_syn_resend_diff_seq",
    EstablishedSynFromServer = "est_syn_toclient",
    FinInvalidAck = "fin_invalid_ack",
    FinOutOfWindow = "fin_out_of_window",
    FinWithSyn = "fin_syn",
    FinWait1AckWrongSequence = "fin1_ack_wrong_seq",
    FinWait1FinWrongSequence = "fin1_fin_wrong_seq",
    FinWait1InvalidAck = "fin1_invalid_ack",
    FinWait2AckWrongSequence = "fin2_ack_wrong_seq",
    FinWait2FinWrongSequence = "fin2_fin_wrong_seq",
    FinWait2InvalidAck = "fin2_invalid_ack",
    CloseWaitAckOutOfWindow = "closewait_ack_out_of_window",
    CloseWaitFinOutOfWindow = "closewait_fin_out_of_window",
    CloseWaitBeforeLastAck = "closewait_pkt_before_last_ack",
    CloseWaitInvalidAck = "closewait_invalid_ack",
    LastAckWrongSequence = "lastack_ack_wrong_seq",
    LastAckInvalidAck = "lastack_invalid_ack",
    TimeWaitWrongSequence = "timewait_ack_wrong_seq",
    TimeWaitInvalidAck = "timewait_invalid_ack",
    SynDuringShutdown = "shutdown_syn_resend",
    ResetInvalidAck = "rst_invalid_ack",
    ResetWithData = "rst_with_data",
    SuspectedResetInjection = "suspected_rst_inject",
    InvalidAck = "pkt_invalid_ack",
    BrokenAck = "pkt_broken_ack",
    InvalidTimestamp = "pkt_invalid_timestamp",
    BadWindowUpdate = "pkt_bad_window_update",
    Retransmission = "pkt_retransmission",
    SpuriousRetransmission = "pkt_spurious_retransmission",
    BeforeStreamStart = "reassembly_segment_before_base_seq",
    Gap = "reassembly_seq_gap",
    OverlapWithDifferentData = "reassembly_overlap_different_data",
    DepthReached = "reassembly_depth_reached",
}

const _: () = assert!(StreamEvent::ALL.len() <= u64::BITS as usize);

impl StreamEvent {
    /// The event that has this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|event| event.name() == name)
    }
}

/// A set of events.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct StreamEvents(u64);

impl StreamEvents {
    /// Whether nothing is odd.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it holds `event`.
    pub const fn contains(self, event: StreamEvent) -> bool {
        self.0 >> event as u32 & 1 != 0
    }

    /// Its events, in the order of [`StreamEvent::ALL`].
    pub fn iter(self) -> impl Iterator<Item = StreamEvent> {
        StreamEvent::ALL.iter().copied().filter(move |&event| self.contains(event))
    }

    /// Adds `event`.
    pub const fn insert(&mut self, event: StreamEvent) {
        self.insert_if(true, event);
    }

    pub(super) const fn insert_if(&mut self, found: bool, event: StreamEvent) {
        self.0 |= (found as u64) << event as u32;
    }
}

impl fmt::Debug for StreamEvents {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter().map(StreamEvent::name)).finish()
    }
}
