//! The dialog that accepts proposals on every listed image.

use std::sync::Arc;

use egui::Context;

use super::Dialog;
use crate::dataset::Edit;
use crate::detect::model::Detector;
use crate::ui::AppContext;
use crate::ui::widgets::{self, counted};
use crate::workspace::analysis::Predictor;
use crate::workspace::proposals::Outlook;
use crate::workspace::{Derived, Level, Pool, WorkspaceCommand};

/// The dataset's and the model's revisions, the score, and whether labelled images are included.
type PlanKey = (u64, u64, f64, bool);

pub struct AcceptAbove {
    score: f64,
    on_labelled: bool,
    /// The model that was last asked to look through the images. Training may replace it while the dialog is open.
    asked: Option<Arc<Detector>>,
    plan: Derived<PlanKey, Option<(Edit, usize)>>,
}

impl Default for AcceptAbove {
    fn default() -> Self {
        Self { score: 0.8, on_labelled: false, asked: None, plan: Derived::default() }
    }
}

impl Dialog for AcceptAbove {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let workspace = app.workspace;
        let detector = workspace.analysis().detector();
        if detector.map(Arc::as_ptr) != self.asked.as_ref().map(Arc::as_ptr) {
            self.asked = detector.cloned();
            app.send(WorkspaceCommand::Resume);
        }
        widgets::dialog(ctx, "Accept proposals across the dataset", 420.0, |ui| {
            widgets::slider(ui, "From a score of", &mut self.score, 0.05..=0.99);
            ui.checkbox(&mut self.on_labelled, "Also add to images that are labelled but not reviewed");
            let key @ (.., score, on_labelled) =
                (workspace.revision(), workspace.analysis().revision(), self.score, self.on_labelled);
            self.plan.follow(workspace.jobs(), Pool::Study, key, || {
                let outlook = Outlook::of(workspace, &app.listed);
                move |_: &_| Ok(outlook.map(|outlook| outlook.accept(score, on_labelled)))
            });
            let plan = self.plan.latest().and_then(|plan| Option::as_ref(plan));
            let (images, count) = plan.map_or((0, 0), |(edit, count)| (edit.changes.len(), *count));
            ui.strong(format!("{} on {}", counted(count, "proposal"), counted(images, "image")));
            widgets::hint(
                ui,
                "These images will count as labelled, even where the model has missed something. One undo takes it all back.",
            );
            let is_detecting = workspace.analysis().main.predictor().is_some_and(Predictor::is_detecting);
            if is_detecting {
                widgets::notice(ui, Level::Info, "The model is still looking through the images.");
            }
            // The model may have moved on since, but the labels and the settings must be those on show.
            let is_current =
                self.plan.key().is_some_and(|made| (made.0, made.2, made.3) == (key.0, score, on_labelled));
            if widgets::dialog_buttons(ui, "Accept", is_current && count > 0)
                && let Some((edit, _)) = plan
            {
                app.edit(edit.clone());
            }
        })
    }
}
