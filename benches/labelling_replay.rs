//! Replays labelling a dataset from nothing, with its true labels standing in for the user, and counts the work.
//!
//! `cargo bench --bench labelling_replay -- DATASET [--images 300 --shuffle 0]`
//!
//! The workspace learns only from what that user makes, and offers what the Label tab would: proposals, the click
//! tool and Auto. A box at IoU ≥ 0.7 is good enough, and is kept as it was offered. For an object that no proposal
//! covers, the user clicks its middle if the box shown there is good enough, and otherwise draws it *by hand*; the wheel
//! is not used. Every box drawn, click and choice of class is one action, as are Enter, X and starting the training;
//! turning to the next image is not counted. The detector trains at 5 images and whenever they have doubled, and is
//! used only once the user would have spent that long labelling.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Parser;
use lookonce::dataset::{ClassIndex, Dataset, Edit, ImageEntry, ImageIndex, LabelState, Object};
use lookonce::detect::model::{Detector, ModelSource};
use lookonce::geometry::Rect;
use lookonce::pretrained::Source;
use lookonce::support::Progress;
use lookonce::train::{Backbone, Budget, Settings, train};
use lookonce::workspace::learning::Interest;
use lookonce::workspace::proposals::{Proposal, SAME_OBJECT, meant_proposal};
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
    /// Label only so many images
    #[arg(long)]
    images: Option<usize>,
    /// Go through the images in a random order, from this seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// The length of each round of training; 0 for none
    #[arg(long, default_value_t = 20.0)]
    seconds: f64,
    /// Do without OWL-ViT and DINOv2, which are a download
    #[arg(long)]
    detector_alone: bool,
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
    /// Drawn, or dragged into place.
    by_hand: usize,
    /// Taken with the click tool.
    pointed: usize,
    class_choices: usize,
    /// The classes that Auto gave without asking, and those of them that had to be changed.
    guesses: usize,
    wrong_guesses: usize,
    /// Those that accept or reject one proposal.
    clicks: usize,
    /// Enter, X, and the click that starts training.
    confirmations: usize,
}

impl Tally {
    fn actions(&self) -> usize {
        self.by_hand + self.pointed + self.class_choices + self.clicks + self.confirmations
    }

    fn per_box(&self, count: usize) -> f64 {
        count as f64 / self.boxes as f64
    }
}

struct User {
    workspace: Workspace,
    armed_class: ClassIndex,
    tally: Tally,
    /// From a label to the proposals that have learned from it.
    longest_refit: Duration,
}

impl User {
    fn label(&mut self, image: ImageIndex, truth: &[Object]) -> Result<()> {
        self.workspace.execute(WorkspaceCommand::GoTo(image));
        self.wait();
        let bounds = Rect::from(imaging::upright_size(&self.workspace.dataset().image_path(image))?);
        let mut wanted: Vec<_> = truth
            .iter()
            .filter_map(|object| Some((object.class, object.rect.filter(|rect| rect.area() > 0.0)?)))
            .collect();
        self.tally.boxes += wanted.len();
        // Each action can make other proposals come or go, so the user looks again after every one.
        loop {
            let proposals = self.workspace.proposals().on(image, &self.workspace.dataset().images[image], &bounds);
            let (missed, wrong) = compare(&proposals, &wanted);
            let objects =
                |proposals: &[&Proposal]| Vec::from_iter(proposals.iter().map(|proposal| proposal.object.clone()));
            if let Some(&next) = missed.iter().min_by_key(|&&label| wanted[label].0 != self.armed_class) {
                self.make(image, wanted.remove(next), &proposals, &wrong);
                let waited = self.wait();
                self.longest_refit = self.longest_refit.max(waited);
            } else {
                // Either the wrong ones are clicked away and Enter takes the rest, or the right ones are clicked and X
                // rejects the rest. Those clicks come too quickly for the proposals to change between them.
                let right = Vec::from_iter(proposals.iter().filter(|proposal| !wrong.contains(proposal)));
                let is_left_empty = !self.workspace.dataset().images[image].is_labelled();
                self.tally.clicks += wrong.len().min(right.len());
                self.tally.confirmations += usize::from(!proposals.is_empty() || is_left_empty);
                self.add(image, objects(&right), objects(&wrong));
                return Ok(());
            }
        }
    }

