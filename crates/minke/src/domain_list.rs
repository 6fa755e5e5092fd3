//! Lists of domains as they are published: plain, ranked, or as a hosts file.

use std::net::IpAddr;
use std::path::PathBuf;

use minke_engine::Labels;

use crate::console::{Console, counted};

/// What every hosts file starts with.
const LOCAL_NAMES: [&str; 4] = ["localhost", "localhost.localdomain", "local", "broadcasthost"];

pub fn load(lists: &[(String, PathBuf)], console: Console) -> Result<Labels, String> {
    let mut labels = Labels::default();
    for (label, path) in lists {
        let bytes = minke_rules::read_text(path).map_err(|error| {
            format!("cannot read {}, for the label `{label}`: {error}", path.display())
        })?;
        let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        let (domains, bad_lines) = parse(&text);
        if let Some(&(number, line)) = bad_lines.first() {
            let count = counted(bad_lines.len() as u64, "line");
            console.warning(format_args!("{}:{number}: `{line:.80}` names no domain (write other letters as xn--); {count} skipped", path.display()));
        } else if domains.is_empty() {
            console.warning(format_args!("{} lists no domain", path.display()));
        }
        labels.add(label, domains);
    }
    Ok(labels)
}

/// The domains, and each line that should have had one, with its number.
fn parse(text: &str) -> (Vec<&str>, Vec<(usize, &str)>) {
    let (mut domains, mut bad_lines, mut is_first) = (Vec::new(), Vec::new(), true);
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines) {
        let content = line.split('#').next().unwrap_or_default().trim();
        let cells =
            content.split(|character: char| character.is_whitespace() || ",;".contains(character));
        let mut cells =
            cells.map(|cell| cell.trim_matches('"')).filter(|cell| !cell.is_empty()).peekable();
        if cells.peek().is_none() || content.starts_with(['!', ';']) || content.starts_with("//") {
            continue;
        }
        let is_heading = std::mem::take(&mut is_first)
            && !content.contains('.')
            && cells.clone().nth(1).is_some();
        let is_address =
            |cell: &&str| cell.split('%').next().is_some_and(|bare| bare.parse::<IpAddr>().is_ok());
        let names =
            if cells.next_if(is_address).is_some() {
                Vec::from_iter(cells)
            } else {
                Vec::from_iter(cells.find(|cell| {
                    !cell.trim_end_matches('.').bytes().all(|byte| byte.is_ascii_digit())
                }))
            };
        match Option::<Vec<_>>::from_iter(names.into_iter().map(domain_of)) {
            _ if is_heading => {}
            Some(names) if !names.is_empty() => {
                domains.extend(names.into_iter().filter(|name| {
                    !LOCAL_NAMES.contains(name) && (name.contains('.') || !name.starts_with("ip6-"))
                }));
            }
            _ => bad_lines.push((number, line)),
        }
    }
    (domains, bad_lines)
}

fn domain_of(cell: &str) -> Option<&str> {
    let name = cell.strip_prefix("*.").unwrap_or(cell).trim_matches('.');
    let is_label = |label: &str| {
        !label.is_empty()
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    (name.len() <= 253 && name.split('.').all(is_label)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_published_form_gives_the_same_domains() {
        for text in [
            "\u{feff}# A list\r\n\r\na.example. # ours\r\n*.b.example\r\n",
            "rank,domain,tld\n1,a.example,example\n\"2\";\"b.example\"",
            "! title\r1.\ta.example\r2 .b.example\r",
            "127.0.0.1 localhost\nfe80::1%lo0 ip6-loopback\n0.0.0.0 a.example b.example",
        ] {
            assert_eq!(parse(text), (vec!["a.example", "b.example"], vec![]), "{text}");
        }
    }

    #[test]
    fn lines_without_a_domain_are_named() {
        let bad =
            vec![(2, "http://x.example/"), (3, "10.0.0.1"), (4, "bücher.example"), (5, "a..b")];
        assert_eq!(
            parse("onion\nhttp://x.example/\n10.0.0.1\nbücher.example\na..b"),
            (vec!["onion"], bad)
        );
    }
}
