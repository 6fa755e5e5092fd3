//! What comes over a network.

use std::sync::LazyLock;

use minke_capture::{Batch, Frame, LinkType, Timestamp};
use minke_detect::Database;
use minke_engine::{Guard, Inspector, Settings, Sweep, TalkerSettings, Talkers};
use minke_output::{OutputConfig, Outputs};
use minke_rules::{Loader, Variables};

use crate::harness::{Setup, cut};
use crate::script;

static DATABASE: LazyLock<Database> = LazyLock::new(|| {
    let mut loader = Loader::new(minke_proto::vocabulary(), Variables::default());
    loader.load_text("built-in.rules", include_str!("../../crates/minke/rules/built-in.rules"));
    loader.load_text("varied.rules", include_str!("../inputs/rules/varied.rules"));
    let (database, report) = Database::compile(loader.finish(), Default::default());
    assert_eq!(report.refused, 0, "{:?}", report.diagnostics);
    database
});

/// Every stage, from frames to logs. The ledger must add up, and each line must be JSON.
fn inspect(settings: &Settings, fill: impl FnOnce(&mut Batch) -> Option<Sweep>) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let eve = vec![minke_output::EveConfig::everything(minke_output::LogFile::at(log.path()))];
    let (outputs, mut frames) =
        (Outputs::open(&OutputConfig { eve, ..OutputConfig::default() }).unwrap(), 0);
    let report = Inspector::run(&DATABASE, settings, &outputs, |inspector| {
        let sweep = fill(inspector.batch());
        frames = inspector.batch().frames().len() as u64;
        inspector.inspect(sweep, false)?;
        inspector.inspect(Some(Sweep::All), false)
    });
    let report = report.unwrap();
    assert_eq!(
        frames,
        report.inspected + report.skipped.iter().map(|skipped| skipped.count).sum::<u64>()
    );
    outputs.drain(std::time::Duration::ZERO);
    let text = std::fs::read_to_string(log.path()).unwrap();
    assert!(
        text.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
        "{text}"
    );
    assert!(report.flows == 0 || !text.is_empty());
}

/// A link type and some settings, then frames, each after the seconds since the one before.
pub(crate) fn packets(input: &[u8]) {
    let Some((&[high, low, choices], rest)) = input.split_first_chunk() else { return };
    let (mut settings, has) = (Settings::default(), |bit: u8| choices >> bit & 1 == 1);
    (settings.stream.midstream, settings.stream.async_oneside, settings.inline) =
        (has(0), has(1), has(2));
    settings.guard = (has(2) && has(3)).then_some(Guard::FailClosed);
    if has(4) {
        (
            settings.stream.memory_cap,
            settings.protocols.memory_limit,
            settings.defrag.max_datagrams,
        ) = (500, 100, 1);
        (settings.stream.depth, settings.flow.max_flows, settings.protocols.transaction_limit) =
            (300, 1, Some(4));
    }
    inspect(&settings, |batch| {
        let (link, mut time) = (LinkType(u16::from_be_bytes([high, low])), Timestamp::default());
        for ((&seconds, bytes), sequence) in
            script::pieces(rest).filter_map(<[u8]>::split_first).zip(1..)
        {
            time = time.plus_seconds(seconds.into());
            let length = bytes.len() as u32;
            batch.push_frame(
                Frame {
                    sequence,
                    time,
                    link,
                    start: 0,
                    length,
                    wire_length: length + u32::from(has(5)),
                },
                bytes,
            );
        }
        None
    });
}

/// The harness checks what each parser promises. Cutting the streams must change nothing.
pub(crate) fn protocols(input: &[u8]) {
    let Some((port, steps)) = script::read(input) else { return };
    let setup = || Setup { port, midstream: input[2] & 2 != 0, ..Setup::default() };
    let pieces = cut(&steps, usize::from(input[2] >> 2) + 1);
    let (whole, in_pieces) = (setup().play(&steps), setup().play(&pieces));
    // A reversal changes what the directions of later steps mean.
    if !whole.signals.iter().any(|signal| signal == "Reversed") {
        assert_eq!(whole, in_pieces, "{steps:?}");
    }
    let mut scarce = setup();
    scarce.config.memory_limit = input.len() % 300;
    scarce.config.transaction_limit = Some(4);
    scarce.play(&pieces);
}

/// Requests on the control socket, notes of the control topic, and parcels of frames.
pub(crate) fn messages(input: &[u8]) {
    static TALKERS: LazyLock<Talkers> = LazyLock::new(|| {
        let talkers = TalkerSettings { enabled: true, ..TalkerSettings::default() };
        Talkers::new(&Settings { talkers, ..Settings::default() }).unwrap().unwrap()
    });
    let replies = minke_cli::fuzzing::control(input, &TALKERS);
    let mut replies =
        serde_json::Deserializer::from_slice(&replies).into_iter::<serde_json::Value>();
    assert!(replies.all(|reply| reply.unwrap()["return"].is_string()));
    minke_cli::fuzzing::notes(input);
    if minke_cli::fuzzing::parcel(input, &mut Batch::default()).is_some() {
        inspect(&Settings::default(), |batch| minke_cli::fuzzing::parcel(input, batch).flatten());
    }
}
