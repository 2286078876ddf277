//! Times of day.

use super::color::{Color, hex};

#[derive(Clone, Copy)]
pub struct Light {
    pub zenith: Color,
    pub horizon: Color,
    pub cloud: Color,
    /// Multiplies everything that does not glow.
    pub tint: Color,
    /// The share of windows that are lit. Lamps are on if any are.
    pub lit_windows: f32,
}

const fn light(zenith: u32, horizon: u32, cloud: u32, tint: u32, lit_windows: f32) -> Light {
    let [zenith, horizon, cloud] = [hex(zenith).glowing(), hex(horizon).glowing(), hex(cloud).glowing()];
    Light { zenith, horizon, cloud, tint: hex(tint), lit_windows }
}

pub const NOON: Light = light(0x4ea8e6, 0xd5eefa, 0xffffff, 0xffffff, 0.0);
pub const SPRING: Light = light(0x6cc5d9, 0xf1f7e6, 0xffffff, 0xfffdf4, 0.0);
pub const MORNING: Light = light(0x86b4e8, 0xffe4d2, 0xfff6f0, 0xfff3ee, 0.0);
const GOLDEN: Light = light(0xf09a76, 0xffe6a8, 0xffefd2, 0xffe0c2, 0.0);
pub const OVERCAST: Light = light(0x9db0c4, 0xe3e9ee, 0xf0f3f6, 0xe0e7f0, 0.0);
pub const DUSK: Light = light(0x4b4a9b, 0xf7a18c, 0xe9a3b4, 0xc4aacb, 0.4);
pub const NIGHT: Light = light(0x111a42, 0x41589b, 0x3b4b86, 0x7f8cc6, 0.55);

pub const FAIR: [Light; 8] = [NOON, NOON, SPRING, MORNING, GOLDEN, OVERCAST, DUSK, NIGHT];

impl Light {
    pub fn lamps_on(&self) -> bool {
        self.lit_windows > 0.0
    }

    /// How a colour looks in this light, through `haze` from 0 (near) to 1 (lost in the horizon).
    pub fn on(&self, color: Color, haze: f32) -> tiny_skia::Color {
        let lit = if color.glows { color.rgb } else { [0, 1, 2].map(|c| color.rgb[c] * self.tint.rgb[c]) };
        let [red, green, blue] = Color { rgb: lit, ..color }.mixed(self.horizon, haze).rgb.map(|c| c.clamp(0.0, 1.0));
        tiny_skia::Color::from_rgba(red, green, blue, color.alpha).unwrap_or(tiny_skia::Color::TRANSPARENT)
    }
}