    /// Labels an object that no proposal is good enough for. Those that are `wrong` may be of it all the same.
    fn make(&mut self, image: ImageIndex, (class, truth): (ClassIndex, Rect), open: &[Proposal], wrong: &[&Proposal]) {
        let learning = self.workspace.learning();
        let (boxes, likeliest) = learning.boxes_at(truth.center());
        let meant = |rect: &Rect| meant_proposal(open, truth.center(), rect).map_or(*rect, |proposal| proposal.rect);
        let pointed = boxes.get(likeliest).map(meant).filter(|rect| rect.iou(&truth) >= KEPT_FROM_IOU);
        let rect = pointed.unwrap_or(truth);
        self.tally.by_hand += usize::from(pointed.is_none());
        self.tally.pointed += usize::from(pointed.is_some());

        let is_replaced = |proposal: &&&Proposal| {
            let is_dragged = pointed.is_none() && proposal.object.class == class;
            proposal.rect.iou(&rect) >= if is_dragged { CORRECTED_FROM_IOU } else { SAME_OBJECT }
        };
        let replaced = wrong.iter().filter(is_replaced).max_by(|a, b| a.rect.iou(&rect).total_cmp(&b.rect.iou(&rect)));
        let is_auto = learning.is_on() && self.workspace.dataset().live_classes().len() > 1;
        let given = match replaced {
            Some(proposal) => Some(proposal.object.class),
            None if is_auto => {
                let guess = learning
                    .guesses(&self.workspace.dataset().images[image].objects, &rect)
                    .first()
                    .filter(|guess| guess.is_sure())
                    .map(|guess| guess.class);
                self.tally.guesses += usize::from(guess.is_some());
                self.tally.wrong_guesses += usize::from(guess.is_some_and(|guess| guess != class));
                guess
            }
            None => Some(std::mem::replace(&mut self.armed_class, class)),
        };
        self.tally.class_choices += usize::from(given != Some(class));
        self.add(
            image,
            vec![Object::boxed(class, rect)],
            Vec::from_iter(replaced.map(|proposal| proposal.object.clone())),
        );
    }

    /// Until the proposals for the image on screen are there.
    fn wait(&mut self) -> Duration {
        let (start, mut quiet_polls) = (Instant::now(), 0);
        while quiet_polls < 3 {
            self.workspace.poll();
            let (image, predictor) =
                (self.workspace.current().unwrap_or(0), self.workspace.analysis().main.predictor());
            let is_busy = predictor.is_some_and(|own| own.candidates(image).is_none() && own.failure(image).is_none())
                || self.workspace.learning().is_looking()
                || self.workspace.pretrained().is_on() && !self.workspace.learning().is_on();
            quiet_polls = if is_busy { 0 } else { quiet_polls + 1 };
            std::thread::sleep(Duration::from_millis(1));
        }
        start.elapsed()
    }

    fn add(&mut self, image: ImageIndex, new: Vec<Object>, rejected: Vec<Object>) {
        let edit = Edit::objects("Label", self.workspace.dataset(), image, |objects| objects.extend(new));
        self.workspace.execute(WorkspaceCommand::RejectingEdit(edit, rejected));
    }
}

