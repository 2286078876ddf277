//! A page of one class's best proposals from all unlabelled images, to accept or reject many at a time.

use egui::{Button, Ui, Vec2};

use super::crop_grid::{CAPTION, Crop, CropGrid};
use crate::dataset::editing::images;
use crate::dataset::{ClassIndex, ImageIndex};
use crate::ui::widgets::{self, counted};
use crate::ui::{ActionId, AppContext, Command, Icon, theme};
use crate::workspace::proposals::{Match, Outlook};
use crate::workspace::{Derived, Pool, Same, WorkspaceCommand};

const TILE: Vec2 = Vec2::new(132.0, 120.0 + CAPTION.y);

/// The listed images, the class, and how many tiles fit.
type Subject = (Same<[ImageIndex]>, ClassIndex, usize);

#[derive(Default)]
pub struct Matches {
    /// For a subject, and the revisions of the dataset and of what has been found.
    best: Derived<(Subject, u64, (u64, u64)), Vec<Match>>,
    /// It follows `best` until the user selects something. From then on it only loses what they have dealt with.
    page: Vec<Match>,
    subject: Option<Subject>,
    /// The dataset's revision when the user last touched the page.
    held_at: Option<u64>,
    pub grid: CropGrid,
}

impl Matches {
    pub fn select_all(&mut self) {
        self.grid.selected = (0..self.page.len()).collect();
    }

    pub fn accept(&mut self, app: &AppContext) {
        app.send(WorkspaceCommand::AcceptMatches(self.take_selected(app)));
    }

    pub fn reject(&mut self, app: &AppContext) {
        app.send(WorkspaceCommand::RejectMatches(self.take_selected(app)));
    }

    fn take_selected(&mut self, app: &AppContext) -> Vec<Match> {
        let (selected, mut tiles) = (std::mem::take(&mut self.grid).selected, 0..);
        // The step that follows is the one change that leaves the rest of the page as it is.
        self.held_at = Some(app.workspace.revision() + 1);
        self.page.extract_if(.., |_| tiles.next().is_some_and(|tile| selected.contains(&tile))).collect()
    }

    pub fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        if self.grid.has_selection() {
            let accept = widgets::primary_button(ui, format!("Accept {}  ↵", self.grid.selected.len()));
            app.on_click(accept.accessible_name(ActionId::AcceptAll.label()), ActionId::AcceptAll);
            let reject = ui.add(Button::new("Reject").shortcut_text("X"));
            app.on_click(reject.accessible_name(ActionId::RejectAll.label()), ActionId::RejectAll);
        }
        widgets::from_right(ui, |ui| {
            if self.grid.selected.len() < self.page.len() && ui.button("Select all").on_hover_text("Ctrl+A").clicked() {
                self.select_all();
            }
            if self.held_at.is_some()
                && widgets::icon_button(ui, Icon::RefreshCw, "Show the best matches now").clicked()
            {
                self.release();
            }
        });
    }

    fn release(&mut self) {
        (self.page, self.held_at) = (Vec::new(), None);
        self.grid.deselect();
    }

    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, class: Option<ClassIndex>) {
        let empty_ui =
            |ui: &mut Ui, title: &str, advice| widgets::empty_state(ui, Icon::ScanSearch, title, advice, |_| ());
        let Some(class) = class else {
            self.release();
            return empty_ui(ui, "Nothing to look for", "Draw one box, and the objects like it will be shown here.");
        };
        app.hint("Click to select · Ctrl+A for all · Enter accepts · X rejects · double-click opens the image");
        begun_ui(ui, app);
        // No more than fit, so that selecting all takes nothing unseen.
        let (room, gap) = (ui.available_size(), ui.spacing().item_spacing);
        let tiles = ((room + gap) / (TILE + gap)).floor().max(Vec2::ONE);
        self.follow(app, (Same(app.listed.clone()), class, (tiles.x * tiles.y) as usize));
        let name = &app.dataset().classes[class].name;
        if self.page.is_empty() && (self.best.making().is_some() || Outlook::is_growing(app.workspace)) {
            return widgets::waiting(ui, &format!("Looking for {name}"), "Matches are shown as they are found.");
        } else if self.page.is_empty() {
            let advice = "Nothing like it is left on the listed images that are unlabelled or unfinished. Pick another class on the right.";
            return empty_ui(ui, &format!("No matches for {name}"), advice);
        }
        widgets::tile_grid(ui, self.page.len(), TILE, |ui, tile, size| {
            let Match { image, ref proposal, .. } = self.page[tile];
            let crop = Crop {
                image,
                rect: proposal.rect,
                geometry: proposal.object.geometry(),
                class,
                score: Some(proposal.score),
            };
            if self.grid.tile_ui(ui, app, tile, crop, size).double_clicked() {
                self.grid.deselect();
                app.send(Command::Show(image));
            }
        });
    }

    fn follow(&mut self, app: &AppContext, subject: Subject) {
        let (workspace, revision) = (app.workspace, app.workspace.revision());
        let is_other = self.subject.as_ref().is_none_or(|old| old.1 != subject.1) || self.page.len() > subject.2;
        if is_other || self.held_at.is_some_and(|held_at| held_at < revision || self.page.is_empty()) {
            self.release();
        }
        self.subject = Some(subject.clone());
        if self.grid.has_selection() {
            self.held_at = Some(revision);
        }
        let (class, most) = (subject.1, subject.2);
        let key = (subject, revision, Outlook::revision(workspace));
        self.best.follow(app.jobs(), Pool::Study, key.clone(), || {
            let outlook = Outlook::of(workspace, &app.listed);
            move |_: &_| Ok(outlook.matches(class, most))
        });
        let is_current = self.best.key().is_some_and(|made| made.0 == key.0 && made.1 == revision);
        if let Some(best) = self.best.latest().filter(|_| is_current && self.held_at.is_none()) {
            self.page.clone_from(best);
        }
    }
}

/// Says what becomes of images that have been given labels unseen.
fn begun_ui(ui: &mut Ui, app: &AppContext) {
    let (count, all) = (app.workspace.summary().unfinished, &app.dataset().images);
    let unfinished = || Vec::from_iter((0..all.len()).filter(|&image| all[image].is_unfinished()));
    ui.horizontal(|ui| {
        // The page must not move when the buttons appear.
        ui.set_min_height(theme::ROW_HEIGHT);
        if count == 0 {
            widgets::hint(ui, "An image whose match you accept stays unfinished, since it may show more.");
            return;
        }
        ui.label(format!("{} to finish", counted(count, "image")))
            .on_hover_text("They are not trained on, scored or exported yet");
        if ui.button("Go through them").clicked()
            && let Some(&first) = unfinished().first()
        {
            app.send(Command::ListOnly("Left unfinished".into(), unfinished()));
            app.send(Command::Show(first));
        }
        if ui.button("Nothing is missing in them").clicked() {
            app.edit(images::finish(app.dataset(), &unfinished()));
        }
    });
}
