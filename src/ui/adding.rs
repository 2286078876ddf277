//! Photos that are dropped on the window are copied into the open dataset, if the user says so.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use egui::Context;

use super::widgets::{self, counted};
use super::{AppContext, Command};
use crate::Result;
use crate::dataset::ImageEntry;
use crate::imaging::is_image_name;
use crate::support::{AtPath, Progress, canonical, entries_of, write_atomically};
use crate::workspace::{Job, WorkspaceCommand};

#[derive(Default)]
pub struct Adding {
    /// The photos that the user is being asked about.
    dropped: Vec<PathBuf>,
    /// Each yields how many of its photos the folder had already.
    copying: Vec<Job<usize>>,
}

impl Adding {
    /// Takes a drop if it is one of photos, and there is a dataset of the user's to add them to.
    pub fn take_drop(&mut self, app: &AppContext, dropped: &[PathBuf]) -> bool {
        let is_own = app.workspace.files().is_some_and(|files| files.path != app.workspace.samples_folder());
        if !is_own || !is_image_name(&dropped[0]) {
            return false;
        }
        let (dataset, first) = (app.dataset(), canonical(&dropped[0]).unwrap_or_default());
        match dataset.images.iter().position(|entry| !entry.is_removed() && dataset.root.join(&entry.path) == first) {
            Some(image) => app.send(Command::Show(image)),
            None => self.dropped = dropped.iter().filter(|path| is_image_name(path)).cloned().collect(),
        }
        true
    }

    pub fn ui(&mut self, ctx: &Context, app: &AppContext) {
        for (at, outcome) in
            Vec::from_iter(self.copying.iter().enumerate().rev().filter_map(|(at, job)| Some((at, job.poll()?))))
        {
            self.copying.remove(at);
            if let Some(known @ 1..) = app.messages().or_report(outcome) {
                app.messages().note(format!("Left out {} that the folder has already.", counted(known, "photo")));
            }
            app.send(WorkspaceCommand::LookForChangedPhotos);
        }
        let Some(first) = self.dropped.first() else { return };
        // A link may lead out of the dataset, and the user must see what they agree to.
        let folder = app.dataset().root.join(folder_for_new_photos(app));
        let folder = canonical(&folder).unwrap_or(folder);
        let is_open = widgets::dialog(ctx, &format!("Add {}", counted(self.dropped.len(), "photo")), 440.0, |ui| {
            ui.label(format!("Copies go into {}, without labels.", folder.display()));
            if ui.link("Open their own folder instead").clicked() {
                app.send(Command::Open(first.clone()));
                ui.close();
            }
            if widgets::dialog_buttons(ui, "Add", true) {
                let (photos, taken) = (self.dropped.clone(), taken_stems(app));
                self.copying.push(
                    app.jobs().spawn_writing("Adding photos", move |progress| copy(&photos, &folder, taken, progress)),
                );
            }
        });
        if !is_open {
            self.dropped.clear();
        }
    }
}

/// That of the image on screen. But photos do not go into the cache of embedded ones, a test split, or among those that are known to show nothing.
fn folder_for_new_photos<'a>(app: &AppContext<'a>) -> &'a Path {
    let mut entries = app.workspace.current_entry().into_iter().chain(&app.dataset().images);
    let has_class_folders = app.workspace.files().is_some_and(|files| files.format.capabilities().has_class_folders);
    let is_background = |entry: &ImageEntry| has_class_folders && entry.is_empty();
    let model = entries
        .find(|entry| !entry.path.has_root() && !entry.is_removed() && !entry.is_test() && !is_background(entry));
    model.and_then(|entry| entry.path.parent()).unwrap_or(Path::new(""))
}

/// Label files go by a photo's name without its extension, so a new photo must not share that with any.
fn taken_stems(app: &AppContext) -> HashSet<OsString> {
    let problems = app.workspace.checks().findings().into_iter().flat_map(|findings| &findings.problems);
    let files = app.dataset().images.iter().map(|entry| &entry.path).chain(problems.map(|problem| &problem.file));
    files.filter_map(|file| Some(file.file_stem()?.to_ascii_lowercase())).collect()
}

fn copy(photos: &[PathBuf], folder: &Path, mut taken: HashSet<OsString>, progress: &Progress) -> Result<usize> {
    taken.extend(entries_of(folder).filter_map(|entry| Some(entry.path().file_stem()?.to_ascii_lowercase())));
    progress.begin("Copying", photos.len() as u64);
    let mut known = 0;
    for photo in photos {
        let (bytes, stem) = (fs::read(photo).at(photo)?, photo.file_stem().unwrap_or_default());
        for number in 1.. {
            let mut name = stem.to_owned();
            name.push(if number > 1 { format!("-{number}") } else { String::new() });
            let target = folder.join(&name).with_added_extension(photo.extension().unwrap_or_default());
            if taken.insert(name.to_ascii_lowercase()) {
                write_atomically(&target, &bytes)?;
                break;
            } else if fs::read(&target).is_ok_and(|there| there == bytes) {
                known += 1;
                break;
            }
        }
        progress.advance(1)?;
    }
    Ok(known)
}
