//! The controls that narrow the image list.

use egui::{Align, Key, Layout, Modifiers, Popup, ScrollArea, Ui};

use super::Browser;
use super::standing::{Order, Outcome, Standing};
use crate::dataset::query::{Filter, Status};
use crate::ui::{AppContext, Command, Icon, Tab, overlays, theme, widgets};
use crate::workspace::WorkspaceCommand;

impl Browser {
    pub(super) fn filters_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let (before, standing) = (self.filter.clone(), (self.standing.outcome, self.standing.order));
        let row = egui::vec2(ui.available_width(), theme::ROW_HEIGHT);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            let is_narrowed =
                Filter { name: String::new(), ..before.clone() } != Filter::default() || self.standing.is_on();
            let button = widgets::icon_toggle(ui, Icon::ListFilter, "Filter the images", is_narrowed);
            Popup::menu(&button).show(|ui| {
                menu_ui(ui, app, &mut self.filter);
                standing_ui(ui, app, &mut self.standing);
            });
            let field = widgets::search_field(ui, &mut self.filter.name, "Find an image");
            if field.lost_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter)) {
                self.open_match(app);
            }
        });
        let filter = &mut self.filter;
        filter.status.take_if(|status| widgets::removable(ui, status.name()));
        filter.split.take_if(|split| widgets::removable(ui, &format!("Split: {split}")));
        filter.class.take_if(|class| widgets::removable(ui, overlays::class_name(&app.dataset().classes, *class)));
        self.standing.outcome.take_if(|outcome| widgets::removable(ui, outcome.name()));
        self.standing.order.take_if(|order| widgets::removable(ui, order.name()));
        let is_changed = self.filter != before || standing != (self.standing.outcome, self.standing.order);
        if self.picked.take_if(|(title, _)| widgets::removable(ui, title)).is_some() || is_changed {
            (self.listed_for, self.followed) = (None, None);
            self.standing.forget();
        }
        let mut follows = app.analysis().scope.only.is_some();
        let can_follow =
            app.tab == Tab::Inspect && app.analysis().main.predictor().is_some() && self.only != Default::default();
        let help = "Has every figure follow the filters, other than those that go by the figures";
        if can_follow && ui.checkbox(&mut follows, "Score only these").on_hover_text(help).changed() {
            app.send(WorkspaceCommand::ScoreOnly(follows.then(|| self.only.clone())));
        }
    }

    /// Goes to the image of just the name that was typed, or else to the first that has it in its path.
    fn open_match(&mut self, app: &AppContext) {
        self.refresh(app.workspace);
        let is_exact = |image: &&usize| {
            let path = &app.dataset().images[**image].path;
            [path.file_name(), path.file_stem()]
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(self.filter.name.trim()))
        };
        if let Some(&image) =
            self.listed.iter().find(is_exact).or(self.listed.first()).filter(|_| !self.filter.name.is_empty())
        {
            app.send(Command::Show(image));
        }
    }
}

fn standing_ui(ui: &mut Ui, app: &AppContext, standing: &mut Standing) {
    if app.analysis().main.results().is_none() {
        return;
    }
    ui.separator();
    for outcome in Outcome::ALL.into_iter().filter(|own| !own.needs_baseline() || app.analysis().baseline().is_some()) {
        choice_ui(ui, &mut standing.outcome, outcome, outcome.name());
    }
    ui.menu_button("Sort", |ui| {
        for order in Order::ALL {
            choice_ui(ui, &mut standing.order, order, order.name());
        }
    });
}

fn menu_ui(ui: &mut Ui, app: &AppContext, filter: &mut Filter) {
    ui.spacing_mut().item_spacing.y = 2.0;
    for status in Status::ALL {
        choice_ui(ui, &mut filter.status, status, status.name());
    }
    let splits = &app.workspace.summary().images_by_split;
    if !splits.is_empty() {
        ui.separator();
    }
    for split in splits.keys() {
        choice_ui(ui, &mut filter.split, split.clone(), &format!("Split: {split}"));
    }
    let (classes, live) = (&app.dataset().classes, app.dataset().live_classes());
    if !live.is_empty() {
        ui.separator();
        ui.menu_button("With class", |ui| {
            let height = ui.spacing().interact_size.y;
            ScrollArea::vertical().max_height(360.0).show_rows(ui, height, live.len(), |ui, rows| {
                for &class in &live[rows] {
                    choice_ui(ui, &mut filter.class, class, &classes[class].name);
                }
            });
        });
    }
}

fn choice_ui<T: PartialEq>(ui: &mut Ui, chosen: &mut Option<T>, value: T, name: &str) {
    let is_chosen = chosen.as_ref() == Some(&value);
    if ui.selectable_label(is_chosen, name).clicked() {
        *chosen = (!is_chosen).then_some(value);
    }
}
