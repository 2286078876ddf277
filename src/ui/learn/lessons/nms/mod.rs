mod example;
pub mod words;

use std::sync::Arc;

use egui::{Color32, Ui};

use crate::dataset::{Class, ClassIndex, Object};
use crate::detect::nms::{self, NmsSettings, Outcome, Rival};
use crate::report::apart_from;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::learn::lesson::{Direction, Lesson, Slide};
use crate::ui::learn::materials::Materials;
use crate::ui::learn::{controls, notation, photo, ranking, stage};
use crate::ui::{AppContext, overlays, theme, widgets};
use example::{BOXES_SHOWN, Example, Mistakes};
use words::{CLASSES, HIGH, LOW, STEPS};

const TABLE_WIDTH: f32 = 364.0;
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

struct Nms {
    classes: Arc<Vec<Class>>,
    /// Neighbours of one class. There is at least one example.
    alike: Vec<Example>,
    /// Neighbours of two classes, if the pictures have any.
    unlike: Vec<Example>,
    shows_unlike: bool,
    example: usize,
    threshold: f64,
    agnostic: bool,
    /// How many boxes have been kept so far. It may be more than NMS ever keeps.
    steps: usize,
    /// The thresholds at which the student has lost an object, and kept a duplicate.
    lost_at: Option<f64>,
    doubled_at: Option<f64>,
}

enum Standing {
    Waiting,
    Kept,
    Dropped(Rival),
}

fn start(materials: &Arc<Materials>) -> Option<Box<dyn Lesson>> {
    let lesson = Nms {
        classes: materials.classes.clone(),
        alike: Example::best(materials, true),
        unlike: Example::best(materials, false),
        shows_unlike: false,
        example: 0,
        threshold: NmsSettings::default().iou,
        agnostic: false,
        steps: 0,
        lost_at: None,
        doubled_at: None,
    };
    (!lesson.alike.is_empty()).then(|| Box::new(lesson) as _)
}

fn letter(candidate: usize) -> char {
    char::from(b'A' + candidate as u8)
}

impl Nms {
    fn examples(&self) -> &[Example] {
        if self.shows_unlike { &self.unlike } else { &self.alike }
    }

    fn example(&self) -> &Example {
        &self.examples()[self.example]
    }

    fn settings(&self) -> NmsSettings {
        example::settings(self.threshold, self.agnostic)
    }

    fn outcome(&self) -> Outcome {
        nms::suppress(&self.example().candidates, &self.settings())
    }

    /// Starts the slide again on the example that has been chosen.
    fn set_up(&mut self, slide: Slide) {
        (self.steps, self.agnostic) = (if slide == STEPS { 0 } else { usize::MAX }, false);
        self.threshold = match slide {
            LOW => self.example().losing_threshold(false),
            HIGH => self.example().doubling_threshold(),
            CLASSES if self.shows_unlike => self.example().losing_threshold(true),
            _ => NmsSettings::default().iou,
        };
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

    /// Once NMS has finished.
    fn mistakes(&self) -> Option<Mistakes> {
        (self.steps >= self.outcome().kept.len()).then(|| self.example().mistakes(&self.settings()))
    }

    fn class_name(&self, class: ClassIndex) -> String {
        notation::plain(overlays::class_name(&self.classes, class))
    }

    /// "2 × car, 1 × pedestrian", since a class's name may have any plural.
    fn census(&self, objects: &[Object]) -> String {
        let mut classes = Vec::from_iter(objects.iter().map(|object| object.class));
        classes.sort_unstable();
        let count = |alike: &[ClassIndex]| format!("{} × {}", alike.len(), self.class_name(alike[0]));
        Vec::from_iter(classes.chunk_by(|a, b| a == b).map(count)).join(", ")
    }

    fn boxes_ui(&self, view: &CanvasView) {
        photo::dim(view, 60);
        let (latest, mistakes) = (self.kept_so_far().last().copied(), self.mistakes());
        for rect in mistakes.iter().flat_map(|mistakes| &mistakes.lost) {
            view.fill(rect, theme::DARK.bad.gamma_multiply(0.3));
            view.tag(rect, "lost", theme::DARK.bad);
        }
        for rect in self.example().bystanders.iter().filter_map(|object| object.rect) {
            view.outline(&rect, (1.0, Color32::LIGHT_GRAY), Line::Dotted);
            view.dark_tag(&rect, "left out", Color32::LIGHT_GRAY);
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
            view.tag(&candidate.rect, letter(index), color);
        }
    }

    fn table_ui(&self, ui: &mut Ui, area: egui::Rect) {
        let (colors, candidates) = (theme::colors(ui), &self.example().candidates);
        let columns = [("Box", 0.0), ("Class", 0.1), ("Score", 0.34), ("Fate", 0.48)];
        ranking::table_ui(ui, area, &columns, candidates.len(), self.kept_so_far().last().copied(), |row| {
            let fate = match self.standing(row) {
                Standing::Waiting => ("waiting".to_owned(), colors.text_weak),
                Standing::Kept => ("kept".to_owned(), colors.good),
                Standing::Dropped(rival) => {
                    let iou = apart_from(rival.overlap, self.threshold);
                    (format!("dropped: IoU {iou} with {}", letter(rival.candidate)), colors.bad)
                }
            };
            let (class, score) = (self.class_name(candidates[row].class), format!("{:.2}", candidates[row].score));
            vec![(letter(row).to_string(), colors.text_strong), (class, colors.text), (score, colors.text), fate]
        });
    }

    /// The box kept last against those that were still waiting.
    fn comparisons(&self, latest: usize) -> Vec<String> {
        let candidates = &self.example().candidates;
        let was_waiting =
            |&other: &usize| !matches!(self.standing(other), Standing::Dropped(rival) if rival.candidate != latest);
        let comparison = |other| {
            let sign = if matches!(self.standing(other), Standing::Dropped(_)) { "*" } else { "" };
            let iou = apart_from(candidates[other].rect.iou(&candidates[latest].rect), self.threshold);
            format!("{sign}{} {iou}{sign}", letter(other))
        };
        (latest + 1..candidates.len()).filter(was_waiting).map(comparison).collect()
    }
}

impl Lesson for Nms {
    fn enter(&mut self, slide: Slide) {
        let shows_unlike = slide == CLASSES && !self.unlike.is_empty();
        if std::mem::replace(&mut self.shows_unlike, shows_unlike) != shows_unlike {
            self.example = 0;
        }
        (self.lost_at, self.doubled_at) = (None, None);
        self.set_up(slide);
    }

