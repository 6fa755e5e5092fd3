//! The keys of a configuration that had no effect, in as few words as will name them.

use std::collections::{BTreeMap, BTreeSet};

use super::tree::Node;

/// Names each ignored key, or the section that holds only such keys. Those with one parent share
/// an entry, as in `flow.{hash-size,prealloc}`. List indexes are left out.
pub fn ignored_keys(root: &Node) -> Vec<String> {
    let mut groups = BTreeMap::new();
    collect(root, "", false, &mut groups);
    let mut entries = Vec::new();
    for (parent, names) in groups {
        let names = Vec::from_iter(names);
        if parent.is_empty() || names.len() == 1 {
            entries.extend(names.iter().map(|name| format!("{parent}{name}")));
        } else {
            entries.push(format!("{parent}{{{}}}", names.join(",")));
        }
    }
    entries.sort();
    entries
}

fn collect<'a>(
    node: &'a Node,
    prefix: &str,
    in_item: bool,
    groups: &mut BTreeMap<String, BTreeSet<&'a str>>,
) {
    for (name, child) in node.children.iter().filter(|(_, child)| !child.is_switched_off()) {
        let is_item = name.parse::<u64>().is_ok();
        let ignored = match &child.value {
            Some(_) if child.honoured.get() => None,
            Some(value) if is_item => Some(value),
            _ if is_item => None,
            // In a list, a name with nothing after it asks for something too.
            None if in_item && child.children.is_empty() => (!child.honoured.get()).then_some(name),
            _ => (!holds_honoured(child) && asks_for_something(child)).then_some(name),
        };
        match ignored {
            Some(name) => drop(groups.entry(prefix.to_owned()).or_default().insert(name)),
            None if is_item => collect(child, prefix, true, groups),
            None => collect(child, &format!("{prefix}{name}."), false, groups),
        }
    }
}

fn holds_honoured(node: &Node) -> bool {
    node.honoured.get() || node.children.values().any(holds_honoured)
}

fn asks_for_something(node: &Node) -> bool {
    !node.is_switched_off()
        && (node.value.is_some() || node.children.values().any(asks_for_something))
}
