//! The NMS view: its settings, a stepper, a comparison with pinned settings, and its mistakes over the dataset.

use egui::{ComboBox, DragValue, Ui};

use super::inspection::TracedImage;
use super::overlays::suppression::{contenders, only_in, victims};
use super::{Inspection, boxes};
use crate::detect::nms::{Method, NmsSettings};
use crate::report::fraction_text;
use crate::ui::{Icon, theme, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::analysis::{Gallery, Query, Subject};

const SECONDS_PER_STEP: f64 = 0.9;
const UPPER_HEIGHT: f32 = 204.0;

/// Which candidates the canvas shows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    Before,
    #[default]
    Ghosts,
    After,
}

#[derive(Default)]
pub struct SuppressionView {
    pub stage: Stage,
    /// How far the stepper has come, while it is in use.
    pub step: Option<usize>,
    /// While it plays, the time of its next step.
    next_step_at: Option<f64>,
    lists_duplicates: bool,
}

impl SuppressionView {
    pub fn stop(&mut self) {
        (self.step, self.next_step_at) = (None, None);
    }

    pub fn ui(&mut self, ui: &mut Ui, inspection: &Inspection) {
        // An explanation takes the place of the controls, and the list stays where it is, to be clicked through.
        ui.scope(|ui| {
            ui.set_min_height(UPPER_HEIGHT);
            if inspection.subject().is_some() {
                boxes::subject_ui(ui, inspection, None)
            } else {
                self.controls_ui(ui, inspection)
            }
        });
        ui.separator();
        self.mistakes_ui(ui, inspection);
    }

    fn controls_ui(&mut self, ui: &mut Ui, inspection: &Inspection) {
        inspection.adjust_nms(|nms| settings_ui(ui, nms));
        let stages = [(Stage::Before, "Before"), (Stage::Ghosts, "Ghosts"), (Stage::After, "After")];
        if widgets::property(ui, "Show", |ui| widgets::segmented(ui, &mut self.stage, &stages)) {
            self.stop();
        }
        if let Some(traced) = inspection.traced() {
            self.stepper_ui(ui, inspection, &traced);
        }
        comparison_ui(ui, inspection);
    }

    fn stepper_ui(&mut self, ui: &mut Ui, inspection: &Inspection, traced: &TracedImage) {
        let (last, now) = (2 * traced.shown.len() + 1, ui.input(|input| input.time));
        let mut step = self.step.map(|step| step.min(last));
        widgets::property(ui, "Step through", |ui| {
            if widgets::icon_button(ui, Icon::StepBack, "Previous step").clicked() {
                (step, self.next_step_at) = (Some(step.unwrap_or(last).saturating_sub(1)), None);
            }
            let (icon, name) =
                if self.next_step_at.is_some() { (Icon::Pause, "Pause") } else { (Icon::Play, "Play NMS") };
            if widgets::icon_button(ui, icon, name).clicked() {
                self.next_step_at = self.next_step_at.is_none().then_some(now + SECONDS_PER_STEP);
                step = Some(step.filter(|step| *step < last).unwrap_or(0));
            }
            if widgets::icon_button(ui, Icon::StepForward, "Next step").clicked() {
                (step, self.next_step_at) = (Some(step.map_or(0, |step| last.min(step + 1))), None);
            }
            if let Some(at) = step {
                if widgets::icon_button(ui, Icon::Square, "Stop stepping").clicked() {
                    step = None;
                }
                ui.weak(format!("{at} of {last}"));
            }
        });
        if self.next_step_at.is_some_and(|at| at <= now) {
            (step, self.next_step_at) = (step.map(|step| last.min(step + 1)), Some(now + SECONDS_PER_STEP));
        }
        self.next_step_at = self.next_step_at.filter(|_| step.is_some_and(|step| step < last));
        if let Some(at) = self.next_step_at {
            ui.request_repaint_after_secs((at - now) as f32);
        }
        self.step = step;
        if let Some(step) = step {
            widgets::card(ui, |ui| {
                ui.set_min_height(32.0);
                ui.label(narration(inspection, traced, step));
            });
        }
    }

