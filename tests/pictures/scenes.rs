use lookonce::dataset::Visibility;
use lookonce::detect::Grid;
use lookonce::detect::grid::Layout;
use lookonce::geometry::Rect;
use lookonce::imaging;
use lookonce::scenes::{self, CAR, PEDESTRIAN, SIZE, Series};
use lookonce::support::Progress;

#[test]
fn a_scene_depends_on_its_series_and_index_alone() {
    assert!(scenes::scene(1, 2) == scenes::scene(1, 2));
    assert_ne!(scenes::scene(1, 2).objects, scenes::scene(2, 1).objects);
}

/// The built-in model and the lessons' classifier learned from these, and classes have shared them by their seed.
#[test]
fn easy_scenes_stay_as_they_were() {
    let objects = scenes::scene(Series::easy(5), 23).objects;
    assert_eq!((objects.len(), objects[0].rect), (4, Some(Rect::from_xywh(108.25, 401.0, 227.5, 92.75))));
    assert_ne!(objects, scenes::scene(5, 23).objects);
}

#[test]
fn labels_lie_in_the_picture_and_cover_every_class_and_visibility() {
    let objects: Vec<_> = (0..20).flat_map(|index| scenes::scene(7, index).objects).collect();
    for object in &objects {
        let rect = object.rect.unwrap();
        assert!(rect.area() > 20.0 && rect.clipped(&Rect::from(SIZE)) == rect, "{object:?}");
        assert_eq!(object.landmarks.len(), scenes::classes()[object.class].landmarks.names.len());
        assert!(object.landmarks.iter().all(|point| !point.is_placed() || rect.contains(point.position)), "{object:?}");
    }
    for class in 0..3 {
        assert!(objects.iter().filter(|object| object.class == class).count() >= 10);
    }
    for visibility in [Visibility::Absent, Visibility::Hidden, Visibility::Visible] {
        assert!(objects.iter().flat_map(|object| &object.landmarks).any(|point| point.visibility == visibility));
    }
}

#[test]
fn the_sample_opens_on_a_pedestrian_before_a_car_in_one_cell() {
    let objects = scenes::showcase_scene(0).objects;
    for side in [3, 6] {
        let layout = Layout { input: SIZE.into(), grids: &[Grid::square(side, Vec::new())] };
        let collisions = layout.collisions(objects.iter().filter_map(|object| object.rect));
        assert!(
            collisions.iter().any(|pair| (objects[pair.kept].class, objects[pair.lost].class) == (PEDESTRIAN, CAR))
        );
    }
}

#[test]
fn a_cutout_fills_its_picture() {
    for class in 0..3 {
        let pixels = scenes::cutout(class, 3, 80.0).pixels;
        let opaque = pixels.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 128);
        let extent =
            Rect::enclosing(opaque.map(|(x, y, _)| lookonce::geometry::Point::new(x.into(), y.into()))).unwrap();
        assert!(extent.iou(&Rect::new(0.0, 0.0, pixels.width().into(), pixels.height().into())) > 0.9);
    }
}

#[test]
fn a_written_dataset_holds_the_same_scenes() {
    let folder = tempfile::tempdir().unwrap();
    let dataset = scenes::write_dataset(folder.path(), 2, 9, &Progress::default()).unwrap();
    let scene = scenes::scene(9, 1);
    assert_eq!(dataset.images[1].objects, scene.objects);
    assert!(imaging::load(&dataset.image_path(1)).unwrap().pixels == scene.pixels);
}