/// The positions of the labels that no proposal is good enough for, and the proposals that are not kept.
fn compare<'a>(proposals: &'a [Proposal], wanted: &[(ClassIndex, Rect)]) -> (Vec<usize>, Vec<&'a Proposal>) {
    let mut missed: Vec<_> = (0..wanted.len()).collect();
    let is_wrong = |proposal: &&Proposal| {
        let iou = |label: usize| {
            if wanted[label].0 == proposal.object.class { wanted[label].1.iou(&proposal.rect) } else { 0.0 }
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

fn begin(truth: &Dataset, arguments: &Arguments) -> Result<User> {
    let blank = |entry: &Arc<ImageEntry>| {
        Arc::new(ImageEntry {
            state: LabelState::Unlabelled,
            objects: Vec::new(),
            split: None,
            ..ImageEntry::clone(entry)
        })
    };
    let folders = directories::ProjectDirs::from("", "", "lookonce").expect("there is a home folder");
    let mut workspace = Workspace::new(Jobs::new(|_| ()), folders.cache_dir().into());
    workspace.set_dataset(Dataset { images: truth.images.iter().map(blank).collect(), ..truth.clone() });
    // The replay trains by its own clock, and must not write a model into the dataset.
    workspace.execute(WorkspaceCommand::KeepTraining(false));
    workspace.execute(WorkspaceCommand::SetInterest(Some(Interest::default())));
    if !arguments.detector_alone {
        Source::from_environment().fetch(&Progress::default())?;
        workspace.execute(WorkspaceCommand::OfferPretrained(Source::from_environment()));
        workspace.execute(WorkspaceCommand::UsePretrained(true));
    }
    if let Some(model) = &arguments.model {
        workspace.execute(WorkspaceCommand::UseTrained(Arc::new(Detector::load(model, &Progress::default())?), false));
    }
    Ok(User { workspace, armed_class: 0, tally: Tally::default(), longest_refit: Duration::ZERO })
}

fn replay(truth: &Dataset, arguments: &Arguments) -> Result<User> {
    let (mut user, mut images) = (begin(truth, arguments)?, Vec::from_iter(truth.labelled()));
    if let Some(seed) = arguments.shuffle {
        fastrand::Rng::with_seed(seed).shuffle(&mut images);
    }
    images.truncate(arguments.images.unwrap_or(usize::MAX));
    let backbone = if arguments.from_scratch { Backbone::None } else { Backbone::default() };
    let mut settings = Settings { budget: Budget::Seconds(arguments.seconds), backbone, ..Settings::default() };
    let (mut next_training, mut coming) = (FIRST_TRAINING_AT, None::<(Arc<Detector>, f64)>);
    println!("images  boxes  by hand  pointed  class choices  clicks  confirmations  least score");
    for (done, &(image, entry)) in (1..).zip(&images) {
        let now = user.tally.actions() as f64 * SECONDS_PER_ACTION;
        if let Some((detector, _)) = coming.take_if(|(_, ready_at)| *ready_at <= now) {
            user.workspace.execute(WorkspaceCommand::GoTo(image));
            user.workspace.poll();
            user.workspace.execute(WorkspaceCommand::UseTrained(detector, false));
        }
        user.label(image, &entry.objects)?;
        let is_due = done >= next_training && coming.is_none() && done + done / 4 < images.len();
        if is_due || done == images.len() {
            let Tally { boxes, by_hand, pointed, class_choices, clicks, confirmations, .. } = user.tally;
            print!("{done:6} {boxes:6} {by_hand:8} {pointed:8} {class_choices:14} {clicks:7} {confirmations:14}");
            println!(" {:12.2}", user.workspace.proposals().least_score());
            next_training = 2 * done;
        }
        if is_due && arguments.model.is_none() && arguments.seconds > 0.0 {
            // With the pretrained networks, training starts by itself.
            user.tally.confirmations += usize::from(settings.start_from.is_none() && arguments.detector_alone);
            let detector = train(user.workspace.dataset(), &settings, &Progress::default(), |_| ())?.detector;
            settings.start_from = Some(detector.clone());
            coming = Some((detector, user.tally.actions() as f64 * SECONDS_PER_ACTION + arguments.seconds));
        }
    }
    Ok(user)
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let Some(path) = &arguments.dataset else {
        println!("labelling_replay: skipped, because no dataset was named");
        return Ok(ExitCode::SUCCESS);
    };
    let truth = formats::open(path, &Default::default(), &Progress::default())?.dataset;
    let User { tally, longest_refit, .. } = replay(&truth, &arguments)?;
    println!("{:.1}% of the boxes drawn or corrected by hand", 100.0 * tally.per_box(tally.by_hand));
    println!("{:.3} class choices per box", tally.per_box(tally.class_choices));
    println!("{} of Auto's {} guesses were wrong", tally.wrong_guesses, tally.guesses);
    println!("{:.2} s at most from a label to new proposals", longest_refit.as_secs_f64());
    let rate = tally.per_box(tally.actions());
    println!("{rate:.3} actions per box");
    Ok(if arguments.most.is_none_or(|most| rate <= most) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
