//! The fuzz targets. Each panics if its input breaks a promise. Internal to minke.

mod files;
#[allow(dead_code, reason = "the tests of the protocols use the rest")]
#[path = "../../crates/minke-proto/tests/protocols/harness.rs"]
mod harness;
mod matcher;
mod rules;
#[path = "../../crates/minke-proto/tests/protocols/script.rs"]
mod script;
mod streams;
mod traffic;

/// Tries one input.
pub type Target = fn(&[u8]);

const TARGETS: &[(&str, Target)] = &[
    ("captures", files::captures),
    ("configuration", files::configuration),
    ("matcher", matcher::matcher),
    ("messages", traffic::messages),
    ("packets", traffic::packets),
    ("protocols", traffic::protocols),
    ("rules", rules::rules),
    ("signatures", files::signatures),
    ("streams", streams::streams),
];

/// The target with this name.
pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(known, _)| *known == name).map(|&(_, target)| target)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn each_seed_keeps_the_promises() {
        for (name, target) in super::TARGETS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                println!("{}", path.display());
                target(&fs::read(path).unwrap());
            }
        }
    }
}
