//! Captures of every shape, sound and damaged, read through the public interface.

use std::io::{self, Cursor, Read, Write};
use std::{fs, path::Path};

use minke_capture::{Batch, Capture, CaptureError, LinkType, Timestamp, Verdict};
use minke_craft::Pcap;
use proptest::prelude::*;

#[derive(Debug, Default)]
struct Outcome {
    frames: Vec<Vec<u8>>,
    /// Each frame's nanoseconds, link type and length on the wire.
    details: Vec<(u64, u16, u32)>,
    warnings: Vec<String>,
}

fn drain(mut capture: Capture, limit: usize) -> Outcome {
    capture.set_frame_limit(limit);
    let (mut outcome, mut batch) = (Outcome::default(), Batch::default());
    while capture.fill(&mut batch).unwrap() {
        assert!((1..=limit).contains(&batch.frames().len()));
        assert!(batch.bytes().len() <= 4 << 20);
        for (index, frame) in batch.frames().iter().enumerate() {
            outcome.frames.push(batch.bytes_of(frame).to_vec());
            outcome.details.push((frame.time.nanos(), frame.link.0, frame.wire_length));
            assert_eq!(
                (frame.sequence, batch.verdict(index)),
                (outcome.frames.len() as u64, Verdict::Forward)
            );
            batch.set_verdict(index, Verdict::Drop);
        }
    }
    assert!(batch.frames().is_empty());
    let (done, total) = capture.progress();
    assert!(total.is_none_or(|total| total == done));
    Outcome { warnings: capture.take_warnings(), ..outcome }
}

fn open(bytes: &[u8]) -> Result<Capture, CaptureError> {
    Capture::from_reader("test", Cursor::new(bytes.to_vec()))
}

fn read(bytes: &[u8]) -> Outcome {
    drain(open(bytes).unwrap(), 256)
}

fn pcap(frames: &[impl AsRef<[u8]>]) -> Vec<u8> {
    Pcap::new().extend(frames).take_bytes()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// Writes numbers and pcapng blocks in one byte order.
#[derive(Clone, Copy)]
struct Writer {
    big_endian: bool,
}

const LITTLE: Writer = Writer { big_endian: false };
const BIG: Writer = Writer { big_endian: true };

impl Writer {
    fn words(self, words: &[u32]) -> Vec<u8> {
        words
            .iter()
            .flat_map(|word| if self.big_endian { word.to_be_bytes() } else { word.to_le_bytes() })
            .collect()
    }

    /// The word that holds two 16-bit numbers in this order.
    fn pair(self, first: u32, second: u32) -> u32 {
        if self.big_endian { first << 16 | second } else { second << 16 | first }
    }

    fn block(self, kind: u32, words: &[u32], data: &[u8]) -> Vec<u8> {
        let mut body = [&self.words(words), data].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        [self.words(&[kind, length]), body, self.words(&[length])].concat()
    }

    fn section(self) -> Vec<u8> {
        self.block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.pair(1, 0), !0, !0], &[])
    }

    fn interface(self, link: u32, snap_length: u32, resolution: u8) -> Vec<u8> {
        self.block(1, &[self.pair(link, 0), snap_length, self.pair(9, 1)], &[resolution])
    }

    fn packet(self, interface: u32, ticks: u32, data: &[u8]) -> Vec<u8> {
        self.block(6, &[interface, 0, ticks, data.len() as u32, data.len() as u32], data)
    }

    fn pcapng(self, frames: &[Vec<u8>]) -> Vec<u8> {
        let packets = frames.iter().flat_map(|frame| self.packet(0, 1, frame));
        [self.section(), self.interface(1, 0, 6), packets.collect()].concat()
    }
}

/// A pipe that gives at most one of its pieces to each read, and then fails.
struct Pipe(Vec<Cursor<Vec<u8>>>);

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let piece = self.0.iter_mut().find(|piece| piece.position() < piece.get_ref().len() as u64);
        piece.ok_or(io::Error::other("the writer has stalled"))?.read(buffer)
    }
}

#[test]
fn reads_every_pcap_variant() {
    for writer in [LITTLE, BIG] {
        for (magic, extra, nanos) in [
            (0xa1b2_c3d4, 0, 2_000_005_000),
            (0xa1b2_3c4d, 0, 2_000_000_005),
            (0xa1b2_cd34, 8, 2_000_005_000),
        ] {
            for (minor, [first, second]) in [(4, [3, 9]), (2, [9, 3])] {
                let link_with_check_sequence = 0x2400_0071;
                let headers = [
                    magic,
                    writer.pair(2, minor),
                    0,
                    0,
                    3,
                    link_with_check_sequence,
                    2,
                    5,
                    first,
                    second,
                ];
                let outcome =
                    read(&[writer.words(&headers), vec![0; extra], b"abc".to_vec()].concat());
                assert_eq!(
                    (outcome.frames, outcome.details),
                    (vec![b"abc".to_vec()], vec![(nanos, 113, 9)])
                );
            }
        }
    }
}

