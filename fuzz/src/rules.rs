//! Rules, from their text to their verdicts on traffic that is made for them.

use std::io::Cursor;

use minke_capture::Capture;
use minke_detect::{Database, Untraced};
use minke_engine::Settings;
use minke_rules::{Dialect, Loader, Variables};

const RULES_TRIED: usize = 2;
const MOST_TRAFFIC: usize = 1 << 18;

pub(crate) fn rules(input: &[u8]) {
    let file = crate::files::saved(input, ".rules");
    let mut loader = Loader::new(minke_proto::vocabulary(), Variables::default());
    loader.set_dialect(input.len().is_multiple_of(4).then_some(Dialect::Snort3));
    let readers: &[fn(&mut Loader, &std::path::Path) -> _] = match input.first() {
        Some(b'#') => &[
            Loader::load_classifications,
            Loader::load_references,
            Loader::load_reputation_categories,
            Loader::load_reputation,
            Loader::load_thresholds,
        ],
        _ => &[Loader::load_path],
    };
    readers.iter().for_each(|read| drop(read(&mut loader, file.path())));
    let (database, report) = Database::compile(loader.finish(), Default::default());
    for diagnostic in report.diagnostics.iter().chain(&minke_detect::lint(&database)) {
        assert!(!minke_cli::fuzzing::render(diagnostic).contains('\x1b'));
    }
    let rules = &database.rules()[..report.loaded.min(RULES_TRIED)];
    let mut traffic = Cursor::new(vec![0; MOST_TRAFFIC].into_boxed_slice());
    if minke_generate::write_rule_traffic(rules, 1, &mut traffic, |_, _| Ok(()))
        .is_ok_and(|packets| packets > 0)
    {
        let written = traffic.get_ref()[..traffic.position() as usize].to_vec();
        let mut capture = Capture::from_reader("traffic", Cursor::new(written)).unwrap();
        minke_engine::trace(&mut capture, &database, &Settings::default(), Untraced).unwrap();
    }
}
