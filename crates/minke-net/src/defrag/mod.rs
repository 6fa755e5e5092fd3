//! IP fragments to whole datagrams.
//!
//! All that a sender can grow is capped. At a cap, the datagram that has waited longest for its next
//! fragment is given up, so a flood must be sustained to push out traffic that arrives promptly.

mod pieces;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use minke_capture::Timestamp;
use pieces::Pieces;

use crate::checksum::seal_ipv4_header;
use crate::decode::ipv6;
use crate::{Address, Anomaly, Fragment, HostPolicies, IpVersion, Packet};

/// How many finished datagrams keep their buffers for later ones, and up to what size.
const SPARE_COUNT: usize = 8;
const SPARE_MEMORY: usize = 16 * 1024;

/// The limits and policies of a [`Defragmenter`]. The defaults are those that Suricata ships with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefragConfig {
    /// The most bytes that incomplete datagrams may hold (`defrag.memcap`).
    pub memory_cap: usize,
    /// The most incomplete datagrams (`defrag.trackers`).
    pub max_datagrams: usize,
    /// The most fragments in all incomplete datagrams (`defrag.max-frags`).
    pub max_fragments: usize,
    /// How long a datagram waits for its next fragment (`defrag.timeout`).
    pub timeout_seconds: u64,
    /// Whether fragments on different VLANs stay apart (`vlan.use-for-tracking`).
    pub use_vlans: bool,
}

impl Default for DefragConfig {
    fn default() -> Self {
        Self {
            memory_cap: 32 << 20,
            max_datagrams: 65_535,
            max_fragments: 65_535,
            timeout_seconds: 60,
            use_vlans: true,
        }
    }
}

crate::counters! {
    /// What became of the fragments. After [`Defragmenter::finish`], `fragments` is the sum of `reassembled`,
    /// `invalid`, `timed_out`, `evicted` and `unfinished`.
    pub struct DefragCounters {
        /// Fragments seen.
        fragments,
        /// Datagrams completed.
        datagrams,
        /// Fragments that overlapped an earlier one.
        overlaps,
        /// Fragments of completed datagrams.
        reassembled,
        /// Fragments that were empty, cut short by the capture, or too far out for an IP datagram.
        invalid,
        /// Fragments whose datagram timed out.
        timed_out,
        /// Fragments given up to stay within a cap.
        evicted,
        /// Fragments still waiting when the input ended.
        unfinished,
    }
}

