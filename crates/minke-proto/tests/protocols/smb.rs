use minke_net::Direction::{self, ToClient, ToServer};
use minke_proto::{Recognition, ids};

use crate::dcerpc::{WHOLE, acknowledge, bind, request, response, uses_interface};
use crate::harness::{Setup, Step, client, counted, run, server};
use crate::{kerberos, segmentation};

const FILE: [u8; 16] = [7; 16];
const RELATED: [u8; 16] = [0xff; 16];

/// `size` zero bytes with `fields` at their offsets, and then `tail`.
fn layout(size: usize, fields: &[(usize, &[u8])], tail: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fields.iter().for_each(|&(at, field)| bytes[at..at + field.len()].copy_from_slice(field));
    [&bytes, tail].concat()
}

fn length(bytes: &[u8]) -> [u8; 2] {
    (bytes.len() as u16).to_le_bytes()
}

fn wide(text: &str) -> Vec<u8> {
    text.bytes().flat_map(|byte| [byte, 0]).collect()
}

fn send(to: Direction, message: &[u8]) -> Step {
    Step::Bytes(to, counted(4, message))
}

/// An SMB 2 command whose id is its code.
fn command(to: Direction, code: u8, body: Vec<u8>) -> Vec<u8> {
    let flags = [u8::from(to == ToClient)];
    layout(64, &[(0, b"\xfeSMB"), (12, &[code]), (16, &flags), (24, &[code]), (36, &[1])], &body)
}

fn ask(code: u8, body: Vec<u8>) -> Step {
    send(ToServer, &command(ToServer, code, body))
}

fn answer(code: u8, body: Vec<u8>) -> Step {
    send(ToClient, &command(ToClient, code, body))
}

fn connect(path: &str, kind: u8) -> Vec<Step> {
    let path = wide(path);
    vec![
        ask(3, layout(8, &[(4, &[72]), (6, &length(&path))], &path)),
        answer(3, layout(16, &[(2, &[kind])], b"")),
    ]
}

fn create_body(name: &str) -> Vec<u8> {
    layout(56, &[(36, &[1]), (44, &[120]), (46, &length(&wide(name)))], &wide(name))
}

fn create(name: &str) -> Vec<Step> {
    vec![ask(5, create_body(name)), answer(5, layout(88, &[(64, &FILE)], b""))]
}

fn write_body(file: [u8; 16], offset: u16, data: &[u8]) -> Vec<u8> {
    layout(48, &[(2, &[112]), (4, &length(data)), (8, &offset.to_le_bytes()), (16, &file)], data)
}

fn write(offset: u16, data: &[u8]) -> Step {
    ask(9, write_body(FILE, offset, data))
}

fn read(data: &[u8]) -> Vec<Step> {
    vec![
        ask(8, layout(49, &[(16, &FILE)], b"")),
        answer(8, layout(16, &[(2, &[80]), (4, &length(data))], data)),
    ]
}

fn close() -> Vec<Step> {
    vec![ask(6, layout(24, &[(8, &FILE)], b"")), answer(6, vec![0; 60])]
}

fn session_setup(token: &[u8]) -> Step {
    ask(1, layout(24, &[(12, &[88]), (14, &length(token))], token))
}

fn authenticate(domain_offset: u8, user_offset: u8) -> Vec<u8> {
    let fields: [(usize, &[u8]); 5] = [
        (0, b"NTLMSSP\0\x03"),
        (28, &[6]),
        (32, &[domain_offset]),
        (36, &[6]),
        (40, &[user_offset]),
    ];
    layout(64, &fields, &wide("ORGann"))
}

fn file_sample() -> Vec<Step> {
    let negotiate = vec![
        ask(0, layout(36, &[(2, &[1])], b"\x11\x03")),
        answer(0, layout(64, &[(4, b"\x11\x03")], b"")),
    ];
    let writes = vec![write(200, b"end"), write(0, &[b'w'; 200])];
    let setup = vec![session_setup(&authenticate(64, 70)), answer(1, vec![0; 8])];
    [
        negotiate,
        setup,
        connect(r"\\a\docs", 1),
        create("a.txt"),
        writes,
        read(&[b'r'; 200]),
        close(),
    ]
    .concat()
}

fn pipe_sample(name: &str) -> Vec<Step> {
    let (input, output) = (request(WHOLE, b"in"), response(b"out"));
    let transceive = b"\x17\xc0\x11\0";
    let call = vec![
        ask(
            11,
            layout(56, &[(4, transceive), (8, &FILE), (24, &[120]), (28, &length(&input))], &input),
        ),
        answer(11, layout(48, &[(32, &[112]), (36, &length(&output))], &output)),
    ];
    let writes = vec![write(0, &bind()[..9]), write(0, &bind()[9..])];
    [connect(r"\\a\IPC$", 2), create(name), writes, read(&acknowledge(0)), call].concat()
}

