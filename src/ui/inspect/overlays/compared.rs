//! The second model's predictions, in the colour that it has in the plots.

use super::predictions::MOST_BOXES;
use super::verdict_style;
use crate::ui::canvas::{CanvasView, Line};
use crate::ui::inspect::inspection::TracedImage;
use crate::ui::{overlays, theme};

/// Boxes of one class that overlap this much say the same.
const AGREEING_IOU: f64 = 0.5;

/// Only those that the `first` lacks are named, so that the differences stand out.
pub fn boxes(view: &CanvasView, second: &TracedImage, first: Option<&TracedImage>) {
    for &candidate in second.shown.iter().take(MOST_BOXES) {
        let own = second.candidate(candidate);
        let agrees = first.is_some_and(|first| {
            let mut others = first.shown.iter().take(MOST_BOXES).map(|at| first.candidate(*at));
            others.any(|other| {
                other.rect.iou(&own.rect) >= AGREEING_IOU && first.name(other.class) == second.name(own.class)
            })
        });
        let stroke = (if agrees { 1.6 } else { 2.4 }, theme::DARK.warning);
        overlays::region(view, &own.rect, own.geometry(), stroke, Line::Dotted);
        if !agrees {
            let icon = second.is_hit(candidate).map(|is_hit| format!("{} ", verdict_style(is_hit).0.unicode()));
            view.dark_tag(
                &own.rect,
                format!("2nd: {}{}", icon.unwrap_or_default(), second.caption(candidate)),
                theme::DARK.warning,
            );
        }
    }
}
