//! Arctium (Stylianopoulos et al.): nodes add up what they overhear, so that one packet brings a sink several values.
//!
//! It is for a network that works in rounds, as Crystal does. In a T phase any node may transmit, and at most one packet
//! reaches the sink. In the A phase after it the sink floods its acknowledgement. Whatever is lost, some node holds
//! each value until it is acknowledged, and the sink counts it once.

/// The most values in a packet.
pub const MOST_VALUES: usize = 8;

/// Names a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    /// Its origin.
    pub node: u16,
    /// It rises with each of that node's values.
    pub serial: u32,
}

/// The sum of some values, of `D` numbers each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packet<const D: usize> {
    tags: [Tag; MOST_VALUES],
    count: usize,
    /// The sum.
    pub sum: [f64; D],
}

impl<const D: usize> Packet<D> {
    /// It keeps the first [`MOST_VALUES`] tags.
    pub fn new(tags: impl IntoIterator<Item = Tag>, sum: [f64; D]) -> Self {
        let mut packet = Self { tags: Default::default(), count: 0, sum };
        packet.count = packet.tags.iter_mut().zip(tags).map(|(place, tag)| *place = tag).count();
        packet
    }

    /// The values that are in it.
    pub fn tags(&self) -> &[Tag] {
        &self.tags[..self.count]
    }
}

type Value<const D: usize> = (Tag, [f64; D]);

/// One node.
#[derive(Clone, Debug)]
pub struct Aggregator<const D: usize> {
    /// That of its last value.
    last: Tag,
    /// Until it is acknowledged, even if another node has taken it on.
    own: Option<[f64; D]>,
    held: [Option<Value<D>>; MOST_VALUES],
    capacity: usize,
    may_back_off: bool,
}

impl<const D: usize> Aggregator<D> {
    /// It takes on up to `factor` values of others, at most 7; with 0 it is plain Crystal.
    /// Its serials start after that of `last`, which must outlast a restart.
    pub fn new(last: Tag, factor: usize) -> Self {
        Self {
            last,
            own: None,
            held: [None; MOST_VALUES],
            capacity: factor.min(MOST_VALUES - 1) + 1,
            may_back_off: true,
        }
    }

    /// Takes a value to deliver, unless its last is still unacknowledged.
    pub fn offer(&mut self, value: [f64; D]) -> Option<Tag> {
        self.own.is_none().then(|| {
            (self.last.serial, self.own) = (self.last.serial + 1, Some(value));
            self.begin_epoch();
            self.last
        })
    }

    /// Takes its own value back, in case it has missed the acknowledgement.
    pub fn begin_epoch(&mut self) {
        self.own.into_iter().for_each(|value| self.hold((self.last, value)));
    }

    /// Its packet for a T phase. It backs off to listen if a fair `coin` says so, but not after a phase that was empty.
    pub fn transmit(&self, coin: bool) -> Option<Packet<D>> {
        let sum = core::array::from_fn(|index| self.values().map(|(_, value)| value[index]).sum());
        let backs_off = coin && self.may_back_off && self.capacity > 1;
        (self.values().count() > 0 && !backs_off)
            .then(|| Packet::new(self.values().map(|&(tag, _)| tag), sum))
    }

    /// Takes the packet that it forwarded in a T phase in which it did not transmit.
    pub fn overhear(&mut self, packet: &Packet<D>) {
        match (packet.tags(), self.values().count()) {
            (_, 0) => {}
            // Rule 3: only a single value can be taken on, since a sum could not be taken apart again.
            (&[tag], _) if !self.values().any(|value| value.0 == tag) => {
                self.hold((tag, packet.sum))
            }
            // Rules 1 and 4: it leaves values to a node that has at least as many.
            (tags, count) if tags.len() >= count => self.release(|tag| tags.contains(&tag)),
            _ => {}
        }
    }

    /// Takes the tags of an A phase (rule 2), and says whether its own value is among them.
    pub fn acknowledge(&mut self, tags: &[Tag]) -> bool {
        let is_done =
            |held: Tag| tags.iter().any(|tag| tag.node == held.node && tag.serial >= held.serial);
        self.may_back_off = !tags.is_empty();
        self.release(is_done);
        is_done(self.last) && self.own.take().is_some()
    }

    fn values(&self) -> impl Iterator<Item = &Value<D>> {
        self.held.iter().flatten()
    }

    fn hold(&mut self, value: Value<D>) {
        if !self.values().any(|held| held.0 == value.0)
            && let Some(free) = self.held[..self.capacity].iter_mut().find(|place| place.is_none())
        {
            *free = Some(value);
        }
    }

    fn release(&mut self, is_gone: impl Fn(Tag) -> bool) {
        self.held.iter_mut().for_each(|place| _ = place.take_if(|value| is_gone(value.0)));
    }
}

/// What the sink made of a packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt<const D: usize> {
    /// Count its sum, and acknowledge its tags.
    New(Packet<D>),
    /// It had values that have been counted. Acknowledge these tags, and the others will come again without them.
    Repeated(Packet<0>),
}

/// The sink, for nodes numbered from 0.
#[derive(Debug)]
pub struct Sink<'a>(&'a mut [u32]);

impl<'a> Sink<'a> {
    /// It keeps each node's last serial in `serials`, which start at 0.
    pub fn new(serials: &'a mut [u32]) -> Self {
        Self(serials)
    }

    /// A value from an unknown node counts as repeated.
    pub fn receive<const D: usize>(&mut self, packet: &Packet<D>) -> Receipt<D> {
        let is_old =
            |tag: &Tag| self.0.get(usize::from(tag.node)).is_none_or(|&last| tag.serial <= last);
        if packet.tags().iter().any(is_old) {
            return Receipt::Repeated(Packet::new(
                packet.tags().iter().copied().filter(is_old),
                [],
            ));
        }
        packet.tags().iter().for_each(|tag| self.0[usize::from(tag.node)] = tag.serial);
        Receipt::New(*packet)
    }
}
