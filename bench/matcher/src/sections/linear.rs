//! Sets made to defeat filters. A linear search keeps its speed as the input and the prefix grow.

use anyhow::{Context, Result};

use crate::adversary::{Input, Piece, Place};
use crate::bench::Bench;
use crate::engine::Contender::{self, Dfa};
use crate::patterns::PatternSet;
use crate::race::{Block, lowest};
use crate::random::Random;
use crate::report::{Report, Table, figure, whole};

/// Numbers of patterns and lengths of their shared prefix.
const SIZES: [(usize, usize); 5] =
    [(1_000, 16), (1_000, 128), (1_000, 1_024), (10_000, 128), (100_000, 128)];

const INPUT_BYTES: [usize; 2] = [1 << 17, 1 << 20];

#[derive(Clone, Copy)]
enum Shape {
    /// One random prefix, then eight random letters.
    SharedPrefix,
    /// A run of one letter, then eight random letters: every position of a run starts a near miss.
    RunPrefix,
    /// As `RunPrefix`, with a second run behind, so that neither end tells patterns apart.
    RunAround,
    /// Two letters at random, the prefix shared: every short window occurs in some pattern.
    TwoLetters,
}

impl Shape {
    const ALL: [Self; 4] = [Self::SharedPrefix, Self::RunPrefix, Self::RunAround, Self::TwoLetters];

    fn name(self) -> &'static str {
        match self {
            Self::SharedPrefix => "shared prefix",
            Self::RunPrefix => "run, tail",
            Self::RunAround => "run, middle, run",
            Self::TwoLetters => "two letters",
        }
    }

    fn set(self, count: usize, prefix_length: usize) -> PatternSet {
        let mut random = Random::new(5);
        let mut letters = |alphabet: &[u8], length| -> Vec<u8> {
            (0..length).map(|_| *random.pick(alphabet)).collect()
        };
        let (prefix_alphabet, alphabet, own_length, suffix): (&[u8], &[u8], _, _) = match self {
            Self::SharedPrefix => (b"abcdefghijklmnop", b"bcdefghijklmnopq", 8, Vec::new()),
            Self::RunPrefix => (b"a", b"bcdefghijklmnopq", 8, Vec::new()),
            Self::RunAround => (b"a", b"bcdefghijklmnopq", 8, vec![b'a'; 16]),
            Self::TwoLetters => (b"bc", b"bc", 32, Vec::new()),
        };
        let prefix = letters(prefix_alphabet, prefix_length);
        let patterns =
            (0..count).map(|_| [&prefix[..], &letters(alphabet, own_length), &suffix].concat());
        PatternSet::exact(
            format!("{}, {count} patterns, prefix of {prefix_length}", self.name()),
            patterns,
        )
    }
}

pub fn run(bench: &Bench) -> Result<Report> {
    let ours = Contender::ours();
    let contenders = bench.chosen([ours, Dfa]);
    let headings = [
        "Patterns",
        "Prefix",
        &format!("{ours}, 128 KiB"),
        &format!("{ours}, 1 MiB"),
        "DFA, 1 MiB",
    ];
    let mut table = Table::new(&["Shape"], headings);
    for shape in Shape::ALL {
        for (count, prefix_length) in SIZES {
            let set = shape.set(count, prefix_length);
            let field = bench.field(&contenders, &set)?;
            let inputs = [
                Input::Varied(Piece::Whole),
                Input::Varied(Piece::NearMiss(Place::First)),
                Input::Varied(Piece::NearMiss(Place::Last)),
                Input::Repeated(set.literals[0].bytes[..prefix_length].to_vec()),
            ];
            let [short, long] = INPUT_BYTES.map(|length| {
                let race = |input: &Input| {
                    let speeds = field.race(
                        &input.bytes(&set, length),
                        Block::Whole,
                        bench.options.rounds.min(3),
                    );
                    speeds.with_context(|| format!("{} on {}", set.name, input.describe()))
                };
                inputs.iter().map(race).collect::<Result<Vec<_>>>()
            });
            let (short, long) = (short?, long?);
            let slowest =
                [(&short, ours), (&long, ours), (&long, Dfa)].map(|(races, contender)| {
                    figure(lowest(races.iter().filter_map(|it| it.of(contender))))
                });
            let labels = [shape.name().into(), whole(count as f64), whole(prefix_length as f64)];
            table.row(labels.into_iter().chain(slowest));
        }
    }
    let mut report = Report::default();
    report.paragraph("MB/s on each engine's slowest input:");
    report.table(&table);
    Ok(report)
}
