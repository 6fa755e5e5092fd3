//! For each rule, a connection that fires it and one that nearly does.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use minke_rules::model::{Action, BitChange, Effect, Rule, ThresholdKind, Track};

use crate::attempt::Attempt;
use crate::demand::{Demand, Obstacle, Transport};
use crate::endpoints::Room;
use crate::near_miss::{self, Change};
use crate::protocols::{Script, Turn};
use crate::random::Random;
use crate::wire::{self, Capture};

/// Short enough for the repeats of a threshold to fit its period.
const TICK: Duration = Duration::from_micros(50);
const TRIES_FOR_A_HIT: usize = 96;
const TRIES_FOR_A_CHANGE: usize = 8;
const CHANGES_TRIED: usize = 8;
const SETTERS_TRIED: usize = 8;
/// The longest chain of rules in which each sets a bit for the next.
const MAX_SETTER_DEPTH: usize = 4;
const MAX_REPEATS: u32 = 2000;
/// How often other endpoints are tried after some that are taken.
const ENDPOINTS_TRIED: usize = 64;

/// One line of the manifest.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A connection was written.
    Connection {
        /// For a near miss, what keeps it from firing the rule.
        change: Option<Change>,
        /// What carries it.
        transport: Transport,
        /// The client, then the server. Without ports in the transport, their ports are 0.
        ends: [SocketAddr; 2],
    },
    /// The rule has no traffic.
    NotBuilt(Obstacle),
}

/// Writes a capture, tells `manifest` what is in it, and gives the number of packets.
pub fn write_rule_traffic(
    rules: &[Rule],
    seed: u64,
    out: impl Write,
    mut manifest: impl FnMut(&Rule, Entry) -> io::Result<()>,
) -> io::Result<u64> {
    let setters = Setters::among(rules);
    let mut capture = Capture::new(out, TICK);
    let mut hosts = Hosts::default();
    for rule in rules {
        // A rule's own sequence keeps its bytes the same when other rules come and go.
        let mut attempt = Attempt::new(Random::new(seed, rule.info.sid.into()));
        let hit = Scenario::hit(rule, &setters, &mut attempt);
        let placed = hit.and_then(|hit| Ok((hosts.place(&hit).ok_or(Obstacle::NoEndpoints)?, hit)));
        let (places, hit) = match placed {
            Ok(placed) => placed,
            Err(obstacle) => {
                manifest(rule, Entry::NotBuilt(obstacle))?;
                continue;
            }
        };
        let miss = hit.near_miss(&mut attempt).and_then(|miss| Some((hosts.place(&miss)?, miss)));
        for (places, scenario) in [(places, hit)].into_iter().chain(miss) {
            let Scenario { demand, change, .. } = &scenario;
            let (earlier, own) = scenario.turns();
            for (index, &ends) in places.iter().enumerate() {
                capture.write(&wire::datagrams(demand, ends, &earlier, &own))?;
                if index == 0 || ends != places[index - 1] {
                    let transport = demand.transport;
                    manifest(rule, Entry::Connection { change: *change, transport, ends })?;
                }
            }
        }
    }
    capture.finish()
}

/// All that happens in a rule's connection.
#[derive(Clone)]
struct Scenario<'r> {
    demand: Demand<'r>,
    change: Option<Change>,
    room: Room,
    /// The scripts that set the bits which the rule needs.
    earlier: Vec<Script>,
    script: Script,
}

impl<'r> Scenario<'r> {
    fn hit(rule: &'r Rule, setters: &Setters<'r>, attempt: &mut Attempt) -> Result<Self, Obstacle> {
        if !rule.alerts || rule.action == Action::Pass {
            return Err(Obstacle::Silent);
        }
        if repeats(rule).iter().any(|&count| count > MAX_REPEATS) {
            return Err(Obstacle::HighThreshold);
        }
        let demand = Demand::of(rule)?;
        let room = Room::of(&demand);
        Self::build(demand, room, setters, attempt, 0)
    }

    fn build(
        demand: Demand<'r>,
        mut room: Room,
        setters: &Setters<'r>,
        attempt: &mut Attempt,
        depth: usize,
    ) -> Result<Self, Obstacle> {
        let script =
            attempt.search(TRIES_FOR_A_HIT, &demand, |_, _| false).ok_or(Obstacle::Unsolved)?;
        let mut earlier = Vec::new();
        for names in &demand.bits {
            let rules = names.iter().filter_map(|name| setters.0.get(&**name)).flatten();
            let fitting = rules.filter_map(|rule| {
                let mut setter =
                    Demand::of(rule).ok().filter(|setter| can_precede(setter, &demand))?;
                setter.application = setter.application.or(demand.application);
                Some((room.shared_with(&Room::of(&setter))?, setter))
            });
            let setter = fitting
                .take(if depth < MAX_SETTER_DEPTH { SETTERS_TRIED >> depth } else { 0 })
                .find_map(|(room, setter)| {
                    Self::build(setter, room, setters, attempt, depth + 1).ok()
                })
                .ok_or(Obstacle::NoSetter)?;
            room = setter.room;
            earlier.extend(setter.earlier.into_iter().chain([setter.script]));
        }
        Ok(Self { demand, change: None, room, earlier, script })
    }

