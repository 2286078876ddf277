//! The empty street: sky, skyline, houses, a side street and the ground, in one-point perspective.

use tiny_skia::{Pixmap, Transform};

use super::building::{BAY, PALETTES, building, glass, wall_height};
use super::color::{Color, LAMPLIGHT, SHADE, WHITE, hex};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::light::Light;
use super::weather::Weather;
use super::{HEIGHT, WIDTH};

const MARKING: Color = hex(0xf3f1e7);

/// Where things are. Rows and columns are in pixels.
pub struct Street {
    pub light: Light,
    pub weather: Weather,
    vanishing_point: Xy,
    /// In metres above the ground.
    eye_height: f32,
    /// The row at the foot of the houses.
    pub wall: f32,
    pub far_kerb: f32,
    pub near_kerb: f32,
    /// Half the gap between the houses where a side street runs to the vanishing point, in metres.
    pub side_street: Option<f32>,
    /// The middle of the zebra crossing, in metres right of the eye.
    pub crossing: Option<f32>,
}

impl Street {
    pub fn new(dice: &mut Dice, light: Light, weather: Weather) -> Self {
        let vanishing_point = (WIDTH * dice.between(0.25, 0.75), HEIGHT * dice.between(0.42, 0.5));
        let from_afar = if dice.hard_chance(0.4) { dice.between(1.3, 1.8) } else { 1.0 };
        let eye_height = dice.between(3.6, 4.5) * from_afar;
        let wall = (vanishing_point.1 + eye_height * dice.between(19.0, 24.0) / from_afar).round();
        Self {
            light,
            weather,
            vanishing_point,
            eye_height,
            wall,
            far_kerb: wall + dice.between(20.0, 28.0).round(),
            near_kerb: HEIGHT - dice.between(36.0, 56.0).round(),
            side_street: dice.chance(0.6).then(|| dice.between(3.4, 5.0)),
            crossing: dice.chance(0.6).then(|| dice.between(-2.5, 2.5)),
        }
    }

    /// Pixels to a metre for something that stands on this row.
    pub fn scale_at(&self, row: f32) -> f32 {
        (row - self.vanishing_point.1) / self.eye_height
    }

    /// The point on a row that lies `metres` right of the eye.
    pub fn ground(&self, metres: f32, row: f32) -> Xy {
        (self.vanishing_point.0 + metres * self.scale_at(row), row)
    }

    /// The row that is `share` of the way across the road, from the far kerb.
    pub fn road_row(&self, share: f32) -> f32 {
        self.far_kerb + (self.near_kerb - self.far_kerb) * share
    }

    /// The row of something `times` as far away as the house fronts.
    pub fn distant_row(&self, times: f32) -> f32 {
        self.vanishing_point.1 + (self.wall - self.vanishing_point.1) / times
    }

    /// How much the air pales something that stands on this row.
    pub fn haze_at(&self, row: f32) -> f32 {
        ((self.far_kerb - row) / 250.0).max(self.weather_haze_at(row))
    }

    fn weather_haze_at(&self, row: f32) -> f32 {
        self.weather.haze(self.scale_at(self.wall) / self.scale_at(row))
    }

    /// Whether what stands on this row is mirrored in the road.
    pub fn is_wet_at(&self, row: f32) -> bool {
        self.weather == Weather::Rain && (self.far_kerb..self.near_kerb).contains(&row)
    }

    /// Stands a figure on the ground, in pixels.
    pub fn stand(&self, figure: Figure, (x, row): Xy, faces_right: bool) -> Figure {
        let scale = self.scale_at(row);
        figure.transformed(Transform::from_row(if faces_right { scale } else { -scale }, 0.0, 0.0, -scale, x, row))
    }

    /// Fills the pixmap, which may be larger than a scene.
    pub fn paint(&self, pixmap: &mut Pixmap, dice: &mut Dice) {
        let palette = *dice.pick(&PALETTES);
        let (tarmac, paving) =
            (dice.color(&[0x687086, 0x5d6678, 0x757a8a]), dice.color(&[0xdcd3c8, 0xd0d3d8, 0xe2cdb8]));
        let surfaces = match self.weather {
            Weather::Rain => (tarmac.darker(0.25), paving.darker(0.15)),
            Weather::Snow => (tarmac.lighter(0.45), WHITE),
            Weather::Fair | Weather::Fog => (tarmac, paving),
        };
        self.paint_part(pixmap, self.sky(dice), 0.0);
        for (tallest, haze) in [(230.0, 0.72), (150.0, 0.5)] {
            self.paint_part(pixmap, self.skyline(dice, tallest), haze);
        }
        if let Some(half_gap) = self.side_street {
            self.paint_side_street(pixmap, dice, half_gap, palette, surfaces);
        }
        self.paint_part(pixmap, self.road(surfaces), 0.0);
        self.paint_part(pixmap, self.houses(dice, palette), 0.1);
        if self.weather != Weather::Fair {
            self.paint_part(pixmap, self.veil(), 0.0);
        }
    }

