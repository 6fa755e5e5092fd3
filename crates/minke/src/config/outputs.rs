//! The `outputs` section: Suricata's list of logs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use minke_output::{AlertFields, EveConfig, LogFile, OutputConfig};

use super::Configuration;
use super::key::keys;
use super::tree::{ConfigError, Node};
use super::value::Setting;
use super::{destination, yaml};

/// Gives `root` the logs of `-l`. They are keys like any other, in the order of Suricata's own
/// file, so that `--set outputs.1.eve-log.types.0.alert.payload=yes` means the same to both.
pub fn add_default_logs(root: &mut Node) -> Result<(), ConfigError> {
    let protocols: Vec<_> = minke_proto::protocols().iter().map(|known| known.names[0]).collect();
    let protocols = protocols.join(", ");
    let text = format!(
        "outputs:
           - fast: {{enabled: yes}}
           - eve-log:
               community-id: yes
               types: [alert: {{tagged-packets: yes}}, anomaly, {protocols}, files, flow, stats, talkers]"
    );
    yaml::read_text(root, "the default outputs", &text)
}

/// The logs that the keys describe, by their place in the list.
#[derive(Debug, Default)]
pub struct Logs {
    fast: BTreeMap<String, LogFile>,
    eve: BTreeMap<String, EveConfig>,
    pub sensor_name: Option<String>,
    no_stats: bool,
    packets: Option<LogFile>,
    file_store: Option<PathBuf>,
    certificate_store: Option<PathBuf>,
}

impl Logs {
    /// The logs, with relative paths taken to be in `folder`.
    pub fn in_folder(&self, folder: &Path) -> OutputConfig {
        let placed = |file: LogFile| LogFile { path: folder.join(file.path), ..file };
        let eve = self.eve.values().cloned().map(|eve| EveConfig {
            file: placed(eve.file),
            sensor_name: self.sensor_name.clone(),
            stats: eve.stats && !self.no_stats,
            ..eve
        });
        let fast = self.fast.values().cloned().map(placed).collect();
        let [file_store, certificate_store] = [&self.file_store, &self.certificate_store]
            .map(|store| store.as_ref().map(|name| folder.join(name)));
        let packets = self.packets.clone().map(placed);
        OutputConfig {
            eve: eve.collect(),
            fast,
            packets,
            terminal: false,
            recent: false,
            file_store,
            certificate_store,
        }
    }

    fn fast(&mut self, setting: &Setting) -> &mut LogFile {
        self.fast.entry(setting.path[1].to_owned()).or_insert_with(|| LogFile::at("fast.log"))
    }

    fn eve(&mut self, setting: &Setting) -> &mut EveConfig {
        let empty = || EveConfig::empty(LogFile::at("eve.json"));
        self.eve.entry(setting.path[1].to_owned()).or_insert_with(empty)
    }

    fn alerts(&mut self, setting: &Setting) -> &mut AlertFields {
        self.eve(setting).alerts.get_or_insert_default()
    }

    /// An item of `types` is a name, or a name with options below it.
    fn add_record_type(&mut self, item: &Setting) -> Result<(), ConfigError> {
        let eve = self.eve(item);
        let children = item.children();
        let (name, node) = match (children.first(), &item.node.value) {
            (Some(child), _) => (child.name(), child.node),
            (None, name) => (name.as_deref().unwrap_or_default(), item.node),
        };
        match (name, minke_proto::protocol_named(name)) {
            _ if node.is_switched_off() => {}
            ("alert", _) => eve.alerts = Some(AlertFields::default()),
            ("anomaly", _) => eve.anomalies = true,
            ("files", _) => eve.files = true,
            ("flow", _) => eve.flows = true,
            ("stats", _) => eve.stats = true,
            ("talkers", _) => eve.talkers = true,
            (_, Some(protocol)) => eve.protocols.push(protocol.id),
            _ => return Ok(()),
        }
        // `--set` can leave an item with both a name and options.
        item.node.honoured.set(true);
        node.honoured.set(true);
        let switch = item.below(&format!("{name}.enabled"));
        switch.iter().try_for_each(|enabled| enabled.flag().map(drop))
    }
}

/// Makes parsers fill a field that no rule may read.
fn force(config: &mut Configuration, keyword: &str) {
    config.engine.forced_fields.extend(minke_proto::field_named(keyword).map(|field| field.id));
}

fn force_digests(config: &mut Configuration, setting: &Setting) -> Result<(), ConfigError> {
    for name in setting.list()? {
        if !matches!(name, "md5" | "sha1" | "sha256") {
            return Err(setting.error("takes md5, sha1 and sha256"));
        }
        force(config, &format!("file{name}"));
    }
    Ok(())
}

