//! The Label tab's rows of the action table.

use egui::{Key, Modifiers};

use super::accept_above::AcceptAbove;
use super::class_dialogs::AddClasses;
use super::class_finder::ClassFinder;
use super::editor::Editor;
use super::gesture::Gesture;
use super::splits::SplitDialog;
use super::template_editor::TemplateEditor;
use super::tools::TOOLS;
use super::{LabelTab, View};
use crate::dataset::editing::{classes, images, objects};
use crate::dataset::{Flags, LabelState};
use crate::ui::canvas::Wheel;
use crate::ui::{ActionId, AppContext, Command, Icon, Menu};
use crate::workspace::WorkspaceCommand;

pub type Action = crate::ui::actions::Action<LabelTab>;

pub type Flag = fn(&mut Flags) -> &mut bool;

pub const FLAGS: [(ActionId, Flag); 3] = [
    (ActionId::Difficult, |flags| &mut flags.difficult),
    (ActionId::Truncated, |flags| &mut flags.truncated),
    (ActionId::Crowd, |flags| &mut flags.crowd),
];

pub fn all(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let groups = [
        selection,
        nudges,
        super::shape_actions::all,
        image,
        classes,
        tools,
        proposals,
        super::proposed_landmarks::actions,
        super::outlining::actions,
        views,
    ];
    groups.iter().flat_map(|rows| rows(tab, app)).collect()
}

fn in_menu(menu: Menu, rows: impl IntoIterator<Item = Action>) -> impl Iterator<Item = Action> {
    rows.into_iter().map(move |action| action.menu(menu))
}

fn in_submenu(menu: Menu, name: &'static str, rows: impl IntoIterator<Item = Action>) -> impl Iterator<Item = Action> {
    rows.into_iter().map(move |action| action.submenu(menu, name))
}

fn selection(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let (editor, on_image) = (&tab.editor, tab.view == View::Image);
    let has_selection = on_image && editor.has_selection();
    let has_objects = on_image && !editor.entry.objects.is_empty();
    let row = app.listed.iter().position(|&image| image == editor.image);
    let previous = row.map_or(editor.image.checked_sub(1), |row| app.listed[..row].last().copied());
    let delete = |tab: &mut LabelTab, app: &AppContext| match (tab.view, tab.pointed_vertex()) {
        (View::Gallery, _) => tab.edit_selection(app, objects::delete(app.dataset(), &tab.gallery.selection(app))),
        (_, Some(vertex)) => tab.delete_vertex(app, vertex),
        _ => tab.editor.delete(app),
    };
    let duplicate = |tab: &mut LabelTab, app: &AppContext| {
        tab.editor.add_copies(app, "Duplicate", tab.editor.selected().cloned().collect())
    };
    let select_all = |tab: &mut LabelTab, _: &AppContext| match tab.view {
        View::Gallery => tab.gallery.select_all(),
        View::Matches => tab.matches.select_all(),
        _ => tab.editor.select(tab.editor.shown(&tab.classes)),
    };
    let rows = [
        Action::new("Copy", |tab, app| tab.clipboard.copy(app, &tab.editor))
            .icon(Icon::Copy)
            .ctrl(Key::C)
            .enabled(has_objects),
        Action::new("Paste", |tab, app| tab.clipboard.paste(app, &mut tab.editor))
            .icon(Icon::ClipboardPaste)
            .ctrl(Key::V)
            .enabled(on_image && !tab.clipboard.is_empty()),
        Action::of(ActionId::Duplicate, duplicate).icon(Icon::CopyPlus).ctrl(Key::D).enabled(has_selection),
        Action::new("Copy from the previous image", move |tab, app| {
            if let Some(image) = previous {
                tab.editor.copy_from(app, image);
            }
        })
        .key(Key::C)
        .enabled(on_image && previous.is_some()),
        Action::of(ActionId::Delete, delete).icon(Icon::Trash).key(Key::Delete).key(Key::Backspace).enabled(
            has_selection && !tab.gesture.tool.is_under_way()
                || tab.view == View::Gallery && tab.gallery.grid.has_selection(),
        ),
    ];
    let selecting = [
        Action::new("Select all", select_all)
            .ctrl(Key::A)
            .enabled(has_objects || matches!(tab.view, View::Gallery | View::Matches))
            .starts_group(),
        Action::new("Select the next object", |tab, _| tab.editor.step_selection(&tab.classes, true))
            .key(Key::CloseBracket)
            .enabled(has_objects),
        Action::new("Select the previous object", |tab, _| tab.editor.step_selection(&tab.classes, false))
            .key(Key::OpenBracket)
            .enabled(has_objects),
        Action::new("Deselect or cancel", cancel).key(Key::Escape),
    ];
    let flags = FLAGS.map(|(id, flag)| {
        let is_set = has_selection && editor.all_selected_have(flag);
        let toggle = move |tab: &mut LabelTab, app: &AppContext| {
            let objects = tab.editor.with_selected(|object| *flag(&mut object.flags) = !is_set);
            app.edit(tab.editor.replace(app, format!("Flag: {}", id.label()), objects));
        };
        Action::of(id, toggle).checked(is_set).enabled(has_selection).submenu(Menu::Edit, "Flags")
    });
    in_menu(Menu::Edit, rows).chain(in_submenu(Menu::Edit, "Select", selecting)).chain(flags).collect()
}

