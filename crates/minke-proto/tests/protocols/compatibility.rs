//! The tables in `docs/compatibility.md` are generated. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::collections::HashSet;
use std::{env, fs};

use minke_proto::{PacketEvents, Sides, field, protocols, vocabulary};
use minke_rules::{FieldSyntax, FieldWord, Keyword, REFUSED_KEYWORDS, SNORT3_KEYWORDS, keywords};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/compatibility.md");
const MARKER: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test -p minke-proto -->\n";

fn code<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words = words.into_iter().filter(|word| !word.is_empty());
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let rows: String = rows.into_iter().map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| {} |\n|{}\n{rows}", heads.join(" | "), "---|".repeat(N))
    }
}

fn keyword_table(keywords: &[Keyword]) -> String {
    let row =
        |it: &Keyword| [code(it.names.iter().copied()), code([it.argument]), it.help.to_owned()];
    table(["Keyword", "Value", "Meaning"], keywords.iter().map(row))
}

fn field_row(&FieldWord { id, keyword }: &FieldWord) -> Option<[String; 4]> {
    let form = match keyword.syntax {
        FieldSyntax::Internal => return None,
        FieldSyntax::Buffer { modifiers: [], .. } => "Buffer".to_owned(),
        FieldSyntax::Buffer { modifiers, pcre_flag } => {
            let flag = pcre_flag.map_or(String::new(), |flag| format!(", flag `{flag}`"));
            format!("Buffer; modifier {}{flag}", code(modifiers.iter().copied()))
        }
        FieldSyntax::Number { names: [] } => "`COMPARISON`".to_owned(),
        FieldSyntax::Number { .. } => "`COMPARISON` or `[!]NAME`".to_owned(),
        FieldSyntax::Contains { .. } => "`[!]\"TEXT\"`".to_owned(),
        FieldSyntax::Custom { argument, .. } => code([argument]),
        FieldSyntax::Digests(_) => "`[!]FILE`".to_owned(),
        FieldSyntax::Frame => "After `frame:`".to_owned(),
    };
    let way = match field(id).sides {
        Sides::ToServer => "To server",
        Sides::ToClient => "To client",
        Sides::Both => "Both",
    };
    Some([code(keyword.names.iter().copied()), form, way.to_owned(), keyword.help.to_owned()])
}

fn tables() -> String {
    const FIELD_HEADS: [&str; 4] = ["Keyword", "Form", "Direction", "Meaning"];
    let mut text = String::from(
        "\n## Refused\n\nA rule with one of these keywords or events is refused, and the message gives this reason.\n",
    );
    let refused = REFUSED_KEYWORDS
        .iter()
        .map(|(names, reason)| [code(names.iter().copied()), reason.to_string()]);
    let vocabulary = vocabulary();
    let unreachable = vocabulary
        .unreachable_events
        .iter()
        .map(|(name, reason)| [code([*name]), reason.to_string()]);
    text += &table(["Keyword or event", "Reason"], refused.chain(unreachable));
    text += "\n## Keywords\n";
    for group in keywords() {
        text += &format!("\n### {}\n{}", group.title, keyword_table(group.keywords));
    }
    text += &format!(
        "\n### Snort 3\n\nIn that dialect, these add to the others or replace them.\n{}",
        keyword_table(SNORT3_KEYWORDS)
    );
    let names: Vec<String> = PacketEvents::names().collect();
    text += &format!("\n### Events of packets\n\n{}.\n", code(names.iter().map(String::as_str)));

    // The vocabulary lists each protocol's own fields in a row, and those of files last.
    let mut blocks =
        vocabulary.fields.chunk_by(|left, right| left.id.0 + 1 == right.id.0).peekable();
    text += "\n## Protocols\n";
    for protocol in protocols() {
        let is_own = |block: &&[FieldWord]| {
            block[0].id.0 != 0 && protocol.fields.first().is_some_and(|it| it.id == block[0].id)
        };
        let own = blocks.next_if(is_own).unwrap_or_default();
        let transports = [(protocol.over_tcp, "TCP"), (protocol.over_udp, "UDP")];
        let transports: Vec<_> =
            transports.into_iter().filter_map(|(runs, name)| runs.then_some(name)).collect();
        text += &format!("\n### {}\n\nOn {}.", protocol.names[0], transports.join(" and "));
        let shared = protocol.fields[own.len()..]
            .iter()
            .filter(|it| !matches!(it.keyword.syntax, FieldSyntax::Internal));
        for (label, words) in [
            ("Also covered by", code(protocol.names[1..].iter().copied())),
            ("Also has", code(shared.map(|it| it.keyword.names[0]))),
            ("Events:", code(protocol.events.iter().copied())),
        ] {
            if !words.is_empty() {
                text += &format!("\n{label} {words}.");
            }
        }
        text += &format!("\n{}", table(FIELD_HEADS, own.iter().filter_map(field_row)));
    }
    text + &format!("\n### Files\n{}", table(FIELD_HEADS, blocks.flatten().filter_map(field_row)))
}

#[test]
fn the_page_is_current() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, generated) = page.split_once(MARKER).unwrap();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, [prose, MARKER, &tables()].concat()).unwrap();
    } else {
        assert!(generated == tables(), "run `UPDATE_DOCS=1 cargo test -p minke-proto`");
    }
}

#[test]
fn each_spelling_is_declared_once() {
    let fields = vocabulary().fields;
    let general = keywords().iter().flat_map(|group| group.keywords).flat_map(|it| it.names);
    let mut seen = HashSet::new();
    for name in general.chain(fields.iter().flat_map(|it| it.keyword.names)) {
        assert!(seen.insert(name) && *name == name.to_ascii_lowercase(), "{name}");
    }
}
