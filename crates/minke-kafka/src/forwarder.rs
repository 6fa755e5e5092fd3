//! Takes JSON records to a topic. All go through the spool, and leave it only once the broker has them.

use std::io;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::journal::Journal;
use crate::{Cluster, Complainer, KafkaError, Message, Place, Producer, lock, report};

/// How long a record waits for others to join it.
const LINGER: Duration = Duration::from_millis(50);
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(1);
/// A broker that has taken nothing for this long counts as away.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const ID_DIGITS: usize = 32;

/// Where records go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// The brokers.
    pub cluster: Cluster,
    /// The topic.
    pub topic: String,
    /// The sensor's name, as a JSON string.
    pub host: String,
    /// The most that the spool may hold.
    pub spool_bytes: u64,
}

/// A spool, and the thread that empties it.
#[derive(Debug)]
pub struct Forwarder {
    route: Route,
    journal: Mutex<Journal>,
    /// The file that the broker was last found to be away for.
    stuck_at: Mutex<Option<u64>>,
    news: Condvar,
    complainer: Complainer,
}

impl Forwarder {
    /// It first sends what an earlier run left in `folder`.
    pub fn start(route: &Route, folder: &Path) -> Result<Arc<Self>, KafkaError> {
        let producer = Producer::new(&route.cluster)?;
        let (journal, (stuck_at, news, complainer)) =
            (Journal::open(folder, route.spool_bytes)?.into(), Default::default());
        let forwarder =
            Arc::new(Self { route: route.clone(), journal, stuck_at, news, complainer });
        let own = forwarder.clone();
        thread::Builder::new().name("kafka".into()).spawn(move || own.serve(&producer))?;
        Ok(forwarder)
    }

    /// Takes whole lines. If the spool is full it waits, unless the broker is away.
    pub fn push(&self, lines: &[u8]) -> io::Result<()> {
        let stamped = stamp(lines, &self.route.host);
        let mut journal = self.wait_until(|journal| journal.has_room_for(&stamped));
        if !journal.has_room_for(&stamped) {
            return Err(io::Error::other(
                "Kafka is away, and the spool is full: see `kafka.spool-size`",
            ));
        }
        self.news.notify_all();
        journal.append(&stamped)
    }

    /// Waits until the broker has all that was pushed before, and says so. False if it is away.
    pub fn deliver(&self) -> bool {
        let mark = lock(&self.journal).mark();
        let is_done = |journal: &Journal| journal.oldest().is_none_or(|oldest| oldest >= mark);
        is_done(&self.wait_until(is_done))
    }

    /// The same for the end of a run, with a report of what is left.
    pub fn finish(&self) {
        if !self.deliver() {
            report(&format!(
                "Kafka is away, so {} bytes of records stay in the spool for the next run",
                lock(&self.journal).bytes()
            ));
        }
    }

    fn wait_until(&self, is_done: impl Fn(&Journal) -> bool) -> MutexGuard<'_, Journal> {
        let mut journal = lock(&self.journal);
        while !is_done(&journal) && *lock(&self.stuck_at) != journal.oldest() {
            let oldest = journal.oldest();
            let waited = self
                .news
                .wait_timeout_while(journal, LONGEST_PAUSE, |journal| journal.oldest() == oldest);
            let (guard, pause) = waited.unwrap_or_else(PoisonError::into_inner);
            (journal, *lock(&self.stuck_at)) = (guard, oldest.filter(|_| pause.timed_out()));
        }
        journal
    }

    fn serve(&self, producer: &Producer) {
        loop {
            drop(self.news.wait_while(lock(&self.journal), |journal| journal.oldest().is_none()));
            if lock(&self.journal).bytes() < 1 << 18 {
                thread::sleep(LINGER);
            }
            let oldest = lock(&self.journal).read_oldest();
            match oldest {
                Some(Ok(lines)) => {
                    while !self.send(producer, &lines) {
                        thread::sleep(BETWEEN_ATTEMPTS);
                    }
                }
                Some(Err(error)) => report(&format!("a file of Kafka's spool is lost: {error}")),
                None => {}
            }
            lock(&self.journal).remove_oldest();
            self.news.notify_all();
        }
    }

    /// Says whether the broker has all that it will ever take.
    fn send(&self, producer: &Producer, lines: &[u8]) -> bool {
        for payload in lines.split(|&byte| byte == b'\n').filter(|line| line.len() > ID_DIGITS + 2)
        {
            let id = &payload[payload.len() - ID_DIGITS - 2..][..ID_DIGITS];
            while !producer.send(Message {
                topic: &self.route.topic,
                place: Place::Key(id),
                payload,
            }) {
                thread::sleep(LINGER);
            }
        }
        while !producer.flush(BETWEEN_ATTEMPTS) {}
        let failures = producer.take_failures();
        if failures.oversized > 0 {
            self.complainer.complain(format_args!(
                "{} records are lost, as they are too large for Kafka",
                failures.oversized
            ));
        }
        failures.others == 0
    }
}

/// Ends each object with `host` and `record_id`. The id is a hash of all before those, so any sensor would give the same.
fn stamp(lines: &[u8], host: &str) -> Vec<u8> {
    let mut stamped = Vec::with_capacity(2 * lines.len());
    for open in lines.split(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b"}")) {
        let id = Sha256::digest(open)[..ID_DIGITS / 2]
            .iter()
            .fold(0_u128, |id, &byte| id << 8 | u128::from(byte));
        stamped.extend_from_slice(open);
        stamped.extend_from_slice(
            format!(",\"host\":{host},\"record_id\":\"{id:032x}\"}}\n").as_bytes(),
        );
    }
    stamped
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_the_start_of_the_sha_256_of_the_open_record() {
        let expected =
            "{\"a\":1,\"host\":\"north\",\"record_id\":\"8b0f0d75aabe01bbfba9341752c2cf76\"}\n";
        assert_eq!(
            super::stamp(b"{\"a\":1}\n{\"a\":1}\n", "\"north\""),
            expected.repeat(2).as_bytes()
        );
    }
}
