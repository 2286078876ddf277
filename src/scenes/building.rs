use tiny_skia::Transform;

use super::color::{Color, LAMPLIGHT, SHADE, WHITE, hex};
use super::dice::Dice;
use super::figure::Figure;
use super::light::Light;
use super::person::pedestrian;
use super::weather::Weather;

/// A street takes all its walls from one palette, so that they go together.
pub const PALETTES: [&[u32]; 3] = [
    &[0xf2c9a0, 0xe8927c, 0xf6e3bd, 0x9cc5b8, 0xd9776a, 0xf0b866],
    &[0xc9705a, 0xe6d3b8, 0xa85c52, 0x8fa3b5, 0xdba67c, 0xf0e6d6],
    &[0xa9c8e0, 0xf4d9c6, 0xc4b5dd, 0xf3e7b3, 0x9fd0c0, 0xefb0ac],
];
const SHOP_COLORS: [u32; 6] = [0xd9534a, 0x2f8f7c, 0x35609f, 0xe9a23b, 0x7a4f8f, 0x3a4256];
const TRIM: Color = hex(0xfbf6ec);
const GROUND_FLOOR: f32 = 3.4;
const STOREY: f32 = 2.3;
pub const BAY: f32 = 1.7;

/// The height of the walls of a house with this many upper floors.
pub fn wall_height(storeys: u32) -> f32 {
    GROUND_FLOOR + storeys as f32 * STOREY + 0.4
}

/// A house front that runs from x = 0 over `bays` columns of windows.
pub fn building(dice: &mut Dice, light: &Light, wall: Color, bays: u32, storeys: u32) -> Figure {
    let mut house = Figure::default();
    let (width, height) = (bays as f32 * BAY, wall_height(storeys));
    roof(&mut house, dice, wall, width, height);
    house.block(wall, (0.0, 0.0), (width, height));
    house.block(wall.darker(0.12), (width - 0.12, 0.0), (width, height));
    house.block(wall.darker(0.15), (0.0, height - 0.4), (width, height));
    house.block(TRIM.mixed(wall, 0.3), (-0.1, height - 0.22), (width + 0.1, height + 0.06));

    let (half, shutters) = (dice.between(0.36, 0.5), dice.chance(0.25).then(|| dice.color(&SHOP_COLORS)));
    let balconies = dice.chance(0.3);
    for (storey, bay) in (0..storeys).flat_map(|storey| (0..bays).map(move |bay| (storey, bay))) {
        let (x, y) = ((bay as f32 + 0.5) * BAY, GROUND_FLOOR + storey as f32 * STOREY + 0.55);
        if let Some(shutter) = shutters {
            house.block(shutter.mixed(wall, 0.3), (x - half - 0.28, y), (x + half + 0.28, y + 1.3));
        }
        house.block(TRIM, (x - half - 0.07, y - 0.07), (x + half + 0.07, y + 1.37));
        let pane = glass(dice, light, light.lit_windows);
        house.block(pane, (x - half, y), (x + half, y + 1.3));
        house.block(pane.darker(0.16), (x - half, y + dice.between(0.75, 1.15)), (x + half, y + 1.3));
        house.block(TRIM, (x - 0.025, y), (x + 0.025, y + 1.3));
        let sill = if balconies { (wall.darker(0.45), 0.3) } else { (wall.darker(0.2), -0.07) };
        house.block(sill.0, (x - half - 0.16, y - 0.18), (x + half + 0.16, y + sill.1));
    }
    shop(&mut house, dice, light, width);
    house
}

pub fn glass(dice: &mut Dice, light: &Light, lit_share: f32) -> Color {
    if dice.chance(lit_share) {
        LAMPLIGHT.mixed(hex(0xffb866), dice.between(0.0, 0.6))
    } else {
        hex(0x4a6a90).mixed(light.zenith, dice.between(0.2, 0.5))
    }
}

fn roof(house: &mut Figure, dice: &mut Dice, wall: Color, width: f32, height: f32) {
    let tiles = dice.color(&[0x5a6480, 0xa8524a, 0x4b5568]);
    let chimney = width * dice.between(0.15, 0.75);
    match dice.count(0, 2) {
        0 => house.block(wall.darker(0.25), (chimney, height), (chimney + 1.1, height + 0.7)),
        1 => {
            house.block(wall.darker(0.3), (chimney, height), (chimney + 0.45, height + 1.9));
            house.polygon(tiles, &[(0.0, height), (0.6, height + 1.3), (width - 0.6, height + 1.3), (width, height)]);
        }
        _ => {
            let peak = (width / 2.0, height + width * 0.26);
            house.polygon(wall.darker(0.06), &[(0.0, height), peak, (width, height)]);
            house.line(tiles, &[(0.0, height + 0.05), peak, (width, height + 0.05)], 0.26);
            house.disc(TRIM, (peak.0, height + width * 0.11), 0.3);
            house.disc(tiles, (peak.0, height + width * 0.11), 0.21);
        }
    }
}

fn shop(house: &mut Figure, dice: &mut Dice, light: &Light, width: f32) {
    let paint = dice.color(&SHOP_COLORS);
    let pane = glass(dice, light, light.lit_windows * 2.0).lighter(0.25);
    let (door, window) =
        if dice.chance(0.5) { (0.45, (1.7, width - 0.45)) } else { (width - 1.4, (0.45, width - 1.7)) };
    house.block(paint.darker(0.1), (0.2, 0.0), (width - 0.2, 3.15));
    house.block(pane, (window.0, 0.45), (window.1, 2.4));
    if dice.chance(0.1) {
        // A shop dummy: only the glass before it tells it from a passer-by.
        let x = dice.between(window.0 + 0.5, window.1 - 0.5);
        house.add(pedestrian(dice, Weather::Fair).transformed(Transform::from_translate(x, 0.5).pre_scale(0.9, 0.9)));
        house.block(pane.faded(0.4), (window.0, 0.45), (window.1, 2.4));
    }
    let glint = window.0 + 0.3;
    house.polygon(WHITE.faded(0.18), &[(glint, 0.45), (glint + 0.9, 2.4), (glint + 1.4, 2.4), (glint + 0.5, 0.45)]);
    house.block(paint.darker(0.4), (door, 0.0), (door + 0.95, 2.3));
    house.block(pane, (door + 0.14, 0.9), (door + 0.81, 2.15));
    if dice.chance(0.6) {
        let stripes = (width / 0.45).round();
        let step = (width - 0.2) / stripes;
        house.block(SHADE.faded(0.22), (0.2, 2.0), (width - 0.2, 2.5));
        for stripe in 0..stripes as u32 {
            let (x, cloth) = (0.1 + stripe as f32 * step, if stripe % 2 == 0 { paint.lighter(0.12) } else { TRIM });
            house.oval(cloth.darker(0.1), (x + step / 2.0, 2.45), (step / 2.0, 0.2));
            house.block(cloth, (x, 2.45), (x + step, 3.2));
        }
    } else {
        let mut x = width * 0.28;
        while x < width * 0.68 {
            let word = dice.between(0.25, 0.7);
            house.line(TRIM, &[(x, 2.78), (x + word, 2.78)], 0.17);
            x += word + 0.34;
        }
    }
}
