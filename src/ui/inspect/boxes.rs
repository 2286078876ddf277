//! Why each box of the image on screen lived or died.

use egui::{RichText, Ui};

use super::Inspection;
use super::image_grids::ImageGrids;
use super::inspection::TracedImage;
use super::overlays::{suppression, verdict_style};
use crate::detect::nms::{Rival, Status};
use crate::eval::Verdict;
use crate::geometry::Rect;
use crate::platform::IS_BROWSER;
use crate::report::apart_from;
use crate::report::diagnosis::{Attempt, Diagnosis};
use crate::ui::scoring::score_text;
use crate::ui::{Command, Icon, overlays, theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::Subject;

const ADVICE: &str = "Click a box, on the image or below, to see why it was found, missed, kept or dropped.";

pub fn ui(ui: &mut Ui, inspection: &Inspection, grids: Option<&ImageGrids>) {
    subject_ui(ui, inspection, grids);
    if let Some(traced) = inspection.traced() {
        list_ui(ui, inspection, &traced);
    }
}

/// The explanation of the selected box. With grids it also tells the box's cell and anchor.
pub fn subject_ui(ui: &mut Ui, inspection: &Inspection, grids: Option<&ImageGrids>) {
    let traced = inspection.traced();
    match (inspection.subject(), &traced) {
        (Some(Subject::Label(label)), _) => {
            widgets::card(ui, |ui| label_ui(ui, inspection, traced.as_ref(), grids, label))
        }
        (Some(subject), Some(traced)) => {
            if let Some(candidate) = traced.find(subject) {
                widgets::card(ui, |ui| candidate_ui(ui, inspection, traced, grids, candidate));
            }
        }
        _ => drop(widgets::hint(ui, ADVICE)),
    }
}

/// The missed labels, then the predictions, then the labels that were found.
fn list_ui(ui: &mut Ui, inspection: &Inspection, traced: &TracedImage) {
    enum Row {
        Label(usize),
        Candidate(usize),
    }
    let (colors, diagnoses) = (theme::colors(ui), &traced.trace.diagnoses);
    let labels = |is_miss| (0..diagnoses.len()).filter(move |&at| diagnoses[at].is_miss() == is_miss).map(Row::Label);
    let shown = traced.shown.iter().copied().map(Row::Candidate);
    widgets::list(ui, &Vec::from_iter(labels(true).chain(shown).chain(labels(false))), |ui, row| {
        let (icon, color) = match *row {
            Row::Label(at) if diagnoses[at].is_miss() => (Icon::CircleDashed, colors.warning),
            Row::Label(_) => (Icon::Tag, colors.text_weak),
            Row::Candidate(at) => match traced.is_hit(at) {
                Some(is_hit) => (verdict_style(is_hit).0, if is_hit { colors.good } else { colors.bad }),
                None => (Icon::SquareDashed, colors.text_weak),
            },
        };
        let (subject, name, remark) = match *row {
            Row::Label(at) => {
                (Subject::Label(at), traced.name(traced.entry.objects[at].class).into(), diagnoses[at].name())
            }
            Row::Candidate(at) => (Subject::of(traced.candidate(at)), traced.caption(at), verdict_name(traced, at)),
        };
        let is_selected = inspection.subject() == Some(subject);
        let response = widgets::list_row(ui, &format!("{name}: {remark}"), theme::ROW_HEIGHT, is_selected, |ui| {
            ui.colored_label(color, icon.unicode().to_string());
            widgets::name_with(ui, &name, |ui| drop(ui.weak(remark)));
        });
        if response.clicked() {
            inspection.select((!is_selected).then_some(subject));
        }
    });
}

fn verdict_name(traced: &TracedImage, candidate: usize) -> &'static str {
    match (traced.trace.outcome.fates[candidate].status, traced.is_hit(candidate), traced.trace.verdict(candidate)) {
        (Status::Suppressed, ..) => "Suppressed",
        (Status::OverLimit, ..) => "Over the limit",
        (_, None, _) => "Not scored",
        (_, Some(true), _) => "True positive",
        (_, _, Some(Verdict::Duplicate(_))) => "Duplicate",
        _ => "False positive",
    }
}

fn title_ui(ui: &mut Ui, inspection: &Inspection, title: String, remark: Option<&str>) {
    let title = remark.map_or(title.clone(), |remark| format!("{title}: {}", remark.to_lowercase()));
    widgets::title_row(ui, title, |ui| {
        inspection.app.on_click(widgets::icon_button(ui, Icon::X, "Deselect"), WorkspaceCommand::Explain(None));
    });
}

