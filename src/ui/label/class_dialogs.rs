//! Adding, renaming, merging and deleting classes. Each dialog says what will change before it does.

use egui::text::CCursorRange;
use egui::{Context, Key, ScrollArea, TextEdit, Ui};

use super::Dialog;
use crate::dataset::editing::classes;
use crate::dataset::query::find_classes;
use crate::dataset::{Change, ClassIndex, Dataset};
use crate::ui::AppContext;
use crate::ui::theme::{self, ROW_HEIGHT};
use crate::ui::widgets::{self, counted};
use crate::workspace::Level;

const WIDTH: f32 = 380.0;

#[derive(Default)]
pub struct AddClasses {
    pub names: String,
}

impl Dialog for AddClasses {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        widgets::dialog(ctx, "Add classes", WIDTH, |ui| {
            widgets::hint(ui, "One name a line. You can paste a list.");
            ScrollArea::vertical().max_height(260.0).min_scrolled_height(260.0).show(ui, |ui| {
                focused(ui.add(TextEdit::multiline(&mut self.names).desired_rows(8).desired_width(f32::INFINITY)))
                    .accessible_name("Class names");
            });
            // A name may have a comma in it, so this is the user's choice.
            if self.names.contains(',') && ui.link("Split at the commas").clicked() {
                self.names = self.names.split(',').map(str::trim).collect::<Vec<_>>().join("\n");
            }
            let edit = classes::add(app.dataset(), self.names.lines());
            let [Change::Classes(table)] = &edit.changes[..] else { return };
            let added = table.len() - app.dataset().classes.len();
            let repeats = self.names.lines().filter(|line| !line.trim().is_empty()).count() - added;
            if repeats > 0 {
                widgets::hint(ui, format!("{} already taken will be left out.", counted(repeats, "name")));
            }
            let deed = if added == 0 { "Add".into() } else { format!("Add {}", counted(added, "class")) };
            if widgets::dialog_buttons(ui, &deed, added > 0) {
                app.edit(edit);
            }
        })
    }
}

/// Gives a dialog's field the keyboard unless another control has it.
fn focused(field: egui::Response) -> egui::Response {
    if field.ctx.memory(|memory| memory.focused().is_none()) && !field.lost_focus() {
        field.request_focus();
    }
    field
}

/// What a change to a class touches.
struct ClassUse {
    class: ClassIndex,
    name: String,
    images: usize,
    /// The images that have nothing else in them.
    emptied: usize,
}

impl ClassUse {
    fn of(dataset: &Dataset, class: ClassIndex) -> Self {
        let images: Vec<_> = classes::images_with(dataset, |other| other == class).collect();
        let emptied =
            images.iter().filter(|&&image| dataset.images[image].objects.iter().all(|object| object.class == class));
        Self { class, name: dataset.classes[class].name.clone(), images: images.len(), emptied: emptied.count() }
    }

    fn text(&self, app: &AppContext) -> String {
        let objects = counted(app.workspace.summary().objects_of(self.class), "object");
        format!("{objects} in {}", counted(self.images, "image"))
    }
}

pub struct RenameClass {
    usage: ClassUse,
    name: String,
    /// Whether the old name has been selected, so that typing replaces it.
    is_selected: bool,
}

impl RenameClass {
    pub fn new(dataset: &Dataset, class: ClassIndex) -> Self {
        Self { usage: ClassUse::of(dataset, class), name: dataset.classes[class].name.clone(), is_selected: false }
    }
}

