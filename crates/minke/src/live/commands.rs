//! The commands of the control socket, with the names and replies of Suricata's manual where it has them.

use std::sync::atomic::Ordering::Relaxed;

use minke_engine::Talkers;
use minke_output::{Ranking, iso_time};
use minke_rules::{Diagnostic, Severity};
use serde_json::{Value, json};

use super::service::Service;
use super::signals::{self, Signal};
use crate::identity;
use crate::top::{self, View};

pub type Answer = Result<Value, String>;
type Command = fn(&Service, &Value) -> Answer;

const COMMANDS: &[(&str, Command)] = &[
    ("command-list", list_commands),
    ("help", list_commands),
    ("version", |_, _| Ok(identity::version().into())),
    ("uptime", |service, _| Ok(service.sensor.uptime().as_secs().into())),
    ("running-mode", |_, _| Ok("workers".into())),
    ("capture-mode", |service, _| Ok(capture_mode(service).into())),
    ("conf-get", get_value),
    ("dump-counters", |service, _| Ok(counters(service))),
    ("iface-list", list_interfaces),
    ("iface-stat", describe_interface),
    ("reload-rules", reload),
    ("ruleset-reload-rules", reload),
    ("ruleset-reload-nonblocking", |_, _| Ok("done".into())),
    ("ruleset-reload-time", |service, _| {
        Ok(json!([{"id": 0, "last_reload": iso_time(service.loaded().time)}]))
    }),
    ("ruleset-stats", count_rules),
    ("ruleset-failed-rules", list_refusals),
    ("reopen-log-files", |_, _| Ok("done".into())),
    ("talkers-top", |service, arguments| Ok(json!(ranking(talkers(service)?, arguments)?))),
    ("talkers-get", |service, arguments| talker(talkers(service)?, arguments)),
    ("top-view", view),
    ("shutdown", |_, _| Ok("Closing minke".into())),
];

pub fn answer(name: &str, arguments: &Value, service: &Service) -> Answer {
    let known = COMMANDS.iter().find(|&&(known, _)| known == name);
    known.ok_or("unknown command: `command-list` names them all")?.1(service, arguments)
}

/// What is done only once the reply has been sent.
pub fn follow_up(name: &str) {
    match name {
        "ruleset-reload-nonblocking" => signals::raise(Signal::Reload),
        "reopen-log-files" => signals::raise(Signal::ReopenLogs),
        "shutdown" => signals::raise(Signal::Terminate),
        _ => {}
    }
}

fn argument<'a>(arguments: &'a Value, name: &str) -> Result<&'a str, String> {
    arguments[name].as_str().ok_or_else(|| format!("the argument `{name}` must be given, as text"))
}

fn list_commands(_: &Service, _: &Value) -> Answer {
    Ok(
        json!({"count": COMMANDS.len(), "commands": Vec::from_iter(COMMANDS.iter().map(|&(name, _)| name))}),
    )
}

fn capture_mode(service: &Service) -> String {
    if service.method == "NFQUEUE" { "NFQ".into() } else { format!("{}_DEV", service.method) }
}

fn get_value(service: &Service, arguments: &Value) -> Answer {
    let wanted = argument(arguments, "variable")?;
    let found = service.config.values.iter().find(|(key, _)| key == wanted);
    found
        .and_then(|(_, value)| value.clone())
        .map(Value::from)
        .ok_or_else(|| format!("`{wanted}` has no value"))
}

fn counters(service: &Service) -> Value {
    let mut nested = json!({"uptime": service.sensor.uptime().as_secs()});
    for (name, count) in service.sensor.counters() {
        *name.split('.').fold(&mut nested, |parent, part| &mut parent[part]) = count.into();
    }
    nested
}

fn list_interfaces(service: &Service, _: &Value) -> Answer {
    let names = Vec::from_iter(service.sensor.ports().iter().map(|port| &port.name));
    Ok(json!({"count": names.len(), "ifaces": names}))
}

fn describe_interface(service: &Service, arguments: &Value) -> Answer {
    let wanted = argument(arguments, "iface")?;
    let port = service.sensor.ports().iter().find(|port| port.name == wanted);
    let port = port.ok_or_else(|| format!("`{wanted}` is not captured from: see `iface-list`"))?;
    let [received, dropped] = [&port.received, &port.dropped].map(|count| count.load(Relaxed));
    Ok(json!({"pkts": received + dropped, "drop": dropped, "up": !port.is_down.load(Relaxed)}))
}

fn talkers(service: &Service) -> Result<&Talkers, &'static str> {
    service.talkers.ok_or("this sensor counts no talkers: see `talkers.enabled`")
}

pub fn talker(talkers: &Talkers, arguments: &Value) -> Answer {
    Ok(json!(talkers.get(argument(arguments, "by")?.parse()?, argument(arguments, "key")?)?))
}

pub fn ranking(talkers: &Talkers, arguments: &Value) -> Result<Ranking, String> {
    let limit = match &arguments["limit"] {
        Value::Null => Some(top::USUAL_LIMIT),
        Value::String(text) => text.parse().ok(),
        other => other.as_u64().map(|limit| limit as usize),
    };
    Ok(talkers
        .top(argument(arguments, "by")?.parse()?, limit.ok_or("`limit` must be a whole number")?))
}

fn view(service: &Service, arguments: &Value) -> Answer {
    let counters = service.sensor.counters();
    let count =
        |name| counters.iter().find(|&&(known, _)| known == name).map_or(0, |&(_, count)| count);
    Ok(json!(View {
        seconds: service.sensor.uptime().as_secs_f64(),
        packets: count("decoder.pkts"),
        bytes: count("decoder.bytes"),
        drops: count("capture.kernel_drops"),
        workers: top::worker_seconds(),
        ranking: ranking(talkers(service)?, arguments)?,
        alerts: service.outputs.recent_alerts(),
    }))
}

fn reload(service: &Service, _: &Value) -> Answer {
    service.reload().map(|()| "done".into())
}

fn count_rules(service: &Service, _: &Value) -> Answer {
    let report = &service.loaded().report;
    Ok(json!([{"id": 0, "rules_loaded": report.loaded, "rules_failed": report.refused}]))
}

fn list_refusals(service: &Service, _: &Value) -> Answer {
    let describe = |found: &Diagnostic| json!({"tenant_id": 0, "rule": found.source_line, "filename": &*found.file, "line": found.line, "error": found.message});
    let loaded = service.loaded();
    Ok(loaded
        .report
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error)
        .map(describe)
        .collect())
}
