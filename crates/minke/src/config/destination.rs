//! The keys of a log that say where its records go.

use minke_kafka::Route;
use minke_output::{LogFile, LogKind};

use super::tree::ConfigError;
use super::value::Setting;

/// Syslog's names, in the order of their numbers (RFC 5424, section 6.2.1).
const FACILITIES: &str = "kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock \
                          local0 local1 local2 local3 local4 local5 local6 local7";
const LEVELS: &str = "emergency alert critical error warning notice info debug";
const LOCAL5: u8 = 21;
const INFO: u8 = 6;

/// The same as [`choose`], but Kafka is a choice too.
pub fn choose_for_eve(log: &mut LogFile, section: &Setting) -> Result<(), ConfigError> {
    if section.optional("filetype", Setting::text)? != Some("kafka") {
        return choose(log, section);
    }
    let is_legal = |name: &&str| {
        (1..250).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let name = |topic: &Setting| {
        topic.parsed("letters, digits, `.`, `_` and `-`", |text| {
            Some(text).filter(is_legal).map(String::from)
        })
    };
    let topic = section.optional("topic", name)?.unwrap_or_else(|| "minke-eve".into());
    log.path = format!("kafka-{topic}").into();
    log.kind = LogKind::Kafka(Box::new(Route { topic, ..Route::default() }));
    Ok(())
}

/// Applies the `filetype` of `section`, and the keys that go with it.
pub fn choose(log: &mut LogFile, section: &Setting) -> Result<(), ConfigError> {
    let kinds = [
        ("regular", Some(&LogKind::File)),
        ("unix_stream", Some(&LogKind::Stream)),
        ("unix_dgram", Some(&LogKind::Datagram)),
        ("syslog", None),
    ];
    match section.optional("filetype", |setting| setting.choice(&kinds))? {
        Some(Some(kind)) => log.kind = kind.clone(),
        Some(None) => {
            let number = |key, names: &str| {
                section.optional(key, |setting| {
                    setting.choice(&Vec::from_iter(names.split(' ').zip(0_u8..)))
                })
            };
            let priority = 8 * number("facility", FACILITIES)?.unwrap_or(LOCAL5)
                + number("level", LEVELS)?.unwrap_or(INFO);
            let identity =
                section.optional("identity", Setting::text)?.unwrap_or("suricata").to_owned();
            log.path = section.optional("socket", Setting::text)?.unwrap_or("/dev/log").into();
            log.kind = LogKind::Syslog { priority, identity };
        }
        None => {}
    }
    log.rotate_bytes = section.optional("rotate-size", Setting::size)?.unwrap_or(log.rotate_bytes);
    log.rotate_keep =
        section.optional("rotate-keep", Setting::number::<u16>)?.map_or(log.rotate_keep, u32::from);
    Ok(())
}

/// The capture that a `pcap-log` asks for. minke keeps only the packets of alerts, so any other stays ignored.
pub fn of_packets(section: &Setting) -> Result<Option<LogFile>, ConfigError> {
    let is_conditional = |setting: &Setting| setting.node.value.as_deref() == Some("alerts");
    if !section.below("conditional").iter().any(is_conditional) {
        return Ok(None);
    }
    section.optional("conditional", Setting::text)?;
    section.optional("enabled", Setting::flag)?;
    let mut log = LogFile::at(section.optional("filename", Setting::text)?.unwrap_or("log.pcap"));
    log.rotate_bytes = section.optional("limit", Setting::size)?.unwrap_or(0);
    log.rotate_keep =
        section.optional("max-files", Setting::number::<u16>)?.map_or(log.rotate_keep, u32::from);
    Ok(Some(log))
}
