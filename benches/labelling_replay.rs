//! Replays labelling a dataset from nothing, with its true labels standing in for the user, and counts the actions.
//!
//! `cargo bench --bench labelling_replay -- DATASET [--seconds 60] [--most 0.5]`
//!
//! The proposals are those that the Label tab would show. One at IoU ≥ 0.7 with the right class is kept. Every box
//! drawn or corrected, change of class and click on a proposal is one action, as are Enter, X and starting the
//! training; turning to the next image is not counted. Training starts at 5 images and again whenever they have doubled, and its model is used only
//! once the user would have spent that long labelling.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use lookonce::dataset::{Dataset, Edit, ImageEntry, ImageIndex, LabelState, Object};
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::geometry::Rect;
use lookonce::support::Progress;
use lookonce::train::{Backbone, Budget, Settings, train};
use lookonce::workspace::proposals::Proposal;
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};
use lookonce::{Result, formats, imaging};

const KEPT_FROM_IOU: f64 = 0.7;
/// A proposal of the right class that overlaps a missed label this much is dragged into place.
const CORRECTED_FROM_IOU: f64 = 0.3;
const FIRST_TRAINING_AT: usize = 5;
const SECONDS_PER_ACTION: f64 = 2.0;

#[derive(Parser)]
struct Arguments {
    /// A labelled dataset; it is only read
    dataset: Option<PathBuf>,
    /// The length of each round of training
    #[arg(long, default_value_t = 60.0)]
    seconds: f64,
    /// Train without the pretrained backbone, which is a download
    #[arg(long)]
    from_scratch: bool,
    /// Propose with this model from the first image on, and never train
    #[arg(long)]
    model: Option<ModelSource>,
    /// Fail above this many actions per box
    #[arg(long)]
    most: Option<f64>,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    boxes: usize,
    draws: usize,
    corrections: usize,
    class_changes: usize,
    /// Those that accept or reject one proposal.
    clicks: usize,
    /// Enter, X, and the click that starts training.
    confirmations: usize,
}

impl Tally {
    fn actions(&self) -> usize {
        self.draws + self.corrections + self.class_changes + self.clicks + self.confirmations
    }

    fn actions_per_box(&self) -> f64 {
        self.actions() as f64 / self.boxes as f64
    }
}

struct User {
    workspace: Workspace,
    armed_class: usize,
    tally: Tally,
}

impl User {
    fn label(&mut self, image: ImageIndex, truth: &[Object]) -> Result<()> {
        self.turn_to(image);
        let bounds = Rect::from(imaging::upright_size(&self.workspace.dataset().image_path(image))?);
        let mut wanted: Vec<_> =
            truth.iter().filter(|object| object.rect.is_some_and(|rect| rect.area() > 0.0)).collect();
        self.tally.boxes += wanted.len();
        // Each action can make other proposals come or go, so the user looks again after every one.
        loop {
            let proposals = self.workspace.proposals().on(image, &self.workspace.dataset().images[image], &bounds);
            let (missed, wrong) = compare(&proposals, &wanted);
            if let Some(&next) = missed.iter().min_by_key(|&&label| wanted[label].class != self.armed_class) {
                let object = wanted.remove(next);
                if let Some(near) = wrong.iter().find(|proposal| overlap(proposal, object) >= CORRECTED_FROM_IOU) {
                    self.tally.corrections += 1;
                    self.workspace.execute(WorkspaceCommand::Reject(vec![near.object.clone()]));
                } else {
                    self.tally.class_changes += usize::from(self.armed_class != object.class);
                    self.tally.draws += 1;
                    self.armed_class = object.class;
                }
                self.add(image, [object.clone()]);
            } else if 2 * wrong.len() > proposals.len() {
                // Most are wrong, so it is quicker to click the right ones and reject the rest with X.
                self.tally.clicks += proposals.len() - wrong.len();
                self.tally.confirmations += 1;
                self.workspace
                    .execute(WorkspaceCommand::Reject(wrong.iter().map(|proposal| proposal.object.clone()).collect()));
                let right = proposals.iter().filter(|proposal| !wrong.contains(proposal));
                self.add(image, right.map(|proposal| proposal.object.clone()));
                return Ok(());
            } else if let Some(wrong) = wrong.first() {
                self.tally.clicks += 1;
                self.workspace.execute(WorkspaceCommand::Reject(vec![wrong.object.clone()]));
            } else {
                let is_left_empty = !self.workspace.dataset().images[image].is_labelled();
                self.tally.confirmations += usize::from(!proposals.is_empty() || is_left_empty);
                self.add(image, proposals.into_iter().map(|proposal| proposal.object));
                return Ok(());
            }
        }
    }

