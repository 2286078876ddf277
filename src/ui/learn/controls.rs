//! A lesson's sliders, which stand in a column beside the stage or, while presenting, in a row under it.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{Slider, Ui};

use crate::ui::widgets;

const RAIL_IN_A_ROW: f32 = 62.0;

/// A control after its name.
pub fn named<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    if !ui.layout().is_horizontal() {
        return widgets::property(ui, name, control);
    }
    ui.add_space(4.0);
    let label = ui.label(name);
    ui.add_space(3.0);
    ui.label_inputs_by(label.id, control)
}

/// Returns whether the value changed.
pub fn slider<N: Numeric>(ui: &mut Ui, name: &str, value: &mut N, range: RangeInclusive<N>) -> bool {
    if !ui.layout().is_horizontal() {
        return widgets::slider(ui, name, value, range).changed();
    }
    ui.spacing_mut().slider_width = RAIL_IN_A_ROW;
    let slider = Slider::new(value, range);
    named(ui, name, |ui| ui.add(if N::INTEGRAL { slider } else { slider.fixed_decimals(2) })).changed()
}

/// A slider that counts pictures from 1 for a position that counts from 0.
pub fn picture(ui: &mut Ui, picture: &mut usize, pictures: usize) -> bool {
    let mut number = *picture + 1;
    let changed = slider(ui, "Picture", &mut number, 1..=pictures);
    *picture = number - 1;
    changed
}

/// A slider that moves in hundredths, so that the formula shows exactly what is compared.
pub fn threshold(ui: &mut Ui, name: &str, value: &mut f64, range: RangeInclusive<f64>) -> bool {
    let changed = slider(ui, name, value, range);
    *value = hundredths(*value);
    changed
}

pub fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
