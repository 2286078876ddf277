//! The line at the bottom: what the mouse does, running jobs, and the parts' own states.

use egui::{Frame, Margin, Panel, RichText, Sides, TextStyle, Ui};

use crate::ui::{Icon, theme, widgets};
use crate::workspace::{Jobs, RunningJob};

const HEIGHT: f32 = 26.0;

pub fn status_line_ui(ui: &mut Ui, jobs: &Jobs, hint: &str, parts_ui: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().inner_margin(Margin::symmetric(10, 0));
    Panel::bottom("status line").frame(frame).exact_size(HEIGHT).show(ui, |ui| {
        for style in [TextStyle::Body, TextStyle::Button] {
            ui.style_mut().text_styles.insert(style, egui::FontId::proportional(12.0));
        }
        Sides::new().height(ui.available_height()).shrink_left().truncate().show(
            ui,
            |ui| ui.label(RichText::new(hint).weak()),
            |ui| {
                parts_ui(ui);
                for job in jobs.listed() {
                    job_ui(ui, &job);
                }
            },
        );
    });
}

fn job_ui(ui: &mut Ui, job: &RunningJob) {
    ui.add_space(6.0);
    if widgets::icon_button(ui, Icon::X, &format!("Cancel: {}", job.name)).clicked() {
        job.progress.cancel();
    }
    if let Some(fraction) = job.progress.fraction() {
        let (done, total) = job.progress.counts();
        widgets::meter(ui, 80.0, fraction as f32, theme::colors(ui).accent).on_hover_text(format!("{done} of {total}"));
    }
    let stage = job.progress.stage();
    ui.label(if stage.is_empty() { &job.name } else { &stage }).on_hover_text(&job.name);
}
