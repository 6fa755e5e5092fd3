use minke_net::Direction::{ToClient, ToServer};
use minke_proto::{Recognition, ids, vocabulary};
use minke_rules::{FieldSyntax, FieldTest};

use crate::harness::{Run, Setup, Step};
use crate::segmentation;

pub fn on_port(port: u16, steps: &[Step]) -> Run {
    Setup { port, ..Setup::default() }.run(steps)
}

pub fn ask(bytes: impl AsRef<[u8]>) -> Step {
    Step::Datagram(ToServer, bytes.as_ref().to_vec())
}

pub fn answer(bytes: impl AsRef<[u8]>) -> Step {
    Step::Datagram(ToClient, bytes.as_ref().to_vec())
}

/// For each value that a keyword with its own grammar looks at, whether it passes.
pub fn verdicts(run: &Run, keyword: &str, argument: &str) -> Result<Vec<bool>, String> {
    let words = vocabulary().fields;
    let word = words.iter().find(|word| word.keyword.names[0] == keyword).unwrap();
    let FieldSyntax::Custom { field, parse, .. } = word.keyword.syntax else { panic!("{keyword}") };
    Ok(match parse(argument)? {
        FieldTest::Bytes(test) => run.bytes(field).into_iter().map(&*test).collect(),
        FieldTest::Number(test) => {
            run.text(field).iter().map(|text| test(text.parse().unwrap())).collect()
        }
    })
}

fn packet(first: u8, stratum: u8) -> Vec<u8> {
    [&[first, stratum][..], &[0; 46]].concat()
}

#[test]
fn each_datagram_gives_its_header() {
    let steps = [ask(packet(0x23, 0)), answer(packet(0x1c, 2)), ask([0x23, 0])];
    let run = on_port(123, &steps);
    assert_eq!(run.recognition, Recognition::Known(ids::NTP));
    assert_eq!(run.text("ntp.version"), ["4", "3"]);
    assert_eq!(run.text("ntp.mode"), ["3", "4"]);
    assert_eq!(run.text("ntp.stratum"), ["0", "2"]);
    assert_eq!(run.events, ["malformed_data"]);
    segmentation::check(123, &steps);
}

#[test]
fn other_ports_and_versions_are_not_recognised() {
    assert_eq!(on_port(124, &[ask(packet(0x23, 0))]).recognition, Recognition::Failed);
    assert_eq!(on_port(123, &[ask(packet(0x0b, 0))]).recognition, Recognition::Failed);
}
