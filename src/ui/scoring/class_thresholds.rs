//! Each class's thresholds, and the confidence that gives it a wanted precision or recall.

use std::sync::Arc;

use egui::{Button, DragValue, RichText, Ui};

use super::{Scoring, scores};
use crate::dataset::ClassIndex;
use crate::detect::nms::Method;
use crate::eval::Counts;
use crate::eval::operating::{Aim, OperatingPoint, OperatingPoints};
use crate::report::{Settings, fraction_text};
use crate::ui::widgets::{Columns, cell};
use crate::ui::{Icon, theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Finding, Results, Topic};

/// A confidence that rests on fewer detections than this is a guess.
const FEWEST_DETECTIONS: usize = 10;

/// One that falls further short of its aim on other images does not hold.
const MOST_SHORTFALL: f64 = 0.05;

const WIDTHS: [f32; 10] = [46.0, 64.0, 74.0, 26.0, 60.0, 50.0, 104.0, 60.0, 50.0, 72.0];

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let aim = scoring.attention.aim.unwrap_or_default();
    let study = results.coverage.can_tune().then(|| scoring.study(Topic::OperatingPoints(aim), results));
    let points = if let Some(Finding::OperatingPoints(points)) = study.as_ref().and_then(|study| study.finding) {
        Some(points)
    } else {
        None
    };
    let is_current = study.is_some_and(|study| study.is_current);
    ui.horizontal(|ui| aim_ui(ui, scoring, aim, points.filter(|_| is_current)));
    let advice = match results.coverage.can_tune() {
        true => format!(
            "Drag or type a threshold to make it the class's own. “Held out” is the {} on half of the images at the \
             confidence found on the other half.",
            aim.name()
        ),
        false => "There are only test images, on which no confidence is looked for.".to_owned(),
    };
    widgets::hint(ui, advice);

    let in_use = |class: &&ClassIndex| {
        let has_own =
            scoring.settings.nms.class_iou.contains_key(class) || scoring.settings.class_confidence.contains_key(class);
        has_own || scores::class_figures(results, Some(**class)).1 != Counts::default()
    };
    let mut classes: Vec<_> = results.pairing.live_classes().iter().filter(in_use).copied().collect();
    classes.sort_by_key(|class| std::cmp::Reverse(results.board.curves()[*class].labels()));
    let classes: Vec<_> = [None].into_iter().chain(classes.into_iter().map(Some)).collect();
    let (tolerance, wanted) =
        (scoring.settings.nms.method.tolerance_name(), format!("for {:.0}%", aim.value() * 100.0));
    let heading =
        ["labels", tolerance, "confidence", "", "precision", "recall", &wanted, "precision", "recall", "held out"];
    let columns = Columns::fitting(ui, &WIDTHS);
    columns.heading(ui, &heading);
    widgets::list(ui, &classes, |ui, &class| {
        let point = points.map(|points| points.get(class));
        ui.push_id(class, |ui| row_ui(ui, scoring, results, &columns, class, point));
    });
}

fn aim_ui(ui: &mut Ui, scoring: &Scoring, aim: Aim, points: Option<&OperatingPoints>) {
    ui.label("Aim for");
    let (mut is_precision, mut percent) = (matches!(aim, Aim::Precision(_)), aim.value() * 100.0);
    let field =
        DragValue::new(&mut percent).range(1.0..=100.0).clamp_existing_to_range(false).speed(0.2).max_decimals(1);
    let is_changed = ui.add(field.suffix("%")).accessible_name("Wanted share").changed();
    if widgets::segmented(ui, &mut is_precision, &[(true, "precision"), (false, "recall")]) || is_changed {
        let aim = if is_precision { Aim::Precision } else { Aim::Recall };
        scoring.app.send(WorkspaceCommand::AimFor(aim((percent * 10.0).round() / 1000.0)));
    }
    let help = format!(
        "Each class whose confidence rests on {FEWEST_DETECTIONS} detections or more, and nearly holds on other images, gets it. The others keep theirs."
    );
    let classes = points.iter().flat_map(|points| points.classes.iter().enumerate());
    let sound: Vec<_> = classes
        .filter_map(|(class, point)| Some((class, point.filter(|point| is_sound(point, aim))?.confidence)))
        .collect();
    let text = format!("Apply to {}", widgets::counted(sound.len(), "class"));
    if ui.add_enabled(!sound.is_empty(), Button::new(text)).on_hover_text(help).clicked() {
        scoring.apply("Give each class its confidence", |new| new.class_confidence.extend(sound));
    }
}

fn is_sound(point: &OperatingPoint, aim: Aim) -> bool {
    point.counts.detections() >= FEWEST_DETECTIONS && point.held_out >= Some(aim.value() - MOST_SHORTFALL)
}

