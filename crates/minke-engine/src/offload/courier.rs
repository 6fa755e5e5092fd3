//! Takes the scans of several workers to a device as one batch, and then the regexes of the rules that they trigger.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use minke_detect::{Database, LiteralSet};
use minke_gpu::{DeviceError, Found, Lane, Literal, Search, Session, Table};

use super::{GpuCounters, Offload, Station};
use crate::lock;
use crate::round::Round;
use crate::track::Work;

/// When only some buffers are offloaded, a regex is screened only on one that is this many times the least.
const REGEX_FACTOR: usize = 8;

type Job<'db> = (Arc<Round>, Box<Work<'db>>);

/// One database's tables on one device. Each is built when a batch first needs it.
pub(crate) struct Tables<'a> {
    station: &'a Station,
    session: Session<'a>,
    sets: Mutex<HashMap<usize, Result<Table, DeviceError>>>,
    /// By rule. `None` for one without a regex that suits a device.
    regexes: Mutex<HashMap<usize, Option<Table>>>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(station: &'a Station) -> Result<Self, DeviceError> {
        Ok(Self {
            station,
            session: Session::new(&station.device)?,
            sets: Mutex::default(),
            regexes: Mutex::default(),
        })
    }
}

pub(super) fn upload(session: &Session, set: LiteralSet) -> Result<Table, DeviceError> {
    session.add_literals(&Vec::from_iter(
        set.literals().map(|(bytes, caseless)| Literal { bytes, caseless }),
    ))
}

pub(crate) struct Courier<'a> {
    offload: &'a Offload,
    database: &'a Database,
    tables: &'a Tables<'a>,
    lane: Result<Lane<'a>, DeviceError>,
    found: Vec<Found>,
}

impl<'a> Courier<'a> {
    pub(crate) fn new(
        offload: &'a Offload,
        database: &'a Database,
        tables: &'a Tables<'a>,
    ) -> Self {
        Self { offload, database, tables, lane: Lane::new(&tables.session), found: Vec::new() }
    }

    /// Finishes every scan, on the CPU if it must, and says whether the device can take more.
    pub(crate) fn scan(&mut self, jobs: &mut [Job]) -> bool {
        let mut counters = GpuCounters::default();
        if let Err(error) =
            self.find_literals(jobs, &mut counters).and_then(|()| self.screen(jobs, &mut counters))
        {
            counters.fallbacks += 1;
            counters.cpu_bytes += jobs
                .iter_mut()
                .map(|(round, work)| work.plan.scan(round.batch.bytes()))
                .sum::<u64>();
            if !matches!(error, DeviceError::TooLarge(_)) {
                self.offload.lose(self.tables.station, &error);
            }
        }
        *lock(&self.offload.counters) += counters;
        !self.tables.station.is_lost.load(Relaxed)
    }

    fn find_literals(
        &mut self,
        jobs: &mut [Job],
        counters: &mut GpuCounters,
    ) -> Result<(), DeviceError> {
        let lane = self.lane.as_mut().map_err(|error| error.clone())?;
        let (mut searches, mut owners, mut sets) =
            (Vec::new(), Vec::new(), lock(&self.tables.sets));
        for (owner, (round, work)) in jobs.iter_mut().enumerate() {
            for (number, set, bytes) in work.plan.unscanned(round.batch.bytes()) {
                let table = sets
                    .entry(set.number())
                    .or_insert_with(|| upload(&self.tables.session, set))
                    .clone()?;
                searches.push(Search { table, bytes });
                owners.push((owner, number));
            }
        }
        drop(sets);
        lane.find(&searches, &mut self.found)?;
        counters.bytes += searches.iter().map(|search| search.bytes.len() as u64).sum::<u64>();
        counters.batches += u64::from(!searches.is_empty());
        counters.overflows += std::mem::take(&mut lane.times.overflows);

        let mut matches = vec![Vec::new(); jobs.len()];
        for &Found { search, literal, end } in &self.found {
            let (owner, number) = owners[search as usize];
            matches[owner].push((number, literal, end));
        }
        jobs.iter_mut()
            .zip(&mut matches)
            .for_each(|((_, work), matches)| work.plan.accept(matches));
        Ok(())
    }

    fn screen(&mut self, jobs: &mut [Job], counters: &mut GpuCounters) -> Result<(), DeviceError> {
        let lane = self.lane.as_mut().map_err(|error| error.clone())?;
        let (mut searches, mut owners, mut regexes) =
            (Vec::new(), Vec::new(), lock(&self.tables.regexes));
        for (owner, (_, work)) in jobs.iter_mut().enumerate() {
            for (screening, bytes) in work.plan.screenings(REGEX_FACTOR * self.offload.least_bytes)
            {
                // A device that has failed says so again below.
                let upload = || {
                    self.database.screening_regex(screening.rule()).and_then(
                        |(regex, is_anchored)| {
                            self.tables.session.add_regex(&regex, is_anchored).ok()
                        },
                    )
                };
                if let Some(table) = *regexes.entry(screening.rule()).or_insert_with(upload) {
                    searches.push(Search { table, bytes });
                    owners.push((owner, screening));
                }
            }
        }
        drop(regexes);
        let verdicts = lane.are_matches(&searches)?;
        let failed = Vec::from_iter(
            owners
                .into_iter()
                .zip(&verdicts)
                .filter(|(_, is_match)| !**is_match)
                .map(|(owner, _)| owner),
        );
        counters.regex_batches += u64::from(!verdicts.is_empty());
        counters.regex_vetoes += failed.len() as u64;
        for own in failed.chunk_by(|one, next| one.0 == next.0) {
            jobs[own[0].0].1.plan.veto(own.iter().map(|&(_, screening)| screening));
        }
        Ok(())
    }
}