    fn step(&mut self, slide: Slide, direction: Direction) -> bool {
        match slide {
            STEPS => {
                let all = self.outcome().kept.len();
                direction.advance(&mut self.steps, 0..=all)
            }
            CLASSES => self.shows_unlike && direction.advance(&mut self.agnostic, [false, true]),
            _ => false,
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, slide: Slide, _app: &AppContext) {
        controls::threshold(ui, "IoU threshold", &mut self.threshold, 0.0..=1.0);
        let examples = self.examples().len();
        if slide == CLASSES {
            widgets::segmented(ui, &mut self.agnostic, &[(false, "Per class"), (true, "Across classes")]);
        } else if controls::picture(ui, &mut self.example, examples) {
            self.set_up(slide);
        }
    }

    fn stage_ui(&mut self, ui: &mut Ui, area: egui::Rect, _slide: Slide, _app: &AppContext) {
        let (example, (left, right)) = (self.example(), stage::with_side(area, TABLE_WIDTH));
        let left = stage::captioned(ui, left, "Some of the network's boxes, close up");
        example.photo.show(ui, "picture", left, example.close_up, |view| self.boxes_ui(view));
        self.table_ui(ui, stage::captioned(ui, right, "Best first"));
        if let Some(Mistakes { lost, duplicates }) = self.mistakes() {
            self.lost_at = (!lost.is_empty()).then_some(self.threshold).or(self.lost_at);
            self.doubled_at = (duplicates > 0).then_some(self.threshold).or(self.doubled_at);
        }
    }

    fn formula(&self, slide: Slide) -> Vec<String> {
        let (Example { objects, bystanders, candidates, .. }, kept) = (self.example(), self.kept_so_far());
        let Some(&latest) = kept.last() else {
            let shown = format!("*{}* for *{}*", widgets::counted(candidates.len(), "box"), self.census(objects));
            let others = format!("also in view, with their boxes left out: {}", self.census(bystanders));
            return [shown].into_iter().chain((!bystanders.is_empty()).then_some(others)).collect();
        };
        let (threshold, comparisons) = (self.threshold, self.comparisons(latest).join("   "));
        let at =
            |threshold: Option<f64>| threshold.map_or("not yet".to_owned(), |threshold| format!("at {threshold:.2}"));
        let first = match slide {
            STEPS if comparisons.is_empty() => format!("keep *{}*, the last one waiting", letter(latest)),
            STEPS => format!("keep *{}*; IoU with it:   {comparisons}", letter(latest)),
            CLASSES if !self.shows_unlike => {
                "in these pictures, no two objects of different classes overlap".to_owned()
            }
            CLASSES if self.agnostic => {
                format!("*across classes*: a box drops any other with an IoU over {threshold:.2}")
            }
            CLASSES => format!("*per class*: a box drops those of its class with an IoU over {threshold:.2}"),
            LOW | HIGH => format!("a kept box drops those with an IoU over *{threshold:.2}*"),
            _ => format!("an object lost: *{}*      a duplicate kept: *{}*", at(self.lost_at), at(self.doubled_at)),
        };
        let second =
            self.mistakes().map_or(format!("drop those over {threshold:.2}"), |Mistakes { lost, duplicates }| {
                let (lost, doubled) =
                    (widgets::counted(lost.len(), "object"), widgets::counted(duplicates, "duplicate"));
                format!("finished: *{} kept*, *{lost} lost*, *{doubled}*", kept.len())
            });
        vec![first, second]
    }

    fn is_task_done(&self) -> bool {
        self.lost_at.is_some() && self.doubled_at.is_some()
    }
}
