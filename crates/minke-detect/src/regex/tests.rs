use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn plain(pattern: &str) -> Regex {
    Regex { pattern: pattern.into(), ..Regex::default() }
}

fn is_linear(pattern: &str) -> bool {
    matches!(CompiledRegex::new(&plain(pattern), false).unwrap(), CompiledRegex::Linear { .. })
}

#[test]
fn ordinary_patterns_run_in_linear_time() {
    for pattern in [r"^\/[a-f0-9]{32}\.php$", r"id=\d+(?:&|$)", r"[^\n]{1024}", r"(a+)+b", r"\x3c{"]
    {
        assert!(is_linear(pattern), "{pattern}");
    }
}

#[test]
fn other_patterns_stay_with_pcre2() {
    for pattern in [r"(a)\1", r"a(?!b)", r"(?<=a)b", r"\d++x", r"a$\n", r"(?>a*)a", r"\Qa\E"] {
        assert!(!is_linear(pattern), "{pattern}");
    }
}

#[test]
fn runaway_backtracking_gives_up() {
    let regex = CompiledRegex::new(&plain(r"^(a+)+\1b"), false).unwrap();
    let subject = [[b'a'; 60].as_slice(), b"cb"].concat();
    assert_eq!(regex.is_match(&subject, &mut Retries::default()), Err(GaveUp));
}

#[test]
fn the_limit_holds_for_the_whole_subject_and_not_for_each_start() {
    let regex =
        Backtracker::new(&Regex { step_limit: Some(1 << 20), ..plain(r"(a+)+\1b") }).unwrap();
    let after_costly_starts =
        |count| ["aaaaaaaaaaaaacb".repeat(count), " ".repeat(3000), "aab".into()].concat();
    let find = |subject: String| regex.find(subject.as_bytes(), 0, &mut Retries::default());
    assert_eq!(find(after_costly_starts(1)), Ok(Some(3015..3018)));
    assert_eq!(find(after_costly_starts(1000)), Err(GaveUp));
}

#[test]
fn patterns_that_may_see_their_start_are_known() {
    assert!(
        [r"^a", r"a|\bb", r"(?<!a)b", r"\[^a", r"\\[^a]|^b"]
            .iter()
            .all(|pattern| may_see_start(&plain(pattern)))
    );
    assert!(![r"a[^b]+$", r"(?<name>a)(?!b)"].iter().any(|pattern| may_see_start(&plain(pattern))));
}

#[test]
fn bad_syntax_is_named() {
    assert_eq!(
        check(&plain("(a")).unwrap_err(),
        "bad regular expression: missing closing parenthesis"
    );
}

#[test]
fn dollar_end_only_leaves_escapes_and_classes_alone() {
    assert_eq!(backtracker::dollars_at_very_end(r"\$[$]\\$"), r"\$[$]\\\z");
}

fn patterns() -> impl Strategy<Value = String> {
    let atoms = r"a b A \n . ^ $ \b \B \s \S \w \d \v \h \Z \z \A [ab] [^a] []a] [a-] [^\n] [\w-] [Z-a] \x61 \xe9 [[:upper:]] (?i) (?m) (?-s) { } \0 \<";
    let atom = prop::sample::select(atoms.split(' ').map(String::from).collect::<Vec<_>>());
    atom.prop_recursive(4, 16, 4, |inner| {
        let repeat =
            prop::sample::select(vec!["*", "+", "?", "*?", "+?", "{2}", "{1,2}", "{0,}", "??"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("(?:{left}|{right})")),
            (inner.clone(), repeat.clone()).prop_map(|(atom, repeat)| format!("({atom}){repeat}")),
            (inner, repeat).prop_map(|(atom, repeat)| format!("{atom}{repeat}")),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn automaton_agrees_with_pcre2(
        pattern in patterns(),
        flags in any::<[bool; 7]>(),
        subjects in prop::collection::vec(prop::collection::vec(prop::sample::select(b"aabAB\n\n 1]-{\xe9\x0b".to_vec()), 0..7), 12),
    ) {
        let [caseless, dot_all, multi_line, anchored, dollar_end_only, ungreedy, needs_end] = flags;
        let regex = Regex { caseless, dot_all, multi_line, anchored, dollar_end_only, ungreedy, ..plain(&pattern) };
        let Ok(twin) = backtracker::interpreted(&regex) else { return Ok(()) };
        let walking = backtracker::build(&regex, backtracker::Form::Walking, 100_000).unwrap();
        let compiled = CompiledRegex::new(&regex, needs_end).unwrap();
        for subject in &subjects {
            let find = |pcre: &pcre2::bytes::Regex, from| pcre.find_at(subject, from).unwrap().map(|found| found.start()..found.end());
            let is_found = find(&twin, 0).is_some();
            prop_assert_eq!(compiled.is_match(subject, &mut Retries::default()), Ok(is_found), "{:?}", subject);
            for from in 0..=subject.len() {
                prop_assert!(is_found || may_see_start(&regex) || !twin.is_match(&subject[from..]).unwrap());
                prop_assert_eq!(find(&walking, from), find(&twin, from), "{:?}", subject);
                if needs_end {
                    prop_assert_eq!(compiled.find(subject, from, &mut Retries::default()), Ok(find(&twin, from)), "{:?}", subject);
                }
            }
        }
    }
}
