//! `minke -i`, `--af-packet`, `--af-xdp` and `-q`: a sensor, from its start to its end.
//!
//! All that needs privileges is opened first, while the process has one thread, because each
//! thread has capabilities of its own.

pub mod commands;
pub mod control;
#[allow(unsafe_code)]
mod daemon;
mod metrics;
mod pid_file;
#[allow(unsafe_code)]
mod privileges;
mod server;
mod service;
#[allow(unsafe_code)]
mod signals;
mod sources;
mod watch;

use std::hash::{BuildHasher, RandomState};
use std::process::ExitCode;
use std::thread;

use minke_capture::live::Sources;
use minke_engine::{EngineError, Guard, Sensor};
use minke_output::Outputs;

use self::control::ControlSocket;
use self::daemon::Daemon;
use self::pid_file::PidFile;
pub use self::privileges::Identity;
use self::service::Loaded;
pub use self::service::Service;
pub use self::signals::{Signal, Signals};
pub use self::sources::{Chosen, choose};
use crate::arguments::Arguments;
use crate::console::Console;
use crate::equipment::Opened;
use crate::fleet::Membership;
use crate::{Failure, configure, inspect, summary};

pub fn run(arguments: &'static Arguments, mut console: Console) -> Result<ExitCode, Failure> {
    let daemon = arguments.live.daemon.then(Daemon::detach).transpose()?;
    console.colour &= daemon.is_none();
    let signals = Signals::hold();
    let mut config = configure(&arguments.common, arguments.overrides()?, console)?;
    let Chosen { sources, manner, blocks } = choose(&arguments.live, &config)?;
    let identity = Identity::named(config.sensor.user.as_deref(), config.sensor.group.as_deref())?;
    let pid_file = config.sensor.pid_file.as_deref().map(PidFile::claim).transpose()?;
    config.counts_talkers.get_or_insert(
        config.sensor.has_control_socket || config.sensor.has_metrics || config.fleet.is_member,
    );
    config.engine.talkers.seed = RandomState::new().hash_one(());
    let (rules, mut logs) = inspect::prepare(&arguments.inspect, &mut config, console)?;
    if logs.terminal && daemon.is_some() {
        return Err("-D leaves nowhere to print alerts: name a folder for logs with -l".into());
    }
    logs.recent = config.sensor.has_control_socket;
    rules.database.prepare();
    crate::allocator::release_unused();
    config.engine.inline |= blocks;
    config.engine.guard = blocks.then_some(if config.sensor.manner.fail_open {
        Guard::FailOpen
    } else {
        Guard::FailClosed
    });

    let config = &*Box::leak(Box::new(config));
    let wanted = &config.sensor;
    let control = wanted
        .has_control_socket
        .then(|| ControlSocket::bind(&wanted.control_socket, &identity))
        .transpose()?;
    let metrics = wanted.has_metrics.then(|| metrics::bind(wanted.metrics_address)).transpose()?;
    let (inlet, outlet) = minke_capture::live::open(&sources, manner)?;
    identity.assume(matches!(sources, Sources::Queues { .. }))?;

    // A driver starts threads of its own. Logs are opened without privileges, as they will be when they are rotated.
    let names = Vec::from_iter(inlet.ports().iter().map(|port| port.name.clone()));
    let open_logs = || Outputs::open_live(&logs, names.clone());
    let opened =
        &*Box::leak(Box::new(Opened::new(&config.engine, &rules.database, open_logs, console)?));
    let message_log = daemon.as_ref().map(|_| config.log_folder.join(&wanted.message_log));
    let service = &*Box::leak(Box::new(Service {
        sensor: Sensor::new(&inlet, outlet, rules.database, &config.engine, opened.equipment()),
        loaded: Loaded::now(rules.report).into(),
        reloading: ().into(),
        method: sources::method_of(&sources),
        arguments,
        config,
        outputs: &opened.outputs,
        talkers: opened.talkers.as_ref(),
        message_log,
        console,
    }));
    control.iter().try_for_each(|socket| socket.serve(service))?;
    metrics.into_iter().try_for_each(|listener| metrics::serve(listener, service))?;
    let membership = config.fleet.is_member.then(|| Membership::start(service)).transpose()?;
    let capture = move || {
        let outcome = service.sensor.run(inlet);
        signals::raise(Signal::Terminate);
        outcome
    };
    let names = names.join(", ");
    let started = format!(
        "Capturing from {names} with {}{}",
        service.method,
        if blocks { ", inline" } else { "" }
    );
    console.say(&started);
    if let Some((daemon, path)) = daemon.zip(service.message_log.as_deref()) {
        daemon.settle(path)?;
        console.say(&started);
    }
    let capturing =
        thread::Builder::new().name("sensor".into()).spawn(capture).map_err(EngineError::Thread)?;
    daemon::tell_systemd("READY=1");

    watch::until_terminated(service, &signals);
    daemon::tell_systemd("STOPPING=1");
    service.sensor.stop();
    let report = capturing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    summary::print(&report, service.sensor.uptime(), &logs, console);
    drop((membership, control, pid_file));
    Ok(ExitCode::SUCCESS)
}
