//! A row for each class: its AP, its boxes, and its images.

use std::sync::Arc;

use egui::{Align2, Color32, CursorIcon, FontId, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};

use crate::dataset::ClassIndex;
use crate::eval::{Counts, Presence};
use crate::report::fraction_text;
use crate::ui::plots::{self, picture};
use crate::ui::scoring::{Scoring, scores};
use crate::ui::{theme, widgets};
use crate::workspace::analysis::{MatchKind, Query, Results};

const NUMBER_WIDTH: f32 = 44.0;
const INTERVAL_WIDTH: f32 = 80.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    MostLabels,
    LowestAp,
    MostFalse,
    AsListed,
}

/// Where the parts of a row go.
struct Columns {
    name: Rect,
    ap: Rect,
    bars: Rect,
    boxes: [Rect; 3],
    images: [Rect; 4],
}

impl Columns {
    fn of(row: Rect) -> Self {
        let (rest, images) = row.split_left_right_at_x(row.right() - 4.0 * NUMBER_WIDTH);
        let (rest, boxes) = rest.split_left_right_at_x(rest.right() - 3.0 * NUMBER_WIDTH - 20.0);
        let (name, rest) = rest.split_left_right_at_x(rest.left() + (rest.width() * 0.3).min(150.0));
        let (ap, bars) = rest.split_left_right_at_x(rest.left() + (rest.width() * 0.6).max(60.0));
        let number = |group: Rect, index: usize| {
            Rect::from_min_size(group.min + vec2(NUMBER_WIDTH * index as f32, 0.0), vec2(NUMBER_WIDTH, row.height()))
        };
        let (boxes, images) =
            (std::array::from_fn(|at| number(boxes, at)), std::array::from_fn(|at| number(images, at)));
        Self { name, ap: ap.with_max_x(ap.right() - 16.0), bars, boxes, images }
    }
}

pub fn table_ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>, order: &mut Order) {
    let orders = [
        (Order::MostLabels, "Most labels"),
        (Order::LowestAp, "Lowest AP"),
        (Order::MostFalse, "Most FP"),
        (Order::AsListed, "As listed"),
    ];
    ui.horizontal(|ui| {
        widgets::segmented(ui, order, &orders);
        widgets::from_right(ui, |ui| scores::coverage_ui(ui, results));
    });
    let rows = results.pairing.live_classes().iter().map(|&class| (class, scores::class_figures(results, Some(class))));
    let mut rows: Vec<_> = rows.filter(|(_, (_, counts))| *counts != Counts::default()).collect();
    let rank = |(_, (ap, counts)): &(_, (Option<f64>, Counts))| match order {
        Order::MostLabels => -(counts.labels() as f64),
        Order::LowestAp => ap.unwrap_or(2.0),
        Order::MostFalse => -(counts.false_positives as f64),
        Order::AsListed => 0.0,
    };
    rows.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    let longest = rows.iter().map(|(_, (_, counts))| counts.labels() + counts.false_positives).max().unwrap_or(1);

    let whole = ui.available_rect_before_wrap();
    let table = ui.interact(whole, ui.scope_id().with("table"), Sense::click()).accessible_name("Classes table");
    picture::offer_rect(&table, whole, "classes");
    ui.spacing_mut().item_spacing.y = 0.0;
    heading_ui(ui, &results.settings.rules.ap_name(false));
    widgets::list(ui, &rows, |ui, (class, figures)| row_ui(ui, scoring, results, *class, *figures, longest));
}

fn allocate_row(ui: &mut Ui, height: f32) -> Rect {
    ui.allocate_exact_size(vec2(ui.available_width() - 10.0, height), Sense::hover()).0
}

fn write(ui: &Ui, place: Rect, align: Align2, text: impl ToString, color: Color32) {
    let position = align.pos_in_rect(&place.shrink2(vec2(3.0, 0.0)));
    ui.painter_at(place).text(position, align, text, FontId::proportional(12.0), color);
}

