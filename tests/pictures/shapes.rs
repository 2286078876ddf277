//! Polygons and masks, and the edits that keep an object's box, shape and area in agreement.

use lookonce::dataset::editing::objects;
use lookonce::dataset::{Geometry, Object};
use lookonce::geometry::{Mask, PixelSize, Point, Rect, Transform, polygon};

const SIZE: PixelSize = PixelSize::new(40, 30);

fn points(pairs: &[(f64, f64)]) -> Vec<Point> {
    pairs.iter().map(|&(x, y)| Point::new(x, y)).collect()
}

fn square(x: f64, y: f64, side: f64) -> Vec<Point> {
    points(&[(x, y), (x + side, y), (x + side, y + side), (x, y + side)])
}

/// Blotches and specks, with holes, islands in those, and pixels that touch only at a corner.
fn random_masks() -> impl Iterator<Item = Mask> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..60).map(move |_| {
        let (grain, share) = (random.u32(1..6), random.f64());
        let cells: Vec<bool> = (0..SIZE.width * SIZE.height).map(|_| random.f64() < share).collect();
        Mask::from_pixels(0..SIZE.width, 0..SIZE.height, |x, y| cells[(y / grain * SIZE.width + x / grain) as usize])
    })
}

fn middles() -> impl Iterator<Item = Point> {
    (0..SIZE.width * SIZE.height).map(|at| Point::new((at % SIZE.width) as f64 + 0.5, (at / SIZE.width) as f64 + 0.5))
}

#[test]
fn a_mask_comes_back_from_its_runs_and_from_its_polygons() {
    for mask in random_masks() {
        let runs = mask.column_runs(SIZE);
        assert_eq!(runs.iter().sum::<u32>(), SIZE.width * SIZE.height);
        assert_eq!(Mask::from_column_runs(SIZE, &runs).as_ref(), Some(&mask));
        let traced = Geometry::of_polygons(mask.polygons());
        assert_eq!(traced.to_mask(SIZE), mask);
        assert_eq!(traced.extent(), mask.extent());
    }
    assert_eq!(Mask::from_column_runs(SIZE, &[1000, 201]), None);
}

#[test]
fn areas_of_masks_are_counts_of_pixels() {
    let masks: Vec<_> = random_masks().collect();
    for pair in masks.windows(2) {
        let in_first = || middles().filter(|point| pair[0].contains(*point));
        assert_eq!(pair[0].area(), in_first().count() as f64);
        assert_eq!(pair[0].shared_area(&pair[1]), in_first().filter(|point| pair[1].contains(*point)).count() as f64);
    }
}

#[test]
fn a_polygon_covers_the_pixels_whose_middles_are_well_inside_it() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..50 {
        let ring: Vec<_> = (0..3).map(|_| Point::new(random.f64() * 60.0 - 10.0, random.f64() * 50.0 - 10.0)).collect();
        let mask = Mask::from_polygons(&[&ring], SIZE);
        for middle in middles() {
            let around = square(middle.x - 0.45, middle.y - 0.45, 0.9);
            match polygon::shared_area(&ring, &around) / 0.81 {
                ..0.001 => assert!(!mask.contains(middle)),
                0.999.. => assert!(mask.contains(middle)),
                _ => {}
            }
        }
    }
}

#[test]
fn a_hole_winds_against_its_region_and_takes_from_its_area() {
    let mask = Mask::from_pixels(0..20, 0..20, |x, y| !(5..15).contains(&x) || !(5..15).contains(&y));
    let mut areas: Vec<_> = mask.rings(100).iter().map(|ring| polygon::signed_area(ring)).collect();
    areas.sort_by(f64::total_cmp);
    assert_eq!(areas, [-99.5, 399.5]);
    assert_eq!(Geometry::of_polygons(mask.polygons()).area(), 300.0);
}

#[test]
fn pieces_that_overlap_count_once() {
    let area = Geometry::of_polygons([square(0.0, 0.0, 10.0), square(5.0, 5.0, 10.0)]).area();
    assert!((area - 175.0).abs() < 1e-6, "{area}");
    let crossed = Geometry::of_polygons([points(&[(0.0, 0.0), (10.0, 0.0), (0.0, 10.0), (10.0, 10.0)])]).area();
    assert!((crossed - 50.0).abs() < 1e-6, "{crossed}");
}

#[test]
fn the_smallest_box_around_a_diamond_is_the_diamond() {
    let diamond = points(&[(10.0, 0.0), (30.0, 20.0), (25.0, 25.0), (5.0, 5.0)]);
    let with_dent = [&diamond[..], &[Point::new(10.0, 5.0)]].concat();
    let corners = polygon::smallest_box(&with_dent).unwrap();
    assert!(polygon::iou(&corners, &diamond) > 0.999_999 && polygon::signed_area(&corners) > 0.0);
}

#[test]
fn box_shape_and_area_agree_after_every_edit() {
    let triangle = Geometry::of_polygons([points(&[(2.0, 2.0), (12.0, 2.0), (2.0, 8.0)])]);
    for geometry in [Geometry::Mask(triangle.to_mask(SIZE)), triangle] {
        let mut object = Object::default();
        objects::set_geometry(&mut object, geometry.clone());
        objects::shift(&mut object, 3.0, 4.0);
        assert_eq!(object.geometry(), Some(geometry.transformed(&Transform::shift(3.0, 4.0))));
        let before = object.rect.unwrap();
        let doubled = Rect::from_xywh(1.0, 1.0, before.width() * 2.0, before.height() * 2.0);
        objects::set_rect(&mut object, doubled);
        assert_eq!((object.rect, object.area), (Some(doubled), Some(geometry.area() * 4.0)));

        let copy = objects::copy_within(&object, &Rect::new(0.0, 0.0, 11.0, 30.0)).unwrap();
        assert_eq!(copy.rect.unwrap().x2, 11.0);
        assert!(copy.area < object.area && copy.area > object.area.map(|area| area * 0.7));
        assert_eq!(objects::copy_within(&object, &Rect::new(16.0, 9.0, 40.0, 30.0)), None);
    }
}