impl DefragCounters {
    /// Fragments whose data was never inspected.
    pub const fn never_completed(&self) -> u64 {
        self.invalid + self.timed_out + self.evicted + self.unfinished
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key {
    source: Address,
    destination: Address,
    id: u32,
    vlans: [u16; 3],
    version: IpVersion,
    /// The same for all IPv6 fragments, as RFC 8200 wants.
    protocol: u8,
}

/// When a datagram last grew. The count of fragments breaks ties.
type Age = (Timestamp, u64);

#[derive(Debug, Default)]
struct Datagram {
    /// The IP header of the first fragment with offset zero, ready but for its length.
    header: Vec<u8>,
    pieces: Pieces,
    fragments: usize,
    age: Age,
}

/// Collects fragments until their datagram is whole.
#[derive(Debug)]
pub struct Defragmenter {
    config: DefragConfig,
    policies: HostPolicies,
    /// The standard map's hash is SipHash under a random key, so a sender cannot aim collisions.
    waiting: HashMap<Key, Box<Datagram>>,
    by_age: BTreeMap<Age, Key>,
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spare: Vec<Box<Datagram>>,
    memory: usize,
    fragments: usize,
    counters: DefragCounters,
    last_anomaly: Option<Anomaly>,
}

impl Defragmenter {
    /// A defragmenter that holds nothing.
    pub fn new(config: DefragConfig) -> Self {
        Self {
            config,
            policies: HostPolicies::default(),
            waiting: HashMap::new(),
            by_age: BTreeMap::new(),
            spare: Vec::new(),
            memory: 0,
            fragments: 0,
            counters: DefragCounters::default(),
            last_anomaly: None,
        }
    }

    /// Settles overlaps as `policies` say.
    pub fn with_policies(self, policies: HostPolicies) -> Self {
        Self { policies, ..self }
    }

    /// Takes in a fragment that was decoded from `bytes`. If it completes a datagram, this appends the datagram
    /// to `out`, for [`decode_datagram`](crate::decode_datagram), and returns true. Other packets are ignored.
    pub fn add(
        &mut self,
        time: Timestamp,
        packet: &Packet,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> bool {
        self.last_anomaly = None;
        let Some(fragment) = packet.fragment else { return false };
        self.counters.fragments += 1;
        self.expire(time);

        let (overlap, too_large, data_at) = match packet.version {
            IpVersion::V4 => (Anomaly::Ipv4FragmentOverlap, Anomaly::Ipv4FragmentPacketTooLarge, 0),
            IpVersion::V6 => (
                Anomaly::Ipv6FragmentOverlap,
                Anomaly::Ipv6FragmentPacketTooLarge,
                ipv6::FRAGMENT_HEADER_LENGTH,
            ),
        };
        let data = &packet.body().of(bytes)[data_at..];
        if length_field(
            packet.version,
            packet.network_header.len() + usize::from(fragment.offset) + data.len(),
        )
        .is_none()
        {
            self.last_anomaly = Some(too_large);
        }
        if self.last_anomaly.is_some() || data.is_empty() || packet.is_cut_short() {
            self.counters.invalid += 1;
            return false;
        }

        let key = self.key(packet, fragment);
        let mut datagram = self.remove(&key).or_else(|| self.spare.pop()).unwrap_or_default();
        datagram.fragments += 1;
        datagram.age = (time, self.counters.fragments);
        if fragment.offset == 0 && datagram.header.is_empty() {
            datagram.keep_header(packet, bytes);
        }
        if datagram.pieces.insert(fragment, data, self.policies.of_receiver(packet).fragments) {
            self.counters.overlaps += 1;
            self.last_anomaly = Some(overlap);
        }
        let Some(data_length) = datagram.pieces.whole_length() else {
            self.keep(key, datagram);
            return false;
        };

        // The first fragment's header may be longer than that of the last.
        let length = length_field(packet.version, datagram.header.len() + data_length);
        if let Some(length) = length {
            datagram.write(packet.version, length, data_length, out);
            self.counters.datagrams += 1;
            self.counters.reassembled += datagram.fragments as u64;
        } else {
            self.last_anomaly = Some(too_large);
            self.counters.invalid += datagram.fragments as u64;
        }
        self.recycle(datagram);
        length.is_some()
    }

    /// The fault that the last [`add`](Self::add) found in its fragment.
    pub const fn last_anomaly(&self) -> Option<Anomaly> {
        self.last_anomaly
    }

    /// Gives up the datagrams that have timed out by `now`. [`add`](Self::add) does this too.
    pub fn expire(&mut self, now: Timestamp) {
        let timeout = self.config.timeout_seconds;
        while self
            .by_age
            .first_key_value()
            .is_some_and(|((time, _), _)| time.plus_seconds(timeout) < now)
        {
            self.counters.timed_out += self.give_up_oldest();
        }
    }

    /// Gives up every incomplete datagram, at the end of the input.
    pub fn finish(&mut self) {
        while !self.waiting.is_empty() {
            self.counters.unfinished += self.give_up_oldest();
        }
    }

    /// What has become of the fragments so far.
    pub const fn counters(&self) -> DefragCounters {
        self.counters
    }

    /// The bytes that incomplete datagrams hold.
    pub const fn memory(&self) -> usize {
        self.memory
    }

    fn key(&self, packet: &Packet, fragment: Fragment) -> Key {
        let Packet { source, destination, version, protocol, vlans, .. } = *packet;
        Key {
            source,
            destination,
            id: fragment.id,
            vlans: if self.config.use_vlans { vlans } else { [0; 3] },
            version,
            protocol,
        }
    }

    fn keep(&mut self, key: Key, datagram: Box<Datagram>) {
        self.memory += datagram.memory();
        self.fragments += datagram.pieces.count();
        self.by_age.insert(datagram.age, key);
        self.waiting.insert(key, datagram);
        let DefragConfig { memory_cap, max_datagrams, max_fragments, .. } = self.config;
        while self.memory > memory_cap
            || self.waiting.len() > max_datagrams
            || self.fragments > max_fragments
        {
            self.counters.evicted += self.give_up_oldest();
        }
    }

    fn remove(&mut self, key: &Key) -> Option<Box<Datagram>> {
        let datagram = self.waiting.remove(key)?;
        self.by_age.remove(&datagram.age);
        self.memory -= datagram.memory();
        self.fragments -= datagram.pieces.count();
        Some(datagram)
    }

    /// Returns how many fragments were lost.
    fn give_up_oldest(&mut self) -> u64 {
        let Some(datagram) = self.by_age.pop_first().and_then(|(_, key)| self.remove(&key)) else {
            return 0;
        };
        let fragments = datagram.fragments;
        self.recycle(datagram);
        fragments as u64
    }

    fn recycle(&mut self, mut datagram: Box<Datagram>) {
        if self.spare.len() < SPARE_COUNT && datagram.memory() <= SPARE_MEMORY {
            datagram.header.clear();
            datagram.pieces.clear();
            datagram.fragments = 0;
            self.spare.push(datagram);
        }
    }
}

impl Datagram {
    fn memory(&self) -> usize {
        // Under churn the hash map is three quarters empty and leaves old tables behind. The tree is half empty.
        size_of::<Self>()
            + 7 * size_of::<(Key, Box<Self>)>()
            + 2 * size_of::<(Age, Key)>()
            + self.header.capacity()
            + self.pieces.memory()
    }

    /// Copies the first fragment's header, without the marks of a fragment.
    fn keep_header(&mut self, packet: &Packet, bytes: &[u8]) {
        let header = packet.network_header.of(bytes);
        self.header.extend_from_slice(header);
        match packet.version {
            IpVersion::V4 => self.header[6] &= 0xc0,
            IpVersion::V6 => {
                // What named the fragment header now names what the fragment header named.
                let last_extension = ipv6::extensions(header).last();
                let at = last_extension
                    .map_or(ipv6::NEXT_HEADER_AT, |(_, extension)| header.len() - extension.len());
                self.header[at] = packet.body().of(bytes)[0];
            }
        }
    }

    fn write(
        &mut self,
        version: IpVersion,
        length_field: u16,
        data_length: usize,
        out: &mut Vec<u8>,
    ) {
        match version {
            IpVersion::V4 => {
                self.header[2..4].copy_from_slice(&length_field.to_be_bytes());
                seal_ipv4_header(&mut self.header);
            }
            IpVersion::V6 => self.header[4..6].copy_from_slice(&length_field.to_be_bytes()),
        }
        out.extend_from_slice(&self.header);
        self.pieces.write(data_length, out);
    }
}

/// What the header of a datagram of `length` bytes gives as its length, if that fits.
fn length_field(version: IpVersion, length: usize) -> Option<u16> {
    u16::try_from(if version == IpVersion::V4 { length } else { length - ipv6::HEADER_LENGTH }).ok()
}
