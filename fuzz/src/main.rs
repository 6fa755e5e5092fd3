//! Runs the target that `FUZZ_TARGET` names under libFuzzer. `fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<minke_fuzz::Target> = LazyLock::new(|| {
    minke_fuzz::target(&std::env::var("FUZZ_TARGET").unwrap_or_default())
        .expect("FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
