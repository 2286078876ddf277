//! Whether the second model is better, and where the two differ.

use std::sync::Arc;

use egui::Ui;

use crate::report::fraction_text;
use crate::ui::scoring::{Scoring, scores};
use crate::ui::{Command, Tab, theme, widgets};
use crate::workspace::analysis::{Query, Results, Side};

pub fn ui(ui: &mut Ui, scoring: &Scoring, results: &Arc<Results>) {
    let (Some((second, other)), Some(first)) = (scoring.baseline(), scoring.analysis.main.predictor()) else { return };
    let (class, colors) = (scoring.attention.class, theme::colors(ui));
    let (ap, counts) = scores::class_figures(other, class);
    let [ap, precision, recall] = [ap, counts.precision(), counts.recall()].map(fraction_text);
    let (name, images) =
        (other.settings.rules.ap_name(class.is_none()), widgets::counted(other.coverage.scored, "image"));
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 16.0;
    ui.colored_label(
        colors.warning,
        format!("{second}: {name} {ap}, precision {precision}, recall {recall} on {images}"),
    );
    let Some(comparison) = scoring.comparison(ui, results) else { return drop(ui.weak("Comparing…")) };
    let help = "Both are scored on the same 1,024 random samples of the images, and the interval spans the middle 95% of the differences.";
    ui.strong(comparison.describe(class, second)).on_hover_text(help);
    ui.horizontal_wrapped(|ui| {
        for (side, name) in [(Side::Main, first.name.as_str()), (Side::Compared, second)] {
            let (wins, found) = (&comparison.wins[side as usize], &comparison.only_found[side as usize]);
            let is_of_class = |(image, label): &&(usize, usize)| {
                let label = comparison.boards[0].image(*image).map(|score| score.labels[*label].class);
                class.is_none() || label == class
            };
            ui.weak(format!("{name}:"));
            let link = ui.link(format!("wins on {}", widgets::counted(wins.len(), "image")));
            if link.on_hover_text("Those on which it makes fewer mistakes, in any class").clicked() && !wins.is_empty()
            {
                scoring.app.send(Command::ListOnly(format!("{name} wins"), wins.clone()));
                scoring.app.send(Command::OpenTab(Tab::Inspect));
            }
            ui.weak("·");
            if ui
                .link(format!("alone finds {}", widgets::counted(found.iter().filter(is_of_class).count(), "object")))
                .clicked()
            {
                scoring.open_gallery(Query::OnlyFound(side));
            }
            ui.add_space(14.0);
        }
    });
}
