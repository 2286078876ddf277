//! The list of images on the left, and moving through it.

mod filters;
mod list;
mod menu;
mod standing;

pub(super) use menu::{image_menu_ui, removal};

use std::sync::Arc;

use egui::{Context, Key, Panel, Ui};

use super::{Action, ActionId, AppContext, Icon, Menu, Part, Tab, widgets};
use crate::dataset::query::{Filter, Status};
use crate::dataset::{Class, ImageIndex};
use crate::workspace::analysis::{Only, Scope};
use crate::workspace::{FindingsKey, Workspace, WorkspaceCommand};
use standing::Standing;

/// What the list depends on: the filter, the revision of the dataset, and that of its problems.
type Inputs = (Filter, u64, Option<FindingsKey>);

#[derive(Default)]
pub struct Browser {
    pub filter: Filter,
    /// Images that another tab has picked out, and why.
    picked: Option<(String, Arc<[ImageIndex]>)>,
    standing: Standing,
    /// The filters that scores can follow, which are those that do not go by scores.
    only: Only,
    pub(super) listed: Arc<[ImageIndex]>,
    listed_for: Option<Inputs>,
    /// The image that the list last scrolled to.
    followed: Option<ImageIndex>,
    scrolled: f32,
    /// The height that the list had then.
    height: f32,
}

impl Browser {
    pub(super) fn list_only(&mut self, title: String, images: Vec<ImageIndex>) {
        (self.filter, self.standing) = Default::default();
        self.picked = Some((title, images.into()));
        self.listed_for = None;
    }

    /// Lists the images that the command line wants scored. Gives the scope, within the split that is listed.
    pub(super) fn adopt(&mut self, scope: Scope) -> Scope {
        if let Some(Only { filter, picked }) = scope.only.clone() {
            self.filter = Filter { split: self.filter.split.take(), ..filter };
            (self.picked, self.listed_for) = (picked.map(|images| ("Named images".to_owned(), images)), None);
        }
        Scope { split: self.filter.split.clone(), ..scope }
    }

