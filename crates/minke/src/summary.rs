//! The closing summary: what was inspected, what was not and why, and where the results are.

use std::time::Duration;

use indicatif::{DecimalBytes, HumanCount};
use minke_engine::{Notice, Report};
use minke_output::OutputConfig;

use crate::console::{Console, counted};

pub fn print(report: &Report, elapsed: Duration, outputs: &OutputConfig, console: Console) {
    console.say(format_args!(
        "{} in {} ({}, {}) in {:.2} s",
        counted(report.alerts, "alert"),
        counted(report.packets, "packet"),
        DecimalBytes(report.bytes),
        counted(report.flows, "flow"),
        elapsed.as_secs_f64(),
    ));
    if !report.skipped.is_empty() {
        let skipped = report.skipped.iter().map(|notice| notice.count).sum();
        console.say(format_args!(
            "{} inspected, {} skipped:",
            counted(report.inspected, "packet"),
            HumanCount(skipped),
        ));
        for notice in &report.skipped {
            console.say(format_args!("  {}", with_remedy(notice)));
        }
    }
    for notice in &report.notices {
        console.note(with_remedy(notice));
    }
    let gpu = |name: &str| {
        report.gpu.iter().find(|(known, _)| *known == name).map_or(0, |&(_, count)| count)
    };
    if gpu("gpu.batches") + gpu("gpu.fallbacks") > 0 {
        console.say(format_args!(
            "Offloaded: {:.1}% of scanned bytes. Batches: {} of literals, {} of regexes, {} redone by the CPU",
            100.0 * gpu("gpu.bytes") as f64 / (gpu("gpu.bytes") + gpu("gpu.cpu_bytes")).max(1) as f64,
            HumanCount(gpu("gpu.batches")),
            HumanCount(gpu("gpu.regex_batches")),
            HumanCount(gpu("gpu.fallbacks")),
        ));
    }
    for (load, number) in report.loads.iter().zip(1..) {
        console.detail(format_args!(
            "Thread {number}{}: {}, busy for {:.3} s, {:.3} s of it serial",
            load.cpu.map(|cpu| format!(" on CPU {cpu}")).unwrap_or_default(),
            counted(load.packets, "packet"),
            load.busy.as_secs_f64(),
            load.serial.as_secs_f64(),
        ));
    }
    let logs = outputs.eve.iter().map(|eve| &eve.file).chain(&outputs.fast).chain(&outputs.packets);
    let paths: Vec<_> = logs.map(|log| log.path.to_string_lossy()).collect();
    if !paths.is_empty() {
        console.say(format_args!("Logs: {}", paths.join(", ")));
    }
}

pub fn with_remedy(notice: &Notice) -> String {
    let &Notice { count, noun, event, remedy } = notice;
    let subject = if count == 0 { format!("no {noun}") } else { counted(count, noun) };
    match remedy {
        Some(remedy) => format!("{subject} {event}: {remedy}"),
        None => format!("{subject} {event}"),
    }
}