    /// The weather's haze over the empty street, which thins towards the eye.
    fn veil(&self) -> Figure {
        let (mut veil, at) = (Figure::default(), |row| self.light.horizon.faded(self.weather_haze_at(row)));
        veil.block(at(self.wall), (0.0, 0.0), (WIDTH, self.wall));
        for rows in [self.wall, self.far_kerb, self.road_row(0.4), HEIGHT].windows(2) {
            veil.gradient(at(rows[0]), at(rows[1]), (0.0, rows[0]), (WIDTH, rows[1]));
        }
        veil
    }

    fn paint_part(&self, pixmap: &mut Pixmap, part: Figure, haze: f32) {
        let zoom = pixmap.width() as f32 / WIDTH;
        part.transformed(Transform::from_scale(zoom, zoom)).paint(pixmap, &self.light, haze);
    }

    fn sky(&self, dice: &mut Dice) -> Figure {
        let (mut sky, light) = (Figure::default(), &self.light);
        sky.gradient(light.zenith, light.horizon, (0.0, 0.0), (WIDTH, self.vanishing_point.1));
        sky.block(light.horizon, (0.0, self.vanishing_point.1), (WIDTH, self.wall));
        for _ in 0..(light.lit_windows * 70.0) as u32 {
            let star = (dice.between(0.0, WIDTH), dice.between(0.0, 130.0));
            sky.disc(WHITE.glowing().faded(dice.between(0.3, 0.9)), star, dice.between(0.6, 1.3));
        }
        let (sun, sunlight) = ((dice.between(60.0, WIDTH - 60.0), dice.between(35.0, 90.0)), hex(0xfff8dc).glowing());
        if matches!(self.weather, Weather::Fair | Weather::Fog) {
            sky.disc(sunlight.faded(0.18), sun, 36.0);
            sky.disc(sunlight, sun, 22.0);
        }
        for _ in 0..dice.count(2, 5) {
            let (x, y, size) = (dice.between(0.0, WIDTH), dice.between(30.0, 140.0), dice.between(11.0, 22.0));
            sky.line(light.cloud, &[(x - 2.3 * size, y), (x + 2.3 * size, y)], size * 1.1);
            sky.disc(light.cloud, (x - 0.7 * size, y - 0.65 * size), size * 1.15);
            sky.disc(light.cloud, (x + 0.9 * size, y - 0.4 * size), size * 0.85);
        }
        sky
    }

    fn skyline(&self, dice: &mut Dice, tallest: f32) -> Figure {
        let (mut skyline, mut x) = (Figure::default(), -20.0);
        let stone = self.light.zenith.darker(0.3);
        while x < WIDTH {
            let (width, top) = (dice.between(28.0, 62.0), self.vanishing_point.1 - tallest * dice.between(0.3, 1.0));
            skyline.block(stone, (x, top), (x + width, self.wall));
            if dice.chance(0.4) {
                skyline.block(stone, (x + width * 0.25, top - 10.0), (x + width * 0.75, top));
                skyline.block(stone, (x + width * 0.5 - 1.0, top - 26.0), (x + width * 0.5 + 1.0, top));
            }
            for y in (1..7).map(|floor| top + floor as f32 * 11.0) {
                let band = if dice.chance(self.light.lit_windows * 0.6) { LAMPLIGHT } else { stone.lighter(0.16) };
                skyline.block(band, (x + 6.0, y), (x + width - 6.0, y + 3.0));
            }
            x += width + dice.between(-4.0, 14.0);
        }
        skyline
    }

    /// The strip of ground between two offsets from the eye and two rows.
    fn patch(&self, figure: &mut Figure, color: Color, (left, right): Xy, (far, near): Xy) {
        let corners = [(left, far), (right, far), (right, near), (left, near)];
        figure.polygon(color, &corners.map(|(metres, row)| self.ground(metres, row)));
    }

