use tiny_skia::Transform;

use super::color::{CHROME, Color, IRON, LAMPLIGHT, RUBBER, SHADE, WHITE, hex};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::light::Light;
use super::person::{Pose, person};

pub const PAINTS: [u32; 12] = [
    0xe2493f, 0xf08a3c, 0xf5c63f, 0x3fae83, 0x2aa5b8, 0x3678d8, 0x2c477f, 0x8d5fc4, 0xf2f2ee, 0xb9c2cc, 0x454b5a,
    0xa52f4b,
];

/// A body style, in metres.
struct Body {
    half_length: f32,
    wheel: f32,
    /// The height at which the windows start.
    belt: f32,
    roof: f32,
    /// From back to front: where the cabin leaves the belt, reaches the roof, leaves it, and is back at the belt.
    cabin: [f32; 4],
    /// Where the side windows are divided.
    pillars: &'static [f32],
}

const SALOON: Body =
    Body { half_length: 2.2, wheel: 0.34, belt: 0.92, roof: 1.43, cabin: [-1.6, -0.98, 0.45, 1.2], pillars: &[-0.22] };
const HATCHBACK: Body =
    Body { half_length: 1.9, wheel: 0.33, belt: 0.92, roof: 1.48, cabin: [-1.86, -1.4, 0.35, 1.1], pillars: &[-0.35] };
const OFF_ROADER: Body = Body {
    half_length: 2.2,
    wheel: 0.41,
    belt: 1.1,
    roof: 1.72,
    cabin: [-2.17, -1.95, 0.6, 1.15],
    pillars: &[-1.2, -0.2],
};
const VAN: Body = Body {
    half_length: 2.25,
    wheel: 0.36,
    belt: 1.1,
    roof: 1.92,
    cabin: [-2.24, -2.15, 1.3, 1.9],
    pillars: &[-1.0, 0.3],
};
const PICKUP: Body =
    Body { half_length: 2.4, wheel: 0.41, belt: 1.08, roof: 1.7, cabin: [-0.62, -0.52, 0.75, 1.3], pillars: &[] };
const COUPE: Body =
    Body { half_length: 2.1, wheel: 0.33, belt: 0.8, roof: 1.23, cabin: [-1.85, -0.7, 0.25, 1.1], pillars: &[-0.55] };
const CITY_CAR: Body =
    Body { half_length: 1.4, wheel: 0.3, belt: 0.9, roof: 1.52, cabin: [-1.37, -1.1, 0.3, 0.98], pillars: &[-0.5] };
const BUBBLE_CAR: Body =
    Body { half_length: 1.08, wheel: 0.26, belt: 0.82, roof: 1.45, cabin: [-0.95, -0.55, 0.35, 0.9], pillars: &[] };

/// Landmarks: tail light, rear wheel, front wheel, headlight.
pub fn car(dice: &mut Dice, light: &Light) -> Figure {
    if dice.hard_chance(0.11) {
        return buggy(dice, light);
    }
    let common = [SALOON, SALOON, HATCHBACK, HATCHBACK, OFF_ROADER, VAN, PICKUP, COUPE, CITY_CAR];
    let body = if dice.hard_chance(0.11) { &BUBBLE_CAR } else { dice.pick(&common) };
    let Body { half_length: end, wheel: radius, belt, roof, cabin, .. } = *body;
    let taxi = roof == SALOON.roof && dice.chance(0.25);
    let paint = if taxi { hex(0xf9c62f) } else { dice.color(&PAINTS) };
    let top = if !taxi && dice.chance(0.2) { hex(0xf4f1e8) } else { paint };
    let sill = radius * 0.72;

    let mut car = Figure::default();
    car.shadow(end * 1.08, 0.17);
    // The far side first, raised and lighter: the bonnet and roof as seen from a little above.
    for (rise, shine) in [(0.1, 0.3), (0.0, 0.0)] {
        let (belt, roof) = (belt + rise, roof + rise);
        let low = belt - 0.1;
        let hood = [(cabin[0], low, 0.0), (cabin[1], roof, 0.3), (cabin[2], roof, 0.32), (cabin[3] + 0.1, low, 0.0)];
        car.rounded(top.lighter(shine), &hood);
        let outline = [
            (-end, sill + rise, 0.16),
            (-end, belt - 0.02, 0.18),
            (cabin[3], belt, 0.3),
            (end - 0.03, belt - 0.15, 0.3),
            (end + 0.02, sill + rise, 0.16),
        ];
        car.rounded(paint.lighter(shine), &outline);
    }
    car.slab(paint.darker(0.22), (-end + 0.02, sill), (end - 0.01, sill + 0.17), 0.1);
    car.line(WHITE.faded(0.28), &[(-end + 0.35, belt - 0.15), (end - 0.6, belt - 0.18)], 0.035);
    windows(&mut car, body, top, light);
    for &seam in body.pillars.iter().chain(&[cabin[3] - 0.22]) {
        car.line(SHADE.faded(0.22), &[(seam, belt - 0.02), (seam, sill + 0.12)], 0.02);
    }
    let door = body.pillars.last().copied().unwrap_or(cabin[0]);
    car.line(paint.darker(0.45), &[(door + 0.14, belt - 0.24), (door + 0.3, belt - 0.24)], 0.045);
    car.slab(paint.darker(0.3), (cabin[3] - 0.42, belt - 0.02), (cabin[3] - 0.22, belt + 0.12), 0.06);
    if taxi {
        car.slab(hex(0xfff7dc).glowing(), (-0.5, roof + 0.03), (-0.02, roof + 0.2), 0.06);
    }
    for side in [-1.0, 1.0] {
        car.slab(IRON, (side * (end - 0.25), sill + 0.03), (side * (end + 0.04), sill + 0.18), 0.06);
    }

    let (tail_light, headlight) = ((-end + 0.1, belt - 0.23), (end - 0.17, belt - 0.31));
    car.oval(hex(0xff3d4a).glowing(), tail_light, (0.105, 0.08));
    car.oval(hex(0xfff6cf).glowing(), headlight, (0.155, 0.08));
    let is_turning = dice.hard_chance(0.2);
    if !is_turning {
        beam(&mut car, headlight, light);
    }
    let axles = [(-end * 0.6, radius), (end * 0.62, radius)];
    let hub = if dice.chance(0.75) { CHROME } else { hex(0x79818f) };
    for axle in axles {
        car.disc(paint.darker(0.62), (axle.0, radius + 0.05), radius + 0.035);
        wheel(&mut car, axle, radius, hub);
    }
    car.landmarks = vec![tail_light, axles[0], axles[1], headlight];
    if is_turning { turning(car, body, [paint, top], dice.between(0.25, 0.5)) } else { car }
}

