use tiny_skia::Transform;

use super::color::{Color, RUBBER, hex};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::weather::Weather;

const SKINS: [u32; 6] = [0xf9d3b4, 0xf0b98f, 0xd99a6c, 0xb5744a, 0x8a5536, 0x65402c];
const HAIRS: [u32; 6] = [0x25202b, 0x25202b, 0x4c3028, 0x8c4a2b, 0xe0b25c, 0xd9d9de];
const TOPS: [u32; 11] =
    [0xef5350, 0xff9f43, 0xffd23f, 0x35b58a, 0x2bb3d1, 0x3f7be0, 0x9a6bdb, 0xf27fa8, 0xf6f3ea, 0x37425e, 0xb98a5a];
const BOTTOMS: [u32; 6] = [0x27314f, 0x35558f, 0x2b2b36, 0xcdb58c, 0x6c3f4f, 0x2f5c5a];

/// Where the joints are, in metres. Each limb is its middle joint and its end.
pub struct Pose {
    pub hip: Xy,
    pub shoulder: Xy,
    pub near_arm: [Xy; 2],
    pub far_arm: [Xy; 2],
    pub near_leg: [Xy; 2],
    pub far_leg: [Xy; 2],
}

impl Pose {
    fn head(&self) -> Xy {
        (self.shoulder.0 + 0.03 + (self.shoulder.0 - self.hip.0) * 0.25, self.shoulder.1 + 0.24)
    }

    /// Seated, with the hands on a handlebar.
    pub fn riding(hip: Xy, lean: f32, hand: Xy, foot: Xy) -> Self {
        let shoulder = (hip.0 + 0.48 * lean.sin(), hip.1 + 0.48 * lean.cos());
        let arm = [((shoulder.0 + hand.0) / 2.0 - 0.03, (shoulder.1 + hand.1) / 2.0 - 0.08), hand];
        let leg = [(hip.0 + 0.42, hip.1 - 0.14), foot];
        Self { hip, shoulder, near_arm: arm, far_arm: arm, near_leg: leg, far_leg: leg }
    }

    /// As seen from nearly ahead, where lengths shrink to this share.
    pub fn foreshortened(&self, share: f32) -> Self {
        let seen = |(x, y): Xy| (x * share, y);
        let spread = |limb: [Xy; 2], side: f32| limb.map(seen).map(|(x, y)| (x + side, y));
        Self {
            hip: seen(self.hip),
            shoulder: seen(self.shoulder),
            near_arm: spread(self.near_arm, -0.24),
            far_arm: spread(self.far_arm, 0.2),
            near_leg: spread(self.near_leg, -0.22),
            far_leg: spread(self.far_leg, 0.14),
        }
    }

    /// `stride` is the angle of the near thigh, in radians; each arm swings against its leg.
    fn walking(stride: f32) -> Self {
        let hanging = |from: Xy, length: f32, angle: f32, bend: f32| {
            let joint = (from.0 + length * angle.sin(), from.1 - length * angle.cos());
            [joint, (joint.0 + length * (angle + bend).sin(), joint.1 - length * (angle + bend).cos())]
        };
        let hip = (0.0, 0.08 + 0.8 * (stride * 0.85).cos());
        let shoulder = (0.02 + stride.abs() * 0.06, hip.1 + 0.47);
        let leg = |angle: f32| hanging(hip, 0.4, angle + stride.abs() * 0.12, -stride.abs() * 0.55);
        let arm = |angle: f32| hanging((shoulder.0, shoulder.1 - 0.03), 0.27, angle, 0.2 + angle.max(0.0) * 1.3);
        let (near_arm, far_arm) = (arm(-stride), arm(stride));
        Self { hip, shoulder, near_arm, far_arm, near_leg: leg(stride), far_leg: leg(-stride) }
    }
}

/// Landmarks: head, hip, front foot, back foot.
pub fn pedestrian(dice: &mut Dice, weather: Weather) -> Figure {
    let swing = if dice.chance(0.2) { 0.1 } else { dice.between(0.24, 0.46) };
    let pose = Pose::walking(swing * dice.pick(&[-1.0, 1.0]));
    let mut figure = Figure::default();
    figure.shadow(0.42, 0.07);
    person(&mut figure, dice, &pose, None);
    if weather == Weather::Rain && dice.chance(0.7) {
        figure.carry(umbrella(dice, pose.near_arm[1], pose.head()));
    }
    let (near, far) = (pose.near_leg[1], pose.far_leg[1]);
    figure.landmarks =
        if near.0 > far.0 { vec![pose.head(), pose.hip, near, far] } else { vec![pose.head(), pose.hip, far, near] };
    let height = if dice.chance(0.1) { dice.between(0.68, 0.8) } else { dice.between(0.96, 1.1) };
    figure.transformed(Transform::from_scale(height * dice.between(1.0, 1.14), height))
}