fn heading_ui(ui: &mut Ui, ap_name: &str) {
    let colors = theme::colors(ui);
    let groups = Columns::of(allocate_row(ui, 18.0));
    write(ui, groups.boxes[0].union(groups.boxes[2]), Align2::RIGHT_CENTER, "Boxes", colors.text);
    let images = groups.images[0].union(groups.images[3]);
    write(ui, images, Align2::RIGHT_CENTER, "Images: is the class in it?", colors.text);
    let row = allocate_row(ui, 20.0);
    let columns = Columns::of(row);
    write(ui, columns.ap, Align2::LEFT_CENTER, format!("{ap_name}, with its 95% interval"), colors.text_weak);
    let names = [("TP", colors.good), ("FP", colors.bad), ("FN", colors.text_weak), ("TN", colors.text_weak)];
    for (at, (name, color)) in names[..3].iter().enumerate() {
        write(ui, columns.bars.with_min_x(columns.bars.left() + 26.0 * at as f32), Align2::LEFT_CENTER, name, *color);
    }
    for (place, (name, color)) in columns.boxes.into_iter().zip(names).chain(columns.images.into_iter().zip(names)) {
        write(ui, place, Align2::RIGHT_CENTER, name, color);
    }
    ui.painter().hline(row.x_range(), row.bottom(), (1.0, colors.border));
}

fn row_ui(
    ui: &mut Ui,
    scoring: &Scoring,
    results: &Arc<Results>,
    class: ClassIndex,
    (ap, counts): (Option<f64>, Counts),
    longest: usize,
) {
    let (colors, names, row) = (theme::colors(ui), results.pairing.names(), allocate_row(ui, theme::ROW_HEIGHT));
    if ui.rect_contains_pointer(row) || scoring.attention.class == Some(class) {
        ui.painter().rect_filled(row, theme::RADIUS, colors.raised);
    }
    let columns = Columns::of(row);
    write(ui, columns.name, Align2::LEFT_CENTER, &names[class], colors.text_strong);
    write(ui, columns.ap, Align2::LEFT_CENTER, fraction_text(ap), colors.text);
    let (trust, mut track) =
        (scoring.trust(ui, results, Some(class)), columns.ap.with_min_x(columns.ap.left() + NUMBER_WIDTH));
    if track.width() > INTERVAL_WIDTH + 50.0 {
        write(ui, track, Align2::LEFT_CENTER, trust.short(), colors.text_weak);
        track.min.x += INTERVAL_WIDTH;
    }
    let track = track.shrink2(vec2(0.0, 7.0));
    plots::paint_ap(ui, track, ap, trust.interval());
    let mut help = trust.sentence();
    if let Some((name, other)) =
        scoring.baseline().and_then(|(name, other)| Some((name, other.board.average_precision(Some(class))?)))
    {
        ui.painter().vline(
            track.left() + track.width() * other as f32,
            track.y_range().expand(3.0),
            (2.0, colors.warning),
        );
        help.extend(
            scoring.comparison(ui, results).map(|comparison| format!("\n{}", comparison.describe(Some(class), name))),
        );
    }
    ui.interact(columns.ap, ui.scope_id().with(("AP", class)), Sense::hover()).on_hover_text(help);

    let link = |place: Rect, count: usize, query: Query| {
        let color = if count > 0 { colors.text } else { colors.text_weak };
        write(ui, place, Align2::RIGHT_CENTER, widgets::count(count), color);
        if count > 0 && link_ui(ui, place, query.title(names, None)).clicked() {
            scoring.open_gallery(query);
        }
    };
    let outcomes = [
        (counts.true_positives, MatchKind::TruePositive, colors.good),
        (counts.false_positives, MatchKind::FalsePositive, colors.bad),
        (counts.false_negatives, MatchKind::FalseNegative, colors.hovered),
    ];
    let mut bar = columns.bars.shrink2(vec2(0.0, 7.0));
    for (place, (count, outcome, color)) in columns.boxes.into_iter().zip(outcomes) {
        let width = ((columns.bars.width() - 6.0) * count as f32 / longest as f32).max(count.min(1) as f32);
        ui.painter().rect_filled(bar.with_max_x(bar.left() + width), 1, color);
        bar.min.x += width + count.min(1) as f32;
        link(place, count, Query::Matches(Some(class), outcome));
    }
    let Presence { counts: images, true_negatives } = results.presence[class];
    let answers = [
        (images.true_positives, true, true),
        (images.false_positives, false, true),
        (images.false_negatives, true, false),
        (true_negatives, false, false),
    ];
    for (place, (count, labelled, detected)) in columns.images.into_iter().zip(answers) {
        link(place, count, Query::Presence { class, labelled, detected });
    }
}

fn link_ui(ui: &Ui, place: Rect, title: String) -> Response {
    let response = ui.interact(place, ui.scope_id().with((&title, place.top() as i32)), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, &title));
    if response.hovered() {
        let stroke = (1.0, theme::colors(ui).accent);
        ui.painter().rect_stroke(place.shrink(1.0), theme::RADIUS, stroke, egui::StrokeKind::Inside);
    }
    response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(title)
}
