//! The counters, in Prometheus's text format over HTTP.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use minke_capture::live::Port;
use minke_engine::{By, Sensor};
use minke_output::Talker;

use super::server;
use super::service::Service;

/// How long a client may take over its request, and how long that may be.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_REQUEST: usize = 8192;

pub fn bind(address: SocketAddr) -> Result<TcpListener, String> {
    TcpListener::bind(address).map_err(|error| {
        format!("cannot serve metrics on {address}: {error}; see `metrics.listen`")
    })
}

pub fn serve(listener: TcpListener, service: &'static Service) -> io::Result<()> {
    server::start(
        "metrics",
        move || Ok(listener.accept()?.0),
        move |client| answer(client, service),
    )
}

fn answer(mut client: TcpStream, service: &Service) -> io::Result<()> {
    let (mut request, mut length, deadline) = ([0; LONGEST_REQUEST], 0, Instant::now() + PATIENCE);
    while !request[..length].windows(4).any(|bytes| bytes == b"\r\n\r\n") {
        // This fails once no time is left.
        client.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match client.read(&mut request[length..])? {
            0 => return Ok(()),
            more => length += more,
        }
    }
    let (status, body) = match request.strip_prefix(b"GET /metrics") {
        Some([b' ' | b'?', ..]) => ("200 OK", page(service)),
        _ => ("404 Not Found", "Only GET /metrics is served.\n".into()),
    };
    let head = format!(
        "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\nConnection: close",
        body.len()
    );
    client.set_write_timeout(Some(PATIENCE))?;
    client.write_all(format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}").as_bytes())
}

fn page(service: &Service) -> String {
    let mut page = String::new();
    let mut add = |name: &str, samples: &[(String, u64)]| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        page += &format!("# TYPE minke_{name} {kind}\n");
        page.extend(
            samples.iter().map(|(labels, value)| format!("minke_{name}{labels} {value}\n")),
        );
    };
    for (name, count) in service.sensor.counters() {
        let suffix =
            if Sensor::GAUGES.contains(&name) || name.ends_with(".total") { "" } else { "_total" };
        add(&(name.replace('.', "_") + suffix), &[(String::new(), count)]);
    }
    let loaded = service.loaded();
    for (name, value) in [
        ("uptime_seconds", service.sensor.uptime().as_secs()),
        ("rules_loaded", loaded.report.loaded as u64),
        ("rules_refused", loaded.report.refused as u64),
        ("reloads_total", loaded.reloads),
        ("failed_reloads_total", loaded.failed_reloads),
    ] {
        add(name, &[(String::new(), value)]);
    }
    let mut each_port = |name, value: fn(&Port) -> u64| {
        let label = |port: &Port| format!("{{interface={}}}", quoted(&port.name));
        add(
            name,
            &Vec::from_iter(service.sensor.ports().iter().map(|port| (label(port), value(port)))),
        );
    };
    each_port("interface_packets_total", |port| port.received.load(Relaxed));
    each_port("interface_drops_total", |port| port.dropped.load(Relaxed));
    each_port("interface_up", |port| (!port.is_down.load(Relaxed)).into());
    if let Some(talkers) = service.talkers {
        let rankings = By::NAMED.map(|(_, by)| talkers.top(by, crate::top::USUAL_LIMIT));
        let each_talker = |value: fn(&Talker) -> u64| {
            let all = rankings
                .iter()
                .flat_map(|ranking| ranking.top.iter().map(|talker| (&ranking.by, talker)));
            Vec::from_iter(all.map(|(by, talker)| {
                (format!("{{by=\"{by}\",key={}}}", quoted(&talker.key)), value(talker))
            }))
        };
        add("talker_packets", &each_talker(|talker| talker.packets));
        add("talker_bytes", &each_talker(|talker| talker.bytes));
    }
    page
}

/// A label's value.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
