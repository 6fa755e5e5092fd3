//! librdkafka, which reconnects and retries by itself.

use std::sync::Mutex;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _, ConsumerContext, Rebalance};
use rdkafka::error::RDKafkaErrorCode::{MessageSizeTooLarge, QueueFull};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{
    BaseRecord, DeliveryResult, Producer as _, ProducerContext, ThreadedProducer,
};
use rdkafka::{ClientConfig, ClientContext, Message as _, Offset, TopicPartitionList};

use crate::{Cluster, Complainer, Event, Failures, KafkaError, Message, Place, lock};

/// For one question to a broker.
const PATIENCE: Duration = Duration::from_secs(2);

type ClientError = rdkafka::error::KafkaError;

#[derive(Default)]
struct Context {
    complainer: Complainer,
    failures: Mutex<Failures>,
    revoked: Mutex<Vec<i32>>,
}

impl Context {
    fn trouble(&self, what: impl std::fmt::Display) {
        self.complainer.complain(format_args!("Kafka: {what}; trying again"));
    }

    fn fail(&self, error: &ClientError) {
        if error.rdkafka_error_code() == Some(MessageSizeTooLarge) {
            lock(&self.failures).oversized += 1;
        } else {
            lock(&self.failures).others += 1;
            self.trouble(error);
        }
    }
}

impl ClientContext for Context {
    fn error(&self, _: ClientError, reason: &str) {
        self.trouble(reason);
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = ();

    fn delivery(&self, outcome: &DeliveryResult, (): ()) {
        outcome.as_ref().err().into_iter().for_each(|(error, _)| self.fail(error));
    }
}

impl ConsumerContext for Context {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance) {
        if let Rebalance::Revoke(partitions) = rebalance {
            lock(&self.revoked)
                .extend(partitions.elements().iter().map(|element| element.partition()));
        }
    }
}

