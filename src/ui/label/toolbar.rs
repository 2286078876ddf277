//! The strip above the canvas.

use egui::{Button, RichText, Ui};

use super::tools::TOOLS;
use super::{LabelTab, View};
use crate::ui::canvas::Canvas;
use crate::ui::{ActionId, AppContext, Icon, theme, widgets};

impl LabelTab {
    pub(super) fn toolbar_ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        let problems = match app.workspace.checks().count() {
            0 => "Problems".to_owned(),
            count => format!("Problems ({})", widgets::count(count)),
        };
        let mut views = vec![
            (View::Image, "Image"),
            (View::Gallery, "Gallery"),
            (View::Statistics, "Statistics"),
            (View::Problems, &problems),
        ];
        if app.workspace.can_propose() {
            views.insert(1, (View::Matches, "Matches"));
        }
        widgets::segmented(ui, &mut self.view, &views);
        ui.add_space(8.0);
        match self.view {
            View::Image => {
                self.tools_ui(ui, app);
                canvas.controls_ui(ui);
            }
            View::Gallery => self.gallery.toolbar_ui(ui, app),
            View::Matches => self.matches.toolbar_ui(ui, app),
            View::Problems => super::problems::toolbar_ui(ui, app),
            View::Statistics => {}
        }
    }

    fn tools_ui(&mut self, ui: &mut Ui, app: &AppContext) {
        for kind in TOOLS.iter().filter(|kind| kind.is_offered(app)) {
            let tip = kind.keys.first().map_or(kind.name.into(), |key| format!("{} ({})", kind.name, key.name()));
            if widgets::icon_toggle(ui, kind.icon, &tip, kind.name == self.editor.tool.name).clicked() {
                self.take_up(kind);
            }
        }
        ui.add_space(8.0);
        if let Some((class, armed)) = self.classes.armed().zip(self.classes.armed_class(app.dataset())) {
            let (swatch, name) = match self.classes.is_auto {
                true => (RichText::new(Icon::WandSparkles.unicode()), "Auto"),
                false => {
                    (RichText::new("■").color(theme::class_color(&app.dataset().classes, class)), armed.name.as_str())
                }
            };
            let button = ui.scope(|ui| {
                ui.set_max_width((ui.available_width() - 130.0).clamp(50.0, 200.0));
                ui.add(Button::new((swatch, name)).truncate()).accessible_name("Class of the next box")
            });
            // With Auto, the finder would be about the selected box.
            if self.classes.is_auto && button.inner.clicked() {
                self.editor.select([]);
            }
            app.on_click(button.inner.on_hover_text("Class of the next box (/)"), ActionId::FindClass);
        }
        self.gesture.tool.toolbar_ui(ui, app, self.classes.armed_class(app.dataset()));
        if self.editor.hides_labels && widgets::icon_toggle(ui, Icon::EyeOff, "Show labels (Ctrl+H)", true).clicked() {
            self.editor.hides_labels = false;
        }
    }
}