fn cancel(tab: &mut LabelTab, _: &AppContext) {
    if !tab.gesture.cancel(tab.editor.tool) {
        tab.gesture = Gesture::new(tab.editor.tool);
        tab.editor.select([]);
        tab.gallery.grid.deselect();
        tab.matches.grid.deselect();
    }
}

fn nudges(tab: &LabelTab, _: &AppContext) -> Vec<Action> {
    let arrows = [Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown];
    let steps = [(-1.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.0, 1.0)];
    let family = |name: &'static str, modifiers, step: f64, run: fn(&mut Editor, &AppContext, f64, f64)| {
        let member = move |((key, (dx, dy)), direction): ((Key, (f64, f64)), &str)| {
            Action::new(format!("{name}: {direction}"), move |tab, app| run(&mut tab.editor, app, dx * step, dy * step))
                .shortcut(modifiers, key)
                .family(name)
        };
        arrows.into_iter().zip(steps).zip(["left", "right", "up", "down"]).map(member)
    };
    family("Nudge a pixel", Modifiers::NONE, 1.0, Editor::nudge)
        .chain(family("Nudge ten pixels", Modifiers::SHIFT, 10.0, Editor::nudge))
        .chain(family("Move the far corner", Modifiers::COMMAND, 1.0, Editor::stretch))
        .map(|action| action.enabled(tab.view == View::Image && tab.editor.has_selection()))
        .collect()
}

fn image(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let (image, entry) = (tab.editor.image, tab.editor.entry.clone());
    let is_open = tab.view == View::Image && app.workspace.current().is_some() && entry.state != LabelState::Pending;
    let (is_empty, is_reviewed) = (entry.is_empty(), entry.reviewed);
    let is_blank = entry.objects.is_empty() && !is_empty;
    let review = move |tab: &mut LabelTab, app: &AppContext| match tab.editor.entry.state {
        LabelState::Unlabelled | LabelState::Labelled if is_blank && !is_reviewed => {
            app.messages().info("Nothing is labelled here yet. If the image is empty, press E.")
        }
        _ => app.edit(images::set_reviewed(app.dataset(), image, !is_reviewed)),
    };
    let marks = [
        Action::of(ActionId::Reviewed, review).key(Key::Space).checked(is_reviewed).enabled(is_open).starts_group(),
        Action::of(ActionId::Empty, move |_, app| app.edit(images::set_empty(app.dataset(), image, !is_empty)))
            .key(Key::E)
            .checked(is_empty)
            .enabled(is_open && entry.objects.is_empty()),
        Action::new("Mark the listed images as finished", |_, app| {
            app.edit(images::finish(app.dataset(), &app.listed))
        })
        .enabled(app.workspace.summary().unfinished > 0),
    ];
    let mut actions = Vec::from_iter(in_menu(Menu::Edit, marks));
    let finish = Action::of(ActionId::Finish, move |_, app| app.edit(images::finish(app.dataset(), &[image])));
    actions.push(finish.enabled(is_open && entry.is_unfinished() && !is_blank));
    actions.extend(images::SPLITS.map(|split| {
        Action::new(format!("Move this image to {split}"), move |_, app| {
            app.edit(images::set_split(app.dataset(), &[image], split))
        })
        .checked(entry.split.as_deref() == Some(split))
        .enabled(is_open)
        .submenu(Menu::Edit, "Split")
    }));
    let assign = Action::of(ActionId::AssignSplits, |tab, _| tab.open(SplitDialog::default()));
    actions.push(assign.icon(Icon::Split).enabled(!app.listed.is_empty()).submenu(Menu::Edit, "Split").starts_group());
    actions
}

