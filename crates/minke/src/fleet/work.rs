//! `minke fleet work`: one thread polls and commits, and each partition has a thread of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use clap::Args;
use minke_detect::Database;
use minke_engine::{EngineError, Inspector, Report};
use minke_kafka::{Consumer, Event};
use minke_output::{OutputError, Outputs};

use super::partition::{self, Checkpoint, Progress};
use super::{Link, TICK, is_told_to_stop};
use crate::arguments::Inspect;
use crate::config::Configuration;
use crate::console::{Console, counted};
use crate::live::Signals;
use crate::{Failure, inspect, summary};

const BETWEEN_COMMITS: Duration = Duration::from_millis(500);
const MESSAGES_IN_FLIGHT: usize = 4;

#[derive(Debug, Args)]
pub struct Work {
    /// Use only the rules in this file or folder; may be repeated
    #[arg(short = 'S', value_name = "RULES")]
    rules: Vec<PathBuf>,
    /// Write logs, and any spool, into this folder instead of printing alerts
    #[arg(short = 'l', value_name = "DIR")]
    log_folder: Option<String>,
    #[command(flatten)]
    pub link: Link,
}

struct Partition<'scope> {
    messages: SyncSender<(i64, Vec<u8>)>,
    progress: Arc<Mutex<Progress>>,
    thread: ScopedJoinHandle<'scope, Result<Report, OutputError>>,
    last_offset: i64,
}

struct Worker<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    database: &'env Database,
    config: &'env Configuration,
    outputs: &'env Outputs,
    consumer: Consumer,
    partitions: BTreeMap<i32, Partition<'scope>>,
    /// The latest of each partition that has yet to be committed.
    checkpoints: BTreeMap<i32, Checkpoint>,
    malformed: u64,
    report: Report,
    console: Console,
}

impl Work {
    pub fn run(&self, console: Console) -> Result<ExitCode, Failure> {
        let (signals, started) = (Signals::hold(), Instant::now());
        let mut config = self.link.configure(self.log_folder.as_deref(), console)?;
        config.counts_talkers = Some(false);
        let (rules, logs) = inspect::prepare(
            &Inspect { only_rules: self.rules.clone(), ..Inspect::default() },
            &mut config,
            console,
        )?;
        let consumer =
            Consumer::join(&config.fleet.cluster, &config.fleet.packet_topic, &config.fleet.group)?;
        let (database, config, outputs) = (&rules.database, &config, &Outputs::open(&logs)?);
        console.say(format_args!(
            "Working on {} in the group {}",
            config.fleet.packet_topic, config.fleet.group
        ));
        let (report, malformed) = thread::scope(|scope| {
            let (partitions, checkpoints, malformed, report) = Default::default();
            let mut worker = Worker {
                scope,
                database,
                config,
                outputs,
                consumer,
                partitions,
                checkpoints,
                malformed,
                report,
                console,
            };
            worker.work(&signals).map(|()| (worker.report, worker.malformed))
        })?;
        outputs.drain(Duration::ZERO);
        summary::print(&report, started.elapsed(), &logs, console);
        if malformed > 0 {
            console.note(format_args!(
                "{} got skipped, as foreign or malformed",
                counted(malformed, "message")
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl<'scope> Worker<'scope, '_> {
    fn work(&mut self, signals: &Signals) -> Result<(), EngineError> {
        let mut committed = Instant::now();
        while !is_told_to_stop(signals, Duration::ZERO) {
            for event in self.consumer.poll(TICK) {
                match event {
                    Event::Message { partition, offset, payload } => {
                        self.hand_on(partition, offset, payload)?
                    }
                    Event::Revoked(partition) => {
                        self.release(partition)?;
                        self.checkpoints.remove(&partition);
                    }
                }
            }
            if committed.elapsed() >= BETWEEN_COMMITS {
                self.commit();
                committed = Instant::now();
            }
        }
        Vec::from_iter(self.partitions.keys().copied())
            .into_iter()
            .try_for_each(|number| self.release(number))?;
        self.commit();
        Ok(())
    }

    fn hand_on(&mut self, number: i32, offset: i64, payload: Vec<u8>) -> Result<(), EngineError> {
        // The topic has been cut back or made anew.
        if self.partitions.get(&number).is_some_and(|partition| offset <= partition.last_offset) {
            self.release(number)?;
            let fresh = self.take_over(number, offset, 0)?;
            self.partitions.insert(number, fresh);
        } else if !self.partitions.contains_key(&number) {
            let taken = self.take_over(
                number,
                offset,
                Checkpoint::written_to(self.consumer.committed_note(number)),
            )?;
            self.partitions.insert(number, taken);
        }
        let partition = self.partitions.get_mut(&number).expect("it has just been taken over");
        partition.last_offset = offset;
        // A thread leaves early only with an error.
        partition.messages.send((offset, payload)).or_else(|_| self.release(number))
    }

    fn take_over(
        &self,
        number: i32,
        offset: i64,
        written_to: i64,
    ) -> Result<Partition<'scope>, EngineError> {
        let replayed = counted((written_to - offset).max(0) as u64, "message");
        self.console.say(format_args!(
            "Taking partition {number} at offset {offset}, with {replayed} to replay"
        ));
        let ((messages, received), progress) =
            (sync_channel(MESSAGES_IN_FLIGHT), Arc::<Mutex<Progress>>::default());
        let (&Self { database, config, outputs, .. }, own) = (self, progress.clone());
        let bounds = (written_to, config.fleet.replay_seconds);
        let follow = move || {
            Inspector::run(database, &config.engine, outputs, |inspector| {
                partition::follow(inspector, &received, bounds, &own)
            })
        };
        let thread = thread::Builder::new()
            .name(format!("partition-{number}"))
            .spawn_scoped(self.scope, follow)
            .map_err(EngineError::Thread)?;
        Ok(Partition { messages, progress, thread, last_offset: offset })
    }

    fn release(&mut self, number: i32) -> Result<(), EngineError> {
        let Some(Partition { messages, progress, thread, .. }) = self.partitions.remove(&number)
        else {
            return Ok(());
        };
        drop(messages);
        self.report.add(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        self.collect(number, &progress);
        Ok(())
    }

    fn collect(&mut self, number: i32, progress: &Mutex<Progress>) {
        let Progress { checkpoint, malformed } =
            std::mem::take(&mut *progress.lock().unwrap_or_else(PoisonError::into_inner));
        self.checkpoints.extend(checkpoint.map(|checkpoint| (number, checkpoint)));
        if self.malformed == 0 && malformed > 0 {
            self.console.warning(format_args!(
                "partition {number} has foreign or malformed messages, which are skipped"
            ));
        }
        self.malformed += malformed;
    }

    /// Nothing is committed until its records are off this machine, if they go to Kafka.
    fn commit(&mut self) {
        let all = Vec::from_iter(
            self.partitions.iter().map(|(&number, partition)| (number, partition.progress.clone())),
        );
        all.into_iter().for_each(|(number, progress)| self.collect(number, &progress));
        if !self.checkpoints.is_empty() && self.outputs.deliver() {
            let checkpoints = std::mem::take(&mut self.checkpoints).into_iter();
            self.consumer.commit(&Vec::from_iter(
                checkpoints.map(|(number, checkpoint)| {
                    (number, checkpoint.replay_from, checkpoint.note())
                }),
            ));
        }
    }
}
