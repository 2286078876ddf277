//! Follows one object away from a labelled frame, a frame at a time.

use super::colors::Colors;
use super::filter::{Filter, SIDE};
use super::look::{Lens, Look, dot};
use crate::geometry::{Point, Rect, Size};
use crate::imaging::Picture;

/// Below this likeness the object is searched for more widely.
const DOUBTFUL: f64 = 0.5;
/// From this likeness on, something far from where it was expected is taken for it.
const FOUND_AGAIN: f64 = 0.6;
/// Below this likeness it is out of sight, and nothing is learned from the frame.
const LOST: f64 = 0.35;
/// The share of each new frame in how the object has looked lately.
const LEARNING_RATE: f64 = 0.12;

/// How much the labelled looks count against the latest ones. They alone cannot drift.
const LABELS_FOR_PLACE: f64 = 0.6;
const LABELS_FOR_COLORS: f64 = 0.5;
const LABELS_FOR_SIZE: f64 = 0.8;

/// Where an object seems to be in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub rect: Rect,
    /// About 1 if it looks as expected, and 0 if nothing like it is there.
    pub likeness: f64,
}

impl Sighting {
    pub fn is_lost(&self) -> bool {
        self.likeness < LOST
    }
}

/// An object's box in a labelled frame.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub frame: &'a Picture,
    pub rect: Rect,
}

struct Memory {
    start: Look,
    /// The object in the labelled frame ahead, if it is known to be there.
    goal: Option<Look>,
    lately: Look,
    /// How far along the way to the goal it is, from 0 to 1.
    along: f64,
}

impl Memory {
    /// A part of each look, with weights that add up to 1. The labels share `labelled`, and the nearer gets more.
    fn weighted<'a, T>(&'a self, labelled: f64, part: impl Fn(&'a Look) -> T) -> Vec<(T, f32)> {
        let ahead = if self.goal.is_some() { 0.15 + 0.7 * self.along } else { 0.0 };
        let looks = [&self.lately, &self.start].into_iter().chain(&self.goal).map(part);
        looks.zip([1.0 - labelled, labelled * (1.0 - ahead), labelled * ahead].map(|weight| weight as f32)).collect()
    }
}

pub struct Follower {
    lens: Lens,
    filter: Filter,
    memory: Memory,
    rect: Rect,
    goal: Option<Rect>,
    /// The step that it is expected to take next.
    velocity: Point,
    /// The filter's answer in frames in which the object was found.
    usual: Option<f64>,
}

impl Follower {
    pub fn new(start: Key, goal: Option<Key>) -> Self {
        let lens = Lens::for_object(start.rect.size());
        let [here, there] = [start, goal.unwrap_or(start)].map(|key| lens.colors(key.frame, &key.rect));
        let colors = Colors::mixed(&[(&here, 0.5), (&there, 0.5)]);
        let look = |key: Key| lens.look(key.frame, &key.rect, &colors);
        let first = look(start);
        let memory = Memory { start: first.clone(), goal: goal.map(look), lately: first, along: 0.0 };
        let mut filter = Filter::new(lens.cells);
        filter.fit(&memory.weighted(LABELS_FOR_PLACE, |look| &look.window), 8);
        let (rect, goal) = (start.rect, goal.map(|goal| goal.rect));
        Self { lens, filter, memory, rect, goal, velocity: Point::default(), usual: None }
    }

