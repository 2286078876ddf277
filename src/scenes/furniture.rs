//! What stands on a pavement. None of it is labelled, and some of it is the size and shape of a person.

use super::color::{CHROME, IRON, LAMPLIGHT, RUBBER, WHITE, hex};
use super::dice::Dice;
use super::figure::Figure;
use super::light::Light;

pub const GREENS: [u32; 4] = [0x4fae6b, 0x3c9a6e, 0x7dbb57, 0x2f8a66];
pub const AUTUMN: [u32; 3] = [0xee9b3b, 0xe2703a, 0xf0bf45];
pub const BLOSSOM: [u32; 3] = [0xf5a9c0, 0x7dbb57, 0xf8c6d3];

pub fn tree(dice: &mut Dice, foliage: &[u32]) -> Figure {
    let mut tree = Figure::default();
    let (leaf, bark) = (dice.color(foliage), hex(0x6b4a3a));
    let (middle, radius) = (dice.between(3.5, 4.4), dice.between(1.1, 1.5));
    tree.shadow(radius, 0.16);
    tree.limb(bark, (0.0, 0.1), (0.0, middle), (0.26, 0.14));
    if dice.chance(0.3) {
        tree.oval(leaf.darker(0.18), (0.0, middle + 0.3), (radius * 0.72, radius * 1.55));
        tree.oval(leaf, (-0.14 * radius, middle + 0.45), (radius * 0.55, radius * 1.33));
    } else {
        let clumps = [(0.55, -0.2, 0.2), (-0.55, -0.25, 0.14), (0.25, 0.4, 0.08), (-0.3, 0.3, 0.0)];
        for (x, y, shade) in clumps {
            tree.disc(leaf.darker(shade), (x * radius, middle + y * radius), radius * dice.between(0.62, 0.78));
        }
        tree.disc(leaf.lighter(0.18), (-0.42 * radius, middle + 0.5 * radius), radius * 0.34);
    }
    tree.limb(bark, (0.0, middle - 1.7), (0.0, middle - 0.2), (0.18, 0.06));
    tree.limb(bark, (0.0, middle - 1.2), (0.42, middle - 0.55), (0.1, 0.05));
    tree
}

pub fn street_lamp(light: &Light) -> Figure {
    let mut lamp = Figure::default();
    lamp.shadow(0.3, 0.06);
    lamp.limb(IRON, (0.0, 0.1), (0.0, 0.8), (0.2, 0.15));
    lamp.line(IRON, &[(0.0, 0.8), (0.0, 4.2), (0.2, 4.5), (0.7, 4.55)], 0.085);
    if light.lamps_on() {
        lamp.halo(LAMPLIGHT.faded(0.65), (0.75, 4.3), (1.2, 1.2));
        lamp.halo(LAMPLIGHT.faded(0.35), (0.75, 0.0), (2.2, 0.45));
    }
    lamp.oval(if light.lamps_on() { LAMPLIGHT.lighter(0.5) } else { WHITE }, (0.75, 4.42), (0.19, 0.13));
    lamp.rounded(IRON, &[(0.45, 4.44, 0.0), (0.58, 4.64, 0.12), (0.92, 4.64, 0.12), (1.05, 4.44, 0.0)]);
    lamp
}

pub fn traffic_light(dice: &mut Dice) -> Figure {
    let mut signal = Figure::default();
    signal.shadow(0.25, 0.05);
    signal.line(IRON, &[(0.0, 0.05), (0.0, 2.6)], 0.1);
    signal.slab(RUBBER, (-0.21, 2.3), (0.21, 3.35), 0.12);
    let shining = dice.count(0, 2);
    for (index, color) in (0..).zip([0x3ddc84, 0xffc233, 0xff4d4d].map(hex)) {
        let lens = if index == shining { color.glowing() } else { color.darker(0.7) };
        signal.disc(lens, (0.0, 2.51 + 0.315 * index as f32), 0.12);
    }
    signal
}

/// One of the small things.
pub fn odds_and_ends(dice: &mut Dice, foliage: &[u32]) -> Figure {
    let mut thing = Figure::default();
    thing.shadow(0.4, 0.06);
    match dice.count(0, 5) {
        0 => hydrant(&mut thing),
        1 => pillar_box(&mut thing, dice),
        2 => bench(&mut thing),
        3 => road_sign(&mut thing, dice),
        4 => bin(&mut thing),
        _ => planter(&mut thing, dice, foliage),
    }
    thing
}

fn hydrant(thing: &mut Figure) {
    let red = hex(0xe2493f);
    thing.line(red.darker(0.25), &[(-0.17, 0.5), (0.17, 0.5)], 0.13);
    thing.line(red, &[(0.0, 0.14), (0.0, 0.7)], 0.26);
    thing.line(red.darker(0.25), &[(-0.14, 0.66), (0.14, 0.66)], 0.05);
    thing.slab(red.darker(0.25), (-0.19, 0.0), (0.19, 0.1), 0.03);
}

fn pillar_box(thing: &mut Figure, dice: &mut Dice) {
    let paint = dice.color(&[0xd8403a, 0x3567b8, 0xf2bf36]);
    thing.slab(RUBBER, (-0.19, 0.0), (0.19, 0.5), 0.03);
    thing.rounded(paint, &[(-0.23, 0.4, 0.02), (-0.23, 1.5, 0.22), (0.23, 1.5, 0.22), (0.23, 0.4, 0.02)]);
    thing.line(RUBBER, &[(-0.11, 1.2), (0.11, 1.2)], 0.05);
    thing.slab(WHITE, (-0.09, 0.8), (0.09, 1.03), 0.02);
}

fn bench(thing: &mut Figure) {
    for &x in &[-0.65, 0.65] {
        thing.line(IRON, &[(x, 0.04), (x, 0.85)], 0.07);
    }
    for &y in &[0.44, 0.64, 0.8] {
        thing.line(hex(0xc0824d), &[(-0.8, y), (0.8, y)], 0.11);
    }
}

fn road_sign(thing: &mut Figure, dice: &mut Dice) {
    thing.line(CHROME.darker(0.3), &[(0.0, 0.04), (0.0, 2.0)], 0.07);
    thing.disc(WHITE, (0.0, 2.1), 0.3);
    thing.disc(dice.color(&[0xe2493f, 0x3678d8]), (0.0, 2.1), 0.26);
    thing.line(WHITE, &[(-0.13, 2.1), (0.13, 2.1)], 0.08);
}

fn bin(thing: &mut Figure) {
    let green = hex(0x35705f);
    thing.rounded(green, &[(-0.22, 0.0, 0.05), (-0.28, 0.85, 0.0), (0.28, 0.85, 0.0), (0.22, 0.0, 0.05)]);
    thing.line(green.darker(0.35), &[(-0.27, 0.87), (0.27, 0.87)], 0.1);
    for &x in &[-0.1, 0.1] {
        thing.line(green.darker(0.2), &[(x, 0.15), (x, 0.68)], 0.04);
    }
}

fn planter(thing: &mut Figure, dice: &mut Dice, foliage: &[u32]) {
    let leaf = dice.color(foliage);
    for (x, shade) in [(0.33, 0.18), (-0.33, 0.1), (0.0, 0.0)] {
        thing.disc(leaf.darker(shade), (x, 0.62 - x.abs() * 0.3), dice.between(0.27, 0.36));
    }
    thing.rounded(hex(0xc9714f), &[(-0.52, 0.0, 0.05), (-0.62, 0.4, 0.02), (0.62, 0.4, 0.02), (0.52, 0.0, 0.05)]);
}
