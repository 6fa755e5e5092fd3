//! Live flows in the order in which they will time out.
//!
//! Flows of one class share a time-out, so a queue by last activity is also a queue by deadline.
//! A flow moves to the back at most once a second, so most packets never touch these links.

use super::config::Class;

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: Option<u32>,
    next: Option<u32>,
    /// The second of packet time in which the flow was last active, perhaps rounded up.
    second: u64,
    class: Class,
}

#[derive(Clone, Copy, Debug, Default)]
struct Queue {
    front: Option<u32>,
    back: Option<u32>,
    length: usize,
}

/// One queue of slot numbers for each class.
#[derive(Debug, Default)]
pub(super) struct Queues {
    /// By slot.
    links: Vec<Link>,
    queues: [Queue; Class::COUNT],
}

impl Queues {
    /// `slot` is in no queue, and at most one past the highest slot so far.
    pub fn push(&mut self, slot: u32, class: Class, second: u64) {
        let queue = &mut self.queues[class.number()];
        let link = Link { previous: queue.back, next: None, second, class };
        match queue.back {
            Some(back) => self.links[back as usize].next = Some(slot),
            None => queue.front = Some(slot),
        }
        queue.back = Some(slot);
        queue.length += 1;
        match self.links.get_mut(slot as usize) {
            Some(old) => *old = link,
            None => self.links.push(link),
        }
    }

    pub fn remove(&mut self, slot: u32) {
        let link = self.links[slot as usize];
        let queue = &mut self.queues[link.class.number()];
        match link.previous {
            Some(previous) => self.links[previous as usize].next = link.next,
            None => queue.front = link.next,
        }
        match link.next {
            Some(next) => self.links[next as usize].previous = link.previous,
            None => queue.back = link.previous,
        }
        queue.length -= 1;
    }

    pub fn move_to_back(&mut self, slot: u32, class: Class, second: u64) {
        self.remove(slot);
        self.push(slot, class, second);
    }

    /// The slot that has been silent longest, and the second in which it was last active.
    pub fn front(&self, class: Class) -> Option<(u32, u64)> {
        self.queues[class.number()].front.map(|slot| (slot, self.links[slot as usize].second))
    }

    pub fn clear(&mut self) {
        self.queues = Default::default();
    }

    pub fn length(&self, class: Class) -> usize {
        self.queues[class.number()].length
    }
}