/// The car as it turns towards the eye: its side shrunk to this share, and its front beside that.
fn turning(side: Figure, body: &Body, [paint, top]: [Color; 2], share: f32) -> Figure {
    const WIDTH: f32 = 1.45;
    let Body { wheel: radius, belt, roof, .. } = *body;
    let (nose, [_, back, brow, scuttle]) = (body.half_length * share, body.cabin.map(|x| x * share));
    let mut car = Figure::default();
    car.oval(SHADE.faded(0.28), (nose + WIDTH * 0.4, 0.04), (WIDTH * 0.75, 0.15));
    car.slab(RUBBER, (nose + WIDTH - 0.5, 0.02), (nose + WIDTH - 0.18, 2.0 * radius), 0.12);
    let cabin = [
        (back, belt, 0.0),
        (back, roof + 0.1, 0.1),
        (brow + WIDTH - 0.15, roof + 0.1, 0.25),
        (scuttle + WIDTH, belt, 0.0),
    ];
    car.rounded(top.lighter(0.15), &cabin);
    let (left, right) = (scuttle + 0.08, scuttle + WIDTH - 0.14);
    let screen =
        [(left, belt + 0.06), (brow + 0.1, roof - 0.04), (brow + WIDTH - 0.26, roof - 0.04), (right, belt + 0.06)];
    car.rounded(hex(0x365a82), &screen.map(|(x, y)| (x, y, 0.08)));
    let (far, sill) = (nose + WIDTH, radius * 0.72);
    let front = [
        (scuttle, sill, 0.0),
        (scuttle, belt + 0.04, 0.0),
        (scuttle + WIDTH, belt + 0.04, 0.1),
        (far, belt - 0.16, 0.15),
        (far, sill, 0.1),
    ];
    car.rounded(paint.lighter(0.12), &front);
    car.slab(IRON, (nose, sill), (far + 0.02, sill + 0.16), 0.06);
    car.slab(RUBBER, (nose + 0.42, belt - 0.4), (far - 0.42, belt - 0.24), 0.05);
    let side = side.transformed(Transform::from_scale(share, 1.0));
    car.landmarks.clone_from(&side.landmarks);
    car.add(side);
    for x in [nose + 0.1, far - 0.2] {
        car.oval(hex(0xfff6cf).glowing(), (x, belt - 0.31), (0.16, 0.085));
    }
    car.landmarks[3].0 = nose + 0.1;
    car
}

