use super::color::{Color, hex};

/// The seeded source of every choice in a scene.
pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    /// From `low` to `high`, both included.
    pub fn count(&mut self, low: u32, high: u32) -> u32 {
        self.0.u32(low..=high)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.0.f32() < probability
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.0.u32(..choices.len() as u32) as usize]
    }

    /// One of the palette's colours, a little lighter or darker.
    pub fn color(&mut self, palette: &[u32]) -> Color {
        hex(*self.pick(palette)).lighter(self.between(0.0, 0.07)).darker(self.between(0.0, 0.07))
    }
}
