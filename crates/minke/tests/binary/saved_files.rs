//! A file as people save it gives the clean file's result, or a message that names the cause.

use crate::workspace::{WEB_RULE, Workspace};

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
    };
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no last line end", text.trim_end().into()),
        ("empty lines at the end", format!("{text}\n\n").into()),
        ("spaces", text.replace('\n', "  \n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Latin-1", text.chars().map(|character| character as u8).collect()),
    ]
}

#[test]
fn each_form_of_each_file_gives_the_same_or_says_why_not() {
    let rules = format!(
        "# Café\n{WEB_RULE}ALERT TCP any any -> any any (Content:\"GET\"; NoCase; SID:2;)\n"
    );
    let labels = "top -r web.pcap --by label --json --set labels.mine=file";
    let readings = "monitor replay file --function variance --threshold 2 --json";
    for (text, arguments, shown, named) in [
        (&*rules, "-r web.pcap -S file", "[1:2:", &[][..]),
        (
            "# Café\nSuppress gen_id 1, sig_id 2\nsuppress gen_id 1, sig_id 9\n",
            "-r web.pcap -S both.rules --set threshold-file=file",
            "[1:1:",
            &[],
        ),
        (
            "%YAML 1.1\n---\n# Café\nrule-files:\n  - web.rules\nstream:\n  midstream: Yes\n",
            "-r web.pcap -c file",
            "[1:1:",
            &[],
        ),
        ("# Café\nother.example\nExample.COM\n", labels, "mine", &[]),
        ("epoch,café,hall\n1,20,21\n2,20,29\n3,20,21\n", readings, "readings", &[]),
        (
            "# Café\n\"GET |2f|\"\n\"HOST\" nocase\n",
            "scan --count --contents file web.pcap",
            "2",
            &["CR", "UTF-16LE", "UTF-16BE"],
        ),
        (
            "# Café\nGET /\nHOST\n",
            "scan --count --phrases file web.pcap",
            "2",
            &["CR", "UTF-16LE", "UTF-16BE", "spaces"],
        ),
        (
            "GET /\nHost\n",
            "scan --count --literals file web.pcap",
            "2",
            &["CR", "UTF-16LE", "UTF-16BE", "spaces"],
        ),
    ] {
        let run = |bytes: &[u8]| {
            Workspace::new().with("both.rules", &rules).with("file", bytes).run(arguments)
        };
        let clean = run(text.as_bytes()).exits(0);
        assert!(clean.stdout.contains(shown) && !clean.stderr.contains("error"), "{clean:?}");
        for (form, bytes) in forms(text) {
            let run = run(&bytes);
            let cause = match form {
                "CR" => "carriage return",
                "spaces" => "space",
                _ => "UTF-16",
            };
            let is_same = run.status == Some(0) && run.stdout == clean.stdout;
            assert!(
                is_same || named.contains(&form) && run.stderr.contains(cause),
                "{arguments}, {form}: {run:?}"
            );
        }
    }
}
