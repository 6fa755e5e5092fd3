//! The keys of Kafka and of a fleet.

use minke_kafka::Cluster;

use super::key::keys;

const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];

#[derive(Debug)]
pub struct FleetConfig {
    pub cluster: Cluster,
    pub spool_bytes: u64,
    pub is_member: bool,
    pub interval_seconds: u16,
    pub control_topic: String,
    pub packet_topic: String,
    pub group: String,
    pub replay_seconds: u32,
}

impl Default for FleetConfig {
    fn default() -> Self {
        Self {
            cluster: Cluster::default(),
            spool_bytes: 1 << 30,
            is_member: false,
            interval_seconds: 5,
            control_topic: "minke-fleet".into(),
            packet_topic: "minke-packets".into(),
            group: "minke-workers".into(),
            replay_seconds: 900,
        }
    }
}

keys! { |config, setting|
    "kafka.brokers", "", "The `host:port` of one or more brokers: see [Fleets](fleet.md). `--brokers` overrides it."
        => config.fleet.cluster.brokers = setting.list()?.join(",");
    "kafka.tls.enabled", "`no`", "Whether to use TLS. A broker's name is always checked."
        => config.fleet.cluster.has_tls = setting.flag()?;
    "kafka.tls.ca-file", "", "The authorities to trust, as PEM. Unless set, the system's."
        => (config.fleet.cluster.authorities, config.fleet.cluster.has_tls) = (Some(setting.text()?.into()), true);
    "kafka.tls.cert-file", "", "The sensor's own certificate, if brokers ask for one."
        => (config.fleet.cluster.certificate, config.fleet.cluster.has_tls) = (Some(setting.text()?.into()), true);
    "kafka.tls.key-file", "", "Its key."
        => config.fleet.cluster.key = Some(setting.text()?.into());
    "kafka.sasl.mechanism", "", "`PLAIN`, `SCRAM-SHA-256` or `SCRAM-SHA-512`."
        => config.fleet.cluster.mechanism = Some(setting.choice(&MECHANISMS.map(|name| (name, name)))?);
    "kafka.sasl.username", "", "The user."
        => config.fleet.cluster.user = Some(setting.text()?.into());
    "kafka.sasl.password-file", "", "The file that holds the password, which `--dump-config` thus never shows."
        => config.fleet.cluster.password_file = Some(setting.text()?.into());
    "kafka.spool-size", "`1gb`", "The most that waits on disk for each log."
        => config.fleet.spool_bytes = setting.size()?;
    "fleet.enabled", "`no`", "Whether a live sensor answers `minke fleet watch` and `status`."
        => config.fleet.is_member = setting.flag()?;
    "fleet.interval-seconds", "`5`", "The time over which it turns its counters into rates."
        => config.fleet.interval_seconds = setting.number::<u16>()?.max(1);
    "fleet.control-topic", "`minke-fleet`", "The topic of those two commands."
        => config.fleet.control_topic = setting.text()?.into();
    "fleet.packet-topic", "`minke-packets`", "The topic of `ship` and `work`."
        => config.fleet.packet_topic = setting.text()?.into();
    "fleet.group", "`minke-workers`", "The consumer group of `work`."
        => config.fleet.group = setting.text()?.into();
    "fleet.replay-seconds", "`900`", "The most packet time that a worker replays when it takes over a partition."
        => config.fleet.replay_seconds = setting.number()?;
}