/// An SMB 1 message of chained commands, each with its words and bytes.
fn chain(to: Direction, commands: &[(u8, Vec<u8>, &[u8])]) -> Step {
    let flags = [if to == ToClient { 0x80 } else { 0 }, 0, 0x40];
    let mut message = layout(32, &[(0, b"\xffSMB"), (4, &[commands[0].0]), (9, &flags)], b"");
    for (index, (_, words, bytes)) in commands.iter().enumerate() {
        let start = message.len();
        message.extend([&[words.len() as u8 / 2], &words[..], &length(bytes), bytes].concat());
        if let Some(&(next, ..)) = commands.get(index + 1) {
            let [low, high] = length(&message);
            message[start + 1..start + 5].copy_from_slice(&[next, 0, low, high]);
        }
    }
    send(to, &message)
}

fn version_1_sample() -> Vec<Step> {
    let words = |size, fields: &[(usize, &[u8])]| {
        layout(size, &[&[(0, &[0xff][..])], fields].concat(), b"")
    };
    let call = request(WHOLE, b"in");
    vec![
        client(layout(72, &[(0, b"\x81\0\0\x44\x20")], b"")),
        server(b"\x82\0\0\0"),
        chain(ToServer, &[(0x72, vec![], b"\x02OLD\0\x02NT LM 0.12\0")]),
        chain(ToClient, &[(0x72, layout(34, &[(0, &[1])], b""), b"")]),
        chain(
            ToServer,
            &[
                (0x73, words(26, &[]), b"u\0d\0Unix\0Samba\0"),
                (0x75, words(8, &[]), b"\\\\a\\C$\0A:\0"),
            ],
        ),
        chain(ToClient, &[(0x73, words(6, &[]), b"NT\0LM\0"), (0x75, words(6, &[]), b"A:\0")]),
        chain(ToServer, &[(0xa2, words(48, &[]), b"b.txt\0")]),
        chain(ToClient, &[(0xa2, words(68, &[(5, &[9])]), b"")]),
        chain(
            ToServer,
            &[
                (0x2f, words(28, &[(4, &[9]), (20, &[5]), (22, &[64])]), b"\0hello"),
                (4, vec![9, 0, 0, 0, 0, 0], b""),
            ],
        ),
        chain(
            ToServer,
            &[(
                0x25,
                layout(32, &[(22, &length(&call)), (24, &[67]), (28, &[0x26, 0, 3])], b""),
                &call,
            )],
        ),
    ]
}

#[test]
fn version_2_gives_fields_files_and_records() {
    let run = run(&file_sample());
    assert_eq!(run.text("smb.share"), [r"\\a\docs"]);
    assert_eq!([run.text("smb.ntlmssp_domain"), run.text("smb.ntlmssp_user")], [["ORG"], ["ann"]]);
    assert_eq!(run.text("file.data"), ["w".repeat(200) + "end", "r".repeat(200)]);
    assert_eq!(run.text("file.name"), ["a.txt", "a.txt"]);
    assert!(run.files.iter().all(|file| file.contains("state=CLOSED")));
    assert_eq!((run.records.len(), run.bytes("smb.smb2.hdr").len()), (7, 14));
    assert_eq!(
        run.records[1],
        "smb{id=2 dialect=3.11 command=SMB2_COMMAND_SESSION_SETUP status=STATUS_SUCCESS status_code=0x0 \
         session_id=0 tree_id=1 ntlmssp{domain=ORG user=ann host=}}"
    );
    assert!(run.events.is_empty() && run.signals[0] == "LongLived");
}

#[test]
fn version_1_chains_are_followed() {
    let run = run(&version_1_sample());
    assert_eq!(run.text("smb.share"), [r"\a\C$"]);
    assert_eq!(
        [run.text("file.name"), run.text("file.data"), run.text("dcerpc.stub_data")],
        [["b.txt"], ["hello"], ["in"]]
    );
    assert!(run.records[1].contains("dialect=NT LM 0.12 command=SMB1_COMMAND_SESSION_SETUP_ANDX"));
    assert!(
        run.records[1].contains(
            "request{native_os=Unix native_lm=Samba} response{native_os=NT native_lm=LM}"
        )
    );
    assert!(run.events.is_empty() && run.text("smb.version").iter().all(|version| version == "1"));
}

#[test]
fn every_pipe_is_inspected_and_the_usual_ones_have_their_binds_logged() {
    for (name, records) in [("srvsvc", 4), ("netlogon", 3)] {
        let run = run(&pipe_sample(name));
        assert_eq!(run.text("smb.named_pipe"), [r"\\a\IPC$"]);
        assert_eq!(run.text("dcerpc.stub_data"), ["in", "out"]);
        assert_eq!(uses_interface(&run, "04030201-0605-0807-090a-0b0c0d0e0f10"), 2);
        assert_eq!((run.records.len(), run.files.len()), (records, 0));
    }
}

