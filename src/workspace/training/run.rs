//! One run of the trainer on a thread of its own, from the download to the saved model.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::learned::Learned;
use super::{Question, Record, StartedBy, stored};
use crate::dataset::Dataset;
use crate::detect::model::Detector;
use crate::support::{Progress, lower_thread_priority};
use crate::train::{Checkpoint, Event, Loss, Settings, train};
use crate::workspace::{Job, Jobs, Outbox};
use crate::{Error, Result};

/// All that a run needs.
pub struct Order {
    pub dataset: Dataset,
    pub settings: Settings,
    pub started_by: StartedBy,
    pub may_download: bool,
    /// Whether the model that it replaces is kept beside the new one.
    pub keeps_previous: bool,
    /// Handed back if the run gives a model.
    pub learned: Learned,
}

pub enum RunEnd {
    Asks(Question),
    Finished { best: Checkpoint, file: Result<PathBuf>, learned: Learned },
}

enum News {
    Started(Record),
    Step(f64, Loss),
    Checkpoint(Checkpoint),
}

pub struct Run {
    pub started_by: StartedBy,
    pub job: Job<RunEnd>,
    news: Receiver<News>,
    has_begun: bool,
}

impl Run {
    pub fn start(order: Order, jobs: &Jobs) -> Self {
        let (outbox, news) = jobs.channel();
        Self {
            started_by: order.started_by,
            job: jobs.spawn("Training", move |progress| work(order, &outbox, progress)),
            news,
            has_begun: false,
        }
    }

    /// Adds what has happened to the record, and returns the newest model if there is one.
    pub fn collect(&mut self, record: &mut Option<Record>) -> Option<Arc<Detector>> {
        let mut newest = None;
        for news in self.news.try_iter() {
            match (news, &mut *record) {
                (News::Started(fresh), record) => (*record, self.has_begun) = (Some(fresh), true),
                (News::Step(seconds, loss), Some(record)) => record.add_step(seconds, loss),
                (News::Checkpoint(checkpoint), Some(record)) => {
                    record.add_checkpoint(&checkpoint);
                    newest = Some(checkpoint.detector);
                }
                (_, None) => {}
            }
        }
        newest
    }

    /// Stops, and waits until the model is saved. A download has nothing to save, and may be slow to give up.
    pub fn finish_early(mut self) {
        self.job.progress().cancel();
        self.collect(&mut None);
        if self.has_begun {
            drop(self.job.wait());
        }
    }
}

fn work(order: Order, outbox: &Outbox<News>, progress: &Progress) -> Result<RunEnd> {
    let Order { dataset, settings, started_by, may_download, keeps_previous, learned } = order;
    if started_by == StartedBy::Background {
        // Drawing comes first, and then the image that the user is waiting for.
        lower_thread_priority(10);
    }
    if settings.backbone.needs_download() && !may_download {
        return Ok(RunEnd::Asks(Question::Download { megabytes: settings.backbone.missing_megabytes() }));
    }
    if let Err(error) = settings.backbone.fetch(progress) {
        return progress.check().map(|()| RunEnd::Asks(Question::Offline(error)));
    }
    let best = train(&dataset, &settings, progress, |event| match event {
        Event::Started { examples, .. } => {
            outbox.send(News::Started(Record::new(settings.budget, examples.training.len())))
        }
        Event::Step { seconds, loss, .. } => outbox.send(News::Step(seconds, loss)),
        Event::Checkpoint(checkpoint) => outbox.send_now(News::Checkpoint(checkpoint.clone())),
    })?;
    // A round that is cut short has shaken the model up without settling it again.
    if started_by == StartedBy::Background && settings.start_from.is_some() && progress.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let file = stored::save(best.model(), &dataset.root, keeps_previous);
    Ok(RunEnd::Finished { best, file, learned })
}
