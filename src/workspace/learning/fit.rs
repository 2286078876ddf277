//! Keeps the heads fitted to the labels, and has the labelled images encoded for that.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::dataset::{ImageIndex, Object};
use crate::propose::{Encoder, Examples, Fitted, Heads, Memory, Request, Urgency};
use crate::support::Progress;
use crate::workspace::open_dataset::Tick;
use crate::workspace::{Derived, Job, Pool};

/// How many of the images that were edited last are sure to be learned from.
const MOST_EDITED: usize = 50;

/// The dataset's revision, the image that is being worked on, and the round of encoding.
type Key = (u64, Option<ImageIndex>, u64);

#[derive(Default)]
pub struct Fit {
    /// The latest first.
    edited: Vec<ImageIndex>,
    memory: Arc<Memory>,
    heads: Derived<Key, Fitted>,
    /// The most examples that the user has been told cannot be used.
    failures: usize,
    /// The job that encodes the missing examples, and how many it had done when the heads were last fitted.
    encoding: Option<(Job<()>, u64)>,
    /// Examples are tried once. One that is still missing then cannot be read, or the user has cancelled.
    tried: HashMap<PathBuf, Request>,
    round: u64,
}

impl Fit {
    pub fn heads(&self) -> Option<&Arc<Heads>> {
        self.heads.latest().map(|fitted| &fitted.heads)
    }

    pub fn is_fitting(&self) -> bool {
        self.heads.making().is_some()
    }

    pub fn has_edits(&self) -> bool {
        !self.edited.is_empty()
    }

    pub fn note_edit(&mut self, image: ImageIndex) {
        self.edited.retain(|&other| other != image);
        self.edited.insert(0, image);
        self.edited.truncate(MOST_EDITED);
    }

    /// For when the classes have changed, so that what the heads say of them may no longer hold.
    pub fn drop_heads(&mut self) {
        self.heads = Derived::default();
    }

    pub fn forget(&mut self, images: &[ImageIndex]) {
        (self.memory, self.round) = (self.memory.without(images).into(), self.round + 1);
        self.pause();
    }

    /// Knows only which images were edited.
    pub fn without_networks(self) -> Self {
        Self { edited: self.edited, ..Self::default() }
    }

    pub fn pause(&mut self) {
        (self.encoding, self.tried) = Default::default();
    }

    pub fn poll(&mut self, tick: &Tick, encoder: &Arc<Encoder>, rejected: &HashMap<ImageIndex, Vec<Object>>) {
        if self.heads.collect()
            && let Some(error) = self.heads.error()
        {
            tick.messages.error(error);
        }
        if let Some(failures) =
            self.heads.latest().map(|fitted| &fitted.failures).filter(|all| all.len() > self.failures)
        {
            self.failures = failures.len();
            tick.messages.warn(format!(
                "Images that cannot be learned from: {}. The first: {}",
                failures.len(),
                failures[0]
            ));
        }
        self.encode_examples(tick, encoder);
        let open = tick.current.filter(|image| self.edited.first() == Some(image));
        self.heads.start(tick.jobs, Pool::Own, (tick.revision, open, self.round), || {
            let (dataset, rejected, edited) = (tick.dataset.clone(), rejected.clone(), self.edited.clone());
            let (memory, encoder) = (self.memory.clone(), encoder.clone());
            move |progress: &_| {
                Examples::while_labelling(&dataset, &rejected, &edited, open)
                    .learn_from_cached(&memory, &encoder, progress)
            }
        });
    }

    fn encode_examples(&mut self, tick: &Tick, encoder: &Arc<Encoder>) {
        if let Some((job, fitted_at)) = &mut self.encoding {
            let (done, has_ended) = (job.progress().counts().0, job.poll().is_some());
            // The first images teach the most, and a fit for each of the later ones would slow them down.
            if has_ended || done > *fitted_at + *fitted_at / 4 {
                (*fitted_at, self.round) = (done, self.round + 1);
            }
            self.encoding.take_if(|_| has_ended);
            return;
        }
        let missing = self.heads.latest().into_iter().flat_map(|fitted| &fitted.missing);
        let requests: Vec<_> =
            missing.filter(|request| self.tried.get(&request.path) != Some(request)).cloned().collect();
        if !requests.is_empty() {
            self.tried.extend(requests.iter().map(|request| (request.path.clone(), request.clone())));
            let (encoder, messages, name) = (encoder.clone(), tick.messages.clone(), "Learning from your labels");
            let encode = move |progress: &Progress| {
                progress.begin(name, requests.len() as u64);
                encoder.scenes(&requests, Urgency::Example, progress, |_, scene| {
                    if let Err(error) = scene {
                        messages.warn(format!("Not learned from: {error}"));
                    }
                })
            };
            self.encoding = Some((tick.jobs.spawn(name, encode), 0));
        }
    }
}
