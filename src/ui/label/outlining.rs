//! What goes with the outline tool: its corner of the side panel, and outlines for boxes that are there already.

use std::collections::BTreeSet;

use egui::{Context, Key, Modifiers, Ui};

use super::actions::Action;
use super::tools::OUTLINE_TOOL;
use super::{Dialog, LabelTab, View};
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::editing::shapes;
use crate::dataset::{Dataset, Edit, ImageIndex, Object};
use crate::outline::{Form, zoomed_region};
use crate::ui::widgets::{self, counted};
use crate::ui::{ActionId, AppContext, Menu, Tab};
use crate::workspace::outlining::Focus;
use crate::workspace::{Derived, Level, Pool, Same, WorkspaceCommand};

const FORMS: [(Form, &str); 3] = [(Form::Polygon, "Polygon"), (Form::OrientedBox, "Oriented"), (Form::Box, "Box")];

pub fn actions(_: &LabelTab, app: &AppContext) -> Vec<Action> {
    let all = Action::new("Outline all boxes…", |tab, _| tab.open(OutlineBoxes::new(tab, None)));
    let is_enabled = app.workspace.sam().is_offered() && !app.listed.is_empty();
    vec![all.icon(OUTLINE_TOOL.icon).enabled(is_enabled).menu(Menu::Model)]
}

/// It asks first only if that takes a download.
pub fn for_selection(tab: &LabelTab, app: &AppContext) -> Action {
    let outline = |tab: &mut LabelTab, app: &AppContext| {
        let mut objects = match tab.view {
            View::Image => tab.editor.addresses(tab.editor.selection.objects()),
            _ => tab.selection(app),
        };
        objects.retain(|&(image, at)| app.dataset().images[image].objects.get(at).is_some_and(|it| it.rect.is_some()));
        if app.workspace.sam().megabytes() > 0 && !app.workspace.sam().is_on() {
            return tab.open(OutlineBoxes::new(tab, Some(objects)));
        }
        app.send(WorkspaceCommand::OutlineBoxes(objects, tab.editor.preferences.outline_form));
    };
    let has_boxes = match tab.view {
        View::Image => tab.editor.selected().any(|object| object.rect.is_some()),
        view => view == View::Gallery && tab.gallery.grid.has_selection(),
    };
    Action::of(ActionId::FindOutline, outline)
        .shortcut(Modifiers::SHIFT, Key::I)
        .enabled(has_boxes && app.workspace.sam().is_offered())
}

impl LabelTab {
    pub(super) fn is_outlining(&self) -> bool {
        self.view == View::Image && self.editor.tool.name == OUTLINE_TOOL.name
    }

    /// Has SAM look at what the user is looking at, for as long as they have the tool.
    pub(super) fn tell_focus(&self, app: &AppContext) {
        let (sam, old) = (app.workspace.sam(), app.workspace.outlining().focus());
        let focus = app.workspace.current().filter(|_| app.tab == Tab::Label && self.is_outlining()).map(|image| {
            let held = old.filter(|old| old.image == image).and_then(|old| old.region);
            Focus {
                image,
                region: self.editor.size.and_then(|size| zoomed_region(&self.visible, held, size)),
                next: app.listed.iter().copied().skip_while(|&listed| listed != image).nth(1),
            }
        });
        if focus != old {
            app.send(WorkspaceCommand::SetFocus(focus));
        }
        // Only a download needs asking for.
        if focus.is_some() && sam.is_offered() && sam.megabytes() == 0 && !sam.is_on() && sam.failure().is_none() {
            app.send(WorkspaceCommand::UseSam);
        }
    }

    pub(super) fn outlining_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let sam = app.workspace.sam();
        widgets::section(ui, "Outlines", |ui| {
            if let Some(error) = sam.failure() {
                widgets::notice(ui, Level::Warning, "The model is not to be had. L draws polygons by hand.");
                widgets::hint(ui, error.to_string());
                app.on_click(ui.button("Try again"), WorkspaceCommand::UseSam);
            } else if !sam.is_on() && sam.megabytes() > 0 {
                ui.label("One click outlines an object.");
                widgets::hint(ui, download_text(app));
                app.on_click(widgets::primary_button(ui, "Download SAM"), WorkspaceCommand::UseSam);
            } else {
                widgets::segmented(ui, &mut self.editor.preferences.outline_form, &FORMS);
                match app.workspace.outlining().failure() {
                    Some(error) => widgets::notice(ui, Level::Warning, error.to_string()),
                    None if sam.megabytes() > 0 => drop(widgets::hint(ui, "Downloading. L draws polygons by hand.")),
                    None => {
                        drop(widgets::hint(ui, "Shift+click adds a part, or takes one away. Zoom in on small objects."))
                    }
                }
            }
        });
    }
}

