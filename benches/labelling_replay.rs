//! Replays labelling a dataset from nothing, with its true labels standing in for the user, and counts the actions.
//!
//! `cargo bench --bench labelling_replay -- DATASET [--seconds 60] [--most 0.5]`
//!
//! The proposals are those that the Label tab would show. One at IoU ≥ 0.7 with the right class is kept. Every box
//! drawn, change of class and rejection is one action, as are Enter and starting the training; turning to the next
//! image is not counted. Training starts at 5 images and again whenever they have doubled, and its model is used only
//! once the user would have spent that long labelling.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use lookonce::dataset::{Dataset, Edit, ImageEntry, ImageIndex, LabelState, Object};
use lookonce::detect::model::Detector;
use lookonce::geometry::Rect;
use lookonce::support::Progress;
use lookonce::train::{Backbone, Budget, Settings, train};
use lookonce::workspace::proposals::Proposal;
use lookonce::workspace::{Jobs, Workspace};
use lookonce::{Result, formats, imaging};

const KEPT_FROM_IOU: f64 = 0.7;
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
    class_changes: usize,
    rejections: usize,
    /// Enter, and the click that starts training.
    confirmations: usize,
}

impl Tally {
    fn actions(&self) -> usize {
        self.draws + self.class_changes + self.rejections + self.confirmations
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
            let proposals = self.workspace.proposals.on(image, &self.workspace.dataset().images[image], &bounds);
            let (missed, wrong) = compare(&proposals, &wanted);
            if let Some(&next) = missed.iter().min_by_key(|&&label| wanted[label].class != self.armed_class) {
                let object = wanted.remove(next);
                self.tally.class_changes +=
                    usize::from(std::mem::replace(&mut self.armed_class, object.class) != object.class);
                self.tally.draws += 1;
                self.add(image, [object.clone()]);
            } else if let Some(wrong) = wrong.first() {
                self.tally.rejections += 1;
                self.workspace.proposals.reject(image, [wrong.object.clone()]);
            } else {
                let is_left_empty = !self.workspace.dataset().images[image].is_labelled();
                self.tally.confirmations += usize::from(!proposals.is_empty() || is_left_empty);
                self.add(image, proposals.into_iter().map(|proposal| proposal.object));
                return Ok(());
            }
        }
    }

    fn turn_to(&mut self, image: ImageIndex) {
        self.workspace.go_to(image);
        self.workspace.poll();
        while self
            .workspace
            .analysis
            .main
            .source()
            .is_some_and(|source| source.candidates(image).is_none() && source.failure(image).is_none())
        {
            std::thread::sleep(Duration::from_millis(2));
            self.workspace.poll();
        }
    }

    fn add(&mut self, image: ImageIndex, new: impl IntoIterator<Item = Object>) {
        self.workspace.apply(Edit::objects("Label", self.workspace.dataset(), image, |objects| objects.extend(new)));
    }
}

/// The positions of the labels that no proposal is good enough for, and the proposals that are not kept.
fn compare<'a>(proposals: &'a [Proposal], wanted: &[&Object]) -> (Vec<usize>, Vec<&'a Proposal>) {
    let mut missed: Vec<_> = (0..wanted.len()).collect();
    let is_wrong = |proposal: &&Proposal| {
        let iou = |label: usize| {
            wanted[label]
                .rect
                .filter(|_| wanted[label].class == proposal.object.class)
                .map_or(0.0, |rect| rect.iou(&proposal.rect))
        };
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
    let backbone = if arguments.from_scratch { Backbone::None } else { Backbone::default() };
    let mut settings = Settings { budget: Budget::Seconds(arguments.seconds), backbone, ..Settings::default() };
    let (mut next_training, mut coming) = (FIRST_TRAINING_AT, None::<(Arc<Detector>, f64)>);
    let total = truth.labelled().count();
    println!("images  boxes  draws  class changes  rejections  confirmations  least score  actions per box");
    for (done, (image, entry)) in (1..).zip(truth.labelled()) {
        user.label(image, &entry.objects)?;
        let now = user.tally.actions() as f64 * SECONDS_PER_ACTION;
        if let Some((detector, _)) = coming.take_if(|(_, ready_at)| *ready_at <= now) {
            user.turn_to((image + 1).min(truth.images.len() - 1));
            user.workspace.analysis.use_trained(detector, false);
        }
        let trains = done >= next_training && coming.is_none() && done + done / 4 < total;
        if trains || done == total {
            let tally @ Tally { boxes, draws, class_changes, rejections, confirmations } = user.tally;
            let (score, rate) = (user.workspace.proposals.least_score(), tally.actions_per_box());
            println!(
                "{done:6} {boxes:6} {draws:6} {class_changes:14} {rejections:11} {confirmations:14} {score:12.2} {rate:16.3}"
            );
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
