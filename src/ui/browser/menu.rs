//! What can be done to a whole image, from its row in the list or from one of its crops.

use egui::{Key, Modifiers, Ui};

use super::Browser;
use crate::dataset::editing::images::{self, SPLITS};
use crate::dataset::{Dataset, ImageIndex};
use crate::platform::IS_BROWSER;
use crate::ui::widgets::counted;
use crate::ui::{Action, ActionId, AppContext, Icon, Menu, Tab};
use crate::workspace::WorkspaceCommand;

/// The rows of a menu for one image.
pub fn image_menu_ui(ui: &mut Ui, app: &AppContext, image: ImageIndex) {
    let (dataset, entry) = (app.dataset(), &app.dataset().images[image]);
    let help = "It keeps its labels, but is not trained on, scored or exported";
    if ui.button(if entry.excluded { "Include the image" } else { "Exclude the image" }).on_hover_text(help).clicked() {
        app.edit(images::set_excluded(dataset, &[image], !entry.excluded));
    }
    if IS_BROWSER {
        return;
    }
    if ui.button("Remove the image").on_hover_text("With its labels. Its file moves to .lookonce/removed").clicked() {
        app.send(removal(dataset, image));
    }
    ui.menu_button("Move to split", |ui| {
        for split in SPLITS {
            if ui.selectable_label(entry.split.as_deref() == Some(split), split).clicked() {
                app.edit(images::set_split(dataset, &[image], split));
            }
        }
    });
    if ui.button("Copy its path").clicked() {
        ui.copy_text(dataset.image_path(image).display().to_string());
    }
}

/// Removes an image, and says so: it may not be the one on screen.
pub fn removal(dataset: &Dataset, image: ImageIndex) -> WorkspaceCommand {
    let entry = &dataset.images[image];
    let labels = if entry.objects.is_empty() {
        String::new()
    } else {
        format!(" and its {}", counted(entry.objects.len(), "label"))
    };
    let done =
        format!("Removed {}{labels}. Ctrl+Z brings it back.", entry.path.file_name().unwrap_or_default().display());
    WorkspaceCommand::AnnouncedEdit(images::remove(dataset, &[image]), done)
}

pub fn actions(app: &AppContext) -> impl Iterator<Item = Action<Browser>> + use<> {
    let current = app.workspace.current().filter(|_| app.tab != Tab::Learn);
    let is_excluded = app.workspace.current_entry().is_some_and(|entry| entry.excluded);
    let on_listed = |excluded: bool| {
        move |_: &mut Browser, app: &AppContext| {
            let edit = images::set_excluded(app.dataset(), &app.listed, excluded);
            let done = format!("{}d {}. Ctrl+Z takes it back.", edit.description, counted(app.listed.len(), "image"));
            app.send(WorkspaceCommand::AnnouncedEdit(edit, done));
        }
    };
    let exclude = move |_: &mut Browser, app: &AppContext| {
        app.edit(images::set_excluded(app.dataset(), current.as_slice(), !is_excluded))
    };
    let remove = move |_: &mut Browser, app: &AppContext| {
        if let Some(image) = current {
            app.send(removal(app.dataset(), image));
        }
    };
    let rows = [
        Action::of(ActionId::Exclude, exclude).shortcut(Modifiers::SHIFT, Key::E).checked(is_excluded),
        Action::of(ActionId::RemoveImage, remove)
            .icon(Icon::ImageMinus)
            .shortcut(Modifiers::COMMAND, Key::Delete)
            .drastic(),
        Action::new("Exclude the listed images", on_listed(true)).drastic().starts_group(),
        Action::new("Include the listed images", on_listed(false)),
    ];
    rows.into_iter().map(move |action| action.enabled(current.is_some()).submenu(Menu::Edit, "Images"))
}
