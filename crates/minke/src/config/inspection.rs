//! The keys that decide how traffic is followed and parsed.

use std::net::IpAddr;
use std::num::NonZeroUsize;

use minke_engine::{Checksums, Scheduler};
use minke_net::{HostPolicies, OverlapPolicy};
use minke_proto::ProtoConfig;

use super::key::keys;
use super::tree::ConfigError;
use super::value::{Setting, parse_flag};

/// What a flow counts for against `flow.memcap`: its record, what parsers and rules keep in it, and its share of the table.
const BYTES_FOR_A_FLOW: u64 = 600;

const MOST_THREADS: usize = 256;
const LARGEST_BATCH: usize = 4096;

/// The number of threads that each stands for.
const RUNMODES: &[(&str, Option<NonZeroUsize>)] =
    &[("single", Some(NonZeroUsize::MIN)), ("autofp", None), ("workers", None)];

const SCHEDULERS: &[(&str, Scheduler)] =
    &[("hash", Scheduler::Hash), ("flow", Scheduler::Flow), ("optimistic", Scheduler::Optimistic)];

fn count_up_to(most: usize, setting: &Setting) -> Result<NonZeroUsize, ConfigError> {
    setting.within(1..=most).map(|count| NonZeroUsize::new(count).unwrap_or(NonZeroUsize::MIN))
}

fn parse_checksums(text: &str) -> Option<Checksums> {
    match parse_flag(text) {
        Some(true) => Some(Checksums::Enforce),
        Some(false) => Some(Checksums::Ignore),
        None => (text == "auto").then_some(Checksums::Count),
    }
}

/// Suricata reads a cap of 0 as no cap.
fn memory_cap(setting: &Setting) -> Result<usize, ConfigError> {
    setting.size().map(|bytes| if bytes == 0 { usize::MAX } else { bytes })
}

/// A protocol that minke does not know leaves its key unread, and so listed as ignored.
fn switch_protocol(protocols: &mut ProtoConfig, setting: &Setting) -> Result<(), ConfigError> {
    if let Some(protocol) = minke_proto::protocol_named(setting.path[2]) {
        let parse = |text: &str| parse_flag(text).or((text == "detection-only").then_some(true));
        if !setting.parsed("yes, no or detection-only", parse)? {
            protocols.enabled.remove(protocol.id);
        }
    }
    Ok(())
}

/// Suricata switches DNS for each transport. minke can do so only for both together.
fn switch_dns(protocols: &mut ProtoConfig, dns: &Setting) -> Result<(), ConfigError> {
    let switches = [dns.below("tcp.enabled"), dns.below("udp.enabled")].concat();
    match switches.iter().map(Setting::flag).collect::<Result<Vec<_>, _>>()?[..] {
        [false, false] => protocols.enabled.remove(minke_proto::ids::DNS),
        ref flags if flags.contains(&false) => {
            return Err(dns.error("must be enabled on both `tcp` and `udp`, or on neither"));
        }
        _ => {}
    }
    Ok(())
}

/// An entry may list several networks, with commas between them.
fn add_hosts(policies: &mut HostPolicies, entry: &Setting) -> Result<(), ConfigError> {
    let named =
        OverlapPolicy::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(entry.name()));
    let Some(&(_, policy)) = named else {
        let names = Vec::from_iter(OverlapPolicy::NAMED.iter().map(|&(name, _)| name));
        return Err(entry.error(&format!("is not one of {}", names.join(", "))));
    };
    for text in entry.list()?.into_iter().flat_map(|item| item.split(',')).map(str::trim) {
        let problem =
            || entry.error(&format!("takes networks such as 10.0.0.0/8, not `{text:.80}`"));
        let (address, prefix) = parse_network(text).ok_or_else(problem)?;
        policies.set(address, prefix, policy);
    }
    Ok(())
}

