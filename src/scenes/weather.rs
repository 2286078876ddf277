//! Fog, rain and snow.

use super::color::WHITE;
use super::dice::Dice;
use super::figure::Figure;
use super::light::{self, Light};
use super::{HEIGHT, WIDTH};

#[derive(Clone, Copy, PartialEq)]
pub enum Weather {
    Fair,
    Fog,
    Rain,
    Snow,
}

/// The weather, and a light that goes with it.
pub fn forecast(dice: &mut Dice) -> (Weather, Light) {
    if !dice.hard_chance(0.5) {
        return (Weather::Fair, *dice.pick(&light::FAIR));
    }
    *dice.pick(&[
        (Weather::Fog, light::MORNING),
        (Weather::Fog, light::OVERCAST),
        (Weather::Fog, light::SPRING),
        (Weather::Rain, light::OVERCAST),
        (Weather::Rain, light::DUSK),
        (Weather::Rain, light::NIGHT),
        (Weather::Snow, light::OVERCAST),
        (Weather::Snow, light::DUSK),
    ])
}

impl Weather {
    /// How much of a colour the air takes, from something `times` as far away as the house fronts.
    pub fn haze(self, times: f32) -> f32 {
        let density = match self {
            Self::Fair => 0.0,
            Self::Fog => 1.0,
            Self::Rain => 0.15,
            Self::Snow => 0.4,
        };
        // Nothing that has a label may vanish.
        (1.0 - (-density * times).exp()).min(0.67)
    }

    /// What falls before everything else, in pixels.
    pub fn fall(self, dice: &mut Dice) -> Figure {
        let (mut fall, count) = (Figure::default(), if matches!(self, Self::Rain | Self::Snow) { 420 } else { 0 });
        for _ in 0..count {
            let (x, y, nearness) =
                (dice.between(0.0, WIDTH), dice.between(0.0, HEIGHT), dice.between(0.0, 1.0).powi(2));
            if self == Self::Rain {
                let length = 12.0 + 18.0 * nearness;
                fall.line(WHITE.faded(0.25 + 0.2 * nearness), &[(x, y), (x - 0.2 * length, y + length)], 1.0);
            } else {
                fall.disc(WHITE.glowing().faded(0.85), (x, y), 1.0 + 1.8 * nearness);
            }
        }
        fall
    }
}
