//! The keyword tables in `docs/rules.md` are generated. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::collections::HashSet;
use std::fmt::Write;
use std::{env, fs};

use minke_rules::keywords;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
const MARKER: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test -p minke-rules -->\n";

fn tables() -> String {
    let mut text = String::new();
    for group in keywords() {
        write!(text, "\n### {}\n\n| Keyword | Value | Meaning |\n|---|---|---|\n", group.title)
            .unwrap();
        for keyword in group.keywords {
            let value = match keyword.argument {
                "" => String::new(),
                form => format!("`{form}`"),
            };
            let cells = [&format!("`{}`", keyword.names.join("`, `")), &value, keyword.help];
            writeln!(text, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
                .unwrap();
        }
    }
    text
}

#[test]
fn the_reference_page_is_current() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, generated) = page.split_once(MARKER).unwrap();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, [prose, MARKER, &tables()].concat()).unwrap();
    } else {
        assert!(generated == tables(), "run `UPDATE_DOCS=1 cargo test -p minke-rules`");
    }
}

#[test]
fn each_spelling_is_declared_once() {
    let mut seen = HashSet::new();
    for name in keywords().iter().flat_map(|group| group.keywords).flat_map(|it| it.names) {
        assert!(seen.insert(name) && *name == name.to_ascii_lowercase(), "{name}");
    }
}
