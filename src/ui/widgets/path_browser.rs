//! The content of our own file dialog.

use std::path::{Path, PathBuf};

use egui::{Key, ScrollArea, TextEdit, Ui};

use super::{dialog_buttons, hint, icon_button, icon_text, list_row, notice};
use crate::Result;
use crate::support::{AtPath, has_extension};
use crate::ui::{AppContext, Icon, theme};
use crate::workspace::{Derived, Level, Pool};

const LIST_HEIGHT: f32 = 280.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Folder,
    /// An existing file with one of these extensions.
    File(&'static [&'static str]),
}

#[derive(Clone)]
pub enum Purpose {
    Open(Pick),
    Save { name: String, extension: String },
}

pub struct PathBrowser {
    purpose: Purpose,
    /// What is to be opened, or the folder to save in.
    typed: String,
    listing: Derived<PathBuf, Listing>,
    is_new: bool,
}

struct Listing {
    folder: PathBuf,
    /// Names, and whether each is a folder.
    children: Vec<(String, bool)>,
}

impl Purpose {
    fn lists(&self, file: &str) -> bool {
        let has = |extension: &str| has_extension(Path::new(file), &[extension]);
        match self {
            Self::Open(Pick::Folder) => false,
            Self::Open(Pick::File(extensions)) => extensions.iter().any(|extension| has(extension)),
            Self::Save { extension, .. } => has(extension),
        }
    }
}

impl PathBrowser {
    pub fn new(folder: &Path, purpose: Purpose) -> Self {
        Self { purpose, typed: folder.display().to_string(), listing: Derived::default(), is_new: true }
    }

    /// Takes the system dialog's answer. If adding the extension makes it an existing file, the user must be asked.
    pub fn take_over(&mut self, path: PathBuf) -> Option<PathBuf> {
        match &mut self.purpose {
            Purpose::Save { name, extension } if !has_extension(&path, &[extension]) => {
                let path = path.with_added_extension(&*extension);
                *name = path.display().to_string();
                Some(path).filter(|path| !path.exists())
            }
            _ => Some(path),
        }
    }

    fn choice(&self) -> Option<PathBuf> {
        match &self.purpose {
            Purpose::Open(_) => (!self.typed.trim().is_empty()).then(|| typed_path(&self.typed)),
            Purpose::Save { name, .. } if name.trim().is_empty() => None,
            Purpose::Save { name, extension } => {
                let path = typed_path(&self.typed).join(typed_path(name));
                Some(if has_extension(&path, &[extension]) { path } else { path.with_added_extension(extension) })
            }
        }
    }

    /// Returns the path once it is chosen.
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext) -> Option<PathBuf> {
        let path_ui = |ui: &mut Ui| {
            if icon_button(ui, Icon::ArrowUp, "Parent folder").clicked()
                && let Some(parent) = typed_path(&self.typed).parent()
            {
                self.typed = parent.display().to_string();
            }
            ui.add(TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY)).accessible_name("Path")
        };
        let mut field = ui.horizontal(path_ui).inner;
        ui.allocate_ui(egui::vec2(ui.available_width(), LIST_HEIGHT), |ui| {
            ui.set_min_height(LIST_HEIGHT);
            self.children_ui(ui, app);
        });
        let mut deed = "Choose";
        if let Purpose::Save { name, .. } = &mut self.purpose {
            let name_ui = |ui: &mut Ui| {
                ui.weak("Name");
                ui.add(TextEdit::singleline(name).desired_width(f32::INFINITY)).accessible_name("File name")
            };
            (field, deed) = (ui.horizontal(name_ui).inner, "Save");
        }
        if std::mem::take(&mut self.is_new) {
            field.request_focus();
        }
        let choice = self.choice();
        let replaces =
            matches!(self.purpose, Purpose::Save { .. }) && choice.as_ref().is_some_and(|path| path.exists());
        if replaces {
            notice(ui, Level::Warning, "A file of this name is there already.");
        }
        let entered = !replaces && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let confirmed = dialog_buttons(ui, if replaces { "Replace" } else { deed }, choice.is_some());
        choice.filter(|_| confirmed || entered)
    }

    fn children_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let path = typed_path(&self.typed);
        self.listing.abandon_unless(&path).follow(app.workspace.jobs(), Pool::Interactive, path.clone(), || {
            let (path, purpose) = (path.clone(), self.purpose.clone());
            move |_: &_| list(&path, &purpose)
        });
        let Some(listing) = self.listing.latest().filter(|listing| !listing.children.is_empty()).cloned() else {
            hint(ui, self.listing.error().map_or("Nothing further to choose in here.".into(), ToString::to_string));
            return;
        };
        let (height, choice) = (theme::ROW_HEIGHT, self.choice());
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt(&listing.folder).auto_shrink(false);
        area.show_rows(ui, height, listing.children.len(), |ui, rows| {
            for (child, is_folder) in &listing.children[rows] {
                let path = listing.folder.join(child);
                let text = icon_text(if *is_folder { Icon::Folder } else { Icon::File }, child);
                if list_row(ui, child, height, choice.as_ref() == Some(&path), |ui| drop(ui.label(text))).clicked() {
                    match &mut self.purpose {
                        Purpose::Save { name, .. } if !is_folder => {
                            (*name, self.typed) = (child.clone(), listing.folder.display().to_string());
                        }
                        _ => self.typed = path.display().to_string(),
                    }
                    ui.request_repaint();
                }
            }
        });
    }
}

/// A path as a shell would take it, with `~` for the home folder. Explorer copies one in quotes.
pub fn typed_path(typed: &str) -> PathBuf {
    let typed = typed.trim();
    let path = Path::new(typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(typed));
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.to_owned())
}

/// What can be chosen or entered in the nearest folder at or above `path`.
fn list(path: &Path, purpose: &Purpose) -> Result<Listing> {
    let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
    let mut children: Vec<_> = std::fs::read_dir(folder)
        .at(folder)?
        .flatten()
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path().is_dir()))
        .filter(|(name, is_folder)| !name.starts_with('.') && (*is_folder || purpose.lists(name)))
        .collect();
    children.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| natord::compare_ignore_case(&a.0, &b.0)));
    Ok(Listing { folder: folder.to_owned(), children })
}
