//! mimalloc keeps a heap for each thread, and reuses the memory that was freed last.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Gives freed memory back to the system, which an idle process would otherwise keep.
#[allow(unsafe_code)]
pub fn release_unused() {
    // SAFETY: it may be called from any thread at any time.
    unsafe { libmimalloc_sys::mi_collect(true) }
}
