//! Polygons, masks and oriented boxes, and merging the tiles of a large photo.

use std::f64::consts::TAU;

use divan::Bencher;
use lookonce::dataset::{DetectedShape, Detection, Geometry};
use lookonce::detect::nms::{self, Method, NmsSettings};
use lookonce::detect::tiling::{self, Tile, Tiling};
use lookonce::geometry::{Mask, PixelSize, Point, Rect};

pub const KINDS: [&str; 3] = ["oriented boxes", "polygons", "masks"];

/// A shape of one of the [`KINDS`] in the place of a box.
pub fn shape(kind: &str, rect: &Rect, vertices: u32) -> Geometry {
    let vertex = |at: u32| {
        let (sin, cos) = (TAU * f64::from(at) / f64::from(vertices)).sin_cos();
        Point::new(rect.center().x + cos * rect.width() / 2.0, rect.center().y + sin * rect.height() / 2.0)
    };
    let ellipse = Geometry::of_polygons([(0..vertices).map(vertex).collect()]);
    match kind {
        "oriented boxes" => Geometry::OrientedBox(rect.turned_corners(30.0)),
        "polygons" => ellipse,
        _ => Geometry::Mask(ellipse.to_mask(Mask::LARGEST)),
    }
}

/// Boxes of 30 px, row by row in a square that has 40 px for each.
pub fn lattice(count: usize) -> impl Iterator<Item = Rect> {
    let columns = (count as f64).sqrt().ceil() as usize;
    let start = |place: usize| 5.0 + 40.0 * place as f64;
    (0..count).map(move |at| Rect::from_xywh(start(at % columns), start(at / columns), 30.0, 30.0))
}

/// With ten candidates for each object.
#[divan::bench(args = [Method::Greedy, Method::Probiou], consts = [1_000, 10_000], sample_count = 5)]
fn suppress_oriented_boxes<const CANDIDATES: usize>(bencher: Bencher, method: Method) {
    let mut random = fastrand::Rng::with_seed(1);
    let candidate = |rect: Rect| {
        let rect = rect.translated(8.0 * random.f64(), 8.0 * random.f64());
        let geometry = shape(KINDS[0], &rect, 4);
        let rect = geometry.extent().unwrap();
        let shape = Some(DetectedShape::new(geometry, Mask::LARGEST, false));
        Detection { score: random.f64(), rect, shape, ..Detection::default() }
    };
    let candidates = Vec::from_iter(lattice(CANDIDATES / 10).flat_map(|rect| [rect; 10]).map(candidate));
    bencher.bench(|| nms::suppress(&candidates, &NmsSettings { method, ..NmsSettings::default() }));
}

/// A round mask of so many thousand pixels, as an export or the canvas needs it.
#[divan::bench(args = [100, 1_000], sample_count = 5)]
fn trace_mask(bencher: Bencher, thousands: u32) {
    let side = (f64::from(thousands) * 1000.0).sqrt();
    let mask = shape("masks", &Rect::new(0.0, 0.0, side, side), 100);
    bencher.bench(|| mask.to_polygons());
}

/// So many objects, each as every tile of 640 px sees it.
#[divan::bench(args = [3_000, 30_000], sample_count = 5)]
fn merge_tiles(bencher: Bencher, objects: usize) {
    let side = 40 * (objects.isqrt() as u32 + 1);
    let tiling = Tiling { levels: 1, ..Tiling::new(640) };
    let tiles = tiling.tiles(PixelSize::new(side, side), PixelSize::new(416, 416)).unwrap();
    let seen = |tile: &Tile| {
        let parts = lattice(objects).map(|rect| rect.clipped(&tile.region)).filter(|part| part.area() > 0.0);
        Vec::from_iter(parts.map(|rect| Detection { score: rect.area() / 1000.0, rect, ..Detection::default() }))
    };
    let found = Vec::from_iter(tiles.iter().map(seen));
    bencher.with_inputs(|| found.clone()).bench_values(|found| tiling::merge(&tiles, found, Method::Greedy));
}
