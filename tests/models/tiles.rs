//! Running in tiles. The merge is fed by a detector that is right about whatever part of an object it is shown.

use std::fs;

use lookonce::dataset::{DetectedShape, Detection, Geometry, Landmark};
use lookonce::detect::model::{Detector, ModelSource, Overrides};
use lookonce::detect::nms::{self, Method};
use lookonce::detect::tiling::{Merged, Tile, Tiles, Tiling, Way, merge};
use lookonce::geometry::{Mask, PixelSize, Point, Rect, polygon};
use lookonce::scenes::{Series, scene};

use super::common::{Folder, fixture, load, load_with, pattern, small_model};

const IMAGE: PixelSize = PixelSize::new(1000, 700);
const SQUARE: PixelSize = PixelSize::new(64, 64);

fn tiles(levels: u8) -> Vec<Tile> {
    Tiling { side: 200, overlap: 0.2, levels }.tiles(IMAGE, SQUARE).unwrap()
}

fn boxed(rect: Rect) -> Detection {
    Detection { score: 0.9, rect, ..Detection::default() }
}

fn shaped(geometry: Geometry) -> Option<Detection> {
    let rect = geometry.extent()?;
    Some(Detection { shape: Some(DetectedShape::new(geometry, IMAGE, false)), ..boxed(rect) })
}

/// Without NMS, so that whatever comes out once does so by the merge alone.
fn merged(tiles: &[Tile], mut see: impl FnMut(&Rect) -> Vec<Detection>) -> Merged {
    let seen = |tile: &Tile| see(&tile.region).into_iter().filter(|found| found.rect.area() > 4.0).collect();
    merge(tiles, tiles.iter().map(seen).collect(), Method::Off)
}

#[test]
fn tiles_cover_the_image_and_overlap_as_asked() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let image = PixelSize::new(random.u32(1..3000), random.u32(1..3000));
        let tiling = Tiling { overlap: 0.05 + random.f64() * 0.45, ..Tiling::new(random.u32(200..900)) };
        let tiles = tiling.tiles(image, PixelSize::new(64, 48)).unwrap();
        let fine = Vec::from_iter(tiles.iter().filter(|tile| tile.level == 0).map(|tile| tile.region));
        assert_eq!(fine.iter().copied().reduce(|a, b| a.hull(&b)), Some(image.into()));
        assert!(tiles.last().unwrap().is_whole() && tiles.iter().filter(|tile| tile.is_whole()).count() == 1);
        for [a, b] in fine.array_windows() {
            let (shared, side) = if a.y1 == b.y1 { (a.x2 - b.x1, a.width()) } else { (a.y2 - b.y1, a.height()) };
            assert!(shared >= side * tiling.overlap - 1.0, "{tiling:?} on {image:?}");
        }
    }
    let error = Tiling::new(32).tiles(PixelSize::new(20_000, 15_000), SQUARE).unwrap_err();
    assert!(error.to_string().contains("use larger tiles"));
}

#[test]
fn an_object_of_any_size_comes_out_once_and_whole_wherever_it_lies() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..600 {
        let [width, height] = [(); 2].map(|()| 12.0 * 50_f64.powf(random.f64()));
        let truth = Rect::from_xywh(random.f64() * (1000.0 - width), random.f64() * (700.0 - height), width, height);
        let found = merged(&tiles([1, 8][round % 2]), |region| {
            let [x1, y1, x2, y2] = truth.clipped(region).sides().map(|side| side + random.f64() - 0.5);
            let is_shown = truth.intersection_area(region) > 0.0;
            Vec::from_iter(
                is_shown.then_some(Detection { score: 0.5 + random.f64() / 2.0, ..boxed(Rect::new(x1, y1, x2, y2)) }),
            )
        });
        let rects = Vec::from_iter(found.candidates.iter().map(|candidate| candidate.rect));
        assert!(rects.len() == 1 && rects[0].iou(&truth) > 0.85, "{truth:?} came out as {rects:?}");
    }
}

#[test]
fn neighbours_that_touch_are_not_joined() {
    for side in [25.0, 70.0, 140.0] {
        let at = |index: u8| {
            Rect::from_xywh(7.0 + f64::from(index % 6) * side, 3.0 + f64::from(index / 6) * side, side, side)
        };
        let truths = Vec::from_iter((0..24).map(at));
        let found = merged(&tiles(1), |region| truths.iter().map(|truth| boxed(truth.clipped(region))).collect());
        assert_eq!(found.candidates.len(), truths.len(), "at {side}");
        assert!(truths.iter().all(|truth| found.candidates.iter().any(|own| own.rect == *truth)));
    }
}

#[test]
fn joined_pieces_carry_their_landmarks_masks_and_turned_boxes() {
    let (truth, points) = (Rect::new(100.0, 50.0, 480.0, 110.0), [Point::new(110.0, 60.0), Point::new(470.0, 100.0)]);
    let found = merged(&tiles(1), |region| {
        // A point beyond the seam is guessed at the edge.
        let landmarks = Some(points.map(|point| Landmark::visible(region.nearest(point))).into());
        vec![Detection { landmarks, ..boxed(truth.clipped(region)) }]
    });
    assert_eq!(found.candidates, [Detection { landmarks: Some(points.map(Landmark::visible).into()), ..boxed(truth) }]);
    assert_eq!(found.groups[0].way, Way::Joined(3));

    let disc = Mask::from_pixels(0..600, 0..600, |x, y| (x as i32 - 300).pow(2) + (y as i32 - 280).pow(2) < 170 * 170);
    let found = merged(&tiles(1), |region| Vec::from_iter(shaped(Geometry::Mask(disc.clipped(region)))));
    assert_eq!(found.candidates, [shaped(Geometry::Mask(disc)).unwrap()]);

    // Side by side and aslant, so that their upright boxes are nearly the same.
    let ships = [0.0, 24.0].map(|shift| {
        let corners = [(150.0, 290.0), (550.0, 290.0), (550.0, 310.0), (150.0, 310.0)];
        corners.map(|(x, y)| Point::new(x, y + shift).turned(Point::new(350.0, 300.0), 35.0))
    });
    let found = merged(&tiles(1), |region| {
        let part = |ship: &[Point; 4]| polygon::smallest_box(&polygon::clip(ship, region).concat());
        ships.iter().filter_map(part).filter_map(|corners| shaped(Geometry::OrientedBox(corners))).collect()
    });
    let corners = Vec::from_iter(found.candidates.iter().map(|own| own.corners().unwrap()));
    assert_eq!(corners.len(), 2, "{corners:?}");
    assert!(ships.iter().all(|ship| corners.iter().any(|own| polygon::iou(*own, ship) > 0.9)), "{corners:?}");
}

