use std::sync::Arc;

use egui::{Color32, Ui};

use crate::dataset::{Detection, Object};
use crate::detect::nms::{self, NmsSettings, Outcome, Rival};
use crate::eval::{Case, ImageScore, Rules, Verdict};
use crate::geometry::Rect;
use crate::report::apart_from;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Lesson, LessonInfo, Question, Start};
use crate::ui::learn::materials::{Materials, Specimen, rules};
use crate::ui::learn::photo::{self, LessonPhoto};
use crate::ui::learn::{ranking, stage};
use crate::ui::{AppContext, theme, widgets};

pub const INFO: LessonInfo = LessonInfo {
    short_title: "NMS",
    title: "Non-max suppression",
    paragraphs: &[
        "Several cells see the same object, so the network reports it several times. NMS tidies up: *keep* the box \
         with the highest score, *drop* every box whose IoU with it is over a threshold, and repeat with the rest.",
        "NMS cannot tell a duplicate from a neighbour. It sees only overlap, so the threshold trades one mistake \
         for the other.",
    ],
    hint: "Space keeps the next box · At the end, move the threshold",
    task: "Run to the end, then make both mistakes: lose an object, and keep a duplicate.",
    question: Question {
        text: "Your objects stand in dense crowds. Which way should the threshold go?",
        choices: &["Down", "Up"],
        answer: 1,
        reason: "Right: true neighbours overlap more there, and must be allowed to.",
    },
    start: Start::AnyPictures(|materials| Some(Box::new(Nms::new(materials)?))),
};

/// Of each object, so that all can be told apart.
const BOXES_SHOWN: usize = 4;
const MOST_EXAMPLES: usize = 8;
/// To tell which letter belongs to which box. None is the green of a kept box or the red of a dropped one.
const WAITING_COLORS: [Color32; 2 * BOXES_SHOWN] = [
    Color32::WHITE,
    Color32::from_rgb(255, 226, 80),
    Color32::from_rgb(110, 200, 255),
    Color32::from_rgb(240, 150, 255),
    Color32::from_rgb(255, 190, 120),
    Color32::from_rgb(160, 160, 255),
    Color32::from_rgb(180, 245, 245),
    Color32::from_rgb(190, 190, 190),
];

/// One or two objects of a class, and some of the model's candidates for them by falling score.
struct Example {
    photo: Arc<LessonPhoto>,
    objects: Vec<Object>,
    candidates: Vec<Detection>,
    /// The IoU between the best candidates of the two objects.
    closeness: f64,
    /// The score of the best candidate of the object that the model is less sure of.
    sureness: f64,
}

struct Nms {
    examples: Vec<Example>,
    example: usize,
    threshold: f64,
    /// How many boxes have been kept so far. It may be more than NMS ever keeps.
    steps: usize,
    has_lost: bool,
    has_doubled: bool,
}

enum Standing {
    Waiting,
    Kept,
    Dropped(Rival),
}

impl Example {
    /// An example for each detected object, with its closest neighbour if it has one.
    fn all_in(picture: &Specimen) -> Vec<Self> {
        let mut own = vec![Vec::new(); picture.objects.len()];
        for candidate in &picture.candidates {
            let iou = |object: &Object| {
                object.rect.filter(|_| object.class == candidate.class).map_or(0.0, |rect| rect.iou(&candidate.rect))
            };
            let best = picture.objects.iter().map(iou).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((object, _)) = best.filter(|(_, iou)| *iou >= Rules::default().iou) {
                own[object].push(candidate.clone());
            }
        }
        for candidates in &mut own {
            *candidates = spread(std::mem::take(candidates));
        }
        let detected: Vec<_> = (0..own.len()).filter(|&object| !own[object].is_empty()).collect();
        let example = |&first: &usize| {
            let alike = detected.iter().filter(|&&other| other > first && own[other][0].class == own[first][0].class);
            let closeness = alike.map(|&other| (other, own[first][0].rect.iou(&own[other][0].rect)));
            let neighbour = closeness
                .filter(|(_, iou)| (0.06..NmsSettings::default().iou).contains(iou))
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let members = || std::iter::once(first).chain(neighbour.map(|(other, _)| other));
            let mut candidates: Vec<Detection> = members().flat_map(|object| own[object].clone()).collect();
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            let unflagged = |object: usize| Object { flags: Default::default(), ..picture.objects[object].clone() };
            let (objects, closeness) = (members().map(unflagged).collect(), neighbour.map_or(0.0, |(_, iou)| iou));
            let sureness = members().map(|object| own[object][0].score).fold(1.0, f64::min);
            Self { photo: picture.photo.clone(), objects, candidates, closeness, sureness }
        };
        detected.iter().map(example).collect()
    }