    fn turn_to(&mut self, image: ImageIndex) {
        self.workspace.execute(WorkspaceCommand::GoTo(image));
        self.workspace.poll();
        while self
            .workspace
            .analysis()
            .main
            .predictor()
            .is_some_and(|source| source.candidates(image).is_none() && source.failure(image).is_none())
        {
            std::thread::sleep(Duration::from_millis(2));
            self.workspace.poll();
        }
    }

    fn add(&mut self, image: ImageIndex, new: impl IntoIterator<Item = Object>) {
        self.workspace.execute(WorkspaceCommand::Edit(Edit::objects(
            "Label",
            self.workspace.dataset(),
            image,
            |objects| objects.extend(new),
        )));
    }
}

/// Their IoU if they are of one class, and otherwise 0.
fn overlap(proposal: &Proposal, label: &Object) -> f64 {
    label.rect.filter(|_| label.class == proposal.object.class).map_or(0.0, |rect| rect.iou(&proposal.rect))
}

/// The positions of the labels that no proposal is good enough for, and the proposals that are not kept.
fn compare<'a>(proposals: &'a [Proposal], wanted: &[&Object]) -> (Vec<usize>, Vec<&'a Proposal>) {
    let mut missed: Vec<_> = (0..wanted.len()).collect();
    let is_wrong = |proposal: &&Proposal| {
        let iou = |label: usize| overlap(proposal, wanted[label]);
        let best = missed
            .iter()
            .copied()
            .max_by(|&a, &b| iou(a).total_cmp(&iou(b)))
            .filter(|&best| iou(best) >= KEPT_FROM_IOU);
        missed.retain(|&label| Some(label) != best);
        best.is_none()
    };
    let wrong = proposals.iter().filter(is_wrong).collect();
    (missed, wrong)
}

fn replay(truth: &Dataset, arguments: &Arguments) -> Result<Tally> {
    let blank = |entry: &Arc<ImageEntry>| {
        Arc::new(ImageEntry {
            state: LabelState::Unlabelled,
            objects: Vec::new(),
            split: None,
            ..ImageEntry::clone(entry)
        })
    };
    let cache = tempfile::tempdir().expect("a temporary folder can be made");
    let mut user = User {
        workspace: Workspace::new(Jobs::new(|_| ()), cache.path().into()),
        armed_class: 0,
        tally: Tally::default(),
    };
    user.workspace.set_dataset(Dataset { images: truth.images.iter().map(blank).collect(), ..truth.clone() });
    user.workspace.poll();
    if let Some(model) = &arguments.model {
        user.workspace
            .execute(WorkspaceCommand::UseTrained(Arc::new(Detector::load(model, &Progress::default())?), false));
    }
    let backbone = if arguments.from_scratch { Backbone::None } else { Backbone::default() };
    let mut settings = Settings { budget: Budget::Seconds(arguments.seconds), backbone, ..Settings::default() };
    let (mut next_training, mut coming) = (FIRST_TRAINING_AT, None::<(Arc<Detector>, f64)>);
    let total = truth.labelled().count();
    println!("images  boxes  draws  corrections  class changes  clicks  confirmations  least score  actions per box");
    for (done, (image, entry)) in (1..).zip(truth.labelled()) {
        user.label(image, &entry.objects)?;
        let now = user.tally.actions() as f64 * SECONDS_PER_ACTION;
        if let Some((detector, _)) = coming.take_if(|(_, ready_at)| *ready_at <= now) {
            user.turn_to((image + 1).min(truth.images.len() - 1));
            user.workspace.execute(WorkspaceCommand::UseTrained(detector, false));
        }
        let trains = arguments.model.is_none() && done >= next_training && coming.is_none() && done + done / 4 < total;
        if trains || done == total {
            let tally @ Tally { boxes, draws, corrections, class_changes, clicks, confirmations } = user.tally;
            let (score, rate) = (user.workspace.proposals().least_score(), tally.actions_per_box());
            print!("{done:6} {boxes:6} {draws:6} {corrections:12} {class_changes:14} {clicks:7} {confirmations:14}");
            println!(" {score:12.2} {rate:16.3}");
        }
        if trains {
            user.tally.confirmations += usize::from(settings.start_from.is_none());
            let detector = train(user.workspace.dataset(), &settings, &Progress::default(), |_| ())?.detector;
            settings.start_from = Some(detector.clone());
            (next_training, coming) = (2 * done, Some((detector, now + arguments.seconds)));
        }
    }
    Ok(user.tally)
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let Some(path) = &arguments.dataset else {
        println!("labelling_replay: skipped, because no dataset was named");
        return Ok(ExitCode::SUCCESS);
    };
    let truth = formats::open(path, &Default::default(), &Progress::default())?.dataset;
    let rate = replay(&truth, &arguments)?.actions_per_box();
    println!("{rate:.3} actions per box");
    Ok(if arguments.most.is_none_or(|most| rate <= most) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
