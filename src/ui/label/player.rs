//! The strip below a video's frames: playing, scrubbing, and which frames are labelled.

use std::sync::Arc;

use egui::{Frame, Margin, Panel, Rect, RichText, Role, Sense, Ui, WidgetInfo, pos2};

use crate::dataset::{ImageIndex, Sequence};
use crate::ui::canvas::Canvas;
use crate::ui::{AppContext, Icon, theme, widgets};
use crate::video;
use crate::workspace::{Derived, Pool, WorkspaceCommand};

/// For frames whose files do not tell their time.
const USUAL_RATE: f64 = 25.0;
/// Frames that were picked from far apart are not waited for.
const LONGEST_PAUSE: f64 = 1.0;
/// How many frames are decoded before their turn.
const LOOK_AHEAD: usize = 3;

#[derive(Default)]
pub struct Player {
    /// While playing: the frame on screen, and when by the window's clock its turn began.
    playing: Option<(ImageIndex, Option<f64>)>,
    /// Each frame's time in its video. The key is the clip's first image and its length.
    times: Derived<(ImageIndex, usize), Vec<Option<f64>>>,
}

impl Player {
    pub fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    pub fn stop(&mut self) {
        self.playing = None;
    }

    pub fn toggle(&mut self, app: &AppContext) {
        let Some((clip, place)) = clip_on_screen(app).filter(|_| self.playing.take().is_none()) else { return };
        let first = clip.frames[if place + 1 == clip.frames.len() { 0 } else { place }].image;
        self.playing = Some((first, None));
        app.send(WorkspaceCommand::GoTo(first));
    }

    /// Shows nothing unless the image on screen is a frame.
    pub fn ui(&mut self, ui: &mut Ui, app: &AppContext, canvas: &mut Canvas) {
        let Some((clip, place)) = clip_on_screen(app) else { return self.stop() };
        let key = (clip.frames[0].image, clip.frames.len());
        self.times.abandon_unless(&key).follow(app.jobs(), Pool::Own, key, || {
            let (dataset, clip) = (app.dataset().clone(), clip.clone());
            move |_: &_| Ok(clip.frames.iter().map(|frame| video::time_of(&dataset.image_path(frame.image))).collect())
        });
        let times = self.times.latest().filter(|_| self.times.key() == Some(&key)).cloned();
        let time = |place: usize| times.as_ref().and_then(|times| times[place]);
        canvas.clip = Some(key.0);
        self.play(ui, app, canvas, (clip, place), time);

        let frame = Frame::new().inner_margin(Margin::symmetric(8, 0));
        Panel::bottom("player").frame(frame).exact_size(34.0).show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                let (icon, name) = if self.is_playing() { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
                if widgets::icon_button(ui, icon, &format!("{name} (Shift+Space)")).clicked() {
                    self.toggle(app);
                }
                timeline_ui(ui, app, clip, place, ui.available_width() - 130.0);
                let clock = |seconds: f64| format!(" · {}:{:05.2}", (seconds / 60.0).floor(), seconds % 60.0);
                let clock = time(place).map(clock).unwrap_or_default();
                ui.label(RichText::new(format!("Frame {}{clock}", clip.frames[place].number)).small().weak());
            })
        });
    }

    fn play(
        &mut self,
        ui: &Ui,
        app: &AppContext,
        canvas: &mut Canvas,
        (clip, place): (&Sequence, usize),
        time: impl Fn(usize) -> Option<f64>,
    ) {
        // To go elsewhere, or to begin on a box, is to stop.
        let is_pressed =
            ui.rect_contains_pointer(ui.max_rect()) && ui.input(|input| input.pointer.is_decidedly_dragging());
        let is_away = |image: ImageIndex, since: Option<f64>| since.is_some() && image != clip.frames[place].image;
        self.playing.take_if(|&mut (image, since)| is_pressed || is_away(image, since));
        let Some((image, since)) = &mut self.playing else { return };
        ui.request_repaint();
        if *image != clip.frames[place].image {
            return;
        }
        let Some(next) = clip.frames.get(place + 1) else { return self.stop() };
        canvas.upcoming = clip.frames[place + 1..].iter().take(LOOK_AHEAD).map(|frame| frame.image).collect();
        let by_numbers = (next.number - clip.frames[place].number) as f64 / USUAL_RATE;
        let pause = time(place).zip(time(place + 1)).map_or(by_numbers, |(now, next)| next - now);
        let now = ui.input(|input| input.time);
        let due = *since.get_or_insert(now) + pause.clamp(0.0, LONGEST_PAUSE);
        // Every frame is shown, so a slow machine plays slowly, and does not rush to catch up.
        if now >= due && canvas.has_decoded(&app.workspace.photo(next.image)) {
            self.playing = Some((next.image, Some(due.max(now - 1.0 / USUAL_RATE))));
            app.send(WorkspaceCommand::GoTo(next.image));
        }
    }
}

pub fn clip_on_screen<'a>(app: &AppContext<'a>) -> Option<(&'a Arc<Sequence>, usize)> {
    app.workspace.tracking().clip(app.workspace.current()?)
}

/// A tall mark for each labelled frame, and between them a band that is as high as the tracker is unsure.
fn timeline_ui(ui: &mut Ui, app: &AppContext, clip: &Sequence, place: usize, width: f32) {
    let (area, response) = ui.allocate_exact_size(egui::vec2(width.max(40.0), 20.0), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, "Frames"));
    let (colors, count, inside) = (theme::colors(ui), clip.frames.len(), area.shrink(2.0));
    ui.painter().rect_filled(area, theme::RADIUS, colors.control);
    let columns = count.min(inside.width() as usize / 2);
    let left = |column: usize| inside.left() + inside.width() * column as f32 / columns as f32;
    for column in 0..columns {
        let frames = &clip.frames[column * count / columns..(column + 1) * count / columns];
        let found = frames.iter().filter_map(|frame| app.workspace.tracking().found(frame.image)?.last());
        let (height, color) = match found.map(|least_sure| least_sure.score).reduce(f64::min) {
            _ if frames.iter().any(|frame| app.dataset().images[frame.image].is_complete()) => (1.0, colors.accent),
            Some(score) => {
                (0.1 + 0.7 * (1.0 - score as f32), if score < 0.5 { colors.warning } else { colors.text_weak })
            }
            None => continue,
        };
        let top = inside.bottom() - height * inside.height();
        ui.painter().rect_filled(
            Rect::from_min_max(pos2(left(column), top), pos2(left(column + 1), inside.bottom())),
            0,
            color,
        );
    }
    let x = inside.left() + inside.width() * (place as f32 + 0.5) / count as f32;
    ui.painter().vline(x, area.y_range().expand(3.0), (2.0, colors.text_strong));
    if let Some(pointer) = response.interact_pointer_pos() {
        let place = ((pointer.x - inside.left()) / inside.width() * count as f32) as usize;
        app.send(WorkspaceCommand::GoTo(clip.frames[place.min(count - 1)].image));
    }
    if response.hovered() {
        app.hint("Click or drag to go to a frame. Tall marks are labelled; the band is high where tracking is unsure");
    }
}