    /// Finds the object in the next frame, which is `along` of the way to the goal.
    pub fn step(&mut self, frame: &Picture, along: f64) -> Sighting {
        let share = (along - self.memory.along) / (1.0 - self.memory.along);
        self.memory.along = along;
        let colors = Colors::mixed(&self.memory.weighted(LABELS_FOR_COLORS, |look| &look.colors));
        let moved = self.rect.translated(self.velocity.x, self.velocity.y);
        let goal = self.goal.unwrap_or(moved);
        let expected =
            resized(&moved, (goal.width() / moved.width()).powf(share), (goal.height() / moved.height()).powf(share));
        let towards_goal =
            |share| Rect::from_center_size(expected.center().towards(goal.center(), share), expected.size());

        let (mut rect, mut answer) = self.search(frame, &expected, &colors);
        // The floor is for an object that is gone in the very first frame.
        let usual = *self.usual.get_or_insert(answer.max(0.3));
        if answer < usual * DOUBTFUL {
            let (cell, cells) = (self.lens.cell(&expected), SIDE as f64 / 4.0);
            let corners = [(-cells, -cells), (cells, -cells), (-cells, cells), (cells, cells)];
            let around = corners.map(|(x, y)| expected.translated(x * cell.width, y * cell.height));
            for place in around.into_iter().chain(self.goal.map(|_| towards_goal(share.sqrt()))) {
                let found = self.search(frame, &place, &colors);
                if found.1 > answer.max(usual * FOUND_AGAIN) {
                    (rect, answer) = found;
                }
            }
        }
        let likeness = answer / usual;
        if likeness < LOST {
            // It coasts to a halt, and may come back looking a little different.
            (self.rect, self.velocity) = (towards_goal(share), self.velocity.towards(Point::default(), 0.2));
            self.usual = Some((usual * 0.98).max(0.2));
            return Sighting { rect, likeness };
        }

        let rect = self.fit_size(frame, &rect, &colors);
        let (from, to) = (std::mem::replace(&mut self.rect, rect).center(), rect.center());
        self.velocity = self.velocity.towards(Point::new(0.7 * (to.x - from.x), 0.7 * (to.y - from.y)), 0.5);
        self.usual = Some((usual + 0.1 * (answer - usual)).max(0.2));
        let newest = self.lens.look(frame, &rect, &colors);
        self.memory.lately.blend(&newest, (LEARNING_RATE * likeness.min(1.0).powi(2)) as f32);
        let mut windows = self.memory.weighted(LABELS_FOR_PLACE, |look| &look.window);
        windows.push((&newest.window, LEARNING_RATE as f32));
        self.filter.fit(&windows, 1);
        Sighting { rect, likeness }
    }

    /// The likeliest box of the same size around `expected`, and the filter's answer to it.
    fn search(&self, frame: &Picture, expected: &Rect, colors: &Colors) -> (Rect, f64) {
        let answers = self.filter.answers(&self.lens.window(frame, expected, colors));
        let shift = |at: usize| at as f64 - (SIDE / 2) as f64;
        // Of two that look alike, the nearer is the one.
        let near: [f32; SIDE] =
            std::array::from_fn(|at| (-0.5 * shift(at).powi(2) / self.lens.cells.area()).exp() as f32);
        let weighed = |&(x, y): &(usize, usize)| answers[y * SIDE + x] * near[x] * near[y];
        let places = (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y)));
        let (x, y) = places.max_by(|a, b| weighed(a).total_cmp(&weighed(b))).expect("a window has cells");
        let at = |x: usize, y: usize| f64::from(answers[y * SIDE + x]);
        let (dx, gain_x) = summit([at(x - 1, y), at(x, y), at(x + 1, y)]);
        let (dy, gain_y) = summit([at(x, y - 1), at(x, y), at(x, y + 1)]);
        let cell = self.lens.cell(expected);
        (expected.translated((shift(x) + dx) * cell.width, (shift(y) + dy) * cell.height), at(x, y) + gain_x + gain_y)
    }

    /// Moves the box's size, and its proportions, part of the way to those in which the object looks most as it has.
    fn fit_size(&self, frame: &Picture, rect: &Rect, colors: &Colors) -> Rect {
        const STEP: f64 = 1.06;
        let known = self.memory.weighted(LABELS_FOR_SIZE, |look| &look.close);
        let likeness = |wider: f64, taller: f64| {
            let close = self.lens.close(frame, &resized(rect, STEP.powf(wider), STEP.powf(taller)), colors);
            known.iter().map(|(known, weight)| f64::from(weight * dot(known, &close))).sum()
        };
        let middle = likeness(0.0, 0.0);
        let larger = 0.6 * summit([likeness(-1.0, -1.0), middle, likeness(1.0, 1.0)]).0;
        let flatter = 0.4 * summit([likeness(-1.0, 1.0), middle, likeness(1.0, -1.0)]).0;
        resized(rect, STEP.powf(larger + flatter), STEP.powf(larger - flatter))
    }
}

fn resized(rect: &Rect, wider: f64, taller: f64) -> Rect {
    Rect::from_center_size(rect.center(), Size::new(rect.width() * wider, rect.height() * taller))
}

/// Where between -1 and 1 the parabola through three values is highest, and by how much it passes the middle one.
fn summit([before, middle, after]: [f64; 3]) -> (f64, f64) {
    let (slope, bend) = ((after - before) / 2.0, (2.0 * middle - before - after).max(1e-6));
    let at = (slope / bend).clamp(-1.0, 1.0);
    (at, slope * at - bend * at * at / 2.0)
}
