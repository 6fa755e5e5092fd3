//! Asks for memory before it is needed, so that a batch waits for many flows at once.

const CACHE_LINE: usize = 64;

/// Starts to bring all of `value` into the cache.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        prefetch_line(start.wrapping_add(offset));
    }
    if align_of::<T>() < size_of::<T>().min(CACHE_LINE) {
        prefetch_line(start.wrapping_add(size_of::<T>().saturating_sub(1)));
    }
}

/// Starts to bring in the place where the next item will be appended to `items`.
#[inline(always)]
pub fn prefetch_end<T>(items: &[T]) {
    prefetch_line(items.as_ptr_range().end.cast());
}

/// How far to go from a flow's record. Each step needs the one before it to have arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// What the record points to.
    Boxes,
    /// What that points to.
    Buffers,
}

#[inline(always)]
fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing.
    unsafe {
        std::arch::asm!("prfm pstl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
