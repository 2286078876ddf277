//! Who and what is in the street, and where.

use super::car::{bus, car};
use super::dice::Dice;
use super::figure::{Figure, Xy};
use super::furniture::{AUTUMN, BLOSSOM, GREENS, odds_and_ends, street_lamp, traffic_light, tree};
use super::person::pedestrian;
use super::street::Street;
use super::two_wheelers::{bicycle, motorcycle};
use super::{CAR, HEIGHT, MOTORCYCLE, PEDESTRIAN, WIDTH};
use crate::dataset::ClassIndex;
use crate::geometry::Rect;

/// A figure standing in the picture, in pixels.
pub struct Thing {
    pub figure: Figure,
    pub bounds: Rect,
    /// The row it stands on: the lower, the nearer.
    pub row: f32,
    /// `None` for what is not labelled.
    pub class: Option<ClassIndex>,
}

struct Cast<'a> {
    street: &'a Street,
    dice: &'a mut Dice,
    things: Vec<Thing>,
}

/// Everything that stands in the street, nearest first.
pub fn populate(street: &Street, dice: &mut Dice) -> Vec<Thing> {
    let mut cast = Cast { street, dice, things: Vec::new() };
    cast.furnish();
    cast.drive();
    cast.walk();
    cast.things.sort_by(|a, b| b.row.total_cmp(&a.row));
    cast.things
}

impl Cast<'_> {
    /// Adds a figure, unless something already stands there.
    fn place(&mut self, figure: Figure, class: Option<ClassIndex>, (x, row): Xy, faces_right: bool) -> bool {
        let figure = self.street.stand(figure, (x, row), faces_right);
        let (bounds, depth) = (figure.bounds(), self.street.scale_at(row) * 0.14);
        let in_the_way =
            |other: &Thing| (other.row - row).abs() < depth && other.bounds.intersection_area(&bounds) > 0.0;
        let free = !self.things.iter().any(in_the_way);
        if free {
            self.things.push(Thing { figure, bounds, row, class });
        }
        free
    }

    fn place_either_way(&mut self, figure: Figure, class: Option<ClassIndex>, foot: Xy) {
        let faces_right = self.dice.chance(0.5);
        self.place(figure, class, foot, faces_right);
    }

    /// Whether a point of the far pavement is in the mouth of the side street.
    fn is_roadway(&self, (x, row): Xy) -> bool {
        let (middle, scale) = (self.street.ground(0.0, row).0, self.street.scale_at(row));
        self.street.side_street.is_some_and(|half_gap| (x - middle).abs() < (half_gap - 1.0) * scale)
    }

    fn furnish(&mut self) {
        let street = self.street;
        let foliage = *self.dice.pick(&[&GREENS[..], &GREENS, &GREENS, &AUTUMN, &BLOSSOM]);
        if let Some(crossing) = street.crossing {
            let foot = street.ground(crossing + 1.8, street.far_kerb - 4.0);
            if !self.is_roadway(foot) {
                let signal = traffic_light(self.dice);
                self.place(signal, None, foot, true);
            }
        }
        let (mut x, mut is_tree) = (self.dice.between(10.0, 90.0), self.dice.chance(0.5));
        while x < WIDTH {
            let figure = if is_tree { tree(self.dice, foliage) } else { street_lamp(&street.light) };
            if !self.is_roadway((x, street.far_kerb - 6.0)) {
                self.place(figure, None, (x, street.far_kerb - 6.0), true);
            }
            (x, is_tree) = (x + self.dice.between(85.0, 160.0), !is_tree || self.dice.chance(0.3));
        }
        for _ in 0..self.dice.count(2, 4) {
            let foot = (self.dice.between(0.0, WIDTH), self.dice.between(street.wall + 3.0, street.far_kerb - 10.0));
            let figure =
                if self.dice.chance(0.25) { bicycle(self.dice, false) } else { odds_and_ends(self.dice, foliage) };
            if !self.is_roadway(foot) {
                self.place_either_way(figure, None, foot);
            }
        }
        for _ in 0..self.dice.count(0, 2) {
            let (foot, figure) =
                ((self.dice.between(0.0, WIDTH), street.near_kerb + 16.0), odds_and_ends(self.dice, foliage));
            self.place_either_way(figure, None, foot);
        }
    }

    fn drive(&mut self) {
        let (street, light) = (self.street, &self.street.light);
        if self.dice.hard_chance(0.2) {
            let (foot, figure) = ((self.dice.between(0.0, WIDTH), street.road_row(0.32)), bus(self.dice, light));
            self.place(figure, None, foot, false);
        }
        // Parked along the far kerb, then a lane each way.
        for (share, faces_right, parked, most) in
            [(0.1, false, true, 3), (0.32, false, false, 3), (0.76, true, false, 2)]
        {
            for _ in 0..self.dice.count(1, most) {
                let foot =
                    (self.dice.between(20.0, WIDTH - 20.0), street.road_row(share) + self.dice.between(-1.5, 1.5));
                let (figure, class) = match self.dice.count(0, 19) {
                    0..=11 => (car(self.dice, light), Some(CAR)),
                    12..=17 => (motorcycle(self.dice, light, !parked), Some(MOTORCYCLE)),
                    _ => (bicycle(self.dice, !parked), None),
                };
                let placed = self.place(figure, class, foot, faces_right);
                if placed && class == Some(CAR) && !parked && self.dice.chance(0.3) {
                    // The textbook case: a pedestrian whose midpoint is almost the car's.
                    let figure = pedestrian(self.dice, street.weather);
                    self.place_either_way(figure, Some(PEDESTRIAN), (foot.0, foot.1 + street.scale_at(foot.1) * 0.2));
                }
            }
        }
        if street.side_street.is_some() && self.dice.chance(0.6) {
            let foot = street.ground(self.dice.between(-0.8, 0.8), street.distant_row(self.dice.between(1.3, 2.0)));
            let (figure, class) = if self.dice.chance(0.6) {
                (car(self.dice, light), CAR)
            } else {
                (motorcycle(self.dice, light, true), MOTORCYCLE)
            };
            self.place_either_way(figure, Some(class), foot);
        }
    }

    fn walk(&mut self) {
        let street = self.street;
        let mut feet = Vec::new();
        for (rows, least, most) in
            [((street.wall + 4.0, street.far_kerb - 4.0), 1, 3), ((street.near_kerb + 14.0, HEIGHT - 8.0), 0, 2)]
        {
            for _ in 0..self.dice.count(least, most) {
                let (x, row) = (self.dice.between(10.0, WIDTH - 10.0), self.dice.between(rows.0, rows.1));
                feet.push((x, row));
                if self.dice.chance(0.25) {
                    let scale = street.scale_at(row);
                    feet.push((x + scale * self.dice.between(0.3, 0.7), row - scale * 0.16));
                }
            }
        }
        if let Some(crossing) = street.crossing {
            for _ in 0..self.dice.count(0, 2) {
                let metres = crossing + self.dice.between(-1.0, 1.0);
                feet.push(street.ground(metres, street.road_row(self.dice.between(0.15, 0.95))));
            }
        }
        if let Some(half_gap) = street.side_street.filter(|_| self.dice.chance(0.5)) {
            let side = (half_gap - 0.7) * self.dice.pick(&[-1.0, 1.0]);
            feet.push(street.ground(side, street.distant_row(self.dice.between(1.1, 1.5))));
        }
        for foot in feet {
            let figure = pedestrian(self.dice, street.weather);
            self.place_either_way(figure, Some(PEDESTRIAN), foot);
        }
    }
}