fn classes(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let keys = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9];
    let table = &app.dataset().classes;
    let digits = keys.into_iter().zip(1..).zip(classes::by_digit(table)).map(|((key, digit), class)| {
        let action = match class {
            Some(class) => {
                Action::new(format!("Class: {}", table[class].name), move |tab, app| tab.pick_class(app, class))
            }
            // To do nothing would leave the last class armed for a box that is meant to have another.
            None => Action::new(format!("Choose a class for {digit}…"), move |tab, _| {
                tab.finder = Some(ClassFinder::for_digit(digit))
            }),
        };
        action.key(key).family("Pick a class, or relabel")
    });
    let templated = tab.editor.only_selected().map(|(_, object)| object.class).or(tab.classes.armed());
    let edit_template = move |tab: &mut LabelTab, app: &AppContext| {
        if let Some(class) = templated {
            tab.open(TemplateEditor::new(app.dataset(), class));
        }
    };
    let runner_up = tab.runners_up().first().copied().filter(|_| tab.view == View::Image);
    let others = [
        Action::of(ActionId::FindClass, |tab, _| tab.finder = Some(ClassFinder::default()))
            .icon(Icon::Tag)
            .key(Key::Slash)
            .starts_group(),
        Action::of(ActionId::AutoClass, |tab, _| tab.classes.is_auto ^= true)
            .key(Key::Y)
            .checked(tab.classes.is_auto)
            .enabled(app.workspace.learning().is_on() && tab.classes.armed().is_some()),
        Action::of(ActionId::NextGuess, move |tab, app| {
            if let Some(class) = runner_up {
                tab.correct_class(app, class);
            }
        })
        .key(Key::Z)
        .enabled(runner_up.is_some()),
        Action::of(ActionId::AddClasses, |tab, _| tab.open(AddClasses::default())).icon(Icon::Plus),
        Action::of(ActionId::EditTemplate, edit_template).icon(Icon::Waypoints).enabled(templated.is_some()),
    ];
    digits.chain(in_submenu(Menu::Edit, "Classes", others)).collect()
}

fn tools(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let (mut actions, mut own) = (Vec::new(), Vec::new());
    for &kind in TOOLS {
        let take_up = Action::new(kind.name, move |tab, _| tab.take_up(kind)).enabled(kind.is_offered(app));
        actions.push(kind.keys.iter().fold(take_up.icon(kind.icon), |action, &key| action.key(key)));
        let (is_in_use, idle) = (kind.name == tab.editor.tool.name, (kind.start)());
        own.extend(if is_in_use { &tab.gesture.tool } else { &idle }.actions(tab, app, is_in_use));
    }
    for (name, key, step) in
        [("Smaller guess under the pointer", Key::Comma, -1), ("Larger guess under the pointer", Key::Period, 1)]
    {
        let action = Action::new(name, move |tab, _| tab.gesture.tool.step(step)).key(key);
        own.push(action.enabled(tab.view == View::Image && tab.editor.tool.wheel == Wheel::Steps));
    }
    actions.into_iter().chain(own).collect()
}

