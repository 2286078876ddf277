//! Photos that come and go while their dataset is open.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use lookonce::ui::Launch;

use super::driver::{Folder, Window, labels_of};

const CAT: &str = "0 0.5 0.5 0.5 0.5\n";

fn photo(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    image::RgbImage::from_pixel(400, 300, image::Rgb([200, 9, 9])).save(path).unwrap();
}

fn write(folder: &Folder, file: &str, text: &str) {
    fs::create_dir_all(folder.data().join(file).parent().unwrap()).unwrap();
    fs::write(folder.data().join(file), text).unwrap();
}

fn text(folder: &Folder, file: &str) -> Option<String> {
    fs::read_to_string(folder.data().join(file)).ok()
}

/// Cats in `a` and `b`, which are in train, and in `v`, which is in val.
fn yolo(train: &str) -> Folder {
    let folder = Folder::of_images(0);
    for name in ["train/a", "train/b", "val/v"] {
        photo(&folder.data().join(format!("images/{name}.png")));
        write(&folder, &format!("labels/{name}.txt"), CAT);
    }
    write(&folder, "data.yaml", &format!("train: {train}\nval: images/val\nnames: [cat]\n"));
    folder
}

fn names(window: &Window) -> Vec<String> {
    let present = window.dataset().images.iter().filter(|entry| !entry.is_removed());
    present.map(|entry| entry.path.file_stem().unwrap().display().to_string()).collect()
}

/// The system tells of a change in its own time.
fn wait_until(window: &mut Window, is_done: impl Fn(&Window) -> bool) {
    let start = Instant::now();
    while !is_done(window) {
        assert!(start.elapsed() < Duration::from_secs(30), "{:?}", names(window));
        window.settle();
        std::thread::sleep(Duration::from_millis(10));
    }
    window.settle();
}

fn flush(window: &mut Window) {
    window.app().workspace.files().unwrap().saver.flush();
    window.settle();
}

#[test]
fn new_photos_appear_in_their_split_without_a_write_or_a_lost_step() {
    let folder = yolo("images/train");
    let mut window = folder.open();
    photo(&folder.data().join("images/val/w.png"));
    wait_until(&mut window, |window| names(window).len() == 4);
    flush(&mut window);
    assert_eq!(window.dataset().images[3].split.as_deref(), Some("val"));
    assert!(!folder.data().join(".lookonce/notes.json").exists());

    window.key(Key::End).drag((0, 0), (200, 150));
    photo(&folder.data().join("images/train/more/c.png"));
    wait_until(&mut window, |window| names(window).len() == 5);
    flush(&mut window);
    assert_eq!(text(&folder, "labels/val/w.txt").unwrap().split_whitespace().count(), 5);
    window.ctrl(Key::Z);
    flush(&mut window);
    assert_eq!((names(&window).len(), text(&folder, "labels/val/w.txt")), (5, None));

    fs::remove_file(folder.data().join("images/train/more/c.png")).unwrap();
    wait_until(&mut window, |window| names(window) == ["a", "b", "v", "w"]);
}

#[test]
fn labels_that_come_with_a_photo_or_after_it_are_read() {
    let folder = yolo("images/train");
    let mut window = folder.open();
    let has_cat = |window: &Window, name: &str| {
        window.dataset().images.iter().any(|entry| entry.path.ends_with(name) && entry.objects.len() == 1)
    };
    write(&folder, "labels/train/c.txt", CAT);
    photo(&folder.data().join("images/train/c.png"));
    wait_until(&mut window, |window| has_cat(window, "c.png"));
    photo(&folder.data().join("images/train/d.png"));
    wait_until(&mut window, |window| names(window).len() == 5);
    write(&folder, "labels/train/d.txt", CAT);
    wait_until(&mut window, |window| has_cat(window, "d.png"));
}

#[test]
fn a_removed_image_leaves_the_folder_and_its_list_and_comes_back_whole() {
    let folder = yolo("train.txt");
    let list = "./images/train/a.png\r\n./images/train/b.png\r\n";
    write(&folder, "train.txt", list);
    let mut window = folder.open();
    window.keys(Modifiers::COMMAND, Key::Delete);
    flush(&mut window);
    assert_eq!((names(&window), window.current()), (vec!["b".into(), "v".into()], 1));
    assert_eq!((text(&folder, "labels/train/a.txt"), folder.read().images.len()), (None, 2));
    assert_eq!(text(&folder, "train.txt").unwrap(), "./images/train/b.png\r\n");
    assert!(folder.data().join(".lookonce/removed/1/images/train/a.png.removed").is_file());

    window.ctrl(Key::Z);
    flush(&mut window);
    assert_eq!((window.current(), window.labels()), (0, vec![("cat", [100, 75, 300, 225])]));
    assert_eq!(
        (text(&folder, "labels/train/a.txt"), text(&folder, "train.txt")),
        (Some(CAT.into()), Some(list.into()))
    );
    assert!(folder.data().join("images/train/a.png").is_file());
}

