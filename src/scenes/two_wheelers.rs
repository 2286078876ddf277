//! Motorcycles, and the bicycles that a detector must learn not to mistake for them.

use tiny_skia::Transform;

use super::car::{PAINTS, beam, wheel};
use super::color::{CHROME, Color, IRON, RUBBER, hex};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::light::Light;
use super::person::{Pose, person};

/// What a frame tells of itself: where its parts are and how it is ridden.
struct Frame {
    axles: [Xy; 2],
    handlebar: Xy,
    headlight: Xy,
    seat: Xy,
    footrest: Xy,
    lean: f32,
}

/// A rider counts as part of the motorcycle. Landmarks: seat, rear wheel, front wheel, handlebar.
pub fn motorcycle(dice: &mut Dice, light: &Light, ridden: bool) -> Figure {
    let mut figure = Figure::default();
    figure.shadow(1.1, 0.1);
    let paint = dice.color(&PAINTS);
    let frame =
        if dice.chance(0.35) { scooter(&mut figure, paint) } else { roadster(&mut figure, paint, dice.chance(0.5)) };
    figure.line(RUBBER, &[frame.handlebar, (frame.handlebar.0 + 0.12, frame.handlebar.1 + 0.01)], 0.055);
    figure.oval(hex(0xfff6cf).glowing(), frame.headlight, (0.06, 0.075));
    figure.landmarks = vec![frame.seat, frame.axles[0], frame.axles[1], frame.handlebar];
    let mut pose = Pose::riding((frame.seat.0, frame.seat.1 + 0.1), frame.lean, frame.handlebar, frame.footrest);
    if ridden && dice.hard_chance(0.3) {
        // Turning towards the eye, it has the outline of someone on foot.
        let share = dice.between(0.35, 0.55);
        (figure, pose) = (figure.transformed(Transform::from_scale(share, 1.0)), pose.foreshortened(share));
    } else {
        if dice.hard_chance(0.3) {
            canopy(&mut figure, paint, frame.headlight);
        }
        if ridden {
            beam(&mut figure, frame.headlight, light);
        }
    }
    if ridden {
        let helmet = dice.color(&PAINTS);
        person(&mut figure, dice, &pose, Some(helmet));
    }
    figure
}

/// A courier's roof, windscreen and box, which give the outline of a small car.
fn canopy(figure: &mut Figure, paint: Color, (x, y): Xy) {
    figure.rounded(
        hex(0x4a6f96),
        &[(x + 0.06, y + 0.05, 0.0), (0.3, 1.84, 0.1), (0.16, 1.8, 0.0), (x - 0.2, y + 0.1, 0.0)],
    );
    figure.line(paint, &[(-0.85, 1.2), (-0.74, 1.74), (-0.5, 1.86), (0.24, 1.84)], 0.1);
    figure.slab(paint, (-1.25, 0.62), (-0.56, 1.32), 0.12);
    figure.line(paint.lighter(0.45), &[(-1.16, 1.12), (-0.65, 1.12)], 0.035);
    figure.oval(hex(0xff3d4a).glowing(), (-1.2, 0.76), (0.07, 0.06));
}