    /// The objects lost and the number of duplicates.
    fn mistakes(&self, threshold: f64) -> (Vec<Rect>, usize) {
        let detections = nms::survivors(&self.candidates, &at(threshold));
        let score =
            ImageScore::new(Case { objects: &self.objects, detections: &detections }, &rules(Rules::default().iou));
        let lost = self.objects.iter().zip(&score.labels).filter(|(_, label)| label.found_by.is_none());
        let duplicates =
            score.detections.iter().filter(|scored| matches!(scored.verdict, Verdict::Duplicate(_))).count();
        (lost.filter_map(|(object, _)| object.rect).collect(), duplicates)
    }

    /// Whether the usual threshold is right, and the task can be done: a low one loses, and a high one doubles.
    fn shows_both_mistakes(&self) -> bool {
        let [(lost, _), usual, (_, duplicates)] =
            [0.05, NmsSettings::default().iou, 0.95].map(|iou| self.mistakes(iou));
        !lost.is_empty() && usual == (Vec::new(), 0) && duplicates > 0
    }

    fn extent(&self) -> Rect {
        self.candidates.iter().map(|candidate| candidate.rect).reduce(|a, b| a.hull(&b)).unwrap_or_default()
    }

    /// Close neighbours, clearly detected and large enough to see, make the best examples.
    fn interest(&self) -> f64 {
        let height = self.extent().height().min(self.photo.whole().height() / 4.0);
        (self.closeness + 0.01) * self.sureness.powi(2) * height * self.candidates.len() as f64
    }
}

/// The best candidate, and those that differ most from it and from each other.
fn spread(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Detection> = Vec::new();
    while chosen.len() < BOXES_SHOWN && !candidates.is_empty() {
        let likeness =
            |index: &usize| chosen.iter().map(|other| other.rect.iou(&candidates[*index].rect)).fold(0.0, f64::max);
        let next = (0..candidates.len()).min_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(0);
        chosen.push(candidates.remove(next));
    }
    chosen
}

fn at(threshold: f64) -> NmsSettings {
    NmsSettings { iou: threshold, ..NmsSettings::default() }
}

fn letter(candidate: usize) -> char {
    char::from(b'A' + candidate as u8)
}

impl Nms {
    fn new(materials: &Materials) -> Option<Self> {
        let mut examples: Vec<_> = materials.pictures.iter().flat_map(Example::all_in).collect();
        examples.sort_by(|a, b| b.interest().total_cmp(&a.interest()));
        examples.sort_by_cached_key(|example| !example.shows_both_mistakes());
        examples.truncate(MOST_EXAMPLES);
        let threshold = NmsSettings::default().iou;
        let lesson = Self { examples, example: 0, threshold, steps: 0, has_lost: false, has_doubled: false };
        (!lesson.examples.is_empty()).then_some(lesson)
    }

    fn example(&self) -> &Example {
        &self.examples[self.example]
    }

    fn outcome(&self) -> Outcome {
        nms::suppress(&self.example().candidates, &at(self.threshold))
    }

    fn kept_so_far(&self) -> Vec<usize> {
        self.outcome().kept.into_iter().take(self.steps).collect()
    }

    fn standing(&self, candidate: usize) -> Standing {
        let kept = self.kept_so_far();
        match self.outcome().fates[candidate].rival {
            _ if kept.contains(&candidate) => Standing::Kept,
            Some(rival) if kept.contains(&rival.candidate) => Standing::Dropped(rival),
            _ => Standing::Waiting,
        }
    }

    /// The objects lost and the number of duplicates, once NMS has finished.
    fn mistakes(&self) -> Option<(Vec<Rect>, usize)> {
        (self.steps >= self.outcome().kept.len()).then(|| self.example().mistakes(self.threshold))
    }

