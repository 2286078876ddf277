//! NMS, scoring and the window's response, with 100 candidates for each of 5,000 images and of ten times as many.

use std::path::Path;
use std::sync::{Arc, mpsc};

use divan::Bencher;
use lookonce::dataset::query::Filter;
use lookonce::dataset::{Class, Dataset, Detection, Edit, ImageEntry, LabelState, Object};
use lookonce::detect::nms::{self, Method, NmsSettings};
use lookonce::detect::pairing::Pairing;
use lookonce::eval::coco::Summary;
use lookonce::eval::errors::ErrorBreakdown;
use lookonce::eval::intervals::{Bands, Intervals};
use lookonce::eval::{Case, Protocol, Rules, Scoreboard, Slice};
use lookonce::formats::{self, BoxLayout};
use lookonce::geometry::{PixelSize, Point, Rect, Size};
use lookonce::report::diagnosis::Trace;
use lookonce::report::nms_audit::NmsAudit;
use lookonce::report::sweep::Sweep;
use lookonce::report::{Evaluation, Extras, Settings};
use lookonce::support::Progress;
use lookonce::workspace::analysis::{LoadRequest, Only, Side};
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};

const IMAGES: [usize; 2] = [5_000, 50_000];
const CLASSES: usize = 80;

/// A dataset shaped like COCO's, with a few common classes and many rare ones, and a middling model's candidates.
struct Corpus {
    dataset: Dataset,
    candidates: Vec<Vec<Detection>>,
    pairing: Pairing,
    folder: tempfile::TempDir,
}

impl Corpus {
    fn new(images: usize, per_image: usize) -> Self {
        let (mut random, folder) = (fastrand::Rng::with_seed(7), tempfile::tempdir().unwrap());
        lookonce::imaging::save(&lookonce::scenes::scene(1, 0).pixels, &folder.path().join("scene.jpg")).unwrap();
        let (images, candidates) = (0..images).map(|id| random_image(&mut random, id, per_image)).unzip();
        let classes: Vec<_> = (0..CLASSES).map(|class| Class::named(format!("class {class}"))).collect();
        let pairing = Pairing::by_name(&classes, &classes);
        Self {
            dataset: Dataset { root: folder.path().into(), classes: Arc::new(classes), images },
            candidates,
            pairing,
            folder,
        }
    }

    fn cases(&self) -> Vec<Case<'_>> {
        self.dataset
            .images
            .iter()
            .zip(&self.candidates)
            .map(|(entry, detections)| Case { objects: &entry.objects, detections })
            .collect()
    }

    /// Opens the dataset with the candidates as raw predictions.
    fn open_in(&self, workspace: &mut Workspace) {
        let path = self.folder.path().join("candidates.json");
        formats::write_coco_results(&path, &self.dataset, &self.dataset.classes, &self.candidates).unwrap();
        workspace.set_dataset(self.dataset.clone());
        workspace.execute(WorkspaceCommand::Load(Side::Main, LoadRequest::Predictions(path, BoxLayout::default())));
    }
}

fn random_image(random: &mut fastrand::Rng, id: usize, candidates: usize) -> (Arc<ImageEntry>, Vec<Detection>) {
    let class = |random: &mut fastrand::Rng| ((CLASSES + 1) as f64).powf(random.f64()) as usize - 1;
    let object = |random: &mut fastrand::Rng| {
        let (center, side) = (Point::new(768.0 * random.f64(), 576.0 * random.f64()), (2.3 + 3.5 * random.f64()).exp());
        Object::boxed(class(random), Rect::from_center_size(center, Size::new(side, side * (0.6 + random.f64()))))
    };
    let objects: Vec<_> = (0..random.usize(1..15)).map(|_| object(random)).collect();
    let candidate = |_| {
        let (target, error) = (&objects[random.usize(..objects.len())], 0.02 + 0.6 * random.f64());
        let truth = target.rect.unwrap();
        let [x1, y1, x2, y2] = [truth.x1, truth.y1, truth.x2, truth.y2]
            .map(|side| side + (random.f64() - 0.5) * 1.5 * error * truth.width());
        let (class, weight) = if random.bool() { (target.class, 1.0) } else { (class(random), 0.3) };
        Detection {
            class,
            score: (-9.0 * error).exp() * random.f64() * weight,
            rect: Rect::new(x1, y1, x2, y2),
            ..Detection::default()
        }
    };
    let candidates = (0..candidates).map(candidate).collect();
    let (path, size) = ("scene.jpg".into(), Some(PixelSize::new(768, 576)));
    let entry =
        ImageEntry { path, id: Some(id as i64), size, state: LabelState::Labelled, objects, ..ImageEntry::default() };
    (Arc::new(entry), candidates)
}

