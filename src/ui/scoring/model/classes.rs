//! Pairing the model's classes with the dataset's by hand.

use egui::{ComboBox, ScrollArea, Ui};

use crate::ui::{AppContext, widgets};
use crate::workspace::analysis::Predictor;
use crate::workspace::{Level, WorkspaceCommand};

pub fn ui(ui: &mut Ui, app: &AppContext, predictor: &Predictor, filter: &mut String) {
    let (pairing, dataset_classes, live) = (predictor.pairing(), &app.dataset().classes, app.dataset().live_classes());
    widgets::section(ui, "Its classes, and the dataset's", |ui| {
        let advice = "Classes pair by name. Several may share one partner; one without any is drawn but not scored.";
        match predictor.unpaired_note() {
            Some(note) => widgets::notice(ui, Level::Warning, note),
            None => drop(widgets::hint(ui, advice)),
        }
        widgets::search_field(ui, filter, "Find a class");
        let wanted = filter.trim().to_lowercase();
        let mut classes: Vec<_> = predictor.classes.iter().enumerate().collect();
        classes.retain(|(_, class)| class.name.to_lowercase().contains(&wanted));
        let list =
            ScrollArea::vertical().id_salt("classes").max_height(346.0).min_scrolled_height(346.0).auto_shrink(false);
        list.show_rows(ui, ui.spacing().interact_size.y, classes.len(), |ui, rows| {
            for (index, class) in &classes[rows] {
                let before = pairing.dataset_class(*index).filter(|partner| *partner < dataset_classes.len());
                let (mut partner, name) =
                    (before, |partner: Option<usize>| partner.map_or("no partner", |at| &dataset_classes[at].name));
                let combo = ComboBox::from_id_salt(index).width(200.0).truncate();
                let choices = [None].into_iter().chain(live.iter().copied().map(Some));
                widgets::property(ui, &class.name, |ui| widgets::drop_down(ui, combo, &mut partner, choices, name));
                if partner != before {
                    let mut map = app.analysis().main.class_map().clone();
                    map.insert(class.name.clone(), partner.map(|partner| dataset_classes[partner].name.clone()));
                    app.send(WorkspaceCommand::PairClasses(map));
                }
            }
        });
    });
}