fn label_ui(
    ui: &mut Ui,
    inspection: &Inspection,
    traced: Option<&TracedImage>,
    grids: Option<&ImageGrids>,
    label: usize,
) {
    let Some((image, entry)) = inspection.app.workspace.current().zip(inspection.app.workspace.current_entry()) else {
        return;
    };
    let (object, diagnosis) = (&entry.objects[label], traced.map(|traced| traced.trace.diagnoses[label]));
    let name = overlays::class_name(&inspection.app.dataset().classes, object.class);
    title_ui(ui, inspection, format!("Label {name}"), diagnosis.map(|diagnosis| diagnosis.name()));
    if let Some((traced, diagnosis)) = traced.zip(diagnosis) {
        let mut text = explanation(inspection, traced, diagnosis);
        if let Diagnosis::LowScore(attempt) = diagnosis
            && let Some(rival) = traced.trace.outcome.fates[attempt.candidate].rival
        {
            text += &format!(" Besides, {}.", defeat(inspection, traced, attempt.candidate, rival));
        }
        ui.label(text);
        super::remedy::ui(ui, inspection, traced, label, diagnosis);
    }
    ui.horizontal_wrapped(|ui| {
        if let Some((traced, attempt)) = traced.zip(diagnosis.and_then(|diagnosis| diagnosis.attempt())) {
            if let Some(rival) = traced.trace.outcome.fates[attempt.candidate].rival {
                link_ui(ui, inspection, "The suppressor", Subject::of(traced.candidate(rival.candidate)));
            }
            link_ui(ui, inspection, "The candidate", Subject::of(traced.candidate(attempt.candidate)));
        }
        if !IS_BROWSER {
            inspection.app.on_click(ui.link("Edit the label"), Command::SelectObject(image, label));
        }
    });
    if let Some((grids, bounds)) = grids.zip(object.bounds()) {
        anchors_ui(ui, grids, label, &bounds);
    }
}

fn explanation(inspection: &Inspection, traced: &TracedImage, diagnosis: Diagnosis) -> String {
    let (settings, measure) = (&inspection.settings, inspection.settings.rules.protocol.overlap_name());
    let fit = |Attempt { candidate, overlap }| {
        let candidate = traced.candidate(candidate);
        let overlap = apart_from(overlap, settings.rules.iou);
        format!("{} {} fits it with {measure} {overlap}", traced.name(candidate.class), score_text(candidate.score))
    };
    match diagnosis {
        Diagnosis::Found(attempt) => format!("The prediction {}.", fit(attempt)),
        Diagnosis::Ignored => {
            "A crowd, a difficult object, one outside the slice, or one that this protocol cannot measure: it counts neither way.".into()
        }
        Diagnosis::Suppressed(attempt, rival) => {
            format!("The candidate {}, but {}.", fit(attempt), defeat(inspection, traced, attempt.candidate, rival))
        }
        Diagnosis::WorseBox(attempt, rival) => format!(
            "The candidate {}, but {} outscored and suppressed it. That is a worse box of this same object, so the \
             scores are at fault and not NMS.",
            fit(attempt),
            traced.caption(rival.candidate)
        ),
        Diagnosis::OverLimit(attempt) => {
            format!("The candidate {}, but the image already had as many detections as are allowed.", fit(attempt))
        }
        Diagnosis::Claimed(attempt) => {
            format!("The candidate {}, but it fits another label better, and can find only one.", fit(attempt))
        }
        Diagnosis::WrongClass(attempt) => format!("The prediction {}, but is of another class.", fit(attempt)),
        Diagnosis::LowScore(attempt) => {
            let confidence = settings.confidence_of(Some(traced.candidate(attempt.candidate).class));
            format!("The candidate {}, but scores under the confidence of {confidence:.2}.", fit(attempt))
        }
        Diagnosis::PoorOverlap(attempt) => {
            format!("The candidate {} only; a match needs {:.2}.", fit(attempt), settings.rules.iou)
        }
        Diagnosis::NoCandidate => "No box of this class comes near it, at any score.".into(),
    }
}

/// How a candidate lost to its rival, to follow "but".
fn defeat(inspection: &Inspection, traced: &TracedImage, candidate: usize, rival: Rival) -> String {
    let (nms, winner) = (&inspection.settings.nms, traced.caption(rival.candidate));
    if nms.method.is_soft() {
        let score = score_text(traced.trace.outcome.fates[candidate].score);
        format!("its overlap of {:.2} with {winner} lowered its score to {score}", rival.overlap)
    } else {
        let threshold = nms.threshold(traced.candidate(candidate).class);
        let (overlap, threshold) = (apart_from(rival.overlap, threshold), apart_from(threshold, rival.overlap));
        format!("{winner} suppressed it: they overlap by {overlap}, over the NMS threshold of {threshold}")
    }
}

