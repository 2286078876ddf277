//! Asks before a download, and after one that failed. It shows in any tab, since any can start training.

use egui::{Context, Ui};

use crate::ui::{AppContext, widgets};
use crate::workspace::WorkspaceCommand;
use crate::workspace::training::{Answer, Question};

pub fn ui(ctx: &Context, app: &AppContext) {
    let training = app.workspace.training();
    let Some(question) = training.question() else { return };
    let mut answer = None;
    let is_open = match question {
        Question::Download { megabytes } => widgets::dialog(ctx, "Download a pretrained backbone?", 440.0, |ui| {
            ui.label("Training starts from a network that already knows what photos look like. That is how a few images and a minute can be enough.");
            widgets::hint(
                ui,
                format!("{megabytes} MB, once, from timm on Hugging Face. Your images and labels stay here."),
            );
            answer =
                buttons_ui(ui, [(Answer::Download, "Download and train"), (Answer::FromScratch, "Train from scratch")]);
        }),
        Question::Offline(error) => widgets::dialog(ctx, "The backbone could not be downloaded", 440.0, |ui| {
            ui.label("You may be offline. Training from scratch needs no download, but more images and time. A copy of the weights can also be chosen under Settings.");
            widgets::hint(ui, error.to_string());
            answer = buttons_ui(ui, [(Answer::FromScratch, "Train from scratch"), (Answer::Download, "Try again")]);
        }),
    };
    if let Some(answer) = answer.or((!is_open).then_some(Answer::Cancel)) {
        app.send(WorkspaceCommand::Answer(answer));
    }
}

fn buttons_ui(ui: &mut Ui, [likely, other]: [(Answer, &str); 2]) -> Option<Answer> {
    widgets::button_row(ui, |ui| {
        let buttons = [
            (likely.0, widgets::primary_button(ui, likely.1)),
            (other.0, ui.button(other.1)),
            (Answer::Cancel, ui.button("Cancel")),
        ];
        buttons.into_iter().find_map(|(answer, button)| button.clicked().then_some(answer))
    })
}
