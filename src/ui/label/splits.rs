//! The dialog that assigns images to train, val and test.

use std::sync::Arc;

use egui::{Context, Label, RichText, ScrollArea, Ui};

use super::Dialog;
use crate::dataset::editing::images::{self, SPLITS};
use crate::dataset::editing::splits::{BySplit, Deal};
use crate::dataset::problems::LookAlikes;
use crate::dataset::{ImageIndex, clips};
use crate::ui::widgets::{self, count, counted};
use crate::ui::{AppContext, theme};
use crate::workspace::{Derived, Level, Pool, Same, WorkspaceCommand};

const ROW_HEIGHT: f32 = 20.0;

pub struct SplitDialog {
    /// One split for all, instead of dealing.
    only: Option<&'static str>,
    /// For val and test.
    percents: [usize; 2],
    keeps_assigned: bool,
    keeps_together: bool,
    deal: Derived<DealKey, Deal>,
}

/// The dataset's revision, the percentages, whether assigned images stay, and what is kept together.
type DealKey = (u64, [usize; 2], bool, Option<Same<LookAlikes>>);

impl Default for SplitDialog {
    fn default() -> Self {
        Self { only: None, percents: [20, 10], keeps_assigned: true, keeps_together: true, deal: Derived::default() }
    }
}

impl Dialog for SplitDialog {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let dataset = app.dataset();
        widgets::dialog(ctx, "Assign splits", 420.0, |ui| {
            let listed = counted(app.listed.len(), "image");
            widgets::hint(ui, format!("This is for the {listed} in the list. Filter the list to assign only some."));
            let [train, val, test] = SPLITS.map(Some);
            let choices = [(None, "Deal out"), (train, "All to train"), (val, "All to val"), (test, "All to test")];
            widgets::segmented(ui, &mut self.only, &choices);
            if self.only.is_none() {
                widgets::slider(ui, "val, in %", &mut self.percents[0], 0..=50);
                widgets::slider(ui, "test, in %", &mut self.percents[1], 0..=50);
                ui.checkbox(&mut self.keeps_together, "Keep near-duplicates and the frames of a clip together");
            }
            ui.checkbox(&mut self.keeps_assigned, "Leave images that have a split where they are");
            let is_free = |image: &ImageIndex| {
                !dataset.images[*image].excluded && (!self.keeps_assigned || dataset.images[*image].split.is_none())
            };
            let free: Vec<_> = app.listed.iter().copied().filter(is_free).collect();
            if let Some(split) = self.only {
                ui.strong(format!("{} to {split}", counted(free.len(), "image")));
                if widgets::dialog_buttons(ui, "Assign", !free.is_empty()) {
                    app.edit(images::set_split(dataset, &free, split));
                }
                return;
            }
            let deal = self.deal_ui(ui, app, free).filter(|deal| !deal.places.is_empty());
            if widgets::dialog_buttons(ui, "Assign", deal.is_some())
                && let Some(deal) = deal
            {
                app.edit(deal.edit(dataset));
            }
        })
    }
}

impl SplitDialog {
    /// Shows the outcome, and returns it once it is that of the present choices.
    fn deal_ui(&mut self, ui: &mut Ui, app: &AppContext, free: Vec<ImageIndex>) -> Option<Arc<Deal>> {
        let checks = app.workspace.checks();
        let look_alikes = checks.look_alikes().filter(|_| self.keeps_together).cloned();
        if self.keeps_together && look_alikes.is_none() {
            if !checks.includes_look_alikes() {
                app.send(WorkspaceCommand::FindLookAlikes);
            }
            widgets::hint(ui, "Looking for near-duplicates…");
            widgets::meter(
                ui,
                ui.available_width(),
                checks.comparing_progress().unwrap_or(0.0) as f32,
                theme::colors(ui).accent,
            );
            ui.request_repaint_after_secs(0.2);
            return None;
        }
        let (percents, key) = (
            self.percents,
            (app.workspace.revision(), self.percents, self.keeps_assigned, look_alikes.clone().map(Same)),
        );
        self.deal.follow(app.jobs(), Pool::Interactive, key.clone(), || {
            let dataset = app.dataset().clone();
            move |_: &_| {
                let mut ties = look_alikes.as_ref().map(|found| found.scenes.clone()).unwrap_or_default();
                for clip in look_alikes.iter().flat_map(|_| clips(&dataset)) {
                    ties.extend(clip.frames.array_windows().map(|[first, next]| [first.image, next.image]));
                }
                Ok(Deal::new(&dataset, &free, percents, &ties))
            }
        });
        let deal = self.deal.latest()?.clone();
        table_ui(
            ui,
            app,
            &deal,
            [100 - percents[0] - percents[1], percents[0], percents[1]].map(|percent| percent > 0),
        );
        (self.deal.key() == Some(&key)).then_some(deal)
    }
}

/// The images of each class by split, with the classes that a wanted split lacks first.
fn table_ui(ui: &mut Ui, app: &AppContext, deal: &Deal, is_wanted: [bool; 3]) {
    let has_gap = |counts: &BySplit| counts.iter().zip(is_wanted).any(|(&count, is_wanted)| is_wanted && count == 0);
    let names = app.dataset().classes.iter().map(|class| class.name.as_str());
    let mut rows: Vec<_> = names.zip(deal.by_class.iter().copied()).filter(|(_, counts)| *counts != [0; 3]).collect();
    rows.sort_by_key(|(_, counts)| !has_gap(counts));
    let warning = theme::colors(ui).warning;
    let cells = |counts: BySplit| {
        std::array::from_fn(|split| match counts[split] {
            0 if is_wanted[split] => RichText::new("none").color(warning),
            number => RichText::new(count(number)),
        })
    };
    ui.add_space(6.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        row_ui(ui, RichText::new("Images").weak(), SPLITS.map(|split| RichText::new(split).weak()));
        row_ui(ui, RichText::new("All").strong(), cells(deal.totals).map(RichText::strong));
        ScrollArea::vertical().max_height(8.5 * ROW_HEIGHT).show_rows(ui, ROW_HEIGHT, rows.len(), |ui, shown| {
            for &(name, counts) in &rows[shown] {
                row_ui(ui, name.into(), cells(counts));
            }
        });
    });
    let gaps = rows.iter().filter(|(_, counts)| has_gap(counts)).count();
    if gaps > 0 {
        let advice = "Classes that cannot be in every split, for want of images that may go apart";
        widgets::notice(ui, Level::Warning, format!("{advice}: {}", count(gaps)));
    }
}

fn row_ui(ui: &mut Ui, name: RichText, cells: [RichText; 3]) {
    let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui(size, |ui| {
        ui.spacing_mut().interact_size.y = ROW_HEIGHT;
        widgets::name_with(ui, name, |ui| {
            for cell in cells.into_iter().rev() {
                ui.add_sized([64.0, ROW_HEIGHT], Label::new(cell));
            }
        });
    });
}