fn parse_network(text: &str) -> Option<(IpAddr, u32)> {
    let (address, prefix) =
        text.split_once('/').map_or((text, None), |(address, prefix)| (address, Some(prefix)));
    let address: IpAddr = address.parse().ok()?;
    let bits = if address.is_ipv4() { 32 } else { 128 };
    Some((
        address,
        prefix.map_or(Some(bits), |prefix| prefix.parse().ok().filter(|&prefix| prefix <= bits))?,
    ))
}

keys! { |config, setting|
    "runmode", "`autofp`",
        "`single` for one thread; `autofp` or `workers` for one on each CPU. `--runmode` overrides it."
        => config.engine.threading.threads = setting.choice(RUNMODES)?;
    "threading.threads", "", "The number of threads, whatever the `runmode`. `--threads` overrides it."
        => config.engine.threading.threads = Some(count_up_to(MOST_THREADS, setting)?);
    "threading.scheduler", "`optimistic`",
        "`hash`, `flow` or `optimistic`: see [Threads](threads.md). `--scheduler` overrides it."
        => config.engine.threading.scheduler = setting.choice(SCHEDULERS)?;
    "threading.batch-size", "`256`", "The most frames that a thread takes through each stage together."
        => config.engine.threading.batch_size = count_up_to(LARGEST_BATCH, setting)?;
    "threading.set-cpu-affinity", "",
        "Whether each thread stays on one CPU. Unless set, they do when there is one for every CPU."
        => config.engine.threading.pinned = Some(setting.flag()?);

    "stream.checksum-validation", "`yes`", "With `no`, checksums are not checked, unless `-k all`."
        => if !setting.flag()? { config.engine.checksums = Checksums::Ignore; };
    "pcap-file.checksum-checks", "`auto`",
        "`auto` counts bad checksums and inspects the packets; `yes` is `-k all`; `no` is `-k none`."
        => match setting.parsed("yes, no or auto", parse_checksums)? {
            Checksums::Count => {}
            chosen => config.engine.checksums = chosen,
        };

    "stream.midstream", "`no`", "Follows connections whose handshake was not seen."
        => config.engine.stream.midstream = setting.flag()?;
    "stream.async-oneside", "`no`", "Follows connections of which only one side is seen."
        => config.engine.stream.async_oneside = setting.flag()?;
    "stream.reassembly.depth", "`1mb`", "How much of each stream is reassembled; 0 for all."
        => config.engine.stream.depth = setting.size()?;
    "stream.reassembly.memcap", "`256mb`",
        "The memory for segments that wait behind holes; 0 for no cap."
        => config.engine.stream.memory_cap = memory_cap(setting)?;
    "stream.reassembly.stream-memcap", "`2mb`", "The same for one direction of one connection."
        => config.engine.stream.stream_memory_cap = memory_cap(setting)?;

    "flow.memcap", "`300mb`",
        "Caps the number of live flows, at one for each 600 bytes; 0 for no cap."
        => config.engine.flow.max_flows =
            (memory_cap(setting)? as u64 / BYTES_FOR_A_FLOW).clamp(1, 1 << 31) as u32;
    "vlan.use-for-tracking", "`yes`", "Whether VLAN ids tell flows and fragments apart."
        => (config.engine.flow.use_vlans, config.engine.defrag.use_vlans) = [setting.flag()?; 2].into();
    "flow-timeouts.tcp.new", "`60`",
        "Seconds of silence that end a TCP flow before its handshake is done."
        => config.engine.flow.tcp.new = setting.number()?;
    "flow-timeouts.tcp.established", "`600`", "The same after the handshake."
        => config.engine.flow.tcp.established = setting.number()?;
    "flow-timeouts.tcp.closed", "`60`", "The same once it is closed."
        => config.engine.flow.tcp.closed = setting.number()?;
    "flow-timeouts.udp.new", "`30`", "The same for a UDP flow with no answer."
        => config.engine.flow.udp.new = setting.number()?;
    "flow-timeouts.udp.established", "`300`", "The same once it was answered."
        => config.engine.flow.udp.established = setting.number()?;
    "flow-timeouts.icmp.new", "`30`", "The same for an ICMP flow with no answer."
        => config.engine.flow.icmp.new = setting.number()?;
    "flow-timeouts.icmp.established", "`300`", "The same once it was answered."
        => config.engine.flow.icmp.established = setting.number()?;
    "flow-timeouts.default.new", "`30`", "The same for any other flow with no answer."
        => config.engine.flow.other.new = setting.number()?;
    "flow-timeouts.default.established", "`300`", "The same once it was answered."
        => config.engine.flow.other.established = setting.number()?;

    "defrag.memcap", "`32mb`", "The memory for fragments of incomplete datagrams; 0 for no cap."
        => config.engine.defrag.memory_cap = memory_cap(setting)?;
    "defrag.trackers", "`65535`", "The most incomplete datagrams."
        => config.engine.defrag.max_datagrams = setting.number()?;
    "defrag.max-frags", "`65535`", "The most fragments in all of them."
        => config.engine.defrag.max_fragments = setting.number()?;
    "defrag.timeout", "`60`", "Seconds that a datagram waits for its next fragment."
        => config.engine.defrag.timeout_seconds = setting.number()?;
    "host-os-policy.*", "",
        "The networks whose hosts settle [overlaps](flows.md#overlaps) as this system does."
        => add_hosts(&mut config.engine.host_policies, setting)?;
    "decoder.max-layers", "`16`", "The most packets that are unwrapped from one frame, itself included."
        => config.engine.frames.layers = setting.within(1..=255)?;
    "pcap-file.max-record-size", "`4mb`", "The longest record in a capture file."
        => config.engine.frames.record_bytes = setting.within(1 << 10..=256 << 20)?;

    "app-layer.max-tx", "", "How many transactions of a flow may await replies. Each protocol has its own default."
        => config.engine.protocols.transaction_limit = Some(setting.within(4..=1 << 16)?);
    "app-layer.file-limit", "`1mb`", "How much is inspected of a file that another protocol than HTTP carries."
        => config.engine.protocols.file_limit = setting.within(1 << 10..=1 << 30)?;
    "app-layer.protocols.http.head-limit", "`256kb`", "The most that is kept of the headers of one HTTP message."
        => config.engine.protocols.head_limit = setting.within(1 << 10..=64 << 20)?;
    "app-layer.protocols.*.enabled", "`yes`",
        "Whether a protocol is recognised and parsed. `detection-only` counts as `yes`."
        => switch_protocol(&mut config.engine.protocols, setting)?;
    "app-layer.protocols.dns", "",
        "Its `tcp.enabled` and `udp.enabled` do the same for DNS, and must agree."
        => switch_dns(&mut config.engine.protocols, setting)?;
    "app-layer.protocols.http.memcap", "`1gb`",
        "The memory for unfinished messages and transactions, of all protocols together; 0 for no cap."
        => config.engine.protocols.memory_limit = memory_cap(setting)?;
    "app-layer.protocols.http.libhtp.default-config.request-body-limit", "`100kb`",
        "How much of a request's body is inspected; 0 for all."
        => config.engine.protocols.request_body_limit = setting.size()?;
    "app-layer.protocols.http.libhtp.default-config.response-body-limit", "`100kb`",
        "The same for a response."
        => config.engine.protocols.response_body_limit = setting.size()?;
    "app-layer.protocols.http.libhtp.default-config.response-body-decompress-layer-limit", "`2`",
        "How many content codings are undone on one body."
        => config.engine.protocols.decompress_layer_limit = setting.number()?;
    "app-layer.protocols.http.libhtp.default-config.double-decode-path", "`no`",
        "Percent-decodes a URI's path twice."
        => config.engine.protocols.double_decode_path = setting.flag()?;
    "app-layer.protocols.http.libhtp.default-config.double-decode-query", "`no`",
        "Percent-decodes a URI's query twice."
        => config.engine.protocols.double_decode_query = setting.flag()?;
}
