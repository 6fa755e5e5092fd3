//! Settings of the flow table.

use minke_capture::Timestamp;

use super::FlowState;

/// How many seconds a flow may be silent in each state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// Until it is established.
    pub new: u32,
    /// Once it is established.
    pub established: u32,
    /// Once it is closed, which only TCP can be.
    pub closed: u32,
}

/// Settings of a [`FlowTable`](super::FlowTable). The time-outs default to Suricata's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowConfig {
    /// `flow-timeouts.tcp`.
    pub tcp: Timeouts,
    /// `flow-timeouts.udp`.
    pub udp: Timeouts,
    /// `flow-timeouts.icmp`.
    pub icmp: Timeouts,
    /// `flow-timeouts.default`.
    pub other: Timeouts,
    /// How many flows may be live at once.
    pub max_flows: u32,
    /// `vlan.use-for-tracking`: whether VLAN ids tell flows apart.
    pub use_vlans: bool,
    /// Whether a SYN-ACK that starts a flow makes its receiver the client. To agree with Suricata,
    /// set it when `stream.midstream` or `stream.async-oneside` is on.
    pub syn_ack_names_client: bool,
}

impl Default for FlowConfig {
    fn default() -> Self {
        let usual = Timeouts { new: 30, established: 300, closed: 0 };
        Self {
            tcp: Timeouts { new: 60, established: 600, closed: 60 },
            udp: usual,
            icmp: usual,
            other: usual,
            max_flows: 1 << 19,
            use_vlans: true,
            syn_ack_names_client: false,
        }
    }
}

/// Which of the time-outs apply to a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Tcp,
    Udp,
    Icmp,
    Other,
}

/// The flows that share one time-out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Class {
    pub family: Family,
    pub state: FlowState,
}

impl Class {
    pub const COUNT: usize = 12;

    pub fn all() -> impl Iterator<Item = Self> {
        [Family::Tcp, Family::Udp, Family::Icmp, Family::Other].into_iter().flat_map(|family| {
            [FlowState::New, FlowState::Established, FlowState::Closed]
                .map(|state| Self { family, state })
        })
    }

    /// A number below [`Self::COUNT`].
    pub fn number(self) -> usize {
        self.family as usize * 3 + self.state as usize
    }

    /// The second under which a flow that is active at `time` is queued. It is rounded up, by at most a
    /// thirty-second of the time-out, so that a busy flow seldom has to move.
    #[inline]
    pub fn filing_second(self, config: &FlowConfig, time: Timestamp) -> u64 {
        time.seconds()
            | (self.timeout(config) / 64).checked_ilog2().map_or(0, |bits| (2 << bits) - 1)
    }

    #[inline]
    pub fn timeout(self, config: &FlowConfig) -> u64 {
        let timeouts = match self.family {
            Family::Tcp => &config.tcp,
            Family::Udp => &config.udp,
            Family::Icmp => &config.icmp,
            Family::Other => &config.other,
        };
        u64::from(match self.state {
            FlowState::New => timeouts.new,
            FlowState::Established => timeouts.established,
            FlowState::Closed => timeouts.closed,
        })
    }
}
