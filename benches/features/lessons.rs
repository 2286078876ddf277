//! Each lesson on the sample, in a window of 1280×720.

use std::path::Path;
use std::time::Duration;

use divan::Bencher;
use egui::{Event, Key, Modifiers, PointerButton, pos2, vec2};
use lookonce::ui::Launch;
use lookonce::ui::tab::Tab;

use crate::window::Window;

const LESSONS: std::ops::RangeInclusive<usize> = 1..=10;

/// A window on a dataset of one image, in which the Learn tab has not been opened yet.
fn window(folder: &Path) -> Window {
    lookonce::imaging::save(&image::RgbImage::new(8, 8), &folder.join("images/blank.png")).unwrap();
    Window::open(Launch { dataset: Some(folder.join("images")), ..Launch::contained_in(folder) }, vec2(1280.0, 720.0))
}

fn open_lesson(window: &mut Window, lesson: usize) {
    window.app.parts.learn.open_lesson(lesson);
    window.app.tab = Tab::Learn;
    while window.draw(Vec::new()) == 0 {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// With nothing prepared, as when the lesson is the first to be opened.
#[divan::bench(args = LESSONS, sample_count = 3, sample_size = 1)]
fn first_picture(bencher: Bencher, lesson: usize) {
    let folder = tempfile::tempdir().unwrap();
    let fresh_window = || {
        // The last window's cancelled jobs must end first.
        std::thread::sleep(Duration::from_millis(100));
        window(folder.path())
    };
    bencher.with_inputs(fresh_window).bench_local_refs(|window| open_lesson(window, lesson));
}

/// Once another lesson has been open for a moment.
#[divan::bench(args = LESSONS, sample_count = 1, sample_size = 1)]
fn turning_to(bencher: Bencher, lesson: usize) {
    let folder = tempfile::tempdir().unwrap();
    let mut window = window(folder.path());
    open_lesson(&mut window, if lesson == 1 { 4 } else { 1 });
    window.settle();
    bencher.bench_local(|| open_lesson(&mut window, lesson));
}

/// The UI thread's work for one frame, while the pointer drags along each slider of the first slide that has any.
#[divan::bench(args = LESSONS, sample_count = 200, sample_size = 1)]
fn frame_while_dragging(bencher: Bencher, lesson: usize) {
    const FRAMES_PER_DRAG: usize = 20;
    let folder = tempfile::tempdir().unwrap();
    let mut window = window(folder.path());
    open_lesson(&mut window, lesson);
    window.settle();
    while window.sliders().is_empty() {
        let (key, modifiers) = (Key::PageDown, Modifiers::NONE);
        window.draw(vec![Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }]);
        window.settle();
    }
    let (sliders, mut frame) = (window.sliders(), 0);
    bencher.with_inputs(|| std::thread::sleep(Duration::from_millis(4))).bench_local_values(|()| {
        let (slider, moment) = (sliders[frame / FRAMES_PER_DRAG % sliders.len()], frame % FRAMES_PER_DRAG);
        let pos =
            pos2(slider.left() + slider.width() * (moment as f32 + 0.5) / FRAMES_PER_DRAG as f32, slider.center().y);
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        let mut events = vec![Event::PointerMoved(pos)];
        events.extend([0, FRAMES_PER_DRAG - 1].contains(&moment).then(|| button(moment == 0)));
        frame += 1;
        window.draw(events)
    });
}