fn download_text(app: &AppContext) -> String {
    let megabytes = app.workspace.sam().megabytes();
    format!("That takes the model SAM 2.1: {megabytes} MB, once, from Hugging Face. Your images stay here.")
}

/// The dialog that outlines some objects, or else the plain boxes of all listed images.
struct OutlineBoxes {
    chosen: Option<BTreeSet<ObjectAddress>>,
    form: Form,
    /// For a revision of the dataset and the listed images.
    plan: Derived<(u64, Same<[ImageIndex]>), BTreeSet<ObjectAddress>>,
}

impl OutlineBoxes {
    fn new(tab: &LabelTab, chosen: Option<BTreeSet<ObjectAddress>>) -> Self {
        let form = Some(tab.editor.preferences.outline_form).filter(|form| *form != Form::Box).unwrap_or_default();
        Self { chosen, form, plan: Derived::default() }
    }

    /// Why the format could not hold the first object's outline.
    fn refusal(&self, app: &AppContext, &(image, position): &ObjectAddress) -> Option<String> {
        let shape = if self.form == Form::Polygon { shapes::make_polygons } else { shapes::make_oriented_box };
        let trial = Edit::objects("", app.dataset(), image, |objects| shape(&mut objects[position]));
        let refusal = app.workspace.files()?.saver.check(app.dataset(), &trial).err()?;
        refusal.needs_other_format.then_some(refusal.reason)
    }
}

impl Dialog for OutlineBoxes {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let key = (app.workspace.revision(), Same(app.listed.clone()));
        self.plan.follow(app.jobs(), Pool::Study, key.clone(), || {
            let (dataset, listed) = (app.dataset().clone(), app.listed.clone());
            move |_: &_| Ok(plain_boxes(&dataset, &listed))
        });
        widgets::dialog(ctx, "Outline boxes", 420.0, |ui| {
            widgets::segmented(
                ui,
                &mut self.form,
                &[(Form::Polygon, "Polygons"), (Form::OrientedBox, "Oriented boxes")],
            );
            let listed = self.plan.latest().filter(|_| self.plan.key() == Some(&key));
            let objects = self.chosen.as_ref().or(listed.map(|objects| &**objects));
            ui.strong(match objects {
                Some(objects) if self.chosen.is_some() => counted(objects.len(), "selected box"),
                Some(objects) => format!("{} on the listed images", counted(objects.len(), "plain box")),
                None => "Counting…".into(),
            });
            widgets::hint(
                ui,
                "It takes up to a second an image, and you can go on labelling. Stopping keeps what is done. \
                 A loose box shrinks to its outline. One undo takes it all back.",
            );
            if let Some(reason) = objects.and_then(BTreeSet::first).and_then(|first| self.refusal(app, first)) {
                widgets::notice(ui, Level::Warning, format!("{reason} You will be offered another format at the end."));
            }
            let must_download = app.workspace.sam().megabytes() > 0;
            if must_download {
                widgets::notice(ui, Level::Info, download_text(app));
            }
            let (deed, objects) =
                (if must_download { "Download and outline" } else { "Outline" }, objects.filter(|all| !all.is_empty()));
            if widgets::dialog_buttons(ui, deed, objects.is_some())
                && let Some(objects) = objects
            {
                app.send(WorkspaceCommand::OutlineBoxes(objects.clone(), self.form));
            }
        })
    }
}

fn plain_boxes(dataset: &Dataset, images: &[ImageIndex]) -> BTreeSet<ObjectAddress> {
    let is_plain = |object: &Object| object.rect.is_some() && object.shape.is_box() && !object.flags.crowd;
    let of_image = |&image: &ImageIndex| {
        let objects = &dataset.images[image].objects;
        (0..objects.len()).filter(move |&at| is_plain(&objects[at])).map(move |at| (image, at))
    };
    images.iter().flat_map(of_image).collect()
}
