//! The crops behind a figure. Each opens its image.

use std::sync::Arc;

use egui::{Align, Layout, Rect, Role, Sense, Shape, StrokeKind, Ui, UiBuilder, Vec2, WidgetInfo, vec2};

use crate::dataset::editing::images;
use crate::dataset::{Edit, Geometry};
use crate::platform::IS_BROWSER;
use crate::ui::scoring::{Scoring, score_text};
use crate::ui::{Command, Icon, Tab, overlays, plots, theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Correction, Exhibit, Query, Results, Subject};

const CAPTION_HEIGHT: f32 = 34.0;

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>, query: &Query, can_close: bool) {
    let (gallery, title) =
        (scoring.gallery(query.clone(), results), query.title(results.pairing.names(), scoring.attention.class));
    widgets::title_row(ui, &title, |ui| {
        if can_close && widgets::icon_button(ui, Icon::X, "Close the gallery").clicked() {
            scoring.app.send(WorkspaceCommand::ShowGallery(None));
        }
        let dismissed: usize = scoring.analysis.not_wrong.values().map(Vec::len).sum();
        if *query == Query::Suspects && dismissed > 0 {
            let link = ui.link(format!("Bring back the {} dismissed", widgets::count(dismissed)));
            scoring.app.on_click(link, WorkspaceCommand::Undismiss);
        }
        if let Some(gallery) = gallery.as_ref().filter(|gallery| gallery.total > 0) {
            if widgets::icon_button(
                ui,
                Icon::Images,
                &format!("Go through these images in the {} tab", Tab::FOR_CROPS.name()),
            )
            .clicked()
            {
                let mut seen = rustc_hash::FxHashSet::default();
                let images = gallery.exhibits.iter().map(|exhibit| exhibit.image).filter(|image| seen.insert(*image));
                scoring.app.send(Command::ListOnly(title.clone(), images.collect()));
                scoring.app.send(Command::OpenTab(Tab::FOR_CROPS));
            }
            let (shown, total) = (widgets::count(gallery.exhibits.len()), widgets::count(gallery.total));
            ui.weak(if shown == total { total } else { format!("{shown} of {total}") });
        }
    });
    let advice = if *query == Query::Suspects {
        "Where the model (dashed) confidently disagrees with the labels (solid), likeliest first. \
         The tick takes the model's word, and the cross says that the label is not wrong."
    } else {
        "Labels are solid, predictions dashed."
    };
    let click = if IS_BROWSER {
        "explain it"
    } else if *query == Query::Suspects {
        "edit it yourself"
    } else {
        "edit it"
    };
    widgets::hint(ui, format!("{advice} Click a crop to {click}, or right-click for more."));
    match gallery {
        None => widgets::waiting(ui, "Looking", "This takes a moment."),
        Some(gallery) if gallery.total == 0 => {
            widgets::empty_state(ui, Icon::CircleCheck, "None", "There are none at these thresholds.", |_| {})
        }
        Some(gallery) => {
            let side = if can_close { 118.0 } else { 180.0 };
            widgets::tile_grid(ui, gallery.exhibits.len(), vec2(side, side + CAPTION_HEIGHT), |ui, index, size| {
                tile_ui(ui, scoring, results, &gallery.exhibits[index], size);
            });
        }
    }
    ui.take_available_space();
}

