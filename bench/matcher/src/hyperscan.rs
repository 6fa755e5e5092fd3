//! Hyperscan's block mode, through its C interface.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Result, bail, ensure};

use crate::engine::Tally;
use crate::patterns::Literal;

const FLAG_CASELESS: c_uint = 1;
const MODE_BLOCK: c_uint = 1;

#[repr(C)]
struct CompileError {
    message: *const c_char,
    expression: c_int,
}

type OnMatch = unsafe extern "C" fn(c_uint, u64, u64, c_uint, *mut c_void) -> c_int;

#[link(name = "hs")]
unsafe extern "C" {
    safe fn hs_version() -> *const c_char;
    fn hs_compile_multi(
        expressions: *const *const c_char,
        flags: *const c_uint,
        ids: *const c_uint,
        count: c_uint,
        mode: c_uint,
        platform: *const c_void,
        database: *mut *mut c_void,
        error: *mut *mut CompileError,
    ) -> c_int;
    fn hs_free_compile_error(error: *mut CompileError) -> c_int;
    fn hs_database_size(database: *const c_void, size: *mut usize) -> c_int;
    fn hs_serialize_database(
        database: *const c_void,
        bytes: *mut *mut u8,
        length: *mut usize,
    ) -> c_int;
    fn hs_deserialize_database(
        bytes: *const u8,
        length: usize,
        database: *mut *mut c_void,
    ) -> c_int;
    fn hs_free_database(database: *mut c_void) -> c_int;
    fn hs_alloc_scratch(database: *const c_void, scratch: *mut *mut c_void) -> c_int;
    fn hs_free_scratch(scratch: *mut c_void) -> c_int;
    fn hs_scan(
        database: *const c_void,
        data: *const u8,
        length: c_uint,
        flags: c_uint,
        scratch: *mut c_void,
        on_match: OnMatch,
        context: *mut c_void,
    ) -> c_int;
    fn free(memory: *mut c_void);
}

pub fn version() -> String {
    // SAFETY: the version is a static C string.
    let text = unsafe { CStr::from_ptr(hs_version()) }.to_string_lossy();
    text.split(' ').next().unwrap_or_default().to_owned()
}

/// A database and its scratch space. The raw pointers keep it on one thread.
pub struct Hyperscan {
    database: *mut c_void,
    scratch: *mut c_void,
}

impl Hyperscan {
    /// Gives the literals as escaped regexes: `hs_compile_lit_multi` miscounts in version 5.4.0.
    pub fn compile(literals: &[Literal]) -> Result<Self> {
        let expressions = literals.iter().map(escape).collect::<Result<Vec<_>>>()?;
        let pointers: Vec<_> = expressions.iter().map(|text| text.as_ptr()).collect();
        let flag = |literal: &Literal| if literal.caseless { FLAG_CASELESS } else { 0 };
        let flags: Vec<_> = literals.iter().map(flag).collect();
        let count = c_uint::try_from(literals.len())?;
        let ids: Vec<_> = (0..count).collect();
        let (mut database, mut error) = (null_mut(), null_mut());
        // SAFETY: the three arrays hold `count` items each. A null platform means this CPU.
        let status = unsafe {
            let (pointers, flags, ids) = (pointers.as_ptr(), flags.as_ptr(), ids.as_ptr());
            hs_compile_multi(
                pointers,
                flags,
                ids,
                count,
                MODE_BLOCK,
                null(),
                &mut database,
                &mut error,
            )
        };
        if !error.is_null() {
            // SAFETY: Hyperscan made this error, and its message is copied before it is freed.
            unsafe {
                let message = CStr::from_ptr((*error).message).to_string_lossy().into_owned();
                let index = (*error).expression;
                hs_free_compile_error(error);
                bail!("Hyperscan refuses pattern {index}: {message}");
            }
        }
        check(status)?;
        Self::with_scratch(database)
    }

    pub fn deserialize(bytes: &[u8]) -> Result<Self> {
        let mut database = null_mut();
        // SAFETY: the pointer and length are one slice's, and Hyperscan checks its version and CRC.
        check(unsafe { hs_deserialize_database(bytes.as_ptr(), bytes.len(), &mut database) })?;
        Self::with_scratch(database)
    }

    fn with_scratch(database: *mut c_void) -> Result<Self> {
        let mut this = Self { database, scratch: null_mut() };
        // SAFETY: both callers pass a database that Hyperscan has just made.
        check(unsafe { hs_alloc_scratch(database, &mut this.scratch) })?;
        Ok(this)
    }

    pub fn serialize(&self) -> Result<Vec<u8>> {
        let (mut bytes, mut length) = (null_mut(), 0);
        // SAFETY: on success `bytes` points to `length` bytes from malloc, which are ours to free.
        unsafe {
            check(hs_serialize_database(self.database, &mut bytes, &mut length))?;
            let copy = std::slice::from_raw_parts(bytes, length).to_vec();
            free(bytes.cast());
            Ok(copy)
        }
    }

    pub fn memory_usage(&self) -> usize {
        let mut size = 0;
        // SAFETY: the database lives as long as `self`.
        unsafe { hs_database_size(self.database, &mut size) };
        size
    }

    pub fn scan(&self, haystack: &[u8], tally: &mut Tally) {
        unsafe extern "C" fn on_match(
            id: c_uint,
            _: u64,
            end: u64,
            _: c_uint,
            tally: *mut c_void,
        ) -> c_int {
            // SAFETY: the context is the tally that `scan` borrows exclusively.
            unsafe { &mut *tally.cast::<Tally>() }.add(id as usize, end as usize);
            0
        }
        let length = c_uint::try_from(haystack.len()).expect("payloads are shorter than 4 GiB");
        let context = std::ptr::from_mut(tally).cast();
        // SAFETY: the scratch belongs to this database, and no other scan can be using it.
        let status = unsafe {
            hs_scan(self.database, haystack.as_ptr(), length, 0, self.scratch, on_match, context)
        };
        assert_eq!(status, 0, "Hyperscan failed to scan");
    }
}

impl Drop for Hyperscan {
    fn drop(&mut self) {
        // SAFETY: nothing else owns them, and a null scratch is allowed.
        unsafe {
            hs_free_scratch(self.scratch);
            hs_free_database(self.database);
        }
    }
}

fn escape(literal: &Literal) -> Result<CString> {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    let escaped =
        literal.bytes.iter().flat_map(|byte| [b'\\', b'x', digit(byte >> 4), digit(byte & 15)]);
    Ok(CString::new(escaped.collect::<Vec<_>>())?)
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "Hyperscan returned error {status}");
    Ok(())
}
