//! The rows of the image list. Only those on screen are built.

use egui::{Label, RichText, ScrollArea, Sense, Ui, vec2};

use super::Browser;
use crate::dataset::{Class, ImageEntry, ImageIndex, LabelState};
use crate::eval::Counts;
use crate::ui::{ActionId, AppContext, Command, Icon, Tab, overlays, theme, widgets};

const ROW_HEIGHT: f32 = 46.0;

impl Browser {
    pub(super) fn list_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        let current = app.workspace.current();
        let row = current.and_then(|image| self.row_of(image).ok());
        self.progress_ui(ui, app, row);
        if self.listed.is_empty() && current.is_some() {
            return widgets::empty_state(ui, Icon::SearchX, "No image matches", "Remove a filter to see more.", |_| ());
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut area = ScrollArea::vertical().id_salt("images").auto_shrink(false);
        let is_resized = std::mem::replace(&mut self.height, ui.available_height()) != self.height;
        if std::mem::replace(&mut self.followed, current) != current || is_resized {
            let top = row.unwrap_or(0) as f32 * ROW_HEIGHT;
            let lowest = (top + 3.0 * ROW_HEIGHT - ui.available_height()).max(0.0);
            area = area.vertical_scroll_offset(self.scrolled.min((top - ROW_HEIGHT).max(0.0)).max(lowest));
        }
        let shown = area.show_rows(ui, ROW_HEIGHT, self.listed.len(), |ui, rows| {
            for &image in &self.listed[rows] {
                let row = row_ui(ui, app, image, app.tab == Tab::Inspect || self.standing.is_on());
                row.context_menu(|ui| super::image_menu_ui(ui, app, image));
                if row.clicked() {
                    self.followed = Some(image);
                    app.send(Command::Show(image));
                }
            }
        });
        self.scrolled = shown.state.clamped_offset().y;
    }

    fn progress_ui(&self, ui: &mut Ui, app: &AppContext, row: Option<usize>) {
        let (labelled, all) = (app.workspace.summary().labelled, app.workspace.summary().images);
        let position = match row {
            Some(row) => format!("{} of {}", widgets::count(row + 1), widgets::count(self.listed.len())),
            None => widgets::counted(self.listed.len(), "image"),
        };
        let done = format!("{} labelled", widgets::count(labelled));
        // Long numbers leave no room for words.
        let share = || widgets::icon_text(Icon::Check, format!("{}%", 100 * labelled / all.max(1)));
        let short = if all < 1000 { done.clone() } else { share() };
        egui::Frame::new().inner_margin(egui::Margin::symmetric(4, 0)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            egui::Sides::new().height(theme::ROW_HEIGHT).shrink_right().truncate().show(
                ui,
                |ui| {
                    ui.spacing_mut().item_spacing.x = 0.0;
                    let (before, after) = self.around(app.workspace);
                    step_ui(ui, app, Icon::ChevronLeft, ActionId::PreviousImage, "A", !before.is_empty());
                    step_ui(ui, app, Icon::ChevronRight, ActionId::NextImage, "D", !after.is_empty());
                    ui.add_space(4.0);
                    ui.small(position);
                },
                |ui| ui.label(RichText::new(short).small().weak()).on_hover_text(done),
            );
            widgets::meter(ui, ui.available_width(), labelled as f32 / all.max(1) as f32, theme::colors(ui).good);
        });
    }
}

fn step_ui(ui: &mut Ui, app: &AppContext, icon: Icon, action: ActionId, key: &str, can_go: bool) {
    let button = |ui: &mut Ui| widgets::icon_button(ui, icon, &format!("{} ({key})", action.label()));
    app.on_click(ui.add_enabled(can_go, button), action);
}