#[test]
fn a_model_for_small_photos_finds_their_objects_in_a_large_one_only_in_tiles() {
    let (width, height) = scene(Series::easy(5), 0).pixels.dimensions();
    let (mut large, mut truths) = (image::RgbImage::new(5 * width, height), Vec::new());
    for index in 0..5 {
        let (scene, left) = (scene(Series::easy(5), index as _), f64::from(index * width));
        image::imageops::replace(&mut large, &scene.pixels, left as i64, 0);
        truths.extend(scene.objects.iter().map(|object| (object.class, object.rect.unwrap().translated(left, 0.0))));
    }
    let count = |tiles: Tiles| {
        let overrides = Overrides { tiles: Some(tiles), ..Overrides::default() };
        let detector = Detector::load_with(&ModelSource::Builtin, &overrides, &Default::default()).unwrap();
        let mut kept = nms::survivors(&detector.detect(&large).unwrap(), &detector.info().default_nms());
        kept.retain(|found| found.score > 0.3);
        let is_found =
            |(class, rect): &&(usize, Rect)| kept.iter().any(|own| own.class == *class && own.rect.iou(rect) > 0.5);
        let hits = truths.iter().filter(is_found).count();
        [hits, kept.len().saturating_sub(hits)].map(|count| count as f64 / truths.len() as f64)
    };
    let ([whole, _], [tiled, wrong]) = (count(Tiles::Off), count(Tiles::Side(width)));
    assert!(whole < 0.6 && tiled > 0.8 && wrong < 0.25, "{whole}, against {tiled} with {wrong} wrong");
}

#[test]
fn only_a_model_with_tiles_is_closed_to_older_releases_and_its_export_has_them_too() {
    let (folder, mut model) = (Folder::new(), small_model());
    for (tiling, version) in [(None, "version\\\":2"), (Some(Tiling::new(40)), "version\\\":3")] {
        model.info.tiling = tiling;
        model.save(&folder.path("a.safetensors")).unwrap();
        model.export_onnx(&folder.path("a.onnx")).unwrap();
        assert!(String::from_utf8_lossy(&fs::read(folder.path("a.safetensors")).unwrap()).contains(version));
        assert_eq!(["a.safetensors", "a.onnx"].map(|name| load(&folder.path(name)).info().tiling), [tiling; 2]);
    }
    assert!(model.info.default_nms().max_detections > 10_000);
}

#[test]
fn flags_change_a_models_own_tiles_and_its_fingerprint() {
    let with = |version, tiles, tile_overlap| {
        load_with(&fixture(version), &Overrides { tiles, tile_overlap, ..Overrides::default() })
    };
    let (own, mut fingerprints) = (Tiling { side: 48, overlap: 0.25, levels: 2 }, Vec::new());
    for (version, tiles, overlap, expected) in [
        (3, Some(Tiles::Auto), None, Some(own)),
        (3, Some(Tiles::Off), None, None),
        (3, Some(Tiles::Side(64)), None, Some(Tiling { side: 64, ..own })),
        (2, Some(Tiles::Auto), None, Some(Tiling::new(32))),
        (2, None, Some(0.4), Some(Tiling { overlap: 0.4, ..Tiling::new(32) })),
    ] {
        let detector = with(version, tiles, overlap).unwrap();
        assert_eq!(detector.info().tiling, expected);
        assert!(!fingerprints.contains(&detector.fingerprint().to_owned()));
        fingerprints.push(detector.fingerprint().to_owned());
    }
    for overlap in [0.0, 0.9, f64::NAN] {
        assert!(with(2, None, Some(overlap)).err().unwrap().to_string().contains("from 0.05 to 0.5"));
    }
    assert!("0".parse::<Tiles>().is_err() && "many".parse::<Tiles>().is_err());
}

#[test]
fn an_image_that_fits_one_tile_has_the_detections_that_it_has_without_any() {
    let detections = |version| {
        let detector = load(&fixture(version));
        nms::survivors(&detector.detect(&pattern(47, 31)).unwrap(), &Default::default())
    };
    assert!(!detections(2).is_empty());
    assert_eq!(detections(3), detections(2));
}

#[test]
fn an_input_that_is_too_large_is_refused_with_the_advice_to_use_tiles() {
    let overrides = Overrides { size: Some(PixelSize::new(6016, 4000)), ..Overrides::default() };
    assert!(load_with(&fixture(2), &overrides).err().unwrap().to_string().contains("tiles"));
    let largest = Overrides { size: Some(PixelSize::new(4096, 4096)), ..Overrides::default() };
    assert_eq!(load_with(&fixture(2), &largest).unwrap().info().grids[0].columns, 512);
}