/// `point` is `None` until it has been looked for.
fn row_ui(
    ui: &mut Ui,
    scoring: &Scoring,
    results: &Results,
    columns: &Columns,
    class: Option<ClassIndex>,
    point: Option<Option<OperatingPoint>>,
) {
    let (settings, colors) = (scoring.settings, theme::colors(ui));
    let name = class.map_or("All classes", |class| &results.pairing.names()[class]);
    let (_, counts) = scores::class_figures(results, class);
    let (_, places) = columns.row(ui, name, scoring.attention.class.is_some() && scoring.attention.class == class);
    let write = |ui: &mut Ui, column: usize, text: String, is_weak: bool| {
        let text = RichText::new(text).size(12.0).color(if is_weak { colors.text_weak } else { colors.text });
        cell(ui, places.get(column), |ui| ui.label(text))
    };
    write(ui, 0, widgets::count(counts.labels()), true);
    thresholds_ui(ui, scoring, class, name, &places);
    write(ui, 4, fraction_text(counts.precision()), false);
    write(ui, 5, fraction_text(counts.recall()), false);
    let Some(point) = point.flatten() else {
        return drop(write(ui, 6, if point.is_some() { "out of reach" } else { "" }.to_owned(), true));
    };
    let is_sound = is_sound(&point, scoring.attention.aim.unwrap_or_default());
    let doubt = if is_sound { "" } else { ", and may not hold on other images" };
    let help =
        format!("It rests on {}{doubt}. Click to apply it.", widgets::counted(point.counts.detections(), "detection"));
    let text = RichText::new(point.confidence.to_string()).size(12.0);
    let button = Button::new(if is_sound { text.color(colors.accent) } else { text.weak() }).frame_when_inactive(false);
    cell(ui, places.get(6), |ui| {
        let button = ui.add_enabled(settings.confidence_of(class) != point.confidence, button);
        if button.accessible_name(format!("Apply {} to {name}", point.confidence)).on_hover_text(help).clicked() {
            scoring.apply("Apply the confidence", |new| {
                new.set_confidence(class, point.confidence);
                new.class_confidence.retain(|_, _| class.is_some());
            });
        }
    });
    for (column, value) in [(7, point.counts.precision()), (8, point.counts.recall()), (9, point.held_out)] {
        write(ui, column, fraction_text(value), !is_sound);
    }
}

fn thresholds_ui(ui: &mut Ui, scoring: &Scoring, class: Option<ClassIndex>, name: &str, places: &[egui::Rect]) {
    let (settings, nms) = (scoring.settings, &scoring.settings.nms);
    let has_own =
        [&nms.class_iou, &settings.class_confidence].map(|own| class.is_none_or(|class| own.contains_key(&class)));
    let field = |ui: &mut Ui, column: usize, what: &str, mut value: f64| {
        let field = cell(ui, places.get(column), |ui| {
            (ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding.y) = (19.0, 1.0);
            let colors = theme::colors(ui);
            ui.visuals_mut().override_text_color =
                Some(if has_own[column - 1] { colors.text_strong } else { colors.text_weak });
            if !has_own[column - 1] {
                ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
            }
            let field = DragValue::new(&mut value).range(0.0..=1.0).clamp_existing_to_range(false).speed(0.004);
            let shown = |value: f64, _| {
                if (value * 100.0).round() / 100.0 == value { format!("{value:.2}") } else { value.to_string() }
            };
            ui.add(field.custom_formatter(shown).update_while_editing(false))
                .accessible_name(format!("{what} of {name}"))
        });
        field
            .filter(|field| field.changed())
            .map(|field| if field.dragged() { (value * 100.0).round() / 100.0 } else { value })
    };
    let change =
        |change: &dyn Fn(&mut Settings)| scoring.app.adjust(settings, WorkspaceCommand::DragThresholds, change);
    let has_tolerance = nms.method != Method::Off && (nms.method != Method::SoftGaussian || class.is_none());
    if has_tolerance && let Some(tolerance) = field(ui, 1, "NMS threshold", nms.tolerance_of(class)) {
        change(&|new| new.nms.set_tolerance(class, tolerance));
    }
    if let Some(confidence) = field(ui, 2, "Confidence", settings.confidence_of(class)) {
        change(&|new| new.set_confidence(class, confidence));
    }
    if let Some(class) = class.filter(|_| has_own.contains(&true)) {
        let reset = cell(ui, places.get(3), |ui| {
            widgets::icon_button(ui, Icon::RotateCcw, &format!("Give {name} the general thresholds"))
        });
        if reset.is_some_and(|reset| reset.clicked()) {
            scoring.apply("Clear a class's thresholds", |new| {
                for own in new.class_thresholds() {
                    own.remove(&class);
                }
            });
        }
    }
}
