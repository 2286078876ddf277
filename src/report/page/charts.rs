//! Plots as inline SVG. The x axis of each runs from 0 to 1.

use crate::eval::intervals::Interval;
use crate::eval::{Curve, Scoreboard};
use crate::report::sweep::Sweep;

const BLUE: &str = "#3b82f6";
const ORANGE: &str = "#e69f00";
const GREEN: &str = "#009e73";
const GREY: &str = "#80858f";
const MARGIN: f64 = 38.0;
const WIDE: [f64; 2] = [420.0, 180.0];

struct Chart {
    width: f64,
    height: f64,
    /// The values at the bottom and at the top.
    heights: [f64; 2],
    marks: String,
}

impl Chart {
    fn new([width, height]: [f64; 2], heights: [f64; 2], x_name: &str, y_name: &str) -> Self {
        let mut chart = Self { width, height, heights, marks: String::new() };
        let intervals = if width > 200.0 { 5 } else { 2 };
        for share in (0..=intervals).map(|tick| f64::from(tick) / f64::from(intervals)) {
            let value = ((heights[0] + share * (heights[1] - heights[0])) * 1000.0).round() / 1000.0;
            let (x, y) = chart.position([share, value]);
            chart.marks +=
                &format!("<path stroke=\"{GREY}\" stroke-opacity=\".3\" d=\"M{x:.1} 0V{height}M0 {y:.1}H{width}\"/>");
            chart.text(x, height + 12.0, &share.to_string());
            chart.text(-13.0, y + 3.0, &value.to_string());
        }
        chart.text(width / 2.0, height + 26.0, x_name);
        let x = -height / 2.0;
        chart.marks += &format!("<text fill=\"{GREY}\" transform=\"rotate(-90)\" x=\"{x}\" y=\"-29\">{y_name}</text>");
        chart
    }

    fn position(&self, [x, y]: [f64; 2]) -> (f64, f64) {
        let [bottom, top] = self.heights;
        (x * self.width, (top - y) / (top - bottom) * self.height)
    }

    fn text(&mut self, x: f64, y: f64, text: &str) {
        self.marks += &format!("<text fill=\"{GREY}\" x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>");
    }

    fn line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, attributes: &str) {
        // Half-pixel steps keep a curve of a hundred thousand detections small.
        let rounded = |point| <[f64; 2]>::from(self.position(point)).map(|value| (value * 2.0).round() / 2.0);
        let mut points: Vec<_> = points.into_iter().map(rounded).collect();
        points.dedup();
        let points: String = points.iter().map(|[x, y]| format!("{x},{y} ")).collect();
        self.marks += &format!("<polyline points=\"{points}\" {attributes}/>");
    }

    fn dot(&mut self, point: [f64; 2]) {
        let (x, y) = self.position(point);
        self.marks += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"{ORANGE}\"/>");
    }

    fn finish(self) -> String {
        let (width, height) = (self.width + MARGIN + 8.0, self.height + MARGIN + 8.0);
        let style = "fill=\"none\" font-size=\"10\" text-anchor=\"middle\"";
        format!("<svg viewBox=\"{} -8 {width} {height}\" {style}>{}</svg>", -MARGIN, self.marks)
    }
}

pub(super) fn precision_recall(
    curve: &Curve,
    band: &[(f64, Interval)],
    other: Option<&Curve>,
    confidence: f64,
) -> String {
    let mut chart = Chart::new([140.0, 120.0], [0.0, 1.0], "recall", "precision");
    let edge = |end: usize| {
        let is_level =
            move |at: usize| at > 0 && band.get(at + 1).is_some_and(|next| next.1[end] == band[at - 1].1[end]);
        (0..band.len()).filter(move |at| !is_level(*at)).map(move |at| [band[at].0, band[at].1[end]])
    };
    chart.line(edge(0).chain(edge(1).rev()), &format!("fill=\"{GREY}\" fill-opacity=\".25\""));
    let area = [[0.0, 0.0]].into_iter().chain(curve.outline());
    chart.line(area, &format!("fill=\"{BLUE}\" fill-opacity=\".25\" stroke=\"{BLUE}\" stroke-width=\"1.5\""));
    chart.line(curve.raw_outline(), "stroke=\"#888\" stroke-width=\".6\"");
    if let Some(other) = other {
        chart.line(other.outline(), &format!("stroke=\"{ORANGE}\" stroke-dasharray=\"4 2\""));
    }
    let counts = curve.counts(confidence);
    if let Some(point) = counts.recall().zip(counts.precision()) {
        chart.dot(point.into());
    }
    chart.finish()
}

pub(super) fn against_confidence(board: &Scoreboard, classes: usize) -> String {
    let mut chart = Chart::new(WIDE, [0.0, 1.0], "confidence", "");
    let lines = crate::report::against_confidence(100, |at| board.counts(0..classes, at));
    let looks = [("precision", BLUE, "6 3"), ("recall", ORANGE, "2 2"), ("F1", GREEN, "none")];
    let mut legend = String::new();
    for ((name, color, dashes), points) in looks.into_iter().zip(lines) {
        let stroke = format!("stroke=\"{color}\" stroke-width=\"1.5\" stroke-dasharray=\"{dashes}\"");
        chart.line(points, &stroke);
        legend +=
            &format!("<svg width=28 height=8 style=display:inline><path d=\"M0 4H28\" {stroke}/></svg> {name} &nbsp; ");
    }
    format!("<figure>{}<figcaption>{legend}</figcaption></figure>", chart.finish())
}

pub(super) fn against_nms(sweep: &Sweep, tolerance_name: &str) -> String {
    let points = sweep.ap_curve(None);
    // The differences that matter are small, so the axis spans only the twentieths that the line crosses.
    let twentieths = points.iter().map(|[_, map]| (map * 20.0).floor().min(19.0));
    let heights = [twentieths.clone().fold(19.0, f64::min) / 20.0, (twentieths.fold(0.0, f64::max) + 1.0) / 20.0];
    let mut chart = Chart::new(WIDE, heights, tolerance_name, "mAP");
    chart.line(points, &format!("stroke=\"{BLUE}\" stroke-width=\"1.5\""));
    if let Some(best) = sweep.best_ap(None) {
        chart.dot([best.nms, best.ap]);
    }
    chart.finish()
}
