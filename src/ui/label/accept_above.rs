//! The dialog that accepts proposals on every listed image.

use egui::Context;

use super::Dialog;
use crate::dataset::Edit;
use crate::ui::AppContext;
use crate::ui::widgets::{self, counted};
use crate::workspace::proposals::Outlook;
use crate::workspace::{Derived, Level, Pool};

/// The revisions of the dataset and of what has been found, the score, and whether labelled images are included.
type PlanKey = (u64, (u64, u64), f64, bool);

pub struct AcceptAbove {
    score: f64,
    on_labelled: bool,
    plan: Derived<PlanKey, (Edit, usize)>,
}

impl Default for AcceptAbove {
    fn default() -> Self {
        Self { score: 0.8, on_labelled: false, plan: Derived::default() }
    }
}

impl Dialog for AcceptAbove {
    fn searches(&self) -> Option<bool> {
        Some(self.on_labelled)
    }

    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let workspace = app.workspace;
        widgets::dialog(ctx, "Accept proposals across the dataset", 420.0, |ui| {
            widgets::slider(ui, "From a score of", &mut self.score, 0.05..=0.99);
            ui.checkbox(&mut self.on_labelled, "Also add to images that are labelled but not reviewed");
            let key @ (.., score, on_labelled) =
                (workspace.revision(), Outlook::revision(workspace), self.score, self.on_labelled);
            self.plan.follow(workspace.jobs(), Pool::Study, key, || {
                let outlook = Outlook::of(workspace, &app.listed);
                move |_: &_| Ok(outlook.accept(score, on_labelled))
            });
            let plan = self.plan.latest().map(|plan| &**plan);
            let (images, count) = plan.map_or((0, 0), |(edit, count)| (edit.changes.len(), *count));
            ui.strong(format!("{} on {}", counted(count, "proposal"), counted(images, "image")));
            widgets::hint(
                ui,
                "These images will count as labelled, even where the model has missed something. One undo takes it all back.",
            );
            if Outlook::is_growing(workspace) {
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
