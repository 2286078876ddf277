use super::color::{CHROME, Color, IRON, LAMPLIGHT, RUBBER, SHADE, WHITE, hex};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::light::Light;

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

/// Landmarks: tail light, rear wheel, front wheel, headlight.
pub fn car(dice: &mut Dice, light: &Light) -> Figure {
    let body = dice.pick(&[SALOON, SALOON, HATCHBACK, HATCHBACK, OFF_ROADER, VAN, PICKUP, COUPE, CITY_CAR]);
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
    beam(&mut car, headlight, light);
    let axles = [(-end * 0.6, radius), (end * 0.62, radius)];
    let hub = if dice.chance(0.75) { CHROME } else { hex(0x79818f) };
    for axle in axles {
        car.disc(paint.darker(0.62), (axle.0, radius + 0.05), radius + 0.035);
        wheel(&mut car, axle, radius, hub);
    }
    car.landmarks = vec![tail_light, axles[0], axles[1], headlight];
    car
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