    fn near_miss(&self, attempt: &mut Attempt) -> Option<Self> {
        let mut miss = self.clone();
        let mut random = attempt.random.clone();
        let fires = |script: &Script, patterns: &mut _| {
            script.might_satisfy(&self.demand, &self.earlier, patterns)
        };
        let found = near_miss::of(&self.demand, &mut random).take(CHANGES_TRIED).find_map(
            |(change, changed)| {
                Some((change, attempt.search(TRIES_FOR_A_CHANGE, &changed, fires)?))
            },
        );
        if let Some((change, script)) = found {
            (miss.change, miss.script) = (Some(change), script);
        } else if let Some(demand) = near_miss::of_header(&self.demand) {
            (miss.change, miss.demand) = (Some(Change::Header), demand);
        } else {
            (miss.change, miss.room) =
                (Some(Change::Address), Room::of(&self.demand).just_outside()?);
        }
        Some(miss)
    }

    /// The turns that lead up to the rule's own, and those.
    fn turns(&self) -> (Vec<Turn>, Vec<Turn>) {
        let scripts = self.earlier.iter().chain([&self.script]);
        let opening = scripts
            .flat_map(|script| (!script.opening.is_empty()).then_some(&script.opening))
            .take(1);
        let earlier = opening.chain(self.earlier.iter().map(|script| &script.turns));
        let [_, in_each] = repeats(self.demand.rule);
        let own = (0..in_each).flat_map(|_| &self.script.turns);
        (earlier.flatten().cloned().collect(), own.cloned().collect())
    }
}

fn can_precede(setter: &Demand, checker: &Demand) -> bool {
    let applications = setter.application.zip(checker.application);
    setter.transport == checker.transport
        && setter.header_tests.is_empty()
        && setter.rule.action != Action::Pass
        && applications.is_none_or(|(first, second)| first == second)
}

/// How many connections a rule's threshold needs, and how many matches in each.
fn repeats(rule: &Rule) -> [u32; 2] {
    let Some(threshold) = rule.threshold.as_ref().map(|located| located.value) else {
        return [1, 1];
    };
    let matches = match threshold.kind {
        ThresholdKind::Limit => 1,
        ThresholdKind::DetectionFilter => threshold.count.saturating_add(1),
        _ => threshold.count,
    };
    if threshold.track == Track::Flow { [1, matches] } else { [matches, 1] }
}

/// The rules that set each flowbit and xbit.
struct Setters<'r>(HashMap<&'r str, Vec<&'r Rule>>);

impl<'r> Setters<'r> {
    fn among(rules: &'r [Rule]) -> Self {
        let mut setters: HashMap<_, Vec<_>> = HashMap::new();
        for rule in rules {
            for effect in &rule.effects {
                let name = match &effect.value {
                    Effect::Flowbit(name, BitChange::Set) => name,
                    Effect::Xbit { bit, change: BitChange::Set, .. } => &bit.name,
                    _ => continue,
                };
                setters.entry(&**name).or_default().push(rule);
            }
        }
        Self(setters)
    }
}

/// Gives each scenario hosts of its own, so that thresholds and xbits keep scenarios apart.
#[derive(Default)]
struct Hosts {
    next: u64,
    taken: HashSet<[SocketAddr; 2]>,
}

impl Hosts {
    /// The ends of each connection of a scenario. They repeat if the client has too few ports.
    fn place(&mut self, scenario: &Scenario) -> Option<Vec<[SocketAddr; 2]>> {
        let [connections, _] = repeats(scenario.demand.rule);
        let has_ports = matches!(scenario.demand.transport, Transport::Tcp | Transport::Udp);
        for _ in 0..ENDPOINTS_TRIED {
            self.next += 1;
            let places = (0..connections).map(|repeat| {
                let ends = scenario.room.pick(self.next, self.next + u64::from(repeat))?;
                Some(if has_ports { ends } else { ends.map(|end| SocketAddr::new(end.ip(), 0)) })
            });
            let places: Vec<_> = places.collect::<Option<_>>()?;
            if !places.iter().any(|ends| self.taken.contains(ends)) {
                self.taken.extend(&places);
                return Some(places);
            }
        }
        None
    }
}
