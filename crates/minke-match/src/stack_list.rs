//! A list on the stack that costs nothing to create, and grows without a branch on the data.

use std::mem::MaybeUninit;
use std::ops::Deref;

pub(crate) struct StackList<T, const CAPACITY: usize> {
    /// The first `length` are initialised.
    items: [MaybeUninit<T>; CAPACITY],
    length: usize,
}

impl<T: Copy, const CAPACITY: usize> StackList<T, CAPACITY> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { items: [const { MaybeUninit::uninit() }; CAPACITY], length: 0 }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.length = 0;
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.length -= 1;
        Some(last)
    }

    /// Adds items through a writer, which keeps the length in a register meanwhile.
    #[inline(always)]
    pub(crate) fn writer(&mut self) -> Writer<'_, T, CAPACITY> {
        Writer { items: &mut self.items, length: self.length, home: &mut self.length }
    }
}

impl<T, const CAPACITY: usize> Deref for StackList<T, CAPACITY> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the length only ever grows over items that a `Writer` has just written.
        unsafe { self.items[..self.length].assume_init_ref() }
    }
}

/// Its methods write their items whether or not they keep them, and panic if there is no room.
pub(crate) struct Writer<'a, T, const CAPACITY: usize> {
    items: &'a mut [MaybeUninit<T>; CAPACITY],
    length: usize,
    home: &'a mut usize,
}

impl<T: Copy, const CAPACITY: usize> Writer<'_, T, CAPACITY> {
    #[inline(always)]
    pub(crate) fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.length].write(item);
        self.length += usize::from(keep);
    }

    /// Keeps the first `count` of `items`, or all if there are fewer.
    #[inline(always)]
    pub(crate) fn push_first(&mut self, count: usize, items: &[T]) {
        assert!(self.length <= CAPACITY - items.len());
        self.items[self.length..][..items.len()].write_copy_of_slice(items);
        self.length += count.min(items.len());
    }
}

impl<T, const CAPACITY: usize> Drop for Writer<'_, T, CAPACITY> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.length;
    }
}

#[cfg(test)]
mod tests {
    use super::StackList;

    #[test]
    fn only_kept_items_are_seen() {
        let mut list = StackList::<u8, 8>::new();
        let mut writer = list.writer();
        writer.push_if(true, 1);
        writer.push_if(false, 2);
        writer.push_first(2, &[3, 4, 5]);
        writer.push_first(9, &[6]);
        drop(writer);
        assert_eq!(*list, [1, 3, 4, 6]);
    }
}
