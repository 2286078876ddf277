//! Classes that pick themselves: the guess for a new box, and the runners-up.

use egui::{Button, Ui};

use super::LabelTab;
use super::gesture::{Draft, ToolContext};
use crate::dataset::editing::objects;
use crate::dataset::{ClassIndex, Object, ObjectId};
use crate::geometry::Rect;
use crate::ui::{ActionId, AppContext, Icon, theme, widgets};

/// A key steps through this many guesses. Any other class is found by typing.
const MOST_GUESSES: usize = 4;

/// The guesses for the selected box. They are kept, because its own label would soon make its class the likeliest.
#[derive(Default)]
pub struct Guesses {
    object: Option<ObjectId>,
    classes: Vec<ClassIndex>,
}

impl ToolContext<'_> {
    /// A new box of the armed class or, with Auto, of the one that it looks like.
    pub fn draft_box(&self, rect: Rect, description: &'static str) -> Draft {
        if !self.choice.is_auto || self.app.dataset().live_classes().len() < 2 {
            return Draft::New(Object::boxed(self.armed(), rect), description);
        }
        match self.app.workspace.learning().guesses(&self.editor.entry.objects, &rect).first() {
            Some(guess) if guess.is_sure() => Draft::New(Object::boxed(guess.class, rect), description),
            _ => Draft::Unsure(Object::boxed(self.armed(), rect)),
        }
    }
}

/// The likeliest classes for an object of the image on screen.
pub fn likeliest(app: &AppContext, object: &Object) -> Vec<ClassIndex> {
    let labels = app.workspace.current_entry().into_iter().flat_map(|entry| &entry.objects);
    let others = Vec::from_iter(labels.filter(|label| label.id != object.id).cloned());
    let guesses = object.rect.map(|rect| app.workspace.learning().guesses(&others, &rect)).unwrap_or_default();
    guesses.into_iter().map(|guess| guess.class).take(MOST_GUESSES).collect()
}

impl LabelTab {
    pub(super) fn follow_guesses(&mut self, app: &AppContext) {
        self.classes.is_auto &= app.workspace.learning().is_on();
        let selected = self.editor.only_selected().map(|(_, object)| object);
        if self.guesses.object != selected.map(|object| object.id) || self.guesses.classes.is_empty() {
            let classes = selected.map(|object| likeliest(app, object)).unwrap_or_default();
            self.guesses = Guesses { object: selected.map(|object| object.id), classes };
        }
        self.guesses.classes.retain(|&class| app.dataset().classes.get(class).is_some_and(|class| !class.is_removed()));
    }

    /// The other guesses for the selected box, in the order in which the key reaches them.
    pub(super) fn runners_up(&self) -> Vec<ClassIndex> {
        let Some((_, object)) = self.editor.only_selected() else { return Vec::new() };
        let classes = &self.guesses.classes;
        match classes.iter().position(|&class| class == object.class) {
            Some(at) => [&classes[at + 1..], &classes[..at]].concat(),
            None => classes.clone(),
        }
    }

    /// Relabels the selected box, even if it has only just been drawn, and leaves what is armed as it is.
    pub(super) fn correct_class(&self, app: &AppContext, class: ClassIndex) {
        app.edit(objects::relabel(app.dataset(), &self.editor.addresses(self.editor.selection.objects()), class));
    }

    pub(super) fn runners_up_ui(&self, ui: &mut Ui, app: &AppContext) {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            ui.weak("Or");
            let runners_up = self.runners_up();
            let shown = &runners_up[..runners_up.len().min(2)];
            for (place, &class) in shown.iter().enumerate() {
                let name = &app.dataset().classes[class].name;
                let button = Button::new(name).truncate().shortcut_text(if place == 0 { "Z" } else { "" });
                let size =
                    egui::vec2(ui.available_width() / (shown.len() - place) as f32, ui.spacing().interact_size.y);
                let button =
                    ui.allocate_ui(size, |ui| ui.add(button)).inner.accessible_name(format!("Relabel as {name}"));
                if button.on_hover_text(ActionId::NextGuess.label()).clicked() {
                    self.correct_class(app, class);
                }
            }
        });
    }

    pub(super) fn auto_row_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let row = widgets::list_row(ui, "Auto", theme::ROW_HEIGHT, self.classes.is_auto, |ui| {
            widgets::key_cap(ui, "Y");
            ui.label(widgets::icon_text(Icon::WandSparkles, "Auto"));
        });
        app.on_click(
            row.on_hover_text("Give each box the class that it looks like, and ask when unsure"),
            ActionId::AutoClass,
        );
    }
}