/// A fate for every candidate of one image.
#[divan::bench(args = [Method::Greedy, Method::SoftLinear, Method::SoftGaussian, Method::Diou], consts = [1_000, 10_000], sample_count = 30)]
fn suppress_one_image<const CANDIDATES: usize>(bencher: Bencher, method: Method) {
    let (corpus, settings) = (Corpus::new(1, CANDIDATES), NmsSettings { method, ..NmsSettings::default() });
    bencher.bench(|| nms::suppress(&corpus.candidates[0], &settings));
}

/// What the canvas needs after a slider moves: NMS, matching and a diagnosis for every label.
#[divan::bench(args = [100, 1_000, 10_000], sample_count = 30)]
fn trace_one_image(bencher: Bencher, candidates: usize) {
    let corpus = Corpus::new(1, candidates);
    bencher.bench(|| Trace::new(corpus.cases()[0], &corpus.pairing, &Settings::default()));
}

fn study<T>(bencher: Bencher, images: usize, study: impl Fn(&Corpus, &[Case]) -> T) {
    let corpus = Corpus::new(images, 100);
    let cases = corpus.cases();
    bencher.bench_local(|| study(&corpus, &cases));
}

#[divan::bench(args = IMAGES, sample_count = 3)]
fn voc_scores(bencher: Bencher, images: usize) {
    study(bencher, images, |_, cases| Scoreboard::of(cases, CLASSES, &Rules::default()));
}

#[divan::bench(args = IMAGES, sample_count = 3)]
fn coco_summary(bencher: Bencher, images: usize) {
    study(bencher, images, |_, cases| Summary::of(cases, CLASSES, &Protocol::Coco.into()));
}

/// Those of the mAP and of every class, and the band around the curve.
#[divan::bench(args = [Protocol::Voc, Protocol::Coco], consts = IMAGES, sample_count = 3)]
fn intervals<const COUNT: usize>(bencher: Bencher, protocol: Protocol) {
    let board = Scoreboard::of(&Corpus::new(COUNT, 100).cases(), CLASSES, &protocol.into());
    bencher.bench_local(|| (Intervals::of(&board, &Progress::default()), Bands::of(&board).get(None)));
}

/// NMS, matching and the reason of each miss in one image of so many objects, each with two candidates.
#[divan::bench(args = [1_000, 10_000, 100_000], sample_count = 3)]
fn crowded_image(bencher: Bencher, count: usize) {
    let (mut random, side) = (fastrand::Rng::with_seed(7), 40.0 * (count as f64).sqrt());
    let object = |_| Object::boxed(0, Rect::from_xywh(side * random.f64(), side * random.f64(), 30.0, 30.0));
    let objects: Vec<_> = (0..count).map(object).collect();
    let candidate = |object: &Object| {
        let rect = object.rect.unwrap().translated(10.0 * random.f64(), 10.0 * random.f64());
        Detection { score: random.f64(), rect, ..Detection::default() }
    };
    let detections: Vec<_> = objects.iter().chain(&objects).map(candidate).collect();
    let (classes, nms) = ([Class::named("cell")], NmsSettings { max_detections: usize::MAX, ..NmsSettings::default() });
    let (pairing, settings) = (Pairing::by_name(&classes, &classes), Settings { nms, ..Settings::default() });
    bencher.bench(|| Trace::new(Case { objects: &objects, detections: &detections }, &pairing, &settings));
}

#[divan::bench(args = IMAGES, sample_count = 3)]
fn error_types(bencher: Bencher, images: usize) {
    study(bencher, images, |_, cases| ErrorBreakdown::of(cases, CLASSES, &Rules::default()));
}

#[divan::bench(args = IMAGES, sample_count = 3)]
fn nms_mistakes(bencher: Bencher, images: usize) {
    study(bencher, images, |corpus, cases| NmsAudit::of(cases, &corpus.pairing, &Settings::default()));
}

#[divan::bench(args = [Method::Greedy, Method::SoftGaussian], consts = IMAGES, sample_count = 3)]
fn threshold_sweep<const COUNT: usize>(bencher: Bencher, method: Method) {
    let settings = Settings { nms: NmsSettings { method, ..NmsSettings::default() }, ..Settings::default() };
    study(bencher, COUNT, |corpus, cases| Sweep::of(cases, &corpus.pairing, &settings, &Progress::default()));
}

#[divan::bench(args = IMAGES, sample_count = 1)]
fn report(bencher: Bencher, images: usize) {
    study(bencher, images, |corpus, _| {
        let Corpus { dataset, pairing, candidates, folder } = corpus;
        let (settings, images) = (&Settings::default(), &Vec::from_iter(0..images));
        let evaluation = Evaluation { source: "model", dataset, pairing, settings, images, detections: candidates };
        let figures = evaluation.figures(&Extras::default().for_report(), &Progress::default()).unwrap();
        evaluation.write_report(&figures, folder.path(), &Progress::default()).unwrap();
    });
}