#[test]
fn follows_pcapng_sections_interfaces_and_clocks() {
    let blocks = [
        LITTLE.section(),
        LITTLE.interface(1, 0, 9),
        LITTLE.packet(0, 7, b"a"),
        LITTLE.interface(101, 0, 0x80 | 10),
        LITTLE.block(0x0bad, &[], &vec![0; 5 << 20]),
        LITTLE.packet(1, 1536, b"b"),
        LITTLE.block(2, &[LITTLE.pair(1, 99), 0, 1024, 1, 60], b"c"),
        BIG.section(),
        BIG.interface(113, 2, 12),
        BIG.block(1, &[BIG.pair(1, 0), 0, BIG.pair(14, 8), 0, 10], &[]),
        BIG.packet(0, 5000, b"d"),
        BIG.block(3, &[9], b"ef"),
        BIG.packet(1, 1, b"g"),
    ];
    let outcome = read(&blocks.concat());
    assert_eq!(outcome.frames.concat(), b"abcdefg");
    let expected = [
        (7, 1, 1),
        (1_500_000_000, 101, 1),
        (1_000_000_000, 101, 60),
        (5, 113, 1),
        (5, 113, 9),
        (10_000_001_000, 1, 1),
    ];
    assert_eq!((outcome.details, outcome.warnings), (expected.to_vec(), vec![]));
}

#[test]
fn an_impossible_time_is_that_of_the_packet_before() {
    let outcome =
        read(&[LITTLE.pcapng(&[vec![1]]), LITTLE.block(6, &[0, !0, 0, 1, 1], b"x")].concat());
    assert_eq!(outcome.details, [(1000, 1, 1); 2]);
}

#[test]
fn reads_compressed_members_as_one_stream() {
    let file = pcap(&[b"one", b"two"]);
    let (head, tail) = file.split_at(50);
    let skippable = LITTLE.words(&[0x184d_2a50, 4, 0]);
    for compressed in [
        [gzip(head), gzip(tail)].concat(),
        [skippable.clone(), zstd(head), skippable, zstd(tail)].concat(),
    ] {
        let outcome = read(&compressed);
        assert_eq!((outcome.frames.concat(), outcome.warnings), (b"onetwo".to_vec(), vec![]));
    }
}

#[test]
fn a_capture_cut_anywhere_gives_its_whole_packets() {
    let frames = [vec![1; 5], vec![2; 20], vec![3; 1]];
    for write in [pcap, |frames: &[Vec<u8>]| LITTLE.pcapng(frames)] {
        let ends = [0, 1, 2, 3].map(|count| write(&frames[..count]).len());
        for cut in ends[0]..=ends[3] {
            let outcome = read(&write(&frames)[..cut]);
            assert_eq!(outcome.frames, frames[..ends[1..].partition_point(|&end| end <= cut)]);
            assert_eq!(outcome.warnings.len(), usize::from(!ends.contains(&cut)));
        }
    }
    assert_eq!(read(&pcap(&frames)[..50]).warnings, ["test is cut short after 1 whole packet"]);
}

#[test]
fn a_compressed_capture_cut_short_gives_what_the_decompressor_held() {
    let file = pcap(&vec![[7; 984]; 300]);
    // Zstandard's two whole blocks of 128 KiB hold 262 packets.
    for (compressed, at_least) in [(gzip(&file), 298), (zstd(&file), 262)] {
        let outcome = read(&compressed[..compressed.len() - 10]);
        assert!(outcome.frames.len() >= at_least, "{}", outcome.frames.len());
        assert!(outcome.warnings[0].starts_with("test is cut short"), "{:?}", outcome.warnings);
    }
}

#[test]
fn corruption_is_named_and_what_precedes_it_is_kept() {
    let frames = [b"kept".to_vec()];
    let mut wrong_sum = zstd(&pcap(&frames));
    *wrong_sum.last_mut().unwrap() ^= 1;
    let cases = [
        (pcap(&frames), LITTLE.words(&[1, 1, !0, !0]), "a record claims 4294967295 bytes"),
        (pcap(&frames), vec![0; 100], "a record is all zeros"),
        (LITTLE.pcapng(&frames), LITTLE.words(&[6, 0, 0]), "a record claims 0 bytes"),
        (
            LITTLE.pcapng(&frames),
            LITTLE.words(&[6, 1 << 30, 0]),
            "a record claims 1073741824 bytes",
        ),
        (LITTLE.pcapng(&frames), LITTLE.words(&[5, 12, 16]), "a block's two lengths differ"),
        (
            LITTLE.pcapng(&frames),
            LITTLE.block(6, &[0, 0, 0, 9, 9], b"x"),
            "a block is too short for its contents",
        ),
        (
            LITTLE.pcapng(&frames),
            LITTLE.packet(1, 0, b"x"),
            "a packet is from interface 1, which was never described",
        ),
        (wrong_sum, vec![], "a zstd frame does not match its checksum"),
    ];
    for (sound, damage, cause) in cases {
        let outcome = read(&[sound, damage].concat());
        assert_eq!(outcome.frames, frames);
        assert_eq!(
            outcome.warnings,
            [format!("test is corrupt after 1 whole packet: {cause}; skipped its rest")]
        );
    }
}