    fn paint_side_street(
        &self,
        pixmap: &mut Pixmap,
        dice: &mut Dice,
        half_gap: f32,
        palette: &[u32],
        (tarmac, paving): (Color, Color),
    ) {
        let mut ground = Figure::default();
        let rows = (self.distant_row(9.0), self.wall + 1.0);
        ground.block(paving, (self.ground(-half_gap, self.wall).0, rows.0), self.ground(half_gap, rows.1));
        self.patch(&mut ground, tarmac, (1.3 - half_gap, half_gap - 1.3), rows);
        for times in [1.05, 1.35, 1.75, 2.3, 3.1, 4.3] {
            self.patch(&mut ground, MARKING, (-0.07, 0.07), (self.distant_row(times * 1.12), self.distant_row(times)));
        }
        self.paint_part(pixmap, ground, 0.15);

        for (far, near) in [(6.0, 4.0), (4.0, 2.7), (2.7, 1.9), (1.9, 1.4), (1.4, 1.0)] {
            let mut walls = Figure::default();
            for (side, shade) in [(-half_gap, 0.26), (half_gap, 0.1)] {
                let storeys = if near == 1.0 { 1 } else { dice.count(1, 3) };
                let (wall, row) = (dice.color(palette), self.distant_row(near));
                let corner =
                    (self.ground(side + 5.0 * side.signum(), row).0, row - wall_height(storeys) * self.scale_at(row));
                walls.block(wall, self.ground(side, row), corner);
                let mut panel = |color: Color, (from, to): Xy, (low, high): Xy| {
                    let corners = [(from, low), (to, low), (to, high), (from, high)].map(|(share, metres)| {
                        let row = self.distant_row(near + (far - near) * share);
                        (self.ground(side, row).0, row - metres * self.scale_at(row))
                    });
                    walls.polygon(color, &corners);
                };
                panel(wall.darker(shade), (0.0, 1.0), (0.0, wall_height(storeys)));
                for floor in 0..=storeys {
                    let low = 1.3 + floor as f32 * 2.4;
                    for from in [0.14, 0.58] {
                        panel(glass(dice, &self.light, self.light.lit_windows), (from, from + 0.24), (low, low + 1.3));
                    }
                }
            }
            self.paint_part(pixmap, walls, 0.62 - 0.52 / near);
        }
    }

    fn road(&self, (tarmac, paving): (Color, Color)) -> Figure {
        let mut road = Figure::default();
        road.block(paving, (0.0, self.wall), (WIDTH, self.far_kerb));
        road.gradient(tarmac.lighter(0.1), tarmac.darker(0.1), (0.0, self.far_kerb), (WIDTH, self.near_kerb));
        road.block(paving, (0.0, self.near_kerb), (WIDTH, HEIGHT));
        for joint in (-42..42).map(|index| index as f32 * 1.3) {
            for rows in [(self.wall, self.far_kerb), (self.near_kerb, HEIGHT)] {
                self.patch(&mut road, paving.darker(0.1), (joint, joint + 0.03), rows);
            }
        }
        road.block(SHADE.faded(0.14), (0.0, self.wall), (WIDTH, self.wall + 4.0));
        road.block(paving.lighter(0.4), (0.0, self.far_kerb - 3.0), (WIDTH, self.far_kerb));
        road.block(paving.darker(0.3), (0.0, self.far_kerb), (WIDTH, self.far_kerb + 4.0));
        road.block(paving.lighter(0.4), (0.0, self.near_kerb), (WIDTH, self.near_kerb + 7.0));
        road.block(paving.darker(0.12), (0.0, self.near_kerb + 7.0), (WIDTH, self.near_kerb + 8.0));
        if let Some(half_gap) = self.side_street {
            let mouth = (1.3 - half_gap, half_gap - 1.3);
            self.patch(&mut road, tarmac.lighter(0.1), mouth, (self.wall, self.far_kerb + 4.0));
        }
        let middle = self.road_row(0.42);
        for dash in (-14..14).map(|index| index as f32 * 2.6) {
            if self.crossing.is_none_or(|crossing| (dash + 0.7 - crossing).abs() > 2.3) {
                self.patch(&mut road, MARKING, (dash, dash + 1.4), (middle - 1.6, middle + 1.6));
            }
        }
        if let Some(crossing) = self.crossing {
            // Stripes of one width on the ground grow in the picture as they come nearer.
            let row = |step: u32| self.road_row((step as f32 / 15.0).powf(1.35));
            for stripe in (1..14).step_by(2) {
                let rows = (row(stripe) + 3.0, row(stripe + 1) + 2.0);
                self.patch(&mut road, MARKING, (crossing - 1.3, crossing + 1.3), rows);
            }
        }
        road
    }

    /// Two terraces, built outwards from the side street or from where one would be.
    fn houses(&self, dice: &mut Dice, palette: &[u32]) -> Figure {
        let (mut houses, mut turn) = (Figure::default(), dice.count(0, 5) as usize);
        for direction in [-1.0, 1.0] {
            let mut offset = self.side_street.unwrap_or(0.0);
            while (0.0..WIDTH).contains(&self.ground(direction * offset, self.wall).0) {
                turn += dice.count(1, 2) as usize;
                let (bays, storeys) = (dice.count(3, 4), *dice.pick(&[1, 2, 2, 2, 3, 3]));
                let house = building(dice, &self.light, hex(palette[turn % palette.len()]), bays, storeys);
                houses.add(self.stand(house, self.ground(direction * offset, self.wall), direction > 0.0));
                offset += bays as f32 * BAY;
            }
        }
        houses
    }
}