#[test]
fn restoring_says_what_is_lost_and_brings_removed_photos_back() {
    let folder = Folder::labelled([&[("cat", [10, 10, 50, 50])], &[("dog", [10, 10, 50, 50])]]);
    let mut window = folder.open();
    window.harness.get_by_role_and_label(egui::Role::Button, "1.png").click_secondary();
    window.settle();
    window.press("Remove the image").drag((100, 100), (200, 200));
    window.close();
    assert_eq!(folder.read().images.len(), 2);

    let mut window = folder.open();
    window.command("re");
    assert!(!window.shows("Undo cannot"), "two letters must not lead there");
    window.key(Key::Escape).command("restore");
    wait_until(&mut window, |window| {
        window.shows("Lost: every change to the files that now label 1 image, with 2 objects")
    });
    assert!(window.shows("Put back: 1 file"));
    window.press("Restore");
    wait_until(&mut window, |window| names(window).len() == 3);
    assert_eq!(labels_of(&folder.read(), 1), [("dog", [10, 10, 50, 50])]);
    assert!(folder.data().join("1.png").is_file());
}

#[test]
fn an_excluded_image_keeps_its_labels_but_is_used_for_nothing() {
    let folder = yolo("images/train");
    let mut window = folder.open();
    window.keys(Modifiers::SHIFT, Key::E);
    assert!(window.shows("Include it"));
    window.close();
    let dataset = folder.read();
    assert_eq!((dataset.images[0].objects.len(), dataset.images[0].is_scorable()), (1, false));
    let plan = lookonce::formats::ExportPlan::new(&dataset, lookonce::formats::Format::Coco).unwrap();
    assert_eq!((plan.image_count(), plan.losses().collect()), (2, vec![("Excluded images left out", 1)]));
    assert_eq!(text(&folder, "labels/train/a.txt").unwrap(), CAT);
}

#[test]
fn labels_without_an_image_can_be_removed_and_brought_back() {
    let folder = yolo("images/train");
    write(&folder, "labels/train/gone.txt", CAT);
    let mut window = folder.open();
    window.command("Problems").press("Remove the labels");
    flush(&mut window);
    assert_eq!((text(&folder, "labels/train/gone.txt"), window.app().workspace.checks().count()), (None, 1));
    window.ctrl(Key::Z);
    flush(&mut window);
    assert_eq!(text(&folder, "labels/train/gone.txt").unwrap(), CAT);

    let folder = Folder::labelled([&[("cat", [10, 10, 50, 50])], &[("dog", [10, 10, 50, 50])]]);
    fs::remove_file(folder.data().join("1.png")).unwrap();
    let mut window = folder.open();
    window.command("Problems").press("Remove the labels");
    window.close();
    assert!(!text(&folder, "annotations.json").unwrap().contains("1.png"));
}

#[test]
fn dropped_photos_are_copied_in_under_names_that_no_labels_have() {
    let folder = yolo("images/train");
    let outside = ["b.jpg", "new.png"].map(|name| folder.home().join("camera").join(name));
    let mut window = folder.open();
    for path in &outside {
        photo(path);
    }
    for _ in 0..2 {
        window.drop_files(&outside).press("Add");
        wait_until(&mut window, |window| names(window).len() >= 5);
    }
    assert_eq!(names(&window), ["a", "b", "v", "b-2", "new"]);
    assert!(window.dataset().images[3].awaits_labels() && window.messages().contains("2 photos that the folder has"));
}

#[test]
fn a_bare_launch_goes_on_with_the_last_dataset_and_enter_opens_a_match() {
    let folder = Folder::of_images(12);
    let mut window = folder.open();
    window.key(Key::End).press("Find an image").write("1").key(Key::Enter);
    assert_eq!(window.current(), 1);
    window.close();
    let window = Window::new(Launch { dataset: None, ..folder.launch() });
    assert_eq!((window.dataset().images.len(), window.current(), window.app().tab), (12, 1, lookonce::ui::Tab::Label));
}

