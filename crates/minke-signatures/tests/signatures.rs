//! Each part of a signature. `checks/clamav.py` compares random ones with `clamscan`.

use minke_signatures::{Database, LoadError, Skipped};

fn load(text: &str) -> Result<Database, LoadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Database::new(file.into_file())
}

fn matches(signature: &str, file: &[u8]) -> bool {
    let database = load(&format!("\u{feff}# made up\r\n\r Name:{signature}")).unwrap();
    let mut scanner = database.scanner();
    let found = scanner.scan(file).unwrap();
    assert!(
        scanner.scan(file).unwrap() == found
            && found.iter().all(|found| *found == (3, "Name".into()))
    );
    !found.is_empty()
}

#[test]
fn offsets_targets_and_classes_decide() {
    for (signature, hit, miss) in [
        ("0:*:6162??64*7a7A", &b"..ab.d....zz"[..], &b"zzab.d"[..]),
        ("0:2:616263", b"..abc", b".abc."),
        ("0:2,2:616263", b"....abc", b".....abc"),
        ("0:EOF-4:616263", b".abc.", b"abc"),
        ("10:*:616263", b"%PDF-abc", b"abc"),
        ("0:*:(B)616263(B)", b"abc=", b"=abc="),
        ("0:*:(L)616263(L)64", b"\nabc\r\nd", b"\rabc\nd"),
        ("0:*:616263!(W):17", b"abcd", b"abc"),
        ("0:*:61[2-4]6263", b"a...bc", b"a.bc"),
    ] {
        assert!(matches(signature, hit) && !matches(signature, miss), "{signature}");
    }
}

#[test]
fn a_pes_entry_point_and_sections_are_found_and_a_broken_header_matches_nothing() {
    let mut file = vec![0; 0x600];
    let section = 0x58 + 0xe0;
    for (at, value) in [
        (0, 0x5a4d_u32),
        (0x3c, 0x40),
        (0x40, 0x4550),
        (0x46, 1),
        (0x54, 0xe0),
        (0x68, 0x1010),
        (0x7c, 0x200),
        (0x410, 0x636261),
    ] {
        file[at..at + 4].copy_from_slice(&value.to_le_bytes());
    }
    file[section + 12..section + 24]
        .copy_from_slice([0x1000_u32, 0x200, 0x400].map(u32::to_le_bytes).as_flattened());
    for (offset, expected) in [
        ("EP+0", true),
        ("EP-2,2", true),
        ("EP+1", false),
        ("S0+16", true),
        ("SL+16", true),
        ("SE0", true),
        ("SE1", false),
    ] {
        assert_eq!(matches(&format!("1:{offset}:616263"), &file), expected, "{offset}");
    }
    file[0x47] = 0xff;
    assert!(!matches("1:EP+0:616263", &file) && !matches("6:EP+0:616263", b"\x7fELFabc"));
}

#[test]
fn what_raw_bytes_cannot_show_is_skipped_by_name() {
    let database = load("Page:3:*:616263\nLater:0:*:new syntax:999\nKept:0:*:616263").unwrap();
    let expected = [
        Skipped { name: "Page".into(), need: "HTML to be normalised" },
        Skipped { name: "Later".into(), need: "another version of ClamAV" },
    ];
    assert_eq!((database.signatures(), &database.skipped[..]), (1, &expected[..]));
}

#[test]
fn a_malformed_line_names_its_fault() {
    for (line, problem) in [
        ("a:0:616263", "NAME:TARGET"),
        ("a:x:*:616263", "target type"),
        ("a:0:EOF+1:616263", "an offset is"),
        ("a:0:EP+0:616263", "only for executables"),
        ("a:0:*:61626", "two hex digits"),
        ("a:0:*:6162xy", "neither hex"),
        ("a:0:*:6162{3-1}63", "n up to m"),
        ("a:0:*:6162(63", "has no `)`"),
        ("a:0:*:6162)", "has no `(`"),
        ("a:0:*:6162((63))", "nested"),
        ("a:0:*:6162!(63|6465)", "one length"),
        ("a:0:*:????", "no fixed byte"),
    ] {
        let error = load(&format!("\n{line}")).unwrap_err().to_string();
        assert!(error.starts_with("line 2: ") && error.contains(problem), "{line}: {error}");
    }
}