fn row_ui(ui: &mut Ui, app: &AppContext, image: ImageIndex, shows_counts: bool) -> egui::Response {
    let (entry, colors) = (&app.dataset().images[image], theme::colors(ui));
    let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
    let is_current = app.workspace.current() == Some(image);
    let sides = [app.analysis().main.results(), app.analysis().baseline().map(|(_, other)| other)];
    let [own, other] = sides.map(|results| *results?.by_image.get(image)?);
    let row = widgets::list_row(ui, &name, ROW_HEIGHT, is_current, |ui| {
        let (place, _) = ui.allocate_exact_size(vec2(50.0, 38.0), Sense::hover());
        app.thumbnails.paint(ui, place, &app.dataset().image_path(image), None);
        ui.vertical(|ui| {
            ui.add_space(7.0);
            ui.spacing_mut().item_spacing = vec2(4.0, 2.0);
            ui.spacing_mut().interact_size.y = 14.0;
            let color = if is_current { colors.text_strong } else { colors.text };
            ui.add(Label::new(RichText::new(&*name).size(12.0).color(color)).show_tooltip_when_elided(false));
            ui.horizontal(|ui| {
                if entry.excluded {
                    ui.label(RichText::new(Icon::Ban.unicode()).small().color(colors.warning));
                } else if entry.reviewed {
                    ui.label(RichText::new(Icon::CircleCheck.unicode()).small().color(colors.good));
                } else if entry.is_unfinished() {
                    ui.label(RichText::new(Icon::CircleDashed.unicode()).small().color(colors.warning));
                }
                if let Some(counts) = own.filter(|_| shows_counts) {
                    return counts_ui(ui, counts, other);
                }
                let status = RichText::new(status(entry, &app.dataset().classes)).small().weak();
                ui.add(Label::new(status).show_tooltip_when_elided(false));
            });
        });
    });
    let mut help = entry.path.to_string_lossy().into_owned();
    if shows_counts && own.is_some() {
        help += &format!("\n{}", status(entry, &app.dataset().classes));
        if let Some((name, Counts { true_positives, false_positives, false_negatives })) =
            app.analysis().baseline().map(|(name, _)| name).zip(other)
        {
            help += &format!("\n{name}: {true_positives} TP, {false_positives} FP, {false_negatives} FN");
        }
    }
    row.on_hover_text(help)
}

/// With a baseline, an arrow points up where this model makes fewer mistakes than that.
fn counts_ui(ui: &mut Ui, counts: Counts, baseline: Option<Counts>) {
    let colors = theme::colors(ui);
    let figures = [
        (counts.true_positives, "TP", colors.text),
        (counts.false_positives, "FP", colors.bad),
        (counts.false_negatives, "FN", colors.warning),
    ];
    let mut texts = Vec::from(
        figures
            .map(|(count, name, color)| (format!("{count} {name}"), if count > 0 { color } else { colors.text_weak })),
    );
    if let Some(other) = baseline.filter(|other| other.mistakes() != counts.mistakes()) {
        let (icon, color) = if counts.mistakes() < other.mistakes() {
            (Icon::ArrowUp, colors.good)
        } else {
            (Icon::ArrowDown, colors.bad)
        };
        texts.push((icon.unicode().to_string(), color));
    }
    for (text, color) in texts {
        ui.add(Label::new(RichText::new(text).small().color(color)).show_tooltip_when_elided(false));
    }
}

fn status(entry: &ImageEntry, classes: &[Class]) -> String {
    let labels = match entry.state {
        _ if entry.excluded => "Excluded".to_owned(),
        LabelState::Unlabelled | LabelState::Removed => "Unlabelled".to_owned(),
        LabelState::Pending => "Reading…".to_owned(),
        LabelState::Unreadable => "Unreadable labels".to_owned(),
        LabelState::Labelled if entry.unfinished => "Unfinished".to_owned(),
        LabelState::Labelled => match &entry.objects[..] {
            [] => "Empty".to_owned(),
            [only] => overlays::class_name(classes, only.class).to_owned(),
            all @ [first, ..] if all.iter().all(|object| object.class == first.class) => {
                format!("{} × {}", widgets::count(all.len()), overlays::class_name(classes, first.class))
            }
            all => widgets::counted(all.len(), "object"),
        },
    };
    entry.split.iter().fold(labels, |labels, split| format!("{labels} · {split}"))
}
