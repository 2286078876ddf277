use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{
    Align, CentralPanel, Context, Frame, Id, Key, Label, Layout, Margin, Modal, Modifiers, Panel, Response, RichText,
    ScrollArea, Sides, Slider, Ui, Vec2, vec2,
};

use crate::ui::{Icon, theme};

const PROPERTY_NAME_WIDTH: f32 = 96.0;

/// The frame of any panel. It has no fill: the window is cleared to the panel colour, which costs far less without a GPU.
pub fn panel_frame() -> Frame {
    Frame::new().inner_margin(theme::PANEL_MARGIN)
}

/// A tab's resizable panel on the right.
pub fn side_panel(name: &'static str, width: f32) -> Panel {
    Panel::right(name).frame(panel_frame()).default_size(width).size_range(240.0..=900.0)
}

/// The part of a panel that keeps to its bottom.
pub fn footer(name: &'static str) -> Panel {
    Panel::bottom(name).frame(Frame::new().inner_margin(Margin { top: 8, ..Margin::ZERO })).resizable(false)
}

/// What is left of the window, for a tab that shows something other than the canvas there.
pub fn central_panel() -> CentralPanel {
    CentralPanel::no_frame().frame(panel_frame())
}

/// A strip of controls along the top of what is left of `ui`.
pub fn toolbar(ui: &mut Ui, name: &'static str, content: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().inner_margin(Margin::symmetric(8, 0));
    Panel::top(name).frame(frame).exact_size(36.0).show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            content(ui);
        })
    });
}

/// A titled part of a panel.
pub fn section<R>(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui) -> R) -> R {
    section_with(ui, title, |_| (), content)
}

/// A [`section`] with controls at the right of its title, laid out from right to left.
pub fn section_with<R>(
    ui: &mut Ui,
    title: &str,
    controls: impl FnOnce(&mut Ui),
    content: impl FnOnce(&mut Ui) -> R,
) -> R {
    ui.horizontal(|ui| {
        ui.label(RichText::new(title).font(theme::bold(12.5)).color(theme::colors(ui).text_strong));
        super::from_right(ui, controls);
    });
    let result = ui.push_id(title, content).inner;
    ui.add_space(8.0);
    result
}

/// A raised box as wide as its panel.
pub fn card<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let colors = theme::colors(ui);
    let frame = panel_frame().fill(colors.raised).stroke((1.0, colors.border)).corner_radius(theme::RADIUS + 2);
    let content = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        content(ui)
    };
    frame.show(ui, content).inner
}

/// A name and its control, aligned with the other properties of the panel.
pub fn property<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let row = |ui: &mut Ui| {
        let size = vec2(PROPERTY_NAME_WIDTH, ui.spacing().interact_size.y);
        let label = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(Label::new(RichText::new(name).weak()).truncate())
        });
        ui.label_inputs_by(label.inner.id, control)
    };
    ui.horizontal(row).inner
}

/// A [`property`] with a slider that fills the row.
pub fn slider<N: Numeric>(ui: &mut Ui, name: &str, value: &mut N, range: RangeInclusive<N>) -> Response {
    property(ui, name, |ui| {
        ui.spacing_mut().interact_size = vec2(48.0, 18.0);
        ui.spacing_mut().button_padding.y = 1.0;
        ui.spacing_mut().slider_width = (ui.available_width() - 56.0).max(40.0);
        let slider = Slider::new(value, range);
        ui.add(if N::INTEGRAL { slider } else { slider.fixed_decimals(2) })
    })
}

/// A scrolling grid of `count` tiles, each at least `size`, of which only those on screen are built.
pub fn tile_grid(ui: &mut Ui, count: usize, size: Vec2, mut tile: impl FnMut(&mut Ui, usize, Vec2)) {
    let gap = ui.spacing().item_spacing.x;
    let columns = (((ui.available_width() + gap) / (size.x + gap)) as usize).max(1);
    let size = vec2(((ui.available_width() + gap) / columns as f32 - gap).floor(), size.y);
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, size.y, count.div_ceil(columns), |ui, rows| {
        for row in rows {
            ui.horizontal(|ui| {
                for index in row * columns..count.min((row + 1) * columns) {
                    tile(ui, index, size);
                }
            });
        }
    });
}

/// A modal dialog. Returns false when it should close: on Escape, its ×, or `ui.close()`. A stray click outside must
/// not throw away what was typed.
pub fn dialog(ctx: &Context, title: &str, width: f32, content: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::window(&ctx.global_style());
    let modal = Modal::new(Id::unique(title)).frame(frame).show(ctx, |ui| {
        ui.set_width(width);
        let heading = |ui: &mut Ui| ui.label(RichText::new(title).heading().strong());
        let close = |ui: &mut Ui| super::icon_button(ui, Icon::X, "Close (Esc)").clicked();
        if Sides::new().shrink_left().truncate().show(ui, heading, close).1 {
            ui.close();
        }
        ui.add_space(6.0);
        content(ui);
    });
    modal.backdrop_response.clicked() || !modal.should_close()
}

/// A dialog's last row, laid out from right to left.
pub fn button_row<R>(ui: &mut Ui, buttons: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(8.0);
    ui.horizontal(|ui| super::from_right(ui, buttons)).inner
}

/// A [`button_row`] of Cancel and the button that does the deed. Both close it; returns whether the deed is wanted.
pub fn dialog_buttons(ui: &mut Ui, deed: &str, enabled: bool) -> bool {
    button_row(ui, |ui| {
        let button = ui.add_enabled_ui(enabled, |ui| super::primary_button(ui, deed)).inner;
        let is_on_top = ui.memory(|memory| memory.top_modal_layer()) == Some(ui.layer_id());
        let confirmed = button.on_hover_text("Ctrl+Enter").clicked()
            || enabled && is_on_top && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        if ui.button("Cancel").clicked() || confirmed {
            ui.close();
        }
        confirmed
    })
}

/// Covers the window with `text` while files are dragged over it.
pub fn drop_advice(ctx: &Context, text: &str) {
    if ctx.input(|input| !input.raw.hovered_files.is_empty()) {
        let (painter, window) = (ctx.layer_painter(egui::LayerId::debug()), ctx.content_rect());
        painter.rect_filled(window, 0, theme::HALO);
        painter.text(window.center(), egui::Align2::CENTER_CENTER, text, theme::bold(20.0), theme::DARK.text_strong);
    }
}
