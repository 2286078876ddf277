//! The dataset's problems. Each row opens its image, and offers the fix if there is one.

use egui::{Align, Layout, RichText, ScrollArea, Ui};

use crate::dataset::problems::{Problem, fix_all};
use crate::ui::{AppContext, Command, Icon, theme, widgets};
use crate::workspace::WorkspaceCommand;

const ROW_HEIGHT: f32 = 30.0;

pub fn ui(ui: &mut Ui, app: &AppContext) {
    let checks = app.workspace.checks();
    if !checks.includes_files() {
        app.send(WorkspaceCommand::CheckImageFiles);
    }
    if let Some(fraction) = checks.file_progress() {
        widgets::hint(ui, "Looking into the image files…");
        widgets::meter(ui, ui.available_width(), fraction as f32, theme::colors(ui).accent);
        ui.request_repaint_after_secs(0.2);
    }
    let Some(problems) = checks.findings().map(|findings| &findings.problems[..]) else { return };
    if problems.is_empty() && checks.file_progress().is_none() {
        let advice = "Every label file and image can be read, every box is sound, and no image is in two splits.";
        return widgets::empty_state(ui, Icon::CircleCheck, "No problems found", advice, |_| ());
    }
    app.hint("Click a problem to see it on its image");
    // Each kind has a heading row before its own.
    let mut groups = Vec::new();
    let (mut rest, mut rows) = (problems, 0);
    while let Some(first) = rest.first() {
        let (group, after) = rest.split_at(rest.partition_point(|problem| problem.kind == first.kind));
        groups.push((rows, group));
        (rest, rows) = (after, rows + 1 + group.len());
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, rows, |ui, rows| {
        for row in rows {
            let (heading, group) = groups[groups.partition_point(|(heading, _)| *heading <= row) - 1];
            match row - heading {
                0 => heading_ui(ui, app, group),
                position => problem_ui(ui, app, &group[position - 1]),
            }
        }
    });
}

fn heading_ui(ui: &mut Ui, app: &AppContext, group: &[Problem]) {
    let kind = group[0].kind;
    let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_height(ROW_HEIGHT);
        ui.colored_label(theme::colors(ui).warning, Icon::TriangleAlert.unicode().to_string());
        ui.label(RichText::new(kind.title()).font(theme::bold(theme::BODY_SIZE)).strong());
        ui.weak(widgets::count(group.len()));
        if kind.fix_name().is_some()
            && group.len() > 1
            && ui.link("Fix all").clicked()
            && let Some(edit) = fix_all(app.dataset(), group)
        {
            app.edit(edit);
        }
    });
}

fn problem_ui(ui: &mut Ui, app: &AppContext, problem: &Problem) {
    let row = widgets::list_row(ui, &problem.to_string(), ROW_HEIGHT, false, |ui| {
        ui.add_space(14.0);
        widgets::from_right(ui, |ui| {
            if problem.kind.fix_name().is_some_and(|fix| ui.button(fix).clicked())
                && let Some(edit) = problem.fix(app.dataset())
            {
                app.edit(edit);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name = problem.file.file_name().unwrap_or_default().to_string_lossy();
                ui.label(problem.line.map_or(name.to_string(), |line| format!("{name}:{line}")));
                ui.weak(&problem.message);
            });
        });
    });
    if let Some(image) = problem.image.filter(|_| row.clicked()) {
        app.send(Command::SelectObject(image, problem.object.unwrap_or(usize::MAX)));
    }
}
