"""A real Kafka broker, on the loopback of a lab's middle namespace."""

import json
import subprocess

from lab import ROOT, Lab, Record, until

JAVA = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{ROOT}/target/kafka/*"]
PLAIN, SECURE = "127.0.0.1:19092", "localhost:19094"
PASSWORD = "krill"
PROPERTIES = f"""
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://{PLAIN},CONTROLLER://127.0.0.1:19093,SASL_SSL://127.0.0.1:19094
advertised.listeners=PLAINTEXT://{PLAIN},SASL_SSL://{SECURE}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:19093
log.dirs=kafka-data
num.partitions=6
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=1000
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
ssl.keystore.type=PEM
ssl.keystore.location=broker.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\\
    org.apache.kafka.common.security.plain.PlainLoginModule required user_minke="{PASSWORD}";
"""


class Broker:
    def __init__(self, lab: Lab) -> None:
        self.host = lab.middle
        lab.file("kafka.properties", PROPERTIES)
        self.host.shell("""openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out ca.pem
                           cat key.pem ca.pem > broker.pem""")
        self.host.run(
            *JAVA, "kafka.tools.StorageTool", "format", "-t", "bWlua2UtdGVzdC1rYWZrYQ", "-c", "kafka.properties"
        )
        self.start()

    def start(self) -> None:
        self.process: subprocess.Popen[bytes] = self.host.start(
            *JAVA, "kafka.Kafka", "kafka.properties", log="kafka.log"
        )
        until(lambda: self.host.attempt("kcat", "-b", PLAIN, "-L", "-m", 2).returncode == 0, "the broker", 90)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, topic: str, text: str) -> None:
        self.host.shell(f"echo '{text}' | kcat -b {PLAIN} -P -t {topic} -p 0")

    def records(self, topic: str) -> list[Record]:
        done = self.host.attempt("kcat", "-b", PLAIN, "-C", "-t", topic, "-e", "-q", "-X", "fetch.wait.max.ms=20")
        return [json.loads(line) for line in done.stdout.splitlines()]
