//! Choosing a file or folder: the system's dialog, or one of our own where there is none.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Context, Key, ScrollArea, TextEdit, Ui};

use super::{dialog, dialog_buttons, hint, icon_button, icon_text, list_row};
use crate::Result;
use crate::support::AtPath;
use crate::ui::part::AppContext;
use crate::ui::{Icon, theme};
use crate::workspace::Job;

/// A missing system dialog answers exactly like Cancel, only sooner than a person can.
const QUICKEST_CANCEL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Folder,
    /// An existing file with one of these extensions.
    File(&'static [&'static str]),
}

/// Call [`open`](Self::open) once and [`poll`](Self::poll) every frame.
#[derive(Default)]
pub struct PathPicker {
    system: Option<(Job<Answer>, Browser)>,
    own: Option<Browser>,
}

/// What the system dialog gave, and how long it took.
type Answer = (Option<PathBuf>, Duration);

struct Browser {
    title: &'static str,
    pick: Pick,
    typed: String,
    /// The text that `entries` or `listing` belongs to.
    listed: Option<String>,
    listing: Option<Job<Listing>>,
    entries: Result<Listing>,
    is_new: bool,
}

#[derive(Default)]
struct Listing {
    folder: PathBuf,
    /// Names, and whether each is a folder.
    children: Vec<(String, bool)>,
}

impl PathPicker {
    pub fn open(&mut self, app: &AppContext, title: &'static str, pick: Pick) {
        let start = std::env::current_dir().unwrap_or_default();
        let typed = start.display().to_string();
        let entries = Ok(Listing::default());
        let browser = Browser { title, pick, typed, listed: None, listing: None, entries, is_new: true };
        if !app.system_dialogs {
            self.own = Some(browser);
        } else if self.system.is_none() {
            let ask = move |_: &_| {
                let (started, dialog) = (Instant::now(), rfd::FileDialog::new().set_title(title));
                let path = match pick {
                    Pick::Folder => dialog.pick_folder(),
                    Pick::File(extensions) => dialog.add_filter(extensions.join(", "), extensions).pick_file(),
                };
                Ok((path, started.elapsed()))
            };
            self.system = Some((app.workspace.jobs.spawn_unlisted("The file dialog", ask), browser));
        }
    }

    /// The user's choice, on the frame that it is made.
    pub fn poll(&mut self, ctx: &Context, app: &AppContext) -> Option<PathBuf> {
        if let Some(answer) = self.system.as_ref().and_then(|(job, _)| job.poll()) {
            let browser = self.system.take().map(|(_, browser)| browser);
            match answer {
                Ok((path, took)) if path.is_some() || took > QUICKEST_CANCEL => return path,
                _ => self.own = browser,
            }
        }
        let browser = self.own.as_mut()?;
        let mut chosen = None;
        if !dialog(ctx, browser.title, 520.0, |ui| chosen = browser.ui(ui, app)) || chosen.is_some() {
            self.own = None;
        }
        chosen
    }
}

impl Browser {
    fn ui(&mut self, ui: &mut Ui, app: &AppContext) -> Option<PathBuf> {
        self.follow_typing(app);
        let mut entered = false;
        ui.horizontal(|ui| {
            if icon_button(ui, Icon::ArrowUp, "Parent folder").clicked()
                && let Some(parent) = Path::new(&self.typed).parent()
            {
                self.typed = parent.display().to_string();
            }
            let field = ui.add(TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY));
            if std::mem::take(&mut self.is_new) {
                field.request_focus();
            }
            entered = field.accessible_name("Path").lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        });
        ui.allocate_ui(egui::vec2(ui.available_width(), 280.0), |ui| {
            ui.set_min_height(280.0);
            self.entries_ui(ui);
        });
        let is_typed = !self.typed.trim().is_empty();
        (dialog_buttons(ui, "Choose", is_typed) || entered && is_typed).then(|| PathBuf::from(self.typed.trim()))
    }

    fn follow_typing(&mut self, app: &AppContext) {
        if self.listed.as_ref() != Some(&self.typed) {
            self.listed = Some(self.typed.clone());
            let (path, pick) = (PathBuf::from(self.typed.trim()), self.pick);
            self.listing = Some(app.workspace.jobs.spawn_unlisted("Listing a folder", move |_| list(&path, pick)));
        }
        if let Some(entries) = Job::take_finished(&mut self.listing) {
            self.entries = entries;
        }
    }

    fn entries_ui(&mut self, ui: &mut Ui) {
        let listing = match &self.entries {
            Ok(listing) if listing.children.is_empty() => return drop(hint(ui, "Nothing further to choose in here.")),
            Ok(listing) => listing,
            Err(error) => return drop(hint(ui, error.to_string())),
        };
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            theme::ROW_HEIGHT,
            listing.children.len(),
            |ui, rows| {
                for (name, is_folder) in &listing.children[rows] {
                    let path = listing.folder.join(name);
                    let text = icon_text(if *is_folder { Icon::Folder } else { Icon::File }, name);
                    if list_row(ui, name, theme::ROW_HEIGHT, path == Path::new(&self.typed), |ui| drop(ui.label(text)))
                        .clicked()
                    {
                        self.typed = path.display().to_string();
                        ui.request_repaint();
                    }
                }
            },
        );
    }
}

/// What can be chosen or entered in the nearest folder at or above `path`.
fn list(path: &Path, pick: Pick) -> Result<Listing> {
    let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
    let is_wanted = |path: &Path| match (pick, path.extension()) {
        (Pick::File(extensions), Some(extension)) => {
            extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
        }
        _ => false,
    };
    let mut children: Vec<_> = std::fs::read_dir(folder)
        .at(folder)?
        .flatten()
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path().is_dir()))
        .filter(|(name, is_folder)| !name.starts_with('.') && (*is_folder || is_wanted(Path::new(name))))
        .collect();
    children.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| natord::compare_ignore_case(&a.0, &b.0)));
    Ok(Listing { folder: folder.to_owned(), children })
}
