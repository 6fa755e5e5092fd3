//! Building, errors, and what a matcher says about itself.

use minke_match::{Algorithm, BuildError, InstructionSet, Matcher, Pattern};

#[test]
fn an_empty_set_finds_nothing() {
    Matcher::new([]).unwrap().for_each(&[0; 1000], |hit| panic!("found {hit:?}"));
}

#[test]
fn an_empty_pattern_is_named() {
    let error = Matcher::new([Pattern::new(b"a"), Pattern::new(b"")]).unwrap_err();
    assert_eq!(error, BuildError::EmptyPattern { index: 1 });
    assert_eq!(error.to_string(), "pattern 1 is empty");
}

#[test]
fn a_set_past_the_limit_is_refused() {
    let mebibyte = vec![0; 1 << 20];
    let error = Matcher::new(std::iter::repeat(Pattern::new(&mebibyte))).unwrap_err();
    assert_eq!(error, BuildError::TooLarge { index: 256, limit: 256 << 20 });
}

#[test]
fn an_instruction_set_is_used_or_refused() {
    for &set in InstructionSet::ALL {
        let built = Matcher::builder().algorithm(Algorithm::VPatch).instruction_set(set).build([]);
        let expected = if set.is_supported() {
            Ok(set)
        } else {
            Err(BuildError::UnsupportedInstructionSet(set))
        };
        assert_eq!(built.map(|matcher| matcher.instruction_set()), expected);
    }
}

#[test]
fn the_defaults_are_reported() {
    let matcher = Matcher::new([Pattern::new(b"whale")]).unwrap();
    assert_eq!(matcher.algorithm(), Algorithm::default());
    assert_eq!(matcher.instruction_set(), InstructionSet::detect());
}

#[test]
fn algorithms_parse_from_their_names() {
    for &algorithm in Algorithm::ALL {
        assert_eq!(algorithm.to_string().parse(), Ok(algorithm));
    }
    assert_eq!(
        "grep\n".parse::<Algorithm>().unwrap_err().to_string(),
        r#"unknown algorithm "grep\n": expected one of auto, aho-corasick, dfc, pfac, hybrid, s-patch, v-patch"#
    );
}

#[test]
fn memory_follows_the_size_of_the_set() {
    let memory = |count: u32| {
        let texts: Vec<_> = (0..count).map(|number| format!("{number:x}.example.com")).collect();
        Matcher::new(texts.iter().map(|text| Pattern::new(text.as_bytes()))).unwrap().memory_usage()
    };
    assert!((1..4096).contains(&memory(1)));
    assert!((150_000..3_000_000).contains(&memory(10_000)));
}

#[test]
fn threads_can_share_a_matcher() {
    let matcher = std::sync::Arc::new(Matcher::new([Pattern::new(b"krill")]).unwrap());
    let search = move || {
        let mut starts = Vec::new();
        matcher.for_each(b"more krill", |hit| starts.push(hit.start()));
        starts
    };
    for thread in [std::thread::spawn(search.clone()), std::thread::spawn(search)] {
        assert_eq!(thread.join().unwrap(), [5]);
    }
}