fn roadster(figure: &mut Figure, paint: Color, racer: bool) -> Frame {
    let axles = [(-0.7, 0.33), (0.74, 0.33)];
    for &axle in &axles {
        wheel(figure, axle, 0.33, CHROME);
    }
    let handlebar = if racer { (0.32, 1.0) } else { (0.22, 1.12) };
    figure.line(IRON, &[axles[0], (-0.1, 0.38), (-0.45, 0.75)], 0.08);
    figure.slab(IRON, (-0.28, 0.26), (0.33, 0.72), 0.14);
    figure.disc(CHROME.darker(0.25), (0.02, 0.44), 0.12);
    figure.line(CHROME, &[axles[1], (handlebar.0 + 0.14, handlebar.1)], 0.06);
    figure.limb(CHROME, (0.1, 0.26), (-0.85, if racer { 0.5 } else { 0.3 }), (0.06, 0.11));
    figure.rounded(paint, &[(0.5, 0.62, 0.02), (0.72, 0.78, 0.2), (1.0, 0.6, 0.02), (0.74, 0.67, 0.15)]);
    if racer {
        figure.rounded(paint, &[(-0.2, 0.66, 0.05), (-0.3, 0.8, 0.0), (-1.0, 0.98, 0.06), (-0.8, 0.76, 0.1)]);
        figure.rounded(hex(0x8fc4e3), &[(0.5, 0.95, 0.0), (0.44, 1.18, 0.05), (0.76, 0.93, 0.0)]);
        let fairing = [(0.05, 0.3), (0.2, 0.8), (0.56, 1.02), (0.88, 0.82), (0.45, 0.66), (0.36, 0.3)];
        figure.rounded(paint.darker(0.15), &fairing.map(|(x, y)| (x, y, 0.1)));
    } else {
        let tail = [(-1.06, 0.52, 0.02), (-0.85, 0.8, 0.25), (-0.3, 0.76, 0.1), (-0.3, 0.55, 0.05), (-0.75, 0.68, 0.2)];
        figure.rounded(paint, &tail);
        figure.disc(CHROME, (0.58, 0.9), 0.1);
    }
    figure.oval(paint, (0.14, 0.83), (0.3, 0.145));
    figure.line(paint.lighter(0.45), &[(0.04, 0.89), (0.24, 0.9)], 0.035);
    figure.limb(RUBBER, (-0.66, 0.85), (-0.17, 0.79), (0.1, 0.12));
    let (headlight, lean) = if racer { ((0.78, 0.85), 0.62) } else { ((0.66, 0.9), 0.15) };
    Frame { axles, handlebar, headlight, seat: (-0.33, 0.81), footrest: (if racer { -0.12 } else { 0.14 }, 0.38), lean }
}

fn scooter(figure: &mut Figure, paint: Color) -> Frame {
    let axles = [(-0.58, 0.25), (0.66, 0.25)];
    for &axle in &axles {
        wheel(figure, axle, 0.25, CHROME);
    }
    figure.line(paint.darker(0.25), &[(-0.2, 0.27), (0.3, 0.27)], 0.1);
    figure.rounded(paint, &[(-0.98, 0.3, 0.08), (-0.8, 0.76, 0.35), (-0.1, 0.74, 0.1), (-0.1, 0.26, 0.1)]);
    figure.line(paint.lighter(0.45), &[(-0.7, 0.5), (-0.35, 0.5)], 0.035);
    let shield = [
        (0.2, 0.23, 0.0),
        (0.4, 0.5, 0.2),
        (0.36, 1.08, 0.05),
        (0.5, 1.08, 0.05),
        (0.62, 0.58, 0.2),
        (0.38, 0.23, 0.1),
    ];
    figure.rounded(paint, &shield);
    figure.rounded(paint.darker(0.12), &[(0.4, 0.34, 0.03), (0.5, 0.6, 0.18), (0.84, 0.6, 0.2), (0.95, 0.36, 0.03)]);
    figure.limb(hex(0x5a3a2c), (-0.7, 0.79), (-0.15, 0.78), (0.12, 0.12));
    let (handlebar, headlight) = ((0.28, 1.09), (0.52, 1.06));
    Frame { axles, handlebar, headlight, seat: (-0.32, 0.79), footrest: (0.12, 0.39), lean: 0.1 }
}

pub fn bicycle(dice: &mut Dice, ridden: bool) -> Figure {
    let mut figure = Figure::default();
    figure.shadow(0.95, 0.08);
    let (rear, front, crank, seat, head) = ((-0.55, 0.35), (0.57, 0.35), (-0.08, 0.32), (-0.26, 0.9), (0.4, 0.88));
    let paint = dice.color(&PAINTS);
    for &axle in &[rear, front] {
        figure.ring(RUBBER, axle, 0.35, 0.055);
    }
    figure.line(paint, &[seat, rear, crank, seat, head, crank], 0.05);
    figure.line(paint, &[front, (0.36, 1.05)], 0.05);
    figure.line(RUBBER, &[(0.24, 1.06), (0.4, 1.06)], 0.05);
    figure.limb(RUBBER, (-0.38, 0.95), (-0.16, 0.95), (0.08, 0.05));
    if ridden {
        let pose = Pose::riding((-0.27, 1.03), 0.42, (0.3, 1.08), (0.02, 0.47));
        let helmet = dice.color(&PAINTS);
        person(&mut figure, dice, &Pose { far_leg: [(-0.03, 0.66), (-0.2, 0.26)], ..pose }, Some(helmet));
    }
    figure
}