    fn boxes_ui(&self, view: &CanvasView) {
        photo::dim(view, 60);
        let (latest, mistakes) = (self.kept_so_far().last().copied(), self.mistakes());
        for rect in mistakes.iter().flat_map(|(lost, _)| lost) {
            view.fill(rect, theme::DARK.bad.gamma_multiply(0.3));
            view.tag(rect, "lost", theme::DARK.bad);
        }
        let look = |candidate: usize| match self.standing(candidate) {
            Standing::Kept => Some((3.5, theme::DARK.good, Line::Solid)),
            Standing::Waiting => Some((1.5, WAITING_COLORS[candidate], Line::Solid)),
            Standing::Dropped(rival) => {
                (Some(rival.candidate) == latest).then_some((1.5, theme::DARK.bad, Line::Dashed))
            }
        };
        let candidates = self.example().candidates.iter().enumerate();
        let shown: Vec<_> =
            candidates.filter_map(|(index, candidate)| Some((index, candidate, look(index)?))).collect();
        for &(_, candidate, (width, color, line)) in shown.iter().rev() {
            view.outline(&candidate.rect, (width, color), line);
        }
        for (index, candidate, (_, color, _)) in shown {
            view.tag(&candidate.rect, format!("{} {:.2}", letter(index), candidate.score), color);
        }
    }
}

impl Lesson for Nms {
    fn controls_ui(&mut self, ui: &mut Ui, _app: &AppContext) {
        let all = self.outcome().kept.len();
        stage::stepper_ui(ui, &mut self.steps, all);
        stage::threshold_ui(ui, "IoU threshold", &mut self.threshold, 0.0..=1.0);
        if stage::picture_slider_ui(ui, &mut self.example, self.examples.len()) {
            self.steps = 0;
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _app: &AppContext) {
        let (colors, example) = (theme::colors(ui), self.example());
        let (left, right) = stage::beside(area, 0.6);
        let left = stage::captioned(ui, left, "Some of the network's boxes, close up");
        let region = example.photo.around(&example.extent(), 1.3, left.aspect_ratio().into());
        example.photo.show(ui, "picture", left, region, |view| self.boxes_ui(view));

        let latest = self.kept_so_far().last().copied();
        let columns = [("Box", 0.0), ("Score", 0.13), ("Fate", 0.32)];
        let right = stage::captioned(ui, right, "Best first");
        ranking::table_ui(ui, right, &columns, example.candidates.len(), latest, |row| {
            let fate = match self.standing(row) {
                Standing::Waiting => ("waiting".to_owned(), colors.text_weak),
                Standing::Kept => ("kept".to_owned(), colors.good),
                Standing::Dropped(rival) => {
                    let iou = apart_from(rival.overlap, self.threshold);
                    (format!("dropped: IoU {iou} with {}", letter(rival.candidate)), colors.bad)
                }
            };
            let score = format!("{:.2}", example.candidates[row].score);
            vec![(letter(row).to_string(), colors.text_strong), (score, colors.text), fate]
        });
        if let Some((lost, duplicates)) = self.mistakes() {
            self.has_lost |= !lost.is_empty();
            self.has_doubled |= duplicates > 0;
        }
    }

    fn formula(&self) -> Vec<String> {
        let (candidates, kept) = (&self.example().candidates, self.kept_so_far());
        let Some(&latest) = kept.last() else {
            let objects = widgets::counted(self.example().objects.len(), "object");
            return vec![format!("*{}* for *{objects}*: take a step", widgets::counted(candidates.len(), "box"))];
        };
        let was_waiting =
            |&other: &usize| !matches!(self.standing(other), Standing::Dropped(rival) if rival.candidate != latest);
        let comparisons: Vec<_> = (latest + 1..candidates.len())
            .filter(was_waiting)
            .map(|other| {
                let sign = if matches!(self.standing(other), Standing::Dropped(_)) { "*" } else { "" };
                let iou = apart_from(candidates[other].rect.iou(&candidates[latest].rect), self.threshold);
                format!("{sign}{} {iou}{sign}", letter(other))
            })
            .collect();
        let mut lines =
            vec![format!("keep *{}*, and drop what overlaps it by more than {:.2}", letter(latest), self.threshold)];
        if !comparisons.is_empty() {
            lines.push(format!("IoU with {}:   {}", letter(latest), comparisons.join("   ")));
        }
        if let Some((lost, duplicates)) = self.mistakes() {
            let (lost, doubled) = (widgets::counted(lost.len(), "object"), widgets::counted(duplicates, "duplicate"));
            lines.push(format!("finished: *{} kept*, *{lost} lost*, *{doubled}*", kept.len()));
        }
        lines
    }

    fn is_task_done(&self) -> bool {
        self.has_lost && self.has_doubled
    }

    fn step(&mut self) {
        self.steps = self.steps.saturating_add(1);
    }
}