    fn mistakes_ui(&mut self, ui: &mut Ui, inspection: &Inspection) {
        let Some(results) = inspection.results() else {
            return drop(widgets::hint(ui, "With labels, NMS's mistakes across the dataset are listed here."));
        };
        let [lost, duplicates] = [Query::LostToNms, Query::Duplicates].map(|query| inspection.gallery(query, results));
        let total = |gallery: &Option<&Gallery>| gallery.map_or("…".into(), |all| widgets::count(all.total));
        let names = [format!("Lost objects {}", total(&lost)), format!("Duplicates {}", total(&duplicates))];
        widgets::segmented(ui, &mut self.lists_duplicates, &[(false, &names[0]), (true, &names[1])]);
        let (gallery, if_none) = match self.lists_duplicates {
            true => (duplicates, "No object has two boxes at these thresholds."),
            false => (lost, "NMS removes no true object at these thresholds."),
        };
        if inspection
            .attention
            .class
            .is_some_and(|class| widgets::removable(ui, &format!("Only {}", results.pairing.names()[class])))
        {
            inspection.app.send(WorkspaceCommand::FocusOn(None));
        }
        let Some(gallery) = gallery else { return };
        if gallery.total == 0 {
            widgets::hint(ui, if_none);
        }
        widgets::list(ui, &gallery.exhibits, |ui, exhibit| {
            let Some(((label, class, _), detection)) = exhibit.label.zip(exhibit.detection.as_ref()) else { return };
            let subject = if self.lists_duplicates { Subject::of(detection) } else { Subject::Label(label) };
            let file = results.dataset.images[exhibit.image].path.file_name().unwrap_or_default().display();
            let name = format!("{} in {file}", results.pairing.names()[class]);
            let content = |ui: &mut Ui| widgets::name_with(ui, &name, |ui| drop(ui.weak(&exhibit.remark)));
            let is_selected = inspection.attention.subject == Some((exhibit.image, subject));
            if widgets::list_row(ui, &name, theme::ROW_HEIGHT, is_selected, content).clicked() {
                inspection.explain(exhibit, Some(subject));
            }
        });
    }
}

fn settings_ui(ui: &mut Ui, nms: &mut NmsSettings) {
    widgets::property(ui, "Method", |ui| {
        ComboBox::from_id_salt("method").selected_text(nms.method.name()).show_ui(ui, |ui| {
            for method in Method::ALL {
                let help = clap::ValueEnum::to_possible_value(&method)
                    .and_then(|value| value.get_help().map(ToString::to_string));
                ui.selectable_value(&mut nms.method, method, method.name()).on_hover_text(help.unwrap_or_default());
            }
        });
        ui.add_enabled(nms.method != Method::Off, egui::Checkbox::new(&mut nms.agnostic, "Agnostic"))
            .on_hover_text("Boxes of different classes suppress each other too");
    });
    widgets::property(ui, "Keep at most", |ui| {
        ui.add_enabled(nms.method != Method::Off, DragValue::new(&mut nms.max_detections).range(1..=30_000));
        ui.weak("per image");
    });
}

fn narration(inspection: &Inspection, traced: &TracedImage, step: usize) -> String {
    let (confidence, nms) = (inspection.settings, &inspection.settings.nms);
    let (shown, all) = (&traced.shown, widgets::counted(contenders(traced, confidence).count(), "candidate"));
    let Some(&kept) = step.checked_sub(1).and_then(|step| shown.get(step / 2)) else {
        return if step == 0 {
            format!("Start with the {all} that reach the {}.", confidence.describe_confidence())
        } else {
            format!("Done: {} of {all} are kept.", shown.len())
        };
    };
    let (victims, threshold) =
        (victims(traced, confidence, |rival| rival == kept).count(), nms.threshold(traced.candidate(kept).class));
    match (step % 2, victims) {
        (1, _) => format!("Keep {}, the highest score that is left.", traced.caption(kept)),
        (_, 0) => "No box that is left overlaps it too much.".to_owned(),
        _ if nms.method.is_soft() => {
            format!("Lower the scores of {} for overlapping it.", widgets::counted(victims, "box"))
        }
        _ => format!("Drop {} for overlapping it by more than {threshold:.2}.", widgets::counted(victims, "box")),
    }
}

fn comparison_ui(ui: &mut Ui, inspection: &Inspection) {
    let pinned = inspection.analysis.pinned();
    widgets::property(ui, "Compare", |ui| {
        let button = ui.button(widgets::icon_text(Icon::Pin, pinned.map_or("Pin these settings", |_| "Unpin")));
        if button.on_hover_text("Change the NMS settings afterwards, and the boxes that differ are marked").clicked() {
            let nms = pinned.is_none().then(|| inspection.settings.nms.clone());
            inspection.app.send(WorkspaceCommand::PinNms(nms));
        }
        if let Some(pinned) = pinned.filter(|_| ui.button("Swap").clicked()) {
            inspection.app.send(WorkspaceCommand::PinNms(Some(inspection.settings.nms.clone())));
            inspection.app.send(WorkspaceCommand::SetNms(pinned.clone()));
        }
    });
    let (Some(pinned), Some(now), Some(then)) = (pinned, inspection.traced(), inspection.pinned.clone()) else {
        return;
    };
    let sides = [
        ("Pinned", pinned, inspection.analysis.pinned_results(), only_in(&then, &now)),
        ("Now", &inspection.settings.nms, inspection.results(), only_in(&now, &then)),
    ];
    let measure = inspection.settings.rules.ap_name(true);
    for (name, nms, results, only) in sides {
        let map = fraction_text(results.and_then(|results| results.board.mean_average_precision()));
        let own = widgets::counted(only.len(), "box");
        widgets::hint(ui, format!("{name}: {} · {measure} {map} · {own} of its own", nms.describe()));
    }
    let results = inspection.results().filter(|_| inspection.analysis.compared.predictor().is_none());
    if let Some(comparison) = results.and_then(|results| inspection.comparison(ui, results)) {
        widgets::hint(ui, comparison.describe(None, "Pinned"));
    }
}