impl Dialog for RenameClass {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let (dataset, ClassUse { class, name: old, .. }) = (app.dataset(), &self.usage);
        widgets::dialog(ctx, &format!("Rename {old}"), WIDTH, |ui| {
            let field = focused(ui.add(TextEdit::singleline(&mut self.name).desired_width(f32::INFINITY)))
                .accessible_name("New name");
            if field.has_focus() && !std::mem::replace(&mut self.is_selected, true) {
                let mut state = TextEdit::load_state(ctx, field.id).unwrap_or_default();
                state.cursor.set_char_range(Some(CCursorRange::select_all_str(&self.name)));
                state.store(ctx, field.id);
            }
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let is_valid = !self.name.trim().is_empty() && self.name.trim() != old;
            if let Some(other) = classes::find(&dataset.classes, &self.name).filter(|other| other != class) {
                let text =
                    format!("{} exists. Merging gives it {}.", dataset.classes[other].name, self.usage.text(app));
                widgets::notice(ui, Level::Warning, text);
                if widgets::dialog_buttons(ui, "Merge", true) {
                    app.edit(classes::merge(dataset, *class, other));
                }
            } else {
                widgets::hint(ui, format!("This renames {}. It can be undone.", self.usage.text(app)));
                if widgets::dialog_buttons(ui, "Rename", is_valid) || entered && is_valid {
                    app.edit(classes::rename(dataset, *class, &self.name));
                    ui.close();
                }
            }
        })
    }
}

/// Merging a class away, or deleting it.
pub struct RemoveClass {
    usage: ClassUse,
    /// For a merge: what has been typed to find the other class, and the choice.
    heir: Option<(String, Option<ClassIndex>)>,
}

impl RemoveClass {
    pub fn merge(dataset: &Dataset, class: ClassIndex) -> Self {
        Self { usage: ClassUse::of(dataset, class), heir: Some(Default::default()) }
    }

    pub fn delete(dataset: &Dataset, class: ClassIndex) -> Self {
        Self { usage: ClassUse::of(dataset, class), heir: None }
    }
}

impl Dialog for RemoveClass {
    fn show(&mut self, ctx: &Context, app: &AppContext) -> bool {
        let (dataset, usage) = (app.dataset(), &self.usage);
        let ClassUse { class, name, emptied, .. } = usage;
        let Some((typed, heir)) = &mut self.heir else {
            return widgets::dialog(ctx, &format!("Delete {name}"), WIDTH, |ui| {
                ui.label(format!("This deletes the class and its {}.", usage.text(app)));
                if *emptied > 0 {
                    let images = counted(*emptied, "image");
                    widgets::notice(ui, Level::Warning, format!("{images} will then count as empty."));
                }
                widgets::hint(ui, "The other classes keep their numbers, digits and colours. It can be undone.");
                if widgets::dialog_buttons(ui, "Delete class", true) {
                    app.edit(classes::delete(dataset, *class));
                }
            });
        };
        widgets::dialog(ctx, &format!("Merge {name} into"), WIDTH, |ui| {
            focused(widgets::search_field(ui, typed, "Find a class"));
            let mut found = find_classes(dataset, typed);
            found.retain(|other| other != class);
            ui.scope(|ui| heirs_ui(ui, dataset, &found, heir));
            let new_name = heir.map_or("the other class", |heir| &dataset.classes[heir].name);
            let objects = usage.text(app);
            widgets::hint(ui, format!("{objects} will become {new_name}, and {name} will go. It can be undone."));
            if widgets::dialog_buttons(ui, "Merge", heir.is_some())
                && let Some(heir) = *heir
            {
                app.edit(classes::merge(dataset, *class, heir));
            }
        })
    }
}

fn heirs_ui(ui: &mut Ui, dataset: &Dataset, found: &[ClassIndex], heir: &mut Option<ClassIndex>) {
    ui.set_height(8.0 * ROW_HEIGHT);
    widgets::list(ui, found, |ui, &class| {
        let name = &dataset.classes[class].name;
        let row = widgets::list_row(ui, &format!("Merge into {name}"), ROW_HEIGHT, *heir == Some(class), |ui| {
            widgets::swatch(ui, theme::class_color(&dataset.classes, class));
            ui.label(name);
        });
        if row.clicked() {
            *heir = Some(class);
        }
    });
}
