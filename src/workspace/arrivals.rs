//! Notices photos that are added to the open dataset's folders, or deleted from them.
//!
//! A watcher tells when to look. A look lists the folders, and only if their photos differ reads the dataset as opening it
//! would. So a new photo gets the split and the labels that it will have at the next launch.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::saving::SaveState;
use super::{DatasetFiles, Job, Jobs, Workspace};
use crate::Result;
use crate::dataset::{Change, Dataset, Edit, ImageEntry, ImageIndex, LabelState};
use crate::formats;
use crate::imaging::{is_image_name, upright_size};
use crate::platform::Instant;
use crate::support::{Progress, entries_of};

/// How long the folders must have been still. Copying takes a while, and label files may follow their photos.
const PAUSE: Duration = Duration::from_millis(400);
/// While files keep coming, they are looked at this often.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// Systems limit how many folders a user may watch. The rest are looked at when the user returns to the window.
const MOST_WATCHED: usize = 4000;

/// It yields the dataset as it is on disk, if its photos have changed.
type Look = Job<(Box<Folders>, Option<Dataset>)>;

#[derive(Default)]
pub(super) struct Arrivals {
    /// When the first and the latest of the changes that have not been looked at came.
    changes: Arc<Mutex<Option<(Instant, Instant)>>>,
    /// What the last look left for the next. `None` while one is under way.
    folders: Option<Box<Folders>>,
    /// With the revision of the dataset that it began at, if all of that was saved.
    look: Option<(Look, Option<u64>)>,
    is_due: bool,
    /// The photos that have come since the dataset was opened.
    newcomers: Vec<ImageIndex>,
}

#[derive(Default)]
struct Folders {
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    /// The photos that were last seen in them.
    photos: Option<HashSet<PathBuf>>,
    /// Whether the last change that they showed has yet to be taken in.
    must_read: bool,
}

impl Arrivals {
    /// Has the folders looked at now.
    pub fn look(&mut self) {
        self.is_due = true;
    }

    /// Whether a look is under way, or will be without any further change.
    pub fn is_busy(&self) -> bool {
        self.look.is_some() || self.changes.lock().is_some()
    }

    fn start(&mut self, dataset: &Dataset, files: &DatasetFiles, revision: u64, jobs: &Jobs) {
        let mut folders = self.folders.take().unwrap_or_default();
        let (changes, waker, dataset) = (self.changes.clone(), jobs.clone(), dataset.clone());
        let (path, options) = (files.path.clone(), files.same_options());
        let newcomers = self.newcomers.iter().map(|&image| &dataset.images[image]);
        let unlabelled = newcomers.filter(|entry| entry.state == LabelState::Unlabelled);
        let awaited: HashSet<OsString> = unlabelled.filter_map(|entry| Some(entry.path.file_stem()?.into())).collect();
        let job = jobs.spawn_unlisted("Looking for new photos", move |progress| {
            if folders.watcher.is_none() {
                folders.watcher = watcher(changes, waker).ok();
            }
            let is_different = folders.list(&dataset, &awaited, progress)? || folders.must_read;
            let read = || formats::list(&path, &options)?.read(progress).map(|opened| opened.dataset);
            // A label file that is half written, say, is no cause for alarm. Its last write brings another look.
            let on_disk = is_different.then(read).and_then(Result::ok);
            folders.must_read = is_different && on_disk.is_none();
            Ok((folders, on_disk))
        });
        self.look = Some((job, (files.saver.state() == SaveState::Saved).then_some(revision)));
    }
}

/// Notes in `changes` whatever may mean new photos, or labels for them.
fn watcher(changes: Arc<Mutex<Option<(Instant, Instant)>>>, jobs: Jobs) -> notify::Result<RecommendedWatcher> {
    notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        // Our own saves come by way of hidden files.
        let is_new_file = matches!(event.kind, EventKind::Create(_));
        let matters = |path: &PathBuf| !is_hidden(path) && (is_new_file || is_image_name(path) || path.is_dir());
        if !event.kind.is_access() && event.paths.iter().any(matters) {
            let now = Instant::now();
            changes.lock().get_or_insert((now, now)).1 = now;
            jobs.wake_after(PAUSE);
        }
    })
}

