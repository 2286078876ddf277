use super::color::{Color, hex};

/// The seeded source of every choice in a scene.
pub struct Dice {
    random: fastrand::Rng,
    is_hard: bool,
}

impl Dice {
    pub fn easy(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), is_hard: false }
    }

    pub fn hard(seed: u64) -> Self {
        Self { is_hard: true, ..Self::easy(seed) }
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }

    /// From `low` to `high`, both included.
    pub fn count(&mut self, low: u32, high: u32) -> u32 {
        self.random.u32(low..=high)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.random.f32() < probability
    }

    /// The chance of something that only hard scenes have. Easy ones make no throw, so it cannot change them.
    pub fn hard_chance(&mut self, probability: f32) -> bool {
        self.is_hard && self.chance(probability)
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.random.u32(..choices.len() as u32) as usize]
    }

    /// One of the palette's colours, a little lighter or darker.
    pub fn color(&mut self, palette: &[u32]) -> Color {
        hex(*self.pick(palette)).lighter(self.between(0.0, 0.07)).darker(self.between(0.0, 0.07))
    }
}
