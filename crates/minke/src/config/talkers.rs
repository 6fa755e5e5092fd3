//! The keys of talkers and labels.

use std::path::PathBuf;

use minke_engine::{By, RateLimit};
use minke_rules::{Loader, Variables};

use super::key::keys;
use super::tree::ConfigError;
use super::value::Setting;

/// That of the first rate alert, unless it names one.
const FIRST_SID: u32 = 9_910_001;

fn rate_limit(entry: &Setting, nth: usize) -> Result<RateLimit, ConfigError> {
    let by = entry.optional("by", |by| by.choice(&By::NAMED))?;
    let (packets, bytes) = (
        entry.optional("packets-per-second", Setting::number)?,
        entry.optional("bytes-per-second", Setting::size)?,
    );
    let Some(by) = by.filter(|_| packets.or(bytes).is_some()) else {
        return Err(entry.error("needs `by`, and `packets-per-second` or `bytes-per-second`"));
    };
    let sid = entry.optional("sid", Setting::number)?.unwrap_or(FIRST_SID + nth as u32);
    let priority: u8 = entry.optional("priority", Setting::number)?.unwrap_or(2);
    let mut loader = Loader::new(minke_proto::vocabulary(), Variables::default());
    loader.load_text(
        "talkers",
        &format!("alert ip any any -> any any (priority:{priority}; sid:{sid}; rev:1;)"),
    );
    let mut rule = loader
        .finish()
        .rules
        .pop()
        .ok_or_else(|| entry.error("has a `sid` or a `priority` that no rule may have"))?;
    let message = entry.optional("msg", Setting::text)?;
    rule.info.message = message
        .map_or_else(|| format!("MINKE Rate limit passed by one {}", by.name()).into(), Box::from);
    Ok(RateLimit { by, packets, bytes, rule })
}

keys! { |config, setting|
    "talkers.alerts.*", "", "A [rate that raises an alert](talkers.md#alerts): `by`, `packets-per-second`, `bytes-per-second`, `sid`, `msg`, `priority`."
        => {
            config.engine.talkers.limits.push(rate_limit(setting, config.engine.talkers.limits.len())?);
            config.counts_talkers = Some(true);
        };
    "talkers.enabled", "", "Whether to [count talkers](talkers.md). Unless set, they are counted for `talkers.alerts`, the control socket, metrics and a fleet."
        => config.counts_talkers = Some(setting.flag()?);
    "talkers.memory", "", "For each kind of key. Unless set, 1 MB, or more with over 8 threads."
        => config.engine.talkers.memory = Some(setting.size()?);
    "talkers.window-seconds", "`10`", "The length of a window."
        => config.engine.talkers.window_seconds = setting.parsed("a whole number from 1", |text| text.parse().ok().filter(|&seconds| seconds > 0))?;
    "talkers.top", "`64`", "How many of the heaviest keys of each kind are named, and so can raise alerts."
        => config.engine.talkers.top = setting.number::<u16>()?.into();
    "talkers.rank", "`packets`", "What makes a key heavy: `packets` or `bytes`."
        => config.engine.talkers.ranks_bytes = setting.choice(&[("packets", false), ("bytes", true)])?;
    "labels.*", "", "A [label](talkers.md#labels), and the file or files of its domains."
        => for path in setting.list()? { config.label_lists.push((setting.name().to_owned(), PathBuf::from(path))); };
}
