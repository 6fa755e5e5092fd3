//! The functions of `minke.h`, which gives their contracts.
#![allow(unsafe_code, missing_docs, clippy::missing_safety_doc)]

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use minke_match::{Matcher, Pattern, Stream};

const ERROR_ARGUMENT: c_int = -1;
const ERROR_PATTERN: c_int = -2;
const ERROR_INTERNAL: c_int = -3;
const CASELESS: u32 = 1;

type Failure = (c_int, String);
type OnMatch = Option<unsafe extern "C" fn(*mut c_void, usize, u64, u64) -> c_int>;

#[repr(C)]
pub struct CPattern {
    bytes: *const u8,
    length: usize,
    flags: u32,
}

pub struct CMatcher(Arc<Matcher>);

pub struct CStream(Arc<Matcher>, Stream);

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Turns whether `call` was stopped, its failure or its panic into a status.
fn guard(call: impl FnOnce() -> Result<bool, Failure>) -> c_int {
    let outcome = catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err((ERROR_INTERNAL, "minke has panicked".into())));
    outcome.map(c_int::from).unwrap_or_else(|(code, message)| {
        // This fails only while the thread is ending.
        let _ = MESSAGE.try_with(|last| last.replace(CString::new(message).unwrap_or_default()));
        code
    })
}

fn null(name: &str) -> Failure {
    (ERROR_ARGUMENT, format!("`{name}` is NULL"))
}

unsafe fn slice<'a, T>(name: &str, start: *const T, length: usize) -> Result<&'a [T], Failure> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(null(name)),
        _ if length > isize::MAX as usize / size_of::<T>() => {
            Err((ERROR_ARGUMENT, format!("`{name}` cannot have a length of {length}")))
        }
        // SAFETY: the caller has that many items there.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}

/// Leaves at `place` a new box, or null.
unsafe fn create<T>(
    name: &str,
    place: *mut *mut T,
    make: impl FnOnce() -> Result<T, Failure>,
) -> c_int {
    guard(|| {
        let place = std::ptr::NonNull::new(place).ok_or_else(|| null(name))?;
        // SAFETY: the caller lets it be written.
        let set = |pointer| unsafe { place.write(pointer) };
        set(std::ptr::null_mut());
        set(Box::into_raw(Box::new(make()?)));
        Ok(false)
    })
}

unsafe fn free<T>(boxed: *mut T) {
    if !boxed.is_null() {
        // SAFETY: it came from `create`, and the caller is done with it.
        drop(unsafe { Box::from_raw(boxed) });
    }
}

fn build<'a>(patterns: impl IntoIterator<Item = Pattern<'a>>) -> Result<CMatcher, Failure> {
    Matcher::new(patterns)
        .map(|matcher| CMatcher(matcher.into()))
        .map_err(|error| (ERROR_PATTERN, error.to_string()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_build(
    patterns: *const CPattern,
    count: usize,
    matcher: *mut *mut CMatcher,
) -> c_int {
    let convert = |(index, pattern): (usize, &CPattern)| {
        // SAFETY: the header asks for valid patterns.
        match (unsafe { slice("bytes", pattern.bytes, pattern.length) }, pattern.flags) {
            (Ok(bytes), 0 | CASELESS) => {
                Ok(Pattern::new(bytes).caseless(pattern.flags == CASELESS))
            }
            (Ok(_), flags) => {
                Err((ERROR_ARGUMENT, format!("pattern {index} has unknown flags: {flags:#x}")))
            }
            (Err((code, message)), _) => Err((code, format!("in pattern {index}, {message}"))),
        }
    };
    // SAFETY: the header asks for valid pointers.
    unsafe {
        create("matcher", matcher, || {
            build(Result::<Vec<_>, _>::from_iter(
                slice("patterns", patterns, count)?.iter().enumerate().map(convert),
            )?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_build_phrases(
    text: *const u8,
    length: usize,
    matcher: *mut *mut CMatcher,
) -> c_int {
    // SAFETY: the header asks for valid pointers.
    unsafe {
        create("matcher", matcher, || build(minke_match::phrases(slice("text", text, length)?)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_matcher_free(matcher: *mut CMatcher) {
    // SAFETY: the header asks for a matcher or null.
    unsafe { free(matcher) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_scan(
    matcher: *const CMatcher,
    bytes: *const u8,
    length: usize,
    on_match: OnMatch,
    context: *mut c_void,
) -> c_int {
    // SAFETY: the header asks for valid pointers, and for a callback that takes this context.
    guard(|| unsafe {
        let (matcher, on_match) = (
            matcher.as_ref().ok_or_else(|| null("matcher"))?,
            on_match.ok_or_else(|| null("on_match"))?,
        );
        let flow = matcher.0.try_for_each(slice("bytes", bytes, length)?, |hit| {
            match on_match(context, hit.pattern(), hit.start() as u64, hit.end() as u64) {
                0 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        });
        Ok(flow.is_break())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_stream_open(
    matcher: *const CMatcher,
    stream: *mut *mut CStream,
) -> c_int {
    // SAFETY: the header asks for valid pointers.
    unsafe {
        create("stream", stream, || {
            Ok(CStream(matcher.as_ref().ok_or_else(|| null("matcher"))?.0.clone(), Stream::new()))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_stream_feed(
    stream: *mut CStream,
    bytes: *const u8,
    length: usize,
    on_match: OnMatch,
    context: *mut c_void,
) -> c_int {
    // SAFETY: as in `minke_scan`; and nothing else uses the stream meanwhile.
    guard(|| unsafe {
        let (CStream(matcher, stream), on_match) = (
            stream.as_mut().ok_or_else(|| null("stream"))?,
            on_match.ok_or_else(|| null("on_match"))?,
        );
        let mut is_stopped = false;
        matcher.feed(stream, slice("bytes", bytes, length)?, |hit| {
            is_stopped = is_stopped || on_match(context, hit.pattern(), hit.start(), hit.end()) != 0
        });
        Ok(is_stopped)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn minke_stream_free(stream: *mut CStream) {
    // SAFETY: the header asks for a stream or null.
    unsafe { free(stream) }
}

#[unsafe(no_mangle)]
pub extern "C" fn minke_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
