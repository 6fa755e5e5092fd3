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
    assert_eq!(regex.is_match(&subject), Err(GaveUp));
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
    assert_eq!(dollars_at_very_end(r"\$[$]\\$"), r"\$[$]\\\z");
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
        let Ok(twin) = build_backtracking(&regex, false) else { return Ok(()) };
        let twin = CompiledRegex::Backtracking(twin, None);
        let compiled = CompiledRegex::new(&regex, needs_end).unwrap();
        for subject in &subjects {
            prop_assert_eq!(compiled.is_match(subject), twin.is_match(subject), "{:?}", subject);
            for from in (0..=subject.len()).filter(|_| needs_end) {
                prop_assert_eq!(compiled.find(subject, from), twin.find(subject, from), "{:?}", subject);
            }
        }
    }
}