/// The label's cell, and its IoU with every anchor, of which the highest owns it.
fn anchors_ui(ui: &mut Ui, grids: &ImageGrids, label: usize, bounds: &Rect) {
    let Some(owner) = grids.owners[label] else { return };
    ui.separator();
    widgets::hint(ui, format!("Its place: {}", grids.describe(owner, true)));
    if grids.owners.iter().filter(|other| **other == Some(owner)).count() > 1 {
        widgets::hint(ui, "Another object has it too, and a place holds only one.");
    }
    for (index, grid) in grids.grids.iter().enumerate().filter(|(_, grid)| !grid.anchors.is_empty()) {
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(format!("IoU with the {}×{} anchors", grid.columns, grid.rows)).size(12.0).weak());
            for (anchor, iou) in grids.anchor_ious(index, bounds).enumerate() {
                let text = RichText::new(format!("{iou:.2}")).size(12.0);
                let owns = (index, anchor) == (owner.grid.into(), owner.anchor.into());
                ui.label(if owns { text.font(theme::bold(12.0)).strong().underline() } else { text });
            }
        });
    }
}

fn candidate_ui(
    ui: &mut Ui,
    inspection: &Inspection,
    traced: &TracedImage,
    grids: Option<&ImageGrids>,
    candidate: usize,
) {
    title_ui(ui, inspection, traced.caption(candidate), Some(verdict_name(traced, candidate)));
    let (fate, detection) = (traced.trace.outcome.fates[candidate], traced.candidate(candidate));
    let overlap = |label: usize| inspection.settings.rules.overlap(&traced.entry.objects[label], detection);
    let nearest = (0..traced.entry.objects.len())
        .filter(|label| overlap(*label) > 0.0)
        .max_by(|a, b| overlap(*a).total_cmp(&overlap(*b)));
    let label = traced.trace.verdict(candidate).and_then(Verdict::label).or(nearest);
    let (measure, needed) = (inspection.settings.rules.protocol.overlap_name(), inspection.settings.rules.iou);
    let fit = label.map(|label| {
        let name = traced.name(traced.entry.objects[label].class);
        format!("a label of {name} with {measure} {}", apart_from(overlap(label), needed))
    });
    let is_other_class = label.is_some_and(|label| traced.entry.objects[label].class != detection.class);
    let mut sentences = Vec::new();
    if let Some(rival) = fate.rival {
        let defeat = defeat(inspection, traced, candidate, rival);
        sentences.push(format!("It scored {}, but {defeat}.", score_text(detection.score)));
    }
    sentences.push(match (traced.trace.verdict(candidate), fit) {
        _ if !traced.entry.is_scorable() => "The image has no labels to judge it by.".to_owned(),
        _ if detection.class >= traced.predictor.pairing().dataset_classes() => {
            "The dataset has no such class.".to_owned()
        }
        (Some(Verdict::Ignored), _) => {
            "It lies on a crowd or a difficult object, or outside the slice, and counts neither way.".to_owned()
        }
        (Some(Verdict::Found(_)), Some(fit)) => format!("It finds {fit}."),
        (Some(Verdict::Duplicate(_)), Some(fit)) => format!("It fits {fit}, which a better box had already found."),
        (Some(Verdict::Wrong), Some(fit)) if is_other_class => {
            format!("It comes nearest to {fit}, which is another class.")
        }
        (Some(Verdict::Wrong), Some(fit)) => format!("It comes nearest to {fit}; a match needs {needed:.2}."),
        (_, Some(fit)) => format!("It comes nearest to {fit}."),
        (_, None) => "Nothing is labelled there.".to_owned(),
    });
    let victims = suppression::victims(traced, inspection.settings, |rival| rival == candidate).count();
    if victims > 0 {
        sentences.push(format!("It suppressed {}.", widgets::counted(victims, "box")));
    }
    ui.label(sentences.join(" "));
    ui.horizontal_wrapped(|ui| {
        if let Some(rival) = fate.rival {
            link_ui(ui, inspection, "The suppressor", Subject::of(traced.candidate(rival.candidate)));
        }
        if let Some(label) = label {
            link_ui(ui, inspection, "The label", Subject::Label(label));
        }
    });
    if let Some((grids, origin)) = grids.zip(detection.origin).filter(|(grids, origin)| grids.holds(origin)) {
        widgets::hint(ui, format!("It comes from: {}", grids.describe(origin, true)));
    }
}

fn link_ui(ui: &mut Ui, inspection: &Inspection, text: &str, subject: Subject) {
    if ui.link(text).clicked() {
        inspection.select(Some(subject));
    }
    ui.add_space(6.0);
}