/// An open two-seater, whose driver shows as a rider would.
fn buggy(dice: &mut Dice, light: &Light) -> Figure {
    let (mut buggy, paint) = (Figure::default(), dice.color(&PAINTS));
    let (axles, tail_light, headlight) = ([(-0.85, 0.37), (0.92, 0.33)], (-1.24, 0.86), (1.14, 0.86));
    buggy.shadow(1.45, 0.15);
    // The wheels of the far side show that it has four.
    for (x, radius) in axles {
        buggy.disc(RUBBER.lighter(0.1), (x + 0.16, radius + 0.1), radius);
    }
    buggy.line(CHROME, &[(-0.85, 0.8), (-0.62, 1.55), (-0.5, 1.55), (-0.5, 0.8)], 0.06);
    buggy.limb(RUBBER, (-0.3, 0.7), (-0.42, 1.15), (0.16, 0.13));
    let helmet = dice.color(&PAINTS);
    person(&mut buggy, dice, &Pose::riding((-0.15, 0.68), -0.1, (0.32, 1.0), (0.6, 0.5)), Some(helmet));
    buggy.line(RUBBER, &[(0.3, 1.08), (0.4, 0.86)], 0.045);
    buggy.limb(hex(0x8fc4e3), (0.62, 0.85), (0.46, 1.36), (0.09, 0.05));
    let tub =
        [(-1.25, 0.45), (-1.32, 0.98), (-0.55, 0.9), (-0.2, 0.68), (0.55, 0.92), (1.32, 0.74), (1.1, 0.3), (-0.6, 0.3)];
    buggy.rounded(paint, &tub.map(|(x, y)| (x, y, 0.2)));
    buggy.oval(hex(0xff3d4a).glowing(), tail_light, (0.08, 0.07));
    buggy.oval(hex(0xfff6cf).glowing(), headlight, (0.09, 0.09));
    beam(&mut buggy, headlight, light);
    for axle in axles {
        wheel(&mut buggy, axle, axle.1, CHROME);
    }
    buggy.landmarks = vec![tail_light, axles[0], axles[1], headlight];
    buggy
}

fn windows(car: &mut Figure, body: &Body, frame: Color, light: &Light) {
    let (low, high, cabin) = (body.belt + 0.01, body.roof - 0.09, body.cabin);
    let glass = hex(0x27405f).mixed(light.zenith, 0.25);
    let (back, front) = (cabin[0] + 0.27, cabin[3] - 0.19);
    let pane = [(back, low, 0.05), (cabin[1] + 0.12, high, 0.2), (cabin[2] - 0.05, high, 0.22), (front, low, 0.05)];
    car.rounded(glass, &pane);
    let (glint, slant) = (cabin[2] - 0.62, (high - low) * 0.45);
    let streak = [(glint, low), (glint + slant, high), (glint + slant + 0.22, high), (glint + 0.22, low)];
    car.polygon(WHITE.faded(0.2), &streak);
    for &x in body.pillars {
        let pillar = [(x - 0.05, low - 0.01), (x - 0.04, high + 0.02), (x + 0.04, high + 0.02), (x + 0.05, low - 0.01)];
        car.polygon(frame, &pillar);
    }
}

pub fn wheel(figure: &mut Figure, axle: Xy, radius: f32, hub: Color) {
    figure.disc(RUBBER, axle, radius);
    figure.disc(hub, axle, radius * 0.6);
    figure.disc(hub.darker(0.35), axle, radius * 0.42);
    figure.disc(hub, axle, radius * 0.17);
}

/// What a headlight throws after dark.
pub fn beam(figure: &mut Figure, lamp: Xy, light: &Light) {
    if light.lamps_on() {
        figure.halo(LAMPLIGHT.faded(0.4), (lamp.0 + 1.4, 0.1), (1.5, 0.28));
        figure.halo(LAMPLIGHT.faded(0.7), (lamp.0 + 0.1, lamp.1), (0.5, 0.35));
    }
}

/// It has no label.
pub fn bus(dice: &mut Dice, light: &Light) -> Figure {
    let (mut bus, paint) = (Figure::default(), dice.color(&PAINTS[..6]));
    bus.shadow(3.9, 0.2);
    bus.slab(hex(0xf4f1e8), (-3.6, 0.4), (3.6, 2.85), 0.35);
    bus.slab(paint, (-3.6, 0.32), (3.6, 1.4), 0.12);
    let glass = if light.lamps_on() { LAMPLIGHT } else { hex(0x27405f).mixed(light.zenith, 0.25) };
    for left in (0..5).map(|window| -3.35 + 1.1 * window as f32) {
        bus.slab(glass, (left, 1.52), (left + 0.98, 2.45), 0.1);
    }
    for left in [2.2, 2.66] {
        bus.slab(glass, (left, 0.5), (left + 0.4, 2.45), 0.06);
    }
    bus.slab(glass, (3.2, 1.3), (3.58, 2.45), 0.1);
    bus.oval(hex(0xff3d4a).glowing(), (-3.52, 0.9), (0.08, 0.12));
    bus.oval(hex(0xfff6cf).glowing(), (3.46, 0.75), (0.13, 0.09));
    beam(&mut bus, (3.46, 0.75), light);
    for x in [-2.1, 1.5] {
        wheel(&mut bus, (x, 0.46), 0.46, CHROME);
    }
    bus
}
