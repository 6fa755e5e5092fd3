//! The flags that stand for keys of the configuration.

use crate::Failure;
use crate::arguments::{Arguments, ChecksumFlag, Common};
use crate::config::{ConfigError, Configuration, Override};
use crate::console::Console;

/// The file, then each `--set`, then the flags that stand for keys.
pub fn read_configuration(
    common: &Common,
    flags: Vec<Override>,
) -> Result<Configuration, ConfigError> {
    let set = common.assignments.iter().map(|(key, value)| Override::new("--set", key, value));
    let own = given([
        ("--home-net", "vars.address-groups.HOME_NET", common.home_net.as_deref()),
        ("--dialect", "rule-dialect", common.dialect.as_deref()),
    ]);
    Configuration::load(
        common.configuration.as_deref(),
        &Vec::from_iter(set.chain(own).chain(flags)),
    )
}

/// The same, with a note of the keys that it ignores.
pub fn configure(
    common: &Common,
    flags: Vec<Override>,
    console: Console,
) -> Result<Configuration, ConfigError> {
    let config = read_configuration(common, flags)?;
    if !config.ignored.is_empty() {
        console.note("minke ignores these keys of the configuration:");
        console.list(&config.ignored);
    }
    Ok(config)
}

impl ChecksumFlag {
    pub fn key(self) -> Override {
        Override::new(
            "-k",
            "pcap-file.checksum-checks",
            if matches!(self, Self::All) { "yes" } else { "no" },
        )
    }
}

impl Arguments {
    pub fn overrides(&self) -> Result<Vec<Override>, Failure> {
        let Self { inspect, live, .. } = self;
        let folder = inspect
            .log_folder
            .as_ref()
            .map(|folder| folder.to_str().ok_or("the name after -l must be UTF-8"));
        // `--runmode single` means one thread, even where the configuration gives a number.
        let is_single = inspect.runmode.as_deref() == Some("single") || live.low_latency;
        let threads = inspect.threads.or(is_single.then_some(1)).map(|count| count.to_string());
        let low_latency = live.low_latency.then_some("yes");
        let filter = match &live.filter_file {
            Some(path) => std::fs::read_to_string(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
            None => live.filter.join(" "),
        };
        let lines =
            filter.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('#').next());
        let filter = Vec::from_iter(lines).join(" ");
        let flags = given([
            ("-l", "default-log-dir", folder.transpose()?),
            ("--runmode", "runmode", inspect.runmode.as_deref()),
            ("--threads", "threading.threads", threads.as_deref()),
            ("--scheduler", "threading.scheduler", inspect.scheduler.as_deref()),
            ("--gpu", "gpu.mode", inspect.gpu.as_deref()),
            ("--low-latency", "capture.busy-poll", low_latency),
            ("--low-latency", "threading.set-cpu-affinity", low_latency),
            ("--pidfile", "pid-file", live.pidfile.as_deref()),
            ("--user", "run-as.user", live.user.as_deref()),
            ("--group", "run-as.group", live.group.as_deref()),
            ("the filter", "bpf-filter", Some(filter.trim()).filter(|text| !text.is_empty())),
        ]);
        Ok(flags.chain(inspect.checksums.map(ChecksumFlag::key)).collect())
    }
}

/// Each row is a flag, its key, and its value if it was given.
fn given<'a, const N: usize>(
    rows: [(&'static str, &'a str, Option<&'a str>); N],
) -> impl Iterator<Item = Override> {
    rows.into_iter().filter_map(|(flag, key, value)| Some(Override::new(flag, key, value?)))
}