#[test]
fn a_compound_writes_to_the_file_that_it_creates() {
    let mut message = Vec::new();
    for (code, body) in [(5, create_body("c.txt")), (9, write_body(RELATED, 0, &[b'c'; 99]))] {
        let mut command = command(ToServer, code, body);
        command[20] = command.len() as u8;
        message.extend(command);
    }
    message.extend(command(ToServer, 6, layout(24, &[(8, &RELATED)], b"")));
    let steps = [send(ToServer, &message)];
    let run = run(&steps);
    assert_eq!([run.text("file.name"), run.text("filesize")], [["c.txt"], ["99"]]);
    assert!(run.files[0].contains("state=CLOSED"));
    segmentation::check(445, &steps);
}

#[test]
fn a_kerberos_ticket_is_logged() {
    let token = [
        b"\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01\0",
        &kerberos::application_request()[..],
    ]
    .concat();
    assert!(
        run(&[session_setup(&token)]).records[0].contains("kerberos{realm=ORG snames[cifs host]}")
    );
}

#[test]
fn a_long_write_is_not_gathered_and_survives_a_gap() {
    let Step::Bytes(_, bytes) = write(0, &[b'x'; 60_000]) else { unreachable!() };
    let steps = [client(&bytes[..1000]), Step::Gap(ToServer, 100), client(&bytes[1100..])];
    let mut setup = Setup { wanted: Default::default(), ..Setup::default() };
    setup.config.memory_limit = 200;
    let run = setup.run(&steps);
    assert!(run.files[0].contains("size=60000"));
    assert_eq!((run.counters.memory_refusals, run.counters.lost_place), (0, 0));
}

#[test]
fn a_flow_is_picked_up_midway_and_after_gaps() {
    let steps = [
        client("end of a message"),
        write(0, b"ab"),
        Step::Gap(ToServer, 7),
        client("junk"),
        write(2, b"cd"),
    ];
    let run = Setup { midstream: true, port: 445, ..Setup::default() }.run(&steps);
    assert_eq!(run.recognition, Recognition::Known(ids::SMB));
    assert_eq!((run.text("file.data"), run.events), (vec!["abcd".into()], vec![]));
}

#[test]
fn anomalies_are_named() {
    let negotiated = |at, size: u32| answer(0, layout(64, &[(at, &size.to_le_bytes())], b""));
    let negotiate = || ask(0, vec![0; 36]);
    for (steps, event) in [
        (vec![ask(5, vec![])], "malformed_data"),
        (vec![session_setup(&authenticate(64, 200))], "malformed_ntlmssp_request"),
        (
            vec![answer(1, layout(8, &[(4, &[72, 0, 12])], b"NTLMSSP\0\x02\0\0\0"))],
            "malformed_ntlmssp_response",
        ),
        (vec![session_setup(&authenticate(70, 64))], "unusual_ntlmssp_order"),
        (vec![negotiate(), negotiate()], "duplicate_negotiate"),
        (vec![chain(ToServer, &[(0x72, vec![], b"\x01A\0")])], "negotiate_malformed_dialects"),
        (vec![send(ToServer, &command(ToClient, 2, vec![]))], "response_to_server"),
        (vec![send(ToClient, &command(ToServer, 2, vec![]))], "request_to_client"),
        (vec![negotiated(32, 1 << 30)], "negotiate_max_read_size_too_large"),
        (vec![negotiated(36, 1 << 30)], "negotiate_max_write_size_too_large"),
        (vec![negotiated(36, 2), write(0, b"abc")], "write_request_too_large"),
        ([vec![negotiated(32, 2)], read(b"abc")].concat(), "read_response_too_large"),
        (vec![ask(8, layout(49, &[(7, &[9])], b""))], "read_request_too_large"),
        (vec![write(0, b"ab"), write(1, b"bc")], "file_overlap"),
        ((1..66).map(|index| write(index * 2, b"a")).collect(), "write_queue_cnt_exceeded"),
        (vec![ask(13, vec![]); 1025], "too_many_transactions"),
    ] {
        assert_eq!(run(&steps).events, [event]);
    }
}

#[test]
fn open_files_are_bounded() {
    let steps: Vec<_> = (0..130).map(|id| ask(9, write_body([id; 16], 0, b"a"))).collect();
    let run = run(&steps);
    assert_eq!((run.files.len(), run.counters.pipeline_overflows), (130, 2));
}

#[test]
fn cutting_changes_nothing() {
    for sample in [file_sample(), pipe_sample("srvsvc"), version_1_sample()] {
        segmentation::check(445, &sample);
    }
}