fn umbrella(dice: &mut Dice, hand: Xy, head: Xy) -> Figure {
    let (mut umbrella, cloth, (x, y)) = (Figure::default(), dice.color(&TOPS), (head.0 + 0.04, head.1 + 0.1));
    umbrella.line(RUBBER, &[hand, (x, y + 0.4)], 0.025);
    for (reach, shade) in [(0.56, 0.15), (0.24, 0.0)] {
        let (left, right, top) = (x - reach, x + reach, y + 0.34);
        let dome = [(left, y, 0.0), (x - reach * 0.8, top, 0.5), (x + reach * 0.8, top, 0.5), (right, y, 0.0)];
        umbrella.rounded(cloth.darker(shade), &dome);
    }
    umbrella
}

/// Someone in clothes of their own. Riders wear a helmet and no skirt.
pub fn person(figure: &mut Figure, dice: &mut Dice, pose: &Pose, helmet: Option<Color>) {
    let (skin, top, bottom) = (dice.color(&SKINS), dice.color(&TOPS), dice.color(&BOTTOMS));
    let shoes = if dice.chance(0.4) { hex(0xf4f4f0) } else { RUBBER };
    let on_foot = helmet.is_none();
    let (dress, coat) = (on_foot && dice.chance(0.22), on_foot && dice.chance(0.25));
    let forearms = if dress || dice.chance(0.3) { skin } else { top };
    let (hip, shoulder) = (pose.hip, pose.shoulder);

    let arm = |figure: &mut Figure, [elbow, hand]: [Xy; 2], shade: f32| {
        figure.limb(forearms.darker(shade), elbow, hand, (0.095, 0.075));
        figure.limb(top.darker(shade), (shoulder.0, shoulder.1 - 0.03), elbow, (0.125, 0.1));
        figure.disc(skin.darker(shade * 0.5), hand, 0.052);
    };
    arm(figure, pose.far_arm, 0.3);
    for ([knee, foot], shade) in [(pose.far_leg, 0.25), (pose.near_leg, 0.0)] {
        let (cloth, width) = if dress { (skin, 0.8) } else { (bottom, 1.0) };
        figure.limb(cloth.darker(shade), hip, knee, (0.21 * width, 0.145 * width));
        figure.limb(cloth.darker(shade), knee, foot, (0.145 * width, 0.1 * width));
        figure.limb(shoes.darker(shade), (foot.0 - 0.01, foot.1 - 0.03), (foot.0 + 0.13, foot.1 - 0.04), (0.1, 0.075));
    }
    if dice.chance(0.22) {
        let pack = (shoulder.0 * 0.7 + hip.0 * 0.3, shoulder.1);
        figure.slab(dice.color(&TOPS).darker(0.15), (pack.0 - 0.3, pack.1 - 0.38), (pack.0 - 0.05, pack.1 + 0.01), 0.1);
    }
    figure.limb(skin.darker(0.12), shoulder, pose.head(), (0.095, 0.095));
    figure.limb(top, (hip.0, hip.1 + 0.07), (shoulder.0, shoulder.1 - 0.06), (0.28, 0.3));
    if dress || coat {
        let (hem, flare) = if dress { (hip.1 - 0.36, 0.27) } else { (hip.1 - 0.26, 0.2) };
        let skirt = [(-0.135, hip.1 + 0.2, 0.0), (0.145, hip.1 + 0.2, 0.0), (flare, hem, 0.05), (-flare, hem, 0.05)];
        figure.rounded(top, &skirt);
    }
    head(figure, dice, pose.head(), skin, helmet);
    if on_foot && dice.chance(0.2) {
        let (x, y) = pose.near_arm[1];
        figure.slab(dice.color(&TOPS).darker(0.1), (x - 0.13, y - 0.27), (x + 0.13, y - 0.04), 0.04);
    }
    arm(figure, pose.near_arm, 0.13);
}

fn head(figure: &mut Figure, dice: &mut Dice, (x, y): Xy, skin: Color, helmet: Option<Color>) {
    if let Some(helmet) = helmet {
        figure.disc(helmet, (x, y), 0.16);
        figure.slab(hex(0x27344d), (x + 0.01, y - 0.055), (x + 0.168, y + 0.06), 0.05);
        return;
    }
    let hair = dice.color(&HAIRS);
    let style = dice.count(0, 5);
    match style {
        0 => figure.limb(hair, (x - 0.04, y), (x - 0.1, y - 0.2), (0.22, 0.17)),
        1 => figure.disc(hair, (x - 0.14, y + 0.08), 0.065),
        2 => figure.disc(hair, (x - 0.035, y + 0.04), 0.16),
        _ => {}
    }
    figure.disc(hair, (x - 0.018, y + 0.018), 0.13);
    figure.oval(skin, (x + 0.028, y - 0.022), (0.098, 0.108));
    figure.disc(skin, (x + 0.122, y - 0.022), 0.024);
    figure.disc(RUBBER, (x + 0.074, y + 0.004), 0.014);
    figure.oval(hair, (x + 0.01, y + 0.088), (0.112, 0.056));
    if style == 3 {
        let cap = dice.color(&TOPS);
        let crown = [(-0.15, 0.05, 0.0), (-0.13, 0.17, 0.1), (0.11, 0.17, 0.1), (0.13, 0.05, 0.0)];
        figure.rounded(cap, &crown.map(|(dx, dy, reach)| (x + dx, y + dy, reach)));
        figure.line(cap.darker(0.2), &[(x, y + 0.06), (x + 0.2, y + 0.06)], 0.035);
    }
}
