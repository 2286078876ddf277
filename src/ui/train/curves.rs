//! The held-out score and the loss, as they come in.

use egui::{Color32, Ui, Vec2, vec2};
use egui_plot::{LineStyle, PlotUi, Points};

use crate::report::fraction_text;
use crate::train::{Budget, Loss, Score};
use crate::ui::plots::{self, frame, legend, line, with_axes};
use crate::ui::widgets::{self, count, counted};
use crate::ui::{AppContext, Command, Icon, Tab, theme};
use crate::workspace::training::{Record, Survey};

/// The height of all but the two plots.
const TEXT_HEIGHT: f32 = 108.0;
const LEAST_PLOT_HEIGHT: f32 = 110.0;
const DASHED: LineStyle = LineStyle::Dashed { length: 4.0 };

/// A line's name and look, and the number that it follows.
type Series<T> = ((&'static str, Color32, LineStyle), fn(&T) -> f64);

pub fn ui(ui: &mut Ui, app: &AppContext, survey: &Survey, height: f32) {
    let training = app.workspace.training();
    let Some(record) = training.record() else { return empty_ui(ui, app) };
    let score = record.kept.or(record.scores.last().copied()).map(|(_, score)| score);
    ui.columns_const(|[first, second, third]| {
        let scored = score.map_or("the held-out images".into(), |score| counted(score.images, "held-out image"));
        widgets::stat(first, "held-out mAP50", fraction_text(score.map(|score| score.ap50)))
            .on_hover_text(format!("At an IoU of 0.5, by the COCO protocol, on {scored}"));
        widgets::stat(second, "mAP50–95", fraction_text(score.map(|score| score.ap)))
            .on_hover_text("The mean over IoUs from 0.5 to 0.95, which rewards tight boxes");
        widgets::stat(third, &format!("steps in {:.0} s", record.seconds), count(record.steps as usize));
    });
    if score.is_some() && survey.census().is_some_and(|census| census.shares_a_clip) {
        let advice = "Frames of one video are alike. Give another video the split val, and train again.";
        ui.colored_label(theme::colors(ui).warning, "Scored on a video that it learns from").on_hover_text(advice);
    }
    let size = vec2(ui.available_width(), ((height - TEXT_HEIGHT) / 2.0).clamp(LEAST_PLOT_HEIGHT, 320.0));
    let end = match record.budget {
        Budget::Seconds(seconds) if training.is_running() => seconds.max(record.seconds),
        _ => record.seconds.max(1.0),
    };
    let held_out = survey.census().map(|census| census.held_out.len());
    let is_scoreless =
        |held_out: &usize| record.scores.is_empty() && (*held_out < Score::FEWEST_IMAGES || !training.is_running());
    if let Some(held_out) = held_out.filter(is_scoreless) {
        let text = format!(
            "A score takes {} held-out images that the model has never learned from, and {held_out} are held out. \
            About one labelled image in ten is; or give some the split val.",
            Score::FEWEST_IMAGES
        );
        widgets::card(ui, |ui| widgets::hint(ui, text));
    } else {
        scores_ui(ui, record, size, end);
    }
    loss_ui(ui, record, size, end);
}

fn empty_ui(ui: &mut Ui, app: &AppContext) {
    let training = app.workspace.training();
    if let Some(progress) = training.progress() {
        return widgets::waiting(ui, &progress.stage(), "The curves start with the first step.");
    }
    if app.workspace.summary().objects == 0 {
        let advice = "Draw boxes on a few images. Five are enough for the first proposals.";
        return widgets::empty_state(ui, Icon::SquareDashedMousePointer, "Nothing to learn from yet", advice, |ui| {
            app.on_click(ui.button("Start labelling"), Command::OpenTab(Tab::Label));
        });
    }
    let (title, advice) = match training.model() {
        Some(_) => ("This dataset has a model", "Train starts afresh. To build on this model instead, see Settings."),
        None => ("Ready to train", "Press Train and watch the predictions improve. You can go on labelling meanwhile."),
    };
    widgets::empty_state(ui, Icon::Brain, title, advice, |_| {});
}

fn scores_ui(ui: &mut Ui, record: &Record, size: Vec2, end: f64) {
    let colors = theme::colors(ui);
    let series: [Series<Score>; 2] = [
        (("mAP50", colors.accent, LineStyle::Solid), |score| score.ap50),
        (("mAP50–95", colors.good, DASHED), |score| score.ap),
    ];
    curves_ui(ui, "held-out mAP", size, [end, 1.0], &record.scores, &series, |plot| {
        let marks: Vec<_> = record.scores.iter().map(|(seconds, score)| [*seconds, score.ap50]).collect();
        plot.points(Points::new("", marks).radius(2.5).color(colors.accent).allow_hover(false));
        if let Some((seconds, score)) = record.kept {
            plots::handle(plot, [seconds, score.ap50]);
        }
    });
}

fn loss_ui(ui: &mut Ui, record: &Record, size: Vec2, end: f64) {
    let (colors, dotted) = (theme::colors(ui), LineStyle::Dotted { spacing: 4.0 });
    let all: [Series<Loss>; 5] = [
        (("total", colors.accent, LineStyle::Solid), Loss::total),
        (("box", colors.good, DASHED), |loss| loss.boxes),
        (("object", colors.warning, dotted), |loss| loss.objectness),
        (("class", colors.bad, LineStyle::Solid), |loss| loss.classes),
        (("points", colors.text_weak, LineStyle::Solid), |loss| loss.landmarks),
    ];
    let is_used = |(_, part): &Series<Loss>| record.losses.iter().any(|(_, loss)| part(loss) > 0.0);
    let series: Vec<_> = all.into_iter().filter(is_used).collect();
    // The first steps' loss would flatten all the rest.
    let settled = record.losses.iter().skip(record.losses.len() / 20).map(|(_, loss)| loss.total());
    curves_ui(ui, "loss", size, [end, settled.fold(0.1, f64::max)], &record.losses, &series, |_| {});
}

fn curves_ui<T>(
    ui: &mut Ui,
    name: &'static str,
    size: Vec2,
    [end, top]: [f64; 2],
    samples: &[(f64, T)],
    series: &[Series<T>],
    marks: impl FnOnce(&mut PlotUi),
) {
    legend(ui, &series.iter().map(|(entry, _)| *entry).collect::<Vec<_>>());
    let shown = with_axes(ui, name, size, ["seconds", name]).show(ui, |plot| {
        frame(plot, 0.0..=end, 0.0..=top);
        for (position, ((_, color, style), value)) in series.iter().enumerate() {
            let points = samples.iter().map(|(seconds, sample)| [*seconds, value(sample)]).collect();
            plot.line(line(points, if position == 0 { 2.0 } else { 1.2 }, *color).style(*style));
        }
        marks(plot);
    });
    let response = shown.response.accessible_name(format!("Plot of {name}"));
    plots::picture::offer(&response, shown.transform.frame(), size, name);
    let Some(at) = response.hover_pos().map(|pointer| shown.transform.value_from_position(pointer).x) else { return };
    if let Some((seconds, sample)) = samples.iter().min_by(|a, b| (a.0 - at).abs().total_cmp(&(b.0 - at).abs())) {
        let values: String =
            series.iter().map(|((name, ..), value)| format!("\n{name} {:.3}", value(sample))).collect();
        plots::read_out(&response, format!("After {seconds:.0} s{values}"));
    }
}