#[test]
fn an_export_takes_the_listed_images_and_the_chosen_classes() {
    let folder =
        Folder::labelled([&[("cat", [10, 10, 50, 50])], &[("cat", [10, 10, 50, 50]), ("dog", [60, 60, 90, 90])]]);
    let mut window = folder.open();
    window.press("Find an image").write("1.png").key(Key::Enter).ctrl(Key::E);
    assert!(window.shows("1 image with 2 objects"));
    window.press("All classes").press("cat").press("2 of 3").press("Export");
    let copy = lookonce::formats::open(&folder.home().join("data-yolo"), &Default::default(), &Default::default())
        .unwrap()
        .dataset;
    assert_eq!((copy.images.len(), copy.classes.len(), labels_of(&copy, 0)), (1, 2, vec![("dog", [60, 60, 90, 90])]));
}

#[test]
fn track_ids_are_saved_in_place_and_copied_in_every_format_that_holds_them() {
    use lookonce::dataset::{Edit, Object};
    use lookonce::formats::{self, Format};

    let source = Folder::labelled([&[("cat", [10, 10, 50, 50]), ("cat", [60, 60, 90, 90])], &[]]);
    let mut dataset = source.read();
    Edit::objects("Track", &dataset, 0, |objects| objects[0].track = Some(0)).apply(&mut dataset);
    for format in [Format::Coco, Format::LabelMe, Format::Voc, Format::Cvat] {
        let copy = source.home().join(format.to_string());
        formats::export(&dataset, format, &copy, &Default::default()).unwrap();
        let open = || formats::open(&copy, &Default::default(), &Default::default()).unwrap();
        let tracks = || Vec::from_iter(open().dataset.images[0].objects.iter().map(|object| object.track));
        assert_eq!(tracks(), [Some(0), None], "{format}");
        let mut opened = open();
        let edit = Edit::objects("Track", &opened.dataset, 0, |objects| {
            (objects[0].track, objects[1].track) = (None, Some(7));
            objects.push(Object { track: Some(8), ..Object::boxed(0, objects[0].rect.unwrap().translated(5.0, 0.0)) });
        });
        edit.apply(&mut opened.dataset);
        opened.store.save(&opened.dataset).unwrap();
        assert_eq!(tracks(), [None, Some(7), Some(8)], "{format}");
    }
}

#[test]
fn a_photo_that_takes_a_removed_ones_name_does_not_get_its_labels() {
    let folder = Folder::of_images(0);
    for name in ["1", "my 1"] {
        photo(&folder.data().join(format!("images/{name}.png")));
        write(&folder, &format!("labels/{name}.txt"), CAT);
    }
    write(&folder, "train.txt", "./images/1.png\n./images/my 1.png\n");
    write(&folder, "data.yaml", "train: train.txt\nnames: [cat]\n");
    let mut window = folder.open();
    window.keys(Modifiers::COMMAND, Key::Delete);
    flush(&mut window);
    assert_eq!(text(&folder, "train.txt").unwrap(), "./images/my 1.png\n");
    image::RgbImage::new(50, 50).save(folder.data().join("images/1.png")).unwrap();
    wait_until(&mut window, |window| names(window).len() == 2);
    window.ctrl(Key::Z).command("restore");
    flush(&mut window);
    window.press("Restore");
    wait_until(&mut window, |window| window.messages().contains("rename it first"));
    assert_eq!(text(&folder, "labels/1.txt"), None);
}

#[test]
fn a_new_photo_can_be_labelled_in_every_format() {
    use lookonce::formats::{self, Format};

    let source = Folder::labelled([&[("cat", [10, 10, 50, 50])], &[("cat", [10, 10, 50, 50])]]);
    for format in Format::WRITABLE {
        let folder = Folder::of_images(0);
        formats::export(&source.read(), format, &folder.data(), &Default::default()).unwrap();
        let mut window = folder.open();
        photo(&window.dataset().image_path(0).with_file_name("new.png"));
        wait_until(&mut window, |window| names(window).len() == 3);
        let new = names(&window).iter().position(|name| name == "new").unwrap();
        window.harness.state_mut().execute(lookonce::ui::Command::Show(new));
        window.settle();
        window.drag((100, 100), (200, 200));
        window.close();
        let dataset = folder.read();
        let new = dataset.images.iter().position(|entry| entry.path.ends_with("new.png")).unwrap();
        assert_eq!(labels_of(&dataset, new), [("cat", [100, 100, 200, 200])], "{format}");
    }
}
