//! The window without a display, to time the UI thread's work.

use egui::{Context, Event, FullOutput, Pos2, RawInput, Rect, Shape, Vec2};
use lookonce::ui::{App, Launch};

const LARGEST_ICON: f32 = 40.0;

pub struct Window {
    pub app: App,
    context: Context,
    frame: eframe::Frame,
    size: Vec2,
}

impl Window {
    /// Opens it, and waits for its background work.
    pub fn open(launch: Launch, size: Vec2) -> Self {
        let context = Context::default();
        let mut window = Self { app: App::new(&context, launch), context, frame: eframe::Frame::_new_kittest(), size };
        window.settle();
        window
    }

    /// Draws and tessellates a frame, and returns how many pictures it shows.
    pub fn draw(&mut self, events: Vec<Event>) -> usize {
        let shapes = self.run(events).shapes;
        let is_picture = |shape: &Shape| {
            shape.texture_id() != Default::default() && shape.visual_bounding_rect().width() > LARGEST_ICON
        };
        let pictures = shapes.iter().filter(|clipped| is_picture(&clipped.shape)).count();
        divan::black_box(self.context.tessellate(shapes, 1.0));
        pictures
    }

    /// Where the sliders are, as a screen reader would be told.
    pub fn sliders(&mut self) -> Vec<Rect> {
        self.context.enable_accesskit();
        let nodes = self.run(Vec::new()).platform_output.accesskit_update.unwrap().nodes;
        self.context.disable_accesskit();
        let sliders =
            nodes.iter().filter(|(_, node)| node.role() == egui::Role::Slider).filter_map(|(_, node)| node.bounds());
        sliders.map(|at| Rect::from_x_y_ranges(at.x0 as f32..=at.x1 as f32, at.y0 as f32..=at.y1 as f32)).collect()
    }

    fn run(&mut self, events: Vec<Event>) -> FullOutput {
        let input =
            RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, self.size)), events, ..RawInput::default() };
        let mut output = self.context.run_ui(input, |ui| {
            eframe::App::logic(&mut self.app, ui, &mut self.frame);
            eframe::App::ui(&mut self.app, ui, &mut self.frame);
        });
        output.textures_delta.clear();
        output
    }

    pub fn settle(&mut self) {
        App::settle(|| {
            self.draw(Vec::new());
            self.app.is_idle()
        });
    }
}
