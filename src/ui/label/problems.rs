//! The dataset's problems. Each row opens its image, and offers the fix if there is one.

use egui::{Align, Layout, Response, RichText, ScrollArea, Ui};

use super::twins::Twins;
use crate::dataset::problems::{Problem, fix_all};
use crate::ui::{AppContext, Command, Icon, theme, widgets};
use crate::workspace::WorkspaceCommand;

const ROW_HEIGHT: f32 = 30.0;

/// The button that has the images compared, which takes too long to do unasked.
pub fn toolbar_ui(ui: &mut Ui, app: &AppContext) {
    if !app.workspace.checks().includes_look_alikes() {
        let help = "Finds copies of one picture, though resized, recompressed or brightened";
        widgets::from_right(ui, |ui| {
            app.on_click(ui.button("Find near-duplicates").on_hover_text(help), WorkspaceCommand::FindLookAlikes)
        });
    }
}

/// Returns two images that the user wants to see side by side.
pub fn ui(ui: &mut Ui, app: &AppContext) -> Option<Twins> {
    let checks = app.workspace.checks();
    if !checks.includes_files() {
        app.send(WorkspaceCommand::CheckImageFiles);
    }
    let comparing = checks.comparing_progress().map(|fraction| (fraction, "Comparing the images…"));
    let progress = checks.file_progress().map(|fraction| (fraction, "Looking into the image files…")).or(comparing);
    if let Some((fraction, doing)) = progress {
        widgets::hint(ui, doing);
        widgets::meter(ui, ui.available_width(), fraction as f32, theme::colors(ui).accent);
        ui.request_repaint_after_secs(0.2);
    }
    let problems = &checks.findings()?.problems[..];
    if problems.is_empty() && progress.is_none() {
        let advice = "Every label file and image can be read, every box is sound, and no image is in two splits.";
        let title =
            if checks.includes_look_alikes() { "No problems and no near-duplicates" } else { "No problems found" };
        widgets::empty_state(ui, Icon::CircleCheck, title, advice, |_| ());
        return None;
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
    let mut twins = None;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, rows, |ui, rows| {
        for row in rows {
            let (heading, group) = groups[groups.partition_point(|(heading, _)| *heading <= row) - 1];
            match row - heading {
                0 => heading_ui(ui, app, group),
                position => {
                    let problem = &group[position - 1];
                    match (problem_ui(ui, app, problem).clicked(), problem.image) {
                        (true, _) if problem.twin.is_some() => twins = Some(Twins::new(group, position - 1)),
                        (true, Some(image)) => {
                            app.send(Command::SelectObject(image, problem.object.unwrap_or(usize::MAX)))
                        }
                        _ => {}
                    }
                }
            }
        }
    });
    twins
}

fn heading_ui(ui: &mut Ui, app: &AppContext, group: &[Problem]) {
    let kind = group[0].kind;
    let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_height(ROW_HEIGHT);
        ui.colored_label(theme::colors(ui).warning, Icon::TriangleAlert.unicode().to_string());
        ui.label(RichText::new(kind.title()).font(theme::bold(theme::BODY_SIZE)).strong());
        ui.weak(widgets::count(group.len()));
        if group.len() > 1 && group.iter().any(|problem| problem.fix_name().is_some()) && ui.link("Fix all").clicked() {
            fix(app, group);
        }
    });
}

fn problem_ui(ui: &mut Ui, app: &AppContext, problem: &Problem) -> Response {
    widgets::list_row(ui, &problem.to_string(), ROW_HEIGHT, false, |ui| {
        ui.add_space(14.0);
        widgets::from_right(ui, |ui| {
            if problem.fix_name().is_some_and(|fix| ui.button(fix).clicked()) {
                fix(app, std::slice::from_ref(problem));
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name = problem.file.file_name().unwrap_or_default().to_string_lossy();
                ui.label(problem.line.map_or(name.to_string(), |line| format!("{name}:{line}")));
                ui.weak(&problem.message);
            });
        });
    })
}

fn fix(app: &AppContext, problems: &[Problem]) {
    let orphans = problems.iter().filter(|problem| problem.is_orphan).map(|problem| problem.file.clone());
    app.send(WorkspaceCommand::Fix(fix_all(app.dataset(), problems), orphans.collect()));
}