fn as_slider(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// The time from a change in the window until the whole dataset's curves and matrix are ready to draw.
#[divan::bench(args = ["confidence", "label edit", "match IoU", "NMS IoU", "NMS IoU, COCO", "slice", "filter"], consts = IMAGES, sample_count = 15, sample_size = 1)]
fn plots_follow<const COUNT: usize>(bencher: Bencher, change: &str) {
    let (corpus, (wake, woken)) = (Corpus::new(COUNT, 100), mpsc::channel());
    let mut workspace = Workspace::new(Jobs::new(move |_| wake.send(()).unwrap_or_default()), Path::new("").into());
    let settle = |workspace: &mut Workspace| {
        loop {
            workspace.poll();
            let is_current = |results: &Arc<lookonce::workspace::analysis::Results>| {
                results.settings == workspace.analysis().settings
                    && results.key.scope == workspace.analysis().scope
                    && results.key.dataset_revision == workspace.revision()
            };
            if workspace.analysis().main.results().is_some_and(is_current) {
                break;
            }
            woken.recv().unwrap();
        }
    };
    corpus.open_in(&mut workspace);
    settle(&mut workspace);
    workspace.execute(WorkspaceCommand::SetNms(NmsSettings::default()));
    if change.ends_with("COCO") {
        workspace.execute(WorkspaceCommand::SetRules(Protocol::Coco.into()));
    }
    settle(&mut workspace);
    // As when the user reaches for a slider, the work that follows loading has ended.
    for _ in 0..2 {
        while !workspace.jobs().is_idle() {
            std::thread::sleep(std::time::Duration::from_millis(5));
            workspace.poll();
        }
        workspace.poll();
    }
    let mut turn = 0;
    bencher.bench_local(|| {
        turn += 1;
        let (settings, share) = (&workspace.analysis().settings, (turn * 7 % 16) as f64 / 16.0);
        match change {
            "confidence" => workspace.execute(WorkspaceCommand::SetConfidence(0.5 * share * share)),
            "match IoU" => workspace.execute(WorkspaceCommand::SetRules(Rules {
                iou: as_slider(0.31 + 0.5 * share),
                ..settings.rules.clone()
            })),
            "slice" => workspace.execute(WorkspaceCommand::SetRules(Rules {
                slice: Some(Slice::PRESETS[turn % 9].1),
                ..Rules::default()
            })),
            "filter" => {
                let filter = Filter { class: Some(turn % 3), ..Filter::default() };
                workspace.execute(WorkspaceCommand::ScoreOnly(Some(Only { filter, picked: None })))
            }
            "NMS IoU" | "NMS IoU, COCO" => {
                workspace.execute(WorkspaceCommand::SetNms(settings.nms.with_tolerance(as_slider(0.2 + 0.7 * share))))
            }
            _ => {
                workspace.execute(WorkspaceCommand::Edit(Edit::objects("Draw", workspace.dataset(), turn, |objects| {
                    objects.push(Object::boxed(0, Rect::new(0.0, 0.0, 50.0, 50.0)))
                })))
            }
        }
        settle(&mut workspace);
    });
}

/// The UI thread's work for one frame, tessellation included, while the NMS threshold changes on every frame.
#[cfg(feature = "gui")]
#[divan::bench(args = ["Inspect", "Evaluate"], sample_count = 100, sample_size = 1)]
fn frame_while_dragging(bencher: Bencher, tab: &str) {
    use lookonce::ui::Launch;
    use lookonce::ui::tab::Tab;

    let corpus = Corpus::new(IMAGES[0], 100);
    let launch = Launch { dataset: Some(corpus.folder.path().into()), ..Launch::contained_in(corpus.folder.path()) };
    let mut window = crate::window::Window::open(launch, egui::vec2(1600.0, 1000.0));
    corpus.open_in(&mut window.app.workspace);
    window.app.tab = Tab::ALL.into_iter().find(|known| known.name() == tab).unwrap();
    window.settle();
    let mut turn = 0.0;
    let pause = || std::thread::sleep(std::time::Duration::from_millis(12));
    bencher.with_inputs(pause).bench_local_values(|()| {
        turn += 1.0;
        window.app.execute(WorkspaceCommand::SetNms(
            NmsSettings::default().with_tolerance(as_slider(0.2 + turn % 70.0 * 0.01)),
        ));
        window.draw(Vec::new())
    });
    assert_eq!(window.app.workspace.analysis().main.results().map(|results| results.coverage.scored), Some(IMAGES[0]));
}