impl Folders {
    /// Lists and watches the dataset's folders. Tells whether their photos have changed, or a file that is named after one of
    /// the `awaited` photos has come.
    fn list(&mut self, dataset: &Dataset, awaited: &HashSet<OsString>, progress: &Progress) -> Result<bool> {
        let present = dataset.images.iter().filter(|entry| !entry.is_removed());
        let known: HashSet<_> = present.map(|entry| dataset.root.join(&entry.path)).collect();
        let mut leading: HashSet<&Path> = known.iter().filter_map(|photo| photo.parent()).collect();
        for folder in Vec::from_iter(leading.iter().copied()) {
            leading.extend(folder.ancestors().take_while(|above| above.starts_with(&dataset.root)));
        }
        leading.insert(&dataset.root);
        // At first the folders beside those are entered too, for the labels and for splits that are still empty.
        let (is_first, mut due) = (self.watched.is_empty(), Vec::from_iter(leading.iter().map(PathBuf::from)));
        due.extend(self.watched.iter().filter(|folder| !leading.contains(folder.as_path())).cloned());
        let (mut seen, mut photos, mut has_labels) =
            (HashSet::<PathBuf>::from_iter(due.clone()), HashSet::new(), false);
        while let Some(folder) = due.pop() {
            progress.check()?;
            let is_new = self.watched.len() < MOST_WATCHED && self.watched.insert(folder.clone());
            if let Some(watcher) = self.watcher.as_mut().filter(|_| is_new) {
                watcher.watch(&folder, RecursiveMode::NonRecursive).ok();
            }
            let enters =
                leading.contains(folder.as_path()) || is_new && !is_first || folder.parent() == Some(&dataset.root);
            for entry in entries_of(&folder).filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                let path = entry.path();
                if is_image_name(&path) {
                    photos.insert(path);
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    due.extend((enters && seen.len() < MOST_WATCHED && seen.insert(path.clone())).then_some(path));
                } else {
                    has_labels |= path.file_stem().is_some_and(|stem| awaited.contains(stem));
                }
            }
        }
        let is_different = match &self.photos {
            Some(before) => {
                photos.symmetric_difference(before).any(|photo| photos.contains(photo) != known.contains(photo))
            }
            None => photos.iter().any(|photo| {
                !known.contains(photo) && (!is_first || photo.parent().is_some_and(|folder| leading.contains(folder)))
            }),
        };
        self.photos = Some(photos);
        Ok(is_different || has_labels)
    }
}

impl Workspace {
    /// Starts the look that is due, and acts on one that has ended.
    pub(super) fn follow_arrivals(&mut self) {
        let (open, jobs) = (&mut self.open, &self.services.jobs);
        let (Some(files), arrivals) = (&open.files, &mut open.arrivals) else { return };
        if let Some((job, began_at)) = &arrivals.look {
            let Some(outcome) = job.poll() else { return };
            let is_settled = *began_at == Some(open.revision) && files.saver.state() == SaveState::Saved;
            arrivals.look = None;
            if let Ok((folders, on_disk)) = outcome {
                arrivals.folders = Some(folders);
                if let Some(on_disk) = on_disk {
                    self.take_in(&on_disk, is_settled);
                }
            }
            return self.jobs().wake();
        }
        let is_ripe =
            |(first, last): &mut (Instant, Instant)| last.elapsed() >= PAUSE || first.elapsed() >= LONGEST_WAIT;
        if arrivals.changes.lock().take_if(is_ripe).is_some() {
            arrivals.is_due = true;
            open.photos.look_at_all();
            open.checks.look_again();
        }
        if arrivals.changes.lock().is_some() {
            jobs.wake_after(PAUSE / 4);
        }
        if std::mem::take(&mut arrivals.is_due) {
            arrivals.start(&open.dataset, files, open.revision, jobs);
        }
    }

