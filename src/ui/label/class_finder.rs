//! Picking a class by typing. A typo never becomes a class: a new one has to be chosen from the list, unless
//! the user has asked for one and its name is like no other.

use egui::{Context, Ui};

use super::{LabelTab, View};
use crate::dataset::editing::{classes, objects};
use crate::dataset::query::find_classes;
use crate::dataset::{ClassIndex, Dataset, Object};
use crate::ui::widgets::{self, Finder, FinderState, Found};
use crate::ui::{AppContext, Icon, theme};

const FOOTER: &str = "Enter picks the class. To create one, type its name, then press ↓ and Enter.";

#[derive(Default)]
pub struct ClassFinder {
    finder: Finder,
    /// What the user drew while no class was armed, or while none could be guessed.
    first_object: Option<Object>,
    /// The classes that are listed first.
    guesses: Vec<ClassIndex>,
    /// The free digit that the user pressed, which the class is to get.
    digit: Option<u8>,
}

enum Choice {
    Existing(ClassIndex),
    /// Its name, and whether the box just drawn is to have it.
    New(String, bool),
}

impl ClassFinder {
    pub fn for_unclassed(app: &AppContext, object: Object) -> Self {
        Self { guesses: super::guessing::likeliest(app, &object), first_object: Some(object), ..Self::default() }
    }

    pub fn for_digit(digit: u8) -> Self {
        Self { digit: Some(digit), ..Self::default() }
    }

    pub fn first_object(&self) -> Option<&Object> {
        self.first_object.as_ref()
    }
}

impl LabelTab {
    pub(super) fn finder_ui(&mut self, ctx: &Context, app: &AppContext) {
        let Some(ClassFinder { finder, first_object, guesses, digit }) = &mut self.finder else { return };
        let (dataset, digit) = (app.dataset(), *digit);
        // Some name a class before they draw its box, and some after.
        let has_fresh_box = first_object.is_none()
            && self.view == View::Image
            && !self.classes.is_auto
            && self.editor.has_selection()
            && !self.editor.selection.is_chosen();
        let (prompt, footer) = match dataset.classes.is_empty() {
            true => (
                "Name the first class",
                "Later boxes keep this class until you pick another from the list or by its digit.",
            ),
            false if first_object.is_some() => ("Which class is it?", FOOTER),
            false if digit.is_some() => (
                "Name a new class for this digit",
                "Enter creates it. If its name is close to another's, press ↓ first.",
            ),
            false if has_fresh_box => (
                "Find a class",
                "Enter picks the class of the next box. To create one, type its name and choose with ↓ and Enter.",
            ),
            false => ("Find a class", FOOTER),
        };
        let row_ui = |ui: &mut Ui, row: &Found<Choice>| {
            match row.value {
                Choice::Existing(class) => widgets::swatch(ui, theme::class_color(&dataset.classes, class)),
                Choice::New(..) => drop(ui.label(Icon::Plus.unicode().to_string())),
            }
            ui.label(&row.name);
        };
        let rows = |typed: &str| find(dataset, typed, guesses, digit.is_some(), has_fresh_box);
        match finder.show(ctx, prompt, footer, rows, row_ui) {
            FinderState::Open => return,
            FinderState::Closed => {}
            FinderState::Picked(Choice::Existing(class)) => match first_object.take() {
                Some(object) => {
                    app.edit(self.editor.add(app, "Draw", vec![Object { class, ..object }]));
                    self.classes.suggest(class);
                }
                None if self.classes.is_auto
                    && digit.is_none()
                    && self.view == View::Image
                    && self.editor.has_selection() =>
                {
                    self.correct_class(app, class)
                }
                None => {
                    if let Some(digit) = digit {
                        app.edit(classes::give_digit(dataset, class, digit));
                    }
                    self.pick_class(app, class);
                }
            },
            FinderState::Picked(Choice::New(name, is_for_fresh_box)) => {
                let first_object = first_object.take();
                if is_for_fresh_box {
                    self.editor.select(self.editor.selection.objects().clone());
                }
                self.create_class(app, &name, digit, first_object);
            }
        }
        self.finder = None;
    }

    /// Adds a class and, in the same step, gives it to the first object or to the selection.
    fn create_class(&mut self, app: &AppContext, name: &str, digit: Option<u8>, first_object: Option<Object>) {
        let (mut edit, class) = (classes::add(app.dataset(), [name]), app.dataset().classes.len());
        let is_guessed = self.classes.is_auto && digit.is_none() && self.view == View::Image;
        let selection =
            if is_guessed { self.editor.addresses(self.editor.selection.objects()) } else { self.selection(app) };
        let mut extended = app.dataset().clone();
        edit.clone().apply(&mut extended);
        edit.changes.extend(digit.into_iter().flat_map(|digit| classes::give_digit(&extended, class, digit).changes));
        let is_unused = first_object.is_none() && selection.is_empty();
        edit.changes.extend(match first_object {
            Some(object) => self.editor.add(app, "", vec![Object { class, ..object }]).changes,
            None => objects::relabel(&extended, &selection, class).changes,
        });
        self.editor.release();
        app.edit(edit);
        if is_unused { self.arm(app, class, name) } else { self.classes.suggest(class) }
    }
}

fn find(
    dataset: &Dataset,
    typed: &str,
    guesses: &[ClassIndex],
    wants_new: bool,
    has_fresh_box: bool,
) -> Vec<Found<Choice>> {
    let existing =
        |class| Found { value: Choice::Existing(class), name: dataset.classes[class].name.clone(), is_obvious: true };
    let mut found = find_classes(dataset, typed);
    if typed.is_empty() {
        found.sort_by_key(|class| guesses.iter().position(|guess| guess == class).unwrap_or(usize::MAX));
    }
    let mut rows: Vec<_> = found.into_iter().map(existing).collect();
    if !typed.is_empty() && classes::find(&dataset.classes, typed).is_none() {
        let name = format!("Create the class “{typed}”");
        let is_misspelt = |class: &ClassIndex| {
            strsim::osa_distance(&dataset.classes[*class].name.to_lowercase(), &typed.to_lowercase()) <= 1
        };
        let is_new = rows.is_empty() && !dataset.live_classes().iter().any(is_misspelt);
        let is_obvious = dataset.classes.is_empty() || wants_new && is_new;
        let row = |name, is_for_fresh_box, is_obvious| Found {
            value: Choice::New(typed.to_owned(), is_for_fresh_box),
            name,
            is_obvious,
        };
        if has_fresh_box {
            rows.push(row(format!("{name} for the next box"), false, is_obvious));
            rows.push(row(format!("Give the box just drawn the new class “{typed}”"), true, false));
        } else {
            rows.push(row(name, false, is_obvious));
        }
    }
    rows
}
