//! Made-up readings.

/// One day in rooms that the sun warms by different amounts. Their variance passes 2 on the way up and on the way down.
pub fn temperatures(nodes: usize, epochs: usize) -> Vec<Vec<Option<f64>>> {
    let (mut random, mut draughts) = (fastrand::Rng::with_seed(1), vec![0.0; nodes]);
    let mut at = |epoch: usize| {
        let sun = (std::f64::consts::PI * epoch as f64 / epochs as f64).sin().powi(2);
        let room = |(id, draught): (usize, &mut f64)| {
            *draught = 0.99 * *draught + 0.05 * (random.f64() - 0.5);
            Some(18.0 + *draught + 7.0 * sun * id as f64 / nodes as f64)
        };
        draughts.iter_mut().enumerate().map(room).collect()
    };
    (0..epochs).map(&mut at).collect()
}
