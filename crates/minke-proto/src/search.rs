//! Finds the next header in a stream whose place was lost.

/// Remembers the last `N` bytes, so that a header may be cut anywhere.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Search<const N: usize> {
    window: [u8; N],
    filled: usize,
}

impl<const N: usize> Search<N> {
    pub const NEW: Self = Self { window: [0; N], filled: 0 };

    /// A search that has passed over `seen`, in which the next header may start.
    pub fn after(mut seen: &[u8]) -> Self {
        let mut search = Self::NEW;
        search.find(&mut seen, |_| false);
        search
    }

    /// Takes `bytes` up to the end of the first header, or else all of them.
    pub fn find(
        &mut self,
        bytes: &mut &[u8],
        is_header: impl Fn(&[u8; N]) -> bool,
    ) -> Option<[u8; N]> {
        while let Some(&byte) = bytes.split_off_first() {
            self.window.copy_within(1.., 0);
            self.window[N - 1] = byte;
            self.filled = N.min(self.filled + 1);
            if self.filled == N && is_header(&self.window) {
                return Some(self.window);
            }
        }
        None
    }
}