#[test]
fn other_files_are_errors_that_name_them() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "it is empty"),
        (b"alert tcp any any", "it does not start as one"),
        (b"\n\r\r\nonly text here", "it does not start as one"),
        (&gzip(b"alert tcp any any"), "it does not start as one"),
        (b"BZh91AY", "it is compressed with bzip2"),
    ];
    for (bytes, reason) in cases {
        let message = open(bytes).err().unwrap().to_string();
        assert!(
            message.starts_with(&format!("test is not a pcap or pcapng capture: {reason}")),
            "{message}"
        );
    }
    let message = Capture::open(Path::new("no\x1b[2Jfile")).err().unwrap().to_string();
    assert!(message.starts_with(r"cannot read no\u{1b}[2Jfile: "), "{message}");
}

#[test]
fn a_folder_is_read_in_natural_order_past_what_is_no_capture() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("README"), "notes").unwrap();
    fs::create_dir(folder.path().join("old")).unwrap();
    assert!(matches!(Capture::open(folder.path()), Err(CaptureError::NoCaptures { .. })));

    let cut = pcap(&[b"b", b"x"])[..50].to_vec();
    for (name, bytes) in [
        ("dump10", gzip(&pcap(&[b"c"]))),
        ("dump", pcap(&[b"a"])),
        ("dump2", cut),
        ("dump3", pcap(&[b""; 0])),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let outcome = drain(Capture::open(folder.path()).unwrap(), 256);
    assert_eq!(outcome.frames.concat(), b"abc");
    assert_eq!(outcome.warnings.len(), 3);
    for (warning, part) in outcome.warnings.iter().zip([
        "README is not a pcap",
        "dump2 is cut short",
        "old is not a file",
    ]) {
        assert!(warning.contains(part), "{warning}");
    }
}

#[test]
fn a_slow_pipe_hands_over_what_has_arrived() {
    let file = pcap(&[b"a", b"b", b"c", b"d"]);
    let pipe =
        Pipe(file[..file.len() - 1].chunks(60).map(|piece| Cursor::new(piece.to_vec())).collect());
    let (mut capture, mut batch) = (Capture::from_reader("pipe", pipe).unwrap(), Batch::default());
    for count in [2, 1] {
        assert!(capture.fill(&mut batch).unwrap());
        assert_eq!(batch.frames().len(), count);
    }
    assert_eq!(
        capture.fill(&mut batch).unwrap_err().to_string(),
        "cannot read pipe: the writer has stalled"
    );
}

#[test]
fn a_batch_can_be_filled_by_hand() {
    let mut batch = Batch::default();
    batch.push(Timestamp::default(), LinkType::RAW, b"forgotten");
    batch.clear();
    for bytes in [b"ab", b"cd"] {
        batch.push(Timestamp::default(), LinkType::RAW, bytes);
    }
    let last = batch.frames()[1];
    assert_eq!(
        (batch.bytes(), last.sequence, batch.bytes_of(&last)),
        (&b"abcd"[..], 2, &b"cd"[..])
    );
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn frames_survive_any_batching(
        lengths in prop::collection::vec(prop_oneof![60 => 0..100usize, 20 => 0..3000usize, 1 => 0..400_000usize], 0..300),
        limit in prop_oneof![1..5usize, 1..300usize],
    ) {
        let frames: Vec<_> = lengths.iter().enumerate().map(|(index, &length)| vec![index as u8; length]).collect();
        for bytes in [pcap(&frames), BIG.pcapng(&frames)] {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, &bytes).unwrap();
            for capture in [Capture::open(file.path()), open(&bytes)] {
                let outcome = drain(capture.unwrap(), limit);
                prop_assert!(outcome.frames == frames && outcome.warnings.is_empty());
            }
        }
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn no_damage_panics(form in 0..4, edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..5)) {
        let frames = [b"a frame of a frame".to_vec(), vec![2; 40], vec![]];
        let mut bytes = match form {
            0 => pcap(&frames),
            1 => [LITTLE.pcapng(&frames), BIG.pcapng(&frames), BIG.block(3, &[2], b"ab")].concat(),
            2 => gzip(&pcap(&frames)),
            _ => zstd(&pcap(&frames)),
        };
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(capture) = open(&bytes) {
            prop_assert!(drain(capture, 2).warnings.len() <= 1);
        }
    }
}