    /// Unless the dataset `is_settled`, the files may lag behind the user's edits, and only new photos can be told from that.
    fn take_in(&mut self, on_disk: &Dataset, is_settled: bool) {
        let own = &self.dataset.images;
        let mut unmatched: HashMap<_, _> = own.iter().map(|entry| &entry.path).zip(0..).collect();
        let (mut changes, mut must_reopen, mut is_in_doubt) = (Vec::new(), false, false);
        for entry in &on_disk.images {
            let image = unmatched.remove(&entry.path);
            let is_news = image.is_none_or(|image| {
                let awaits = own[image].state == LabelState::Unlabelled && !own[image].unfinished;
                own[image].is_removed() || awaits && entry.state != LabelState::Unlabelled
            });
            match image {
                _ if !is_news => {}
                Some(_) if !is_settled => is_in_doubt = true,
                None if entry.state == LabelState::Unlabelled => {
                    changes.push((own.len() + changes.len(), entry.clone()))
                }
                // Undo must not give a removed photo's labels to another that has taken its name.
                _ => must_reopen = true,
            }
        }
        let added: Vec<_> = changes.iter().map(|(image, _)| *image).collect();
        // Labels that have lost their photo stay, and are a problem that the user can fix.
        for image in unmatched.into_values().filter(|&image| own[image].state == LabelState::Unlabelled) {
            is_in_doubt |= !is_settled;
            changes.extend(is_settled.then(|| (image, Arc::new(ImageEntry::removed(&own[image])))));
        }
        if is_in_doubt || must_reopen && !is_settled {
            let now = Instant::now();
            *self.open.arrivals.changes.lock() = self.is_saving_well().then_some((now, now));
            self.open.arrivals.folders.get_or_insert_default().must_read = true;
        }
        if must_reopen && is_settled {
            self.messages()
                .note("Photos have come with labels, or in the place of others, so the dataset is read again.");
            return self.reopen();
        }
        if !added.is_empty() {
            let photos =
                if added.len() == 1 { "1 new photo is".into() } else { format!("{} new photos are", added.len()) };
            self.messages().info(format!("{photos} at the end of the list."));
        }
        self.open.arrivals.newcomers.extend(added);
        let images: Vec<_> = changes.iter().map(|(image, _)| *image).collect();
        let changes = changes.into_iter().map(|(image, entry)| Change::Image(image, entry)).collect();
        if !images.is_empty() {
            self.follow_disk(Edit { description: String::new(), changes }, &images);
        }
    }

    pub(super) fn add_photos(&mut self, paths: Vec<PathBuf>) {
        let first = self.dataset.images.len();
        let images = Vec::from_iter(first..first + paths.len());
        let add = |(path, image): (PathBuf, ImageIndex)| {
            let size = upright_size(&self.dataset.root.join(&path)).ok();
            Change::Image(
                image,
                Arc::new(ImageEntry { path, size, state: LabelState::Unlabelled, ..ImageEntry::default() }),
            )
        };
        let changes = paths.into_iter().zip(first..).map(add).collect();
        self.follow_disk(Edit { description: String::new(), changes }, &images);
        self.open.go_to(first);
    }

    /// Whether every edit will be saved without the user's help.
    fn is_saving_well(&self) -> bool {
        self.files.as_ref().is_some_and(|files| matches!(files.saver.state(), SaveState::Saved | SaveState::Saving))
    }

    fn reopen(&mut self) {
        let Some(files) = &self.files else { return };
        let (path, options) = (files.path.clone(), files.same_options());
        self.open(&path, options, self.current().map(|image| self.dataset.image_path(image)));
    }
}
