//! Who hears whom: a shaken grid, twice as long as it is wide. With 26 radios it is four hops across, like the papers' testbed.

use fastrand::Rng;

/// In cells. Neighbours on the grid are always in range, so the network is connected.
const RANGE: f64 = 2.3;
const SHAKE: f64 = 0.5;

/// Each radio's neighbours, the nearest first.
pub(crate) fn neighbours(radios: usize, random: &mut Rng) -> Vec<Vec<usize>> {
    let columns = (2 * radios).isqrt().max(1);
    let places = Vec::from_iter(
        (0..radios)
            .map(|id| [id % columns, id / columns].map(|cell| cell as f64 + SHAKE * random.f64())),
    );
    let around = |id: usize| {
        let distance = |other: usize| {
            (places[id][0] - places[other][0]).hypot(places[id][1] - places[other][1])
        };
        let mut near =
            Vec::from_iter((0..radios).filter(|&other| other != id && distance(other) <= RANGE));
        near.sort_by(|&one, &other| distance(one).total_cmp(&distance(other)));
        near
    };
    (0..radios).map(around).collect()
}