fn configure(cluster: &Cluster, own: &[(&str, &str)]) -> Result<ClientConfig, KafkaError> {
    if cluster.brokers.is_empty() {
        return Err(KafkaError::Settings("name its brokers with `kafka.brokers`".into()));
    }
    // Started this way, OpenSSL does not free its state at exit, when a client's thread may still be using it.
    openssl_sys::init();
    let read = |path: &std::path::PathBuf| {
        std::fs::read_to_string(path).map_err(|error| {
            KafkaError::Settings(format!("cannot read {}: {error}", path.display()))
        })
    };
    let password = cluster.password_file.as_ref().map(read).transpose()?;
    let protocol = format!(
        "{}{}",
        cluster.mechanism.map_or("", |_| "sasl_"),
        if cluster.has_tls { "ssl" } else { "plaintext" }
    );
    let settings = [
        ("bootstrap.servers", Some(&*cluster.brokers)),
        ("client.id", Some("minke")),
        ("enable.metrics.push", Some("false")),
        ("reconnect.backoff.max.ms", Some("2000")),
        ("security.protocol", Some(&protocol)),
        ("ssl.ca.location", cluster.authorities.as_deref()),
        ("ssl.certificate.location", cluster.certificate.as_deref()),
        ("ssl.key.location", cluster.key.as_deref()),
        ("sasl.mechanism", cluster.mechanism),
        ("sasl.username", cluster.user.as_deref()),
        ("sasl.password", password.as_deref().map(|text| text.trim_end_matches(['\r', '\n']))),
    ];
    let given = settings
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .chain(own.iter().copied());
    Ok(given.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

fn refusal(error: ClientError) -> KafkaError {
    KafkaError::Settings(error.to_string())
}

/// It keeps each partition in order, and tries each message for five minutes.
pub struct Producer(ThreadedProducer<Context>);

impl Producer {
    /// It connects in the background.
    pub fn new(cluster: &Cluster) -> Result<Self, KafkaError> {
        let own = [
            ("enable.idempotence", "true"),
            ("compression.type", "lz4"),
            ("queue.buffering.max.kbytes", "65536"),
        ];
        configure(cluster, &own)?.create_with_context(Context::default()).map(Self).map_err(refusal)
    }

    /// How many a topic has. `None`, after a report, if the brokers do not say.
    pub fn partitions(&self, topic: &str) -> Option<usize> {
        let metadata = self
            .0
            .client()
            .fetch_metadata(Some(topic), PATIENCE)
            .inspect_err(|error| self.0.context().trouble(error))
            .ok()?;
        let count = metadata
            .topics()
            .first()
            .map(|topic| topic.partitions().len())
            .filter(|&count| count > 0);
        if count.is_none() {
            self.0.context().trouble(format_args!("there is no topic `{topic}` yet"));
        }
        count
    }

    /// Queues a message, or counts it as failed. False only if the queue is full.
    pub fn send(&self, Message { topic, place, payload }: Message) -> bool {
        let headers = OwnedHeaders::new().insert(Header { key: "minke-format", value: Some("1") });
        let record = BaseRecord::<[u8], [u8]>::to(topic).payload(payload).headers(headers);
        let outcome = self.0.send(match place {
            Place::Partition(partition) => record.partition(partition),
            Place::Key(key) => record.key(key),
        });
        outcome.map_or_else(
            |(error, _)| {
                (error.rdkafka_error_code() != Some(QueueFull))
                    .then(|| self.0.context().fail(&error))
                    .is_some()
            },
            |()| true,
        )
    }

    /// Says whether every message has been delivered or given up on.
    pub fn flush(&self, patience: Duration) -> bool {
        self.0.flush(patience).is_ok()
    }

    /// Those since the last call.
    pub fn take_failures(&self) -> Failures {
        std::mem::take(&mut lock(&self.0.context().failures))
    }
}

/// It reads one topic.
pub struct Consumer {
    client: BaseConsumer<Context>,
    topic: String,
}

impl Consumer {
    /// It shares the partitions with the rest of `group`, and starts each at its last commit.
    pub fn join(cluster: &Cluster, topic: &str, group: &str) -> Result<Self, KafkaError> {
        let consumer = Self::new(cluster, topic, group, "earliest")?;
        consumer.client.subscribe(&[topic]).map_err(refusal)?;
        Ok(consumer)
    }

    /// It reads nothing until it is told to [follow](Self::follow_from_now).
    pub fn alone(cluster: &Cluster, topic: &str) -> Result<Self, KafkaError> {
        Self::new(cluster, topic, "minke-listeners", "latest")
    }

    fn new(
        cluster: &Cluster,
        topic: &str,
        group: &str,
        lacking_offset: &str,
    ) -> Result<Self, KafkaError> {
        let own = [
            ("group.id", group),
            ("auto.offset.reset", lacking_offset),
            ("enable.auto.commit", "false"),
            // The members that stay keep their partitions, and so their flows.
            ("partition.assignment.strategy", "cooperative-sticky"),
            ("session.timeout.ms", "10000"),
            ("heartbeat.interval.ms", "1000"),
            ("topic.metadata.refresh.interval.ms", "5000"),
            ("fetch.queue.backoff.ms", "10"),
        ];
        let client =
            configure(cluster, &own)?.create_with_context(Context::default()).map_err(refusal)?;
        Ok(Self { client, topic: topic.into() })
    }

    /// Says whether it will get all that is sent to partition 0 from now on.
    pub fn follow_from_now(&self) -> bool {
        let mut place = TopicPartitionList::new();
        let end = self
            .client
            .fetch_watermarks(&self.topic, 0, PATIENCE)
            .map(|(_, end)| Offset::Offset(end));
        let outcome = end
            .and_then(|end| place.add_partition_offset(&self.topic, 0, end))
            .and_then(|()| self.client.assign(&place));
        outcome.inspect_err(|error| self.client.context().trouble(error)).is_ok()
    }

    /// Any revocations, and then at most one message.
    pub fn poll(&self, patience: Duration) -> Vec<Event> {
        let message = self.client.poll(patience).and_then(|polled| {
            polled.inspect_err(|error| self.client.context().trouble(error)).ok()
        });
        let event = message.map(|message| Event::Message {
            partition: message.partition(),
            offset: message.offset(),
            payload: message.payload().unwrap_or_default().to_vec(),
        });
        lock(&self.client.context().revoked).drain(..).map(Event::Revoked).chain(event).collect()
    }

    /// The note of a partition's last commit, if the broker says.
    pub fn committed_note(&self, partition: i32) -> Option<String> {
        let mut wanted = TopicPartitionList::new();
        wanted.add_partition(&self.topic, partition);
        let commits = self.client.committed_offsets(wanted, PATIENCE).ok()?;
        commits.elements().first().map(|commit| commit.metadata().to_owned())
    }

    /// Stores an offset and a note for each partition, in the background. One that fails leaves an older one, which is still good.
    pub fn commit(&self, places: &[(i32, i64, String)]) {
        let mut commits = TopicPartitionList::new();
        for (partition, offset, note) in places {
            let mut commit = commits.add_partition(&self.topic, *partition);
            commit.set_metadata(note);
            let _ = commit.set_offset(Offset::Offset(*offset));
        }
        let _ = self.client.commit(&commits, CommitMode::Async);
    }
}