    /// Lists one split, and goes to it. `valid` also finds `val`.
    pub(super) fn list_split(&mut self, app: &AppContext, name: &str) {
        let mut splits = app.workspace.summary().images_by_split.keys();
        self.filter.split = splits.rfind(|split| name.to_lowercase().starts_with(&split.to_lowercase())).cloned();
        self.refresh(app.workspace);
        match self.listed.first() {
            _ if self.filter.split.is_none() => app.messages().warn(format!("The dataset has no split “{name}”.")),
            Some(&first) if self.row_of(app.workspace.current().unwrap_or(0)).is_err() => {
                app.send(WorkspaceCommand::GoTo(first))
            }
            _ => {}
        }
    }

    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        let dataset = workspace.dataset();
        self.filter.class.take_if(|class| dataset.classes.get(*class).is_none_or(Class::is_removed));
        let problems = workspace.checks().key().filter(|_| self.filter.status == Some(Status::HasProblems));
        let wanted = Some((self.filter.clone(), workspace.revision(), problems));
        if self.standing.follow(workspace.analysis()) || self.listed_for != wanted {
            let has_problems =
                |image| workspace.checks().findings().is_some_and(|findings| findings.images.contains(&image));
            let picked = self.picked.as_ref().map(|(_, images)| images.clone());
            let mut listed = match &picked {
                Some(images) => self.filter.apply(dataset, images.iter().copied(), has_problems),
                None => self.filter.apply(dataset, 0..dataset.images.len(), has_problems),
            };
            // No flag can ask for these, so the images themselves are named.
            self.only = match self.filter.status {
                Some(Status::HasProblems | Status::Unlabelled | Status::Unfinished | Status::Excluded) => {
                    Only { filter: Filter::default(), picked: Some(listed.as_slice().into()) }
                }
                _ => Only { filter: self.filter.clone(), picked },
            };
            self.standing.apply(&mut listed);
            self.listed = listed.into();
            self.listed_for = wanted;
        }
    }

    /// The row of an image, or else the row that it would come before.
    fn row_of(&self, image: ImageIndex) -> Result<usize, usize> {
        match self.picked.is_some() || self.standing.is_on() {
            true => self.listed.iter().position(|&listed| listed == image).ok_or(0),
            false => self.listed.binary_search(&image),
        }
    }

    /// The listed images before and after the current one.
    fn around(&self, workspace: &Workspace) -> (&[ImageIndex], &[ImageIndex]) {
        match self.row_of(workspace.current().unwrap_or(0)) {
            Ok(row) => (&self.listed[..row], &self.listed[row + 1..]),
            Err(row) => self.listed.split_at(row),
        }
    }

    /// The images worth decoding ahead, likeliest first.
    pub(super) fn upcoming(&self, workspace: &Workspace) -> Vec<ImageIndex> {
        let (before, after) = self.around(workspace);
        [after.first(), before.last(), after.get(1)].into_iter().flatten().copied().collect()
    }

    fn go_to_next_unlabelled(&self, app: &AppContext) {
        let (before, after) = self.around(app.workspace);
        match after.iter().chain(before).find(|&&image| app.dataset().images[image].awaits_labels()) {
            Some(&image) => app.send(WorkspaceCommand::GoTo(image)),
            None => app.messages().info("No other listed image is unlabelled."),
        }
    }

    pub(super) fn ui(&mut self, ui: &mut Ui, app: &AppContext, top_ui: impl FnOnce(&mut Ui)) {
        let frame = widgets::panel_frame().inner_margin(6);
        Panel::left("images").frame(frame).default_size(216.0).size_range(170.0..=480.0).show(ui, |ui| {
            top_ui(ui);
            self.filters_ui(ui, app);
            self.refresh(app.workspace);
            self.list_ui(ui, app);
        });
    }
}

impl Part for Browser {
    fn actions(&self, app: &AppContext) -> Vec<Action<Self>> {
        let (before, after) = self.around(app.workspace);
        let go = |image: Option<&ImageIndex>| {
            let image = image.copied();
            move |_: &mut Self, app: &AppContext| {
                if let Some(image) = image {
                    app.send(WorkspaceCommand::GoTo(image));
                }
            }
        };
        let [can_go_back, can_go_on, is_any] =
            [before, after, &self.listed].map(|images| !images.is_empty() && app.tab != Tab::Learn);
        [
            Action::of(ActionId::NextImage, go(after.first()))
                .icon(Icon::ChevronRight)
                .key(Key::D)
                .key(Key::PageDown)
                .enabled(can_go_on),
            Action::of(ActionId::PreviousImage, go(before.last()))
                .icon(Icon::ChevronLeft)
                .key(Key::A)
                .key(Key::PageUp)
                .enabled(can_go_back),
            Action::new("First image", go(before.first())).key(Key::Home).enabled(can_go_back),
            Action::new("Last image", go(after.last())).key(Key::End).enabled(can_go_on),
            Action::new("Next unlabelled image", |browser: &mut Self, app| browser.go_to_next_unlabelled(app))
                .icon(Icon::SkipForward)
                .key(Key::N)
                .only_on_desktop()
                .enabled(is_any),
        ]
        .map(|action| action.menu(Menu::Go))
        .into_iter()
        .chain(menu::actions(app))
        .collect()
    }

    fn update(&mut self, _ctx: &Context, app: &AppContext) {
        if self.filter.status == Some(Status::HasProblems) && !app.workspace.checks().includes_files() {
            app.send(WorkspaceCommand::CheckImageFiles);
        }
        if app.analysis().scope.only.as_ref().is_some_and(|only| *only != self.only) {
            app.send(WorkspaceCommand::ScoreOnly(Some(self.only.clone())));
        }
    }
}
