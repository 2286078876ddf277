//! Opening a dataset in the background. Its images are shown first, and its labels follow.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::decisions::{Decisions, DecisionsFile};
use super::saving::{SaveState, Saver};
use super::{Event, Job, Outbox, Workspace};
use crate::dataset::problems::{Problem, ProblemKind};
use crate::dataset::{Dataset, ImageIndex, LabelState};
use crate::formats::{self, Format, OpenOptions, Opened};
use crate::platform::IS_BROWSER;
use crate::support::Progress;
use crate::{Result, scenes};

/// Where the open dataset came from, and what keeps it saved there.
pub struct DatasetFiles {
    /// The path that the user gave, made absolute.
    pub path: PathBuf,
    pub options: OpenOptions,
    pub format: Format,
    /// Other formats that the folder holds.
    pub alternatives: Vec<Format>,
    pub saver: Arc<Saver>,
}

impl DatasetFiles {
    /// Those that open the dataset again in the format that it is in.
    pub fn same_options(&self) -> OpenOptions {
        OpenOptions { format: Some(self.format), ..self.options.clone() }
    }
}

pub(super) struct Opening {
    job: Job<Read>,
    /// The images, and the one to start at.
    listed: Receiver<(Dataset, ImageIndex)>,
}

struct Read {
    dataset: Dataset,
    files: DatasetFiles,
    decisions: Result<Option<Decisions>>,
    remarks: Vec<String>,
    problems: Vec<Problem>,
}

impl Workspace {
    /// Where the generated sample scenes are kept. Opening this path makes them if need be.
    pub fn samples_folder(&self) -> PathBuf {
        self.services.cache_folder.join(format!("scenes-{}", scenes::EDITION)).join("Sample scenes")
    }

    /// A browser has nothing else.
    pub fn shows_samples(&self) -> bool {
        IS_BROWSER || self.files().is_some_and(|files| files.path == self.samples_folder())
    }

    /// Starts opening a dataset, at the image file `resume_at` if it has that. The open one stays if it cannot be listed.
    pub(super) fn open(&mut self, path: &Path, options: OpenOptions, resume_at: Option<PathBuf>) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let (outbox, listed) = self.jobs().channel();
        let (jobs, is_samples) = (self.jobs().clone(), path == self.samples_folder());
        let previous = self.files.as_ref().map(|files| files.saver.clone());
        let (last_root, last_decisions) = (self.dataset.root.clone(), Decisions::of(self));
        let job = self.jobs().spawn("Opening", move |progress| {
            if is_samples {
                make_samples(&path, progress)?;
            }
            let Opened { dataset, format, alternatives, mut remarks, mut problems, store } =
                read(&path, &options, resume_at, previous, &outbox, progress)?;
            if let Some(save) = store.interrupted_save().filter(|save| !save.is_in_doubt) {
                remarks.push(format!("an interrupted save is being finished (files left: {})", save.files));
                problems.retain(|problem| problem.kind != ProblemKind::InterruptedSave);
            }
            let saver = Arc::new(Saver::start(store, move || jobs.wake()));
            // They may not be on disk yet, or may never be.
            let decisions =
                if dataset.root == last_root { Ok(Some(last_decisions)) } else { Decisions::read(&dataset.root) };
            let files = DatasetFiles { path, options, format, alternatives, saver };
            Ok(Read { dataset, files, decisions, remarks, problems })
        });
        self.opening = Some(Opening { job, listed });
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_some()
    }

    /// Shows the images of the dataset being opened, if they are listed within `patience`.
    pub fn wait_for_listing(&mut self, patience: Duration) {
        if let Some((dataset, image)) =
            self.opening.as_ref().and_then(|opening| opening.listed.recv_timeout(patience).ok())
        {
            self.show(dataset);
            self.open.current = image;
        }
    }

    pub(super) fn poll_opening(&mut self) {
        let outcome = self.opening.as_ref().and_then(|opening| opening.job.poll());
        self.wait_for_listing(Duration::ZERO);
        let Some(outcome) = outcome else { return };
        self.opening = None;
        match self.messages().or_report(outcome) {
            Some(Read { dataset, files, decisions, remarks, problems }) => {
                if !remarks.is_empty() {
                    self.messages().note(format!("Opened the dataset: {}.", remarks.join("; ")));
                }
                let (decisions, open) = (self.messages().or_report(decisions), &mut self.open);
                open.dataset = dataset;
                open.checks.set_found_on_reading(problems);
                open.note_change();
                open.analysis.pair(&open.dataset);
                let may_write = decisions.is_some() && files.saver.state() != SaveState::Locked;
                if let Some(decisions) = decisions.flatten() {
                    decisions.restore(open);
                }
                if may_write {
                    open.decisions = DecisionsFile::new(&open.dataset.root, Decisions::of(open));
                }
                open.files = Some(files);
                open.arrivals.look();
            }
            // Images whose labels will never come must not pass for a dataset.
            None if self.dataset.images.first().is_some_and(|image| image.state == LabelState::Pending) => {
                self.show(Dataset::default());
            }
            None => {}
        }
        self.events.push(Event::Opened);
    }
}

fn read(
    path: &Path,
    options: &OpenOptions,
    resume_at: Option<PathBuf>,
    previous: Option<Arc<Saver>>,
    listed: &Outbox<(Dataset, ImageIndex)>,
    progress: &Progress,
) -> Result<Opened> {
    // It may be the same dataset.
    if let Some(saver) = &previous {
        saver.flush();
    }
    let listing = formats::list(path, options)?;
    progress.check()?;
    let dataset = listing.dataset();
    // The path may name one image of the dataset, or one of its folders.
    let named = crate::support::canonical(path).unwrap_or_default();
    let find = |wanted: &Path| {
        let wanted = wanted.strip_prefix(&dataset.root).ok()?;
        dataset.images.iter().position(|image| image.path.starts_with(wanted))
    };
    let resumed = resume_at.filter(|image| image.starts_with(&named) || find(&named).is_none());
    let start = resumed.and_then(|image| find(&image)).or_else(|| find(&named)).unwrap_or(0);
    listed.send_now((dataset, start));
    if let Some(saver) = previous {
        saver.close();
    }
    listing.read(progress)
}

fn make_samples(folder: &Path, progress: &Progress) -> Result<()> {
    if formats::list(folder, &OpenOptions::default()).is_ok_and(|listing| listing.format() == Format::Coco) {
        return Ok(());
    }
    formats::write_in_place(&scenes::showcase(folder, progress)?, Format::Coco, progress)
}