fn proposals(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let (state, image) = (app.workspace.proposals(), tab.editor.image);
    let has_proposals = match tab.view {
        View::Matches => tab.matches.grid.has_selection(),
        View::Image => !tab.gesture.tool.is_under_way() && !tab.editor.proposals(app, &tab.classes).is_empty(),
        _ => false,
    };
    let (has_model, pretrained) = (app.workspace.can_propose(), app.workspace.pretrained());
    let accept = |tab: &mut LabelTab, app: &AppContext| match tab.view {
        View::Matches => tab.matches.accept(app),
        _ => tab.editor.accept_all(app, &tab.classes),
    };
    let reject = |tab: &mut LabelTab, app: &AppContext| {
        if tab.view == View::Matches {
            return tab.matches.reject(app);
        }
        let proposals = tab.editor.proposals(app, &tab.classes);
        app.send(WorkspaceCommand::Reject(proposals.into_iter().map(|proposal| proposal.object).collect()));
    };
    let find_similar = match pretrained.megabytes() {
        megabytes @ 1.. if !pretrained.is_on() => format!("Find similar objects (downloads {megabytes} MB)"),
        _ => "Find similar objects".to_owned(),
    };
    let next_score = state.next_score(image, &tab.editor.entry).filter(|_| tab.view == View::Image);
    let switch = |_: &mut LabelTab, app: &AppContext| {
        app.send(WorkspaceCommand::UsePretrained(!app.workspace.pretrained().is_on()))
    };
    let switch = Action::new(find_similar, switch).checked(pretrained.is_on()).enabled(pretrained.is_offered());
    let rows = [
        Action::of(ActionId::AcceptAll, accept).icon(Icon::CheckCheck).key(Key::Enter).enabled(has_proposals),
        Action::of(ActionId::RejectAll, reject).icon(Icon::X).key(Key::X).enabled(has_proposals),
        Action::of(ActionId::OneMoreProposal, move |_, app| {
            if let Some(score) = next_score {
                app.send(WorkspaceCommand::LowerLeastScoreHere(score));
            }
        })
        .key(Key::M)
        .enabled(next_score.is_some()),
        Action::new("Bring back rejected proposals", move |_, app| app.send(WorkspaceCommand::Unreject))
            .enabled(has_model && !state.rejected(image).is_empty()),
        Action::new("Show proposals", |_, app| {
            app.send(WorkspaceCommand::ShowProposals(app.workspace.proposals().hidden))
        })
        .checked(!state.hidden),
        Action::of(ActionId::AcceptAbove, |tab, _| tab.open(AcceptAbove::default())).enabled(has_model),
    ];
    let seek = Action::of(ActionId::LeastSure, |tab, app| tab.assistant.seek_least_sure(app)).icon(Icon::Sparkles);
    let play = Action::new("Play or pause the frames", |tab, app| tab.player.toggle(app))
        .icon(Icon::Play)
        .shortcut(Modifiers::SHIFT, Key::Space)
        .enabled(tab.view == View::Image && super::player::clip_on_screen(app).is_some());
    let going = in_menu(Menu::Go, [seek.key(Key::U).enabled(has_model), play]);
    in_menu(Menu::Model, [switch]).chain(in_submenu(Menu::Model, "Proposals", rows)).chain(going).collect()
}

fn views(tab: &LabelTab, app: &AppContext) -> Vec<Action> {
    let (image, extent) = (tab.editor.image, objects::extent(tab.editor.selected()));
    let show = |id, view: View| {
        Action::of(id, move |tab, _| tab.view = if tab.view == view { View::Image } else { view })
            .checked(tab.view == view)
    };
    let rows = [
        Action::new("Zoom to the selection", move |_, app| {
            if let Some(rect) = extent {
                app.send(Command::Reveal(image, rect));
            }
        })
        .icon(Icon::Focus)
        .key(Key::F)
        .enabled(extent.is_some()),
        Action::new("Hide labels", |tab, _| tab.editor.hides_labels ^= true)
            .ctrl(Key::H)
            .checked(tab.editor.hides_labels),
        Action::new("Names on boxes", |tab, _| tab.editor.preferences.hides_names ^= true)
            .key(Key::T)
            .checked(!tab.editor.preferences.hides_names),
        Action::new("Crosshair", |tab, _| tab.editor.preferences.hides_crosshair ^= true)
            .checked(!tab.editor.preferences.hides_crosshair),
        show(ActionId::Matches, View::Matches).key(Key::B).enabled(app.workspace.can_propose()).starts_group(),
        show(ActionId::Gallery, View::Gallery).key(Key::G),
        show(ActionId::Statistics, View::Statistics),
        show(ActionId::Problems, View::Problems),
    ];
    in_menu(Menu::View, rows).collect()
}
