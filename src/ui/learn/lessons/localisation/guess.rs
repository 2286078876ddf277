//! A made-up output of a network, and its squared errors.

use egui::{Align2, Color32, Ui, vec2};

use crate::dataset::{ClassIndex, Object};
use crate::detect::grid::{TargetVector, VectorShape};
use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::{controls, dragging, notation, stage, vector};
use crate::ui::theme;

/// Of the table of errors.
pub const WIDTH: f32 = 340.0;
const NAME_WIDTH: f32 = 34.0;

pub struct Guess {
    class: ClassIndex,
    rect: Rect,
    /// Its p_c.
    pub presence: f64,
}

/// Each entry of the label and of the guess, in hundredths, so that the sums come out as they are written.
pub struct Errors(Vec<(Option<f64>, f64)>);

impl Guess {
    pub fn new(class: ClassIndex, rect: Rect) -> Self {
        Self { class, rect, presence: 0.8 }
    }

    pub fn errors(&self, shape: VectorShape, picture: &Rect, label: &TargetVector) -> Errors {
        let sure = shape.encode(&Object::boxed(self.class, self.rect), picture);
        // It gives a tenth of its belief to each wrong class.
        let guessed = sure.into_iter().flatten().enumerate().map(|(entry, value)| match entry {
            0 => self.presence,
            1..=4 => value,
            _ if value == 0.0 => 0.1,
            _ => 1.0 - 0.1 * (shape.classes - 1) as f64,
        });
        let labelled = label.iter().map(|value| value.map(controls::hundredths));
        Errors(labelled.zip(guessed.map(controls::hundredths)).collect())
    }

    /// Lets the guess be dragged over the label, if there is one.
    pub fn ui(&mut self, ui: &Ui, view: &CanvasView, label: Option<(Rect, Color32)>) {
        dragging::body(ui, view, "guess", &mut self.rect);
        view.tag(&self.rect, "guess", Color32::WHITE);
        if let Some((rect, color)) = label {
            view.outline(&rect, (2.5, color), Line::Solid);
            view.tag(&rect, "label", color);
        }
        view.outline(&self.rect, (2.5, Color32::WHITE), Line::Dashed);
        dragging::corners(ui, view, "guess", &mut self.rect, Color32::WHITE);
    }
}

impl Errors {
    fn squares(&self) -> Vec<Option<f64>> {
        self.0.iter().map(|(labelled, guessed)| labelled.map(|labelled| (guessed - labelled).powi(2))).collect()
    }

    pub fn ui(&self, ui: &Ui, area: egui::Rect, names: &[String], tint: Color32) {
        let colors = theme::colors(ui);
        let corner = area.min + vec2(NAME_WIDTH, stage::CAPTION_HEIGHT);
        let size = ((area.max - corner) / vec2(3.0, names.len() as f32)).min(vec2(100.0, 44.0)).floor();
        for (column, heading) in ["label, y", "guess, ŷ", "(ŷ − y)²"].into_iter().enumerate() {
            let foot = stage::cell(corner, size, column, 0).center_top() - vec2(0.0, 3.0);
            notation::heading(ui, foot, Align2::CENTER_BOTTOM, heading, notation::LABEL_SIZE);
        }
        for (row, (&(labelled, guessed), square)) in self.0.iter().zip(self.squares()).enumerate() {
            let place = |column| stage::cell(corner, size, column, row);
            let start = place(0).left_center() - vec2(NAME_WIDTH, 0.0);
            notation::paint(ui, start, Align2::LEFT_CENTER, &names[row], 16.0, colors.text_strong);
            vector::entry_ui(ui, place(0), labelled, tint);
            vector::entry_ui(ui, place(1), Some(guessed), Color32::GRAY);
            let (text, color) = match square {
                Some(square) => (format!("{square:.4}"), colors.text_strong),
                None => ("don't care".to_owned(), colors.text_weak),
            };
            notation::paint(ui, place(2).center(), Align2::CENTER_CENTER, &text, 16.0, color);
        }
    }

    pub fn formula(&self) -> Vec<String> {
        let squares = self.squares();
        let sum = |squares: &[Option<f64>]| format!("{:.4}", squares.iter().flatten().sum::<f64>());
        if squares[1].is_none() {
            return vec!["no object: loss = (ŷ − y)² of p_c alone".to_owned(), format!("= *{}*", sum(&squares))];
        }
        let [presence, rect, classes, all] = [&squares[..1], &squares[1..5], &squares[5..], &squares[..]].map(sum);
        vec![
            "loss = Σ (ŷ − y)²".to_owned(),
            format!("= {presence} for p_c + {rect} for the box + {classes} for the classes = *{all}*"),
        ]
    }
}
