//! How the buffers that many flows hold at once grow.

/// Makes room for `more` bytes. Doubling would leave a quarter of the memory of all flows idle.
#[inline]
pub fn reserve_modestly(bytes: &mut Vec<u8>, more: usize) {
    if bytes.capacity() - bytes.len() < more {
        bytes.reserve_exact(more.max(bytes.len() / 4 + 80));
    }
}
