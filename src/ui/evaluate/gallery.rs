//! The crops behind a figure. Each opens its image.

use std::sync::Arc;

use egui::{Align, Layout, Rect, RichText, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use crate::dataset::{Edit, Object};
use crate::report::crop_frame;
use crate::ui::canvas::to_egui;
use crate::ui::command::Command;
use crate::ui::inspect::{Desk, score_text};
use crate::ui::part::Tab;
use crate::ui::{Icon, plots, theme, widgets};
use crate::workspace::analysis::{Exhibit, Query, Results, Subject};

const CAPTION_HEIGHT: f32 = 34.0;

pub fn ui(ui: &mut Ui, desk: &mut Desk, results: &Arc<Results>, query: &Query, can_close: bool) {
    let (gallery, title) =
        (desk.analysis.gallery(desk.jobs, results, query).value, query.title(results.pairing.names()));
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if can_close && widgets::icon_button(ui, Icon::X, "Close the gallery").clicked() {
                desk.attention.query = None;
            }
            if let Some(gallery) = gallery.as_ref().filter(|gallery| gallery.total > 0) {
                if widgets::icon_button(ui, Icon::Images, "Go through these images in the Label tab").clicked() {
                    let mut seen = rustc_hash::FxHashSet::default();
                    let images =
                        gallery.exhibits.iter().map(|exhibit| exhibit.image).filter(|image| seen.insert(*image));
                    desk.app.send(Command::ListOnly(title.clone(), images.collect()));
                    desk.app.send(Command::OpenTab(Tab::Label));
                }
                let (shown, total) = (widgets::count(gallery.exhibits.len()), widgets::count(gallery.total));
                ui.weak(if shown == total { total } else { format!("{shown} of {total}") });
            }
            let label = egui::Label::new(RichText::new(&title).font(theme::bold(12.5)).strong()).truncate();
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(label));
        });
    });
    let purpose = if *query == Query::Suspects {
        "Where the model confidently disagrees, likeliest first; reviewed images are left out. "
    } else {
        ""
    };
    widgets::hint(
        ui,
        format!("{purpose}Labels are solid, predictions dashed. Click one to fix it; right-click for more."),
    );
    match gallery {
        None => widgets::empty_state(ui, Icon::Hourglass, "Looking", "This takes a moment.", |_| {}),
        Some(gallery) if gallery.total == 0 => {
            widgets::empty_state(ui, Icon::CircleCheck, "None", "There are none at these thresholds.", |_| {})
        }
        Some(gallery) => {
            let side = if can_close { 118.0 } else { 170.0 };
            widgets::tile_grid(ui, gallery.exhibits.len(), vec2(side, side + CAPTION_HEIGHT), |ui, index, size| {
                tile_ui(ui, desk, results, &gallery.exhibits[index], size);
            });
        }
    }
    ui.take_available_space();
}

fn tile_ui(ui: &mut Ui, desk: &mut Desk, results: &Results, exhibit: &Exhibit, size: Vec2) {
    let (colors, names) = (theme::colors(ui), results.pairing.names());
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    let (photo, caption) = rect.split_top_bottom_at_y(rect.bottom() - CAPTION_HEIGHT);
    let (label, detection) =
        (exhibit.label.map(|(.., rect)| rect), exhibit.detection.as_ref().map(|detection| detection.rect));
    let frame = label.or(detection).map(|_| crop_frame(label.into_iter().chain(detection)));
    if let Some(screen_from_image) =
        desk.app.thumbnails.paint(ui, photo, &results.dataset.image_path(exhibit.image), frame.as_ref())
    {
        let painter = ui.painter_at(photo);
        for (rect, is_label) in [(label, true), (detection, false)] {
            let Some(rect) = rect.map(|rect| to_egui(&screen_from_image.rect(&rect))) else { continue };
            painter.rect_stroke(rect, 0, (3.0, theme::HALO), StrokeKind::Middle);
            if is_label {
                painter.rect_stroke(rect, 0, (1.5, theme::DARK.accent), StrokeKind::Middle);
            } else {
                let corners =
                    [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()];
                painter.extend(egui::Shape::dashed_line(&corners, (1.5, theme::DARK.warning), 5.0, 3.0));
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
    for (line, (text, color)) in [(what.as_str(), colors.text), (remark, colors.text_weak)].into_iter().enumerate() {
        let place = Rect::from_min_size(caption.min + vec2(0.0, 2.0 + 14.0 * line as f32), vec2(caption.width(), 15.0));
        ui.painter().galley(place.min, plots::fitted(ui, text, theme::SMALL_SIZE, place.width(), color), color);
    }
    if response.hovered() {
        ui.painter().rect_stroke(photo, 2, (2.0, colors.accent), StrokeKind::Inside);
    }
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{what} in {file}")));
    response.context_menu(|ui| menu_ui(ui, desk, results, exhibit));
    if response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(format!("{what}\n{file}")).clicked() {
        match exhibit.label {
            Some((label, ..)) => desk.app.send(Command::SelectObject(exhibit.image, label)),
            None => desk.app.send(Command::GoTo(exhibit.image)),
        }
        desk.app.send(Command::OpenTab(Tab::Label));
        frame.into_iter().for_each(|frame| desk.app.send(Command::Reveal(exhibit.image, frame)));
    }
}

fn menu_ui(ui: &mut Ui, desk: &mut Desk, results: &Results, exhibit: &Exhibit) {
    if ui.button(widgets::icon_text(Icon::ScanSearch, "Explain it")).clicked() {
        let label = exhibit.label.map(|(label, ..)| Subject::Label(label));
        desk.explain(exhibit.image, exhibit.detection.as_ref().map(Subject::of).or(label));
    }
    let (dataset, image) = (desk.app.dataset(), exhibit.image);
    let Some(found) = exhibit.detection.as_ref().filter(|found| found.class < results.pairing.dataset_classes()) else {
        return;
    };
    // The gallery may trail an edit by a moment, and must not change whichever label has taken this one's place.
    let is_current = |(label, class, rect): &(usize, _, _)| {
        dataset.images[image]
            .objects
            .get(*label)
            .is_some_and(|object| (object.class, object.bounds()) == (*class, Some(*rect)))
    };
    let name = &results.pairing.names()[found.class];
    if let Some((label, ..)) = exhibit.label.filter(|label| label.1 != found.class && is_current(label))
        && ui.button(widgets::icon_text(Icon::Tag, format!("Relabel it as {name}"))).clicked()
    {
        desk.app.edit(Edit::objects("Change class", dataset, image, |objects| objects[label].class = found.class));
    }
    if exhibit.label.is_none()
        && ui.button(widgets::icon_text(Icon::Plus, format!("Add it as a label of {name}"))).clicked()
    {
        let rect = dataset.images[image].size.map_or(found.rect, |size| found.rect.clipped(&size.into()));
        desk.app.edit(Edit::objects("Accept prediction", dataset, image, |objects| {
            objects.push(Object::boxed(found.class, rect))
        }));
    }
}