keys! { |config, setting|
    "default-log-dir", "`.`", "The folder of logs. `-l` overrides it."
        => config.log_folder = setting.text()?.into();
    "sensor-name", "", "The `host` field of EVE records."
        => config.logs.sensor_name = Some(setting.text()?.to_owned());
    "stats.enabled", "`yes`", "With `no`, no log gets a `stats` record."
        => config.logs.no_stats = !setting.flag()?;

    "outputs.*.fast.enabled", "`yes`", "Whether to write this log of one line for each alert."
        => if setting.flag()? { config.logs.fast(setting); };
    "outputs.*.fast.filename", "`fast.log`", "Its path, absolute or within the folder of logs."
        => config.logs.fast(setting).path = setting.text()?.into();
    "outputs.*.fast.append", "`yes`", "With `no`, the file is emptied first."
        => config.logs.fast(setting).append = setting.flag()?;
    "outputs.*.fast", "", "Its `filetype`, `rotate-size` and `rotate-keep`: see [Destinations](output.md#destinations)."
        => if !setting.node.is_switched_off() { destination::choose(config.logs.fast(setting), setting)?; };
    "outputs.*.pcap-log", "", "With `conditional: alerts`, [the packets of alerts](output.md#packets-of-alerts)."
        => config.logs.packets = destination::of_packets(setting)?.or(config.logs.packets.take());

    "outputs.*.file-store.enabled", "`no`", "Keeps the files that `filestore` selects, each under its SHA-256."
        => if setting.flag()? {
            config.logs.file_store = Some("filestore".into());
            force(config, "file.data");
        };
    "outputs.*.file-store.dir", "`filestore`", "Their folder, absolute or within the folder of logs."
        => config.logs.file_store = config.logs.file_store.take().and(Some(setting.text()?.into()));
    "outputs.*.tls-store.enabled", "`no`", "Keeps the chains that `tls.store` selects, as PEM."
        => if setting.flag()? { config.logs.certificate_store = Some("certs".into()); };
    "outputs.*.tls-store.certs-log-dir", "`certs`", "Their folder."
        => config.logs.certificate_store = config.logs.certificate_store.take().and(Some(setting.text()?.into()));

    "outputs.*.eve-log.enabled", "`yes`", "Whether to write this EVE log. There may be several."
        => if setting.flag()? { config.logs.eve(setting); };
    "outputs.*.eve-log.filename", "`eve.json`", "Its path, absolute or within the folder of logs."
        => config.logs.eve(setting).file.path = setting.text()?.into();
    "outputs.*.eve-log.append", "`yes`", "With `no`, the file is emptied first."
        => config.logs.eve(setting).file.append = setting.flag()?;
    "outputs.*.eve-log.community-id", "`no`", "Whether records carry `community_id`."
        => config.logs.eve(setting).community_id_seed = setting.flag()?.then_some(0);
    "outputs.*.eve-log.community-id-seed", "`0`", "The seed of that hash."
        => {
            let (seed, eve) = (setting.number()?, config.logs.eve(setting));
            eve.community_id_seed = eve.community_id_seed.and(Some(seed));
        };
    "outputs.*.eve-log.types.*", "", "A kind of record: `alert`, `anomaly`, `files`, `flow`, `stats`, `talkers` or a protocol."
        => config.logs.add_record_type(setting)?;
    "outputs.*.eve-log", "", "Its `filetype`, `rotate-size` and `rotate-keep`, as for `fast`; or `filetype: kafka` and a `topic`."
        => if !setting.node.is_switched_off() { destination::choose_for_eve(&mut config.logs.eve(setting).file, setting)?; };
    "outputs.*.eve-log.types.*.*.extended", "`yes`", "Protocol records are always extended."
        => if minke_proto::protocol_named(setting.path[5]).is_some() {
            setting.node.honoured.set(setting.flag()?);
        };
    "outputs.*.eve-log.types.*.files.force-magic", "`no`", "Gives every file its type, even if no rule asks."
        => if setting.flag()? { force(config, "file.magic"); };
    "outputs.*.eve-log.types.*.files.force-hash", "", "The digests that every file gets: `md5`, `sha1`, `sha256`."
        => force_digests(config, setting)?;
    "outputs.*.eve-log.types.*.alert.payload", "`no`", "Adds the inspected bytes in base64."
        => config.logs.alerts(setting).payload = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.payload-printable", "`no`", "Adds them as text."
        => config.logs.alerts(setting).payload_printable = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.payload-buffer-size", "`4kb`",
        "The most of a stream that is added."
        => config.logs.alerts(setting).payload_limit = setting.size()?;
    "outputs.*.eve-log.types.*.alert.packet", "`no`", "Adds the frame in base64."
        => config.logs.alerts(setting).packet = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.tagged-packets", "`no`",
        "Logs the packets that a rule's `tag` selects."
        => config.logs.eve(setting).tagged_packets = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.metadata", "`yes`", "Sets the next three keys at once."
        => if setting.node.value.is_some() {
            let (wanted, alerts) = (setting.flag()?, config.logs.alerts(setting));
            (alerts.transaction, alerts.flow, alerts.rule_metadata) = (wanted, wanted, wanted);
        };
    "outputs.*.eve-log.types.*.alert.metadata.app-layer", "`yes`",
        "Adds the transaction that matched."
        => config.logs.alerts(setting).transaction = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.metadata.flow", "`yes`", "Adds the flow's counters."
        => config.logs.alerts(setting).flow = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.metadata.rule.metadata", "`yes`", "Adds the rule's `metadata`."
        => config.logs.alerts(setting).rule_metadata = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.metadata.rule.raw", "`no`", "Adds the rule as written."
        => config.logs.alerts(setting).rule_text = setting.flag()?;
    "outputs.*.eve-log.types.*.alert.metadata.rule.reference", "`no`", "Adds the rule's references."
        => config.logs.alerts(setting).references = setting.flag()?;
}