fn tile_ui(ui: &mut Ui, scoring: &Scoring, results: &Results, exhibit: &Exhibit, size: Vec2) {
    let (colors, names) = (theme::colors(ui), results.pairing.names());
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    let (photo, caption) = rect.split_top_bottom_at_y(rect.bottom() - CAPTION_HEIGHT);
    let (label, detection) =
        (exhibit.label.map(|(.., rect)| rect), exhibit.detection.as_ref().map(|detection| detection.rect));
    let frame = exhibit.frame(&results.dataset);
    if let Some(screen_from_image) =
        scoring.app.thumbnails.paint(ui, photo, &results.dataset.image_path(exhibit.image), frame.as_ref())
    {
        let painter = ui.painter_at(photo);
        let objects = &results.dataset.images[exhibit.image].objects;
        let labelled = exhibit.label.and_then(|(position, ..)| objects.get(position)?.geometry());
        let detected = exhibit.detection.as_ref().and_then(|detection| detection.geometry());
        for (rect, geometry, is_label) in [(label, labelled.as_ref(), true), (detection, detected, false)] {
            let Some(upright) = rect.map(|rect| Geometry::OrientedBox(rect.turned_corners(0.0))) else { continue };
            let scored = geometry
                .filter(|geometry| results.settings.rules.protocol.scores_shapes() && geometry.extent().is_some());
            for ring in overlays::rings(ui.ctx(), scored.unwrap_or(&upright)).iter() {
                let on_screen = ring.iter().map(|point| screen_from_image.point(*point));
                let mut points: Vec<_> = on_screen.map(|point| egui::pos2(point.x as f32, point.y as f32)).collect();
                points.dedup_by(|next, kept| next.distance(*kept) < 1.0);
                painter.add(Shape::closed_line(points.clone(), (3.0, theme::HALO)));
                if is_label {
                    painter.add(Shape::closed_line(points, (1.5, theme::DARK.accent)));
                } else {
                    points.extend(points.first().copied());
                    painter.extend(Shape::dashed_line(&points, (1.5, theme::DARK.warning), 5.0, 3.0));
                }
            }
        }
    }

    let file = results.dataset.images[exhibit.image].path.file_name().unwrap_or_default().to_string_lossy();
    let labelled = exhibit.label.map(|(_, class, _)| names[class].as_str());
    let what = match (labelled, &exhibit.detection) {
        (Some(labelled), Some(found)) if labelled != names[found.class] => {
            format!("{labelled} → {} {}", names[found.class], score_text(found.score))
        }
        (_, Some(found)) => format!("{} {}", names[found.class], score_text(found.score)),
        (labelled, None) => labelled.unwrap_or("whole image").to_owned(),
    };
    let remark = if exhibit.remark.is_empty() { &file } else { exhibit.remark.as_str() };
    let width = caption.width() - if exhibit.suspicion.is_some() { 2.0 * theme::ROW_HEIGHT } else { 0.0 };
    for (line, (text, color)) in [(what.as_str(), colors.text), (remark, colors.text_weak)].into_iter().enumerate() {
        let place = Rect::from_min_size(caption.min + vec2(0.0, 2.0 + 14.0 * line as f32), vec2(width, 15.0));
        ui.painter().galley(place.min, plots::fitted(ui, text, theme::SMALL_SIZE, place.width(), color), color);
    }
    if response.hovered() {
        ui.painter().rect_stroke(photo, 2, (2.0, colors.accent), StrokeKind::Inside);
    }
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{what} in {file}")));
    response.context_menu(|ui| menu_ui(ui, scoring, exhibit));
    if let Some(suspicion) = exhibit.suspicion {
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(caption).layout(Layout::right_to_left(Align::Center)));
        ui.spacing_mut().item_spacing.x = 0.0;
        if is_first_click(&widgets::icon_button(ui, Icon::X, "Not wrong")) {
            scoring.app.send(WorkspaceCommand::Dismiss(exhibit.image, suspicion));
            scoring.app.messages().info(format!("That one on {file} will not be suspected again. Ctrl+Z undoes it."));
        }
        if let Some(Correction { offer, edit }) = exhibit.correction(scoring.app.dataset())
            && is_first_click(&widgets::icon_button(ui, Icon::Check, &offer))
        {
            apply(scoring, exhibit, edit);
        }
    }
    let response = response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(format!("{what}\n{file}"));
    if is_first_click(&response) && IS_BROWSER {
        explain(scoring, exhibit);
    } else if is_first_click(&response) {
        match exhibit.label {
            Some((label, ..)) => scoring.app.send(Command::SelectObject(exhibit.image, label)),
            None => scoring.app.send(WorkspaceCommand::GoTo(exhibit.image)),
        }
        scoring.app.send(Command::OpenTab(Tab::Label));
        if let Some(frame) = frame {
            scoring.app.send(Command::Reveal(exhibit.image, frame));
        }
    }
}

/// By the second click of two, a correction has moved the next crop under the pointer.
fn is_first_click(response: &egui::Response) -> bool {
    response.clicked() && !response.double_clicked() && !response.triple_clicked()
}

fn explain(scoring: &Scoring, exhibit: &Exhibit) {
    let label = exhibit.label.map(|(label, ..)| Subject::Label(label));
    scoring.explain(exhibit, exhibit.detection.as_ref().map(Subject::of).or(label));
}

fn menu_ui(ui: &mut Ui, scoring: &Scoring, exhibit: &Exhibit) {
    if ui.button(widgets::icon_text(Icon::ScanSearch, "Explain it")).clicked() {
        explain(scoring, exhibit);
    }
    let dataset = scoring.app.dataset();
    if let Some(Correction { offer, edit }) = exhibit.correction(dataset)
        && ui.button(widgets::icon_text(Icon::Check, offer)).clicked()
    {
        apply(scoring, exhibit, edit);
    }
    if !dataset.images[exhibit.image].reviewed
        && ui.button(widgets::icon_text(Icon::CircleCheck, "Mark the image as reviewed")).clicked()
    {
        apply(scoring, exhibit, images::set_reviewed(dataset, exhibit.image, true));
    }
}

/// The crop is about to vanish, so a message tells what became of it.
fn apply(scoring: &Scoring, exhibit: &Exhibit, edit: Edit) {
    let file = scoring.app.dataset().images[exhibit.image].path.file_name().unwrap_or_default().display();
    let message = format!("Did “{}” on {file}. Ctrl+Z undoes it.", edit.description);
    scoring.app.send(WorkspaceCommand::AnnouncedEdit(edit, message));
}
