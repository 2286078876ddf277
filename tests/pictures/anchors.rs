use lookonce::detect::anchors::{find, mean_iou, step};
use lookonce::geometry::Size;

const CLUSTERS: [Size; 3] = [Size::new(10.0, 30.0), Size::new(80.0, 30.0), Size::new(150.0, 200.0)];

fn clustered(count: usize) -> Vec<Size> {
    let mut random = fastrand::Rng::with_seed(5);
    let mut near = |side: f64| side * (0.9 + 0.2 * random.f64());
    CLUSTERS.iter().cycle().take(count).map(|shape| Size::new(near(shape.width), near(shape.height))).collect()
}

#[test]
fn finds_the_clusters_smallest_first_and_repeats_itself() {
    for count in [300, 30_000] {
        let shapes = clustered(count);
        let anchors = find(&shapes, 3, 7);
        assert!(anchors.shapes.iter().zip(CLUSTERS).all(|(found, truth)| found.iou(truth) > 0.97), "{anchors:?}");
        assert_eq!(anchors.mean_iou, mean_iou(&shapes, &anchors.shapes));
        assert_eq!(anchors, find(&shapes, 3, 7));
    }
}

#[test]
fn gives_no_more_anchors_than_there_are_shapes() {
    let shapes = [Size::new(4.0, 2.0), Size::new(4.0, 2.0), Size::new(0.0, 9.0), Size::new(f64::NAN, 1.0)];
    let anchors = find(&shapes, 5, 0);
    assert_eq!(anchors.shapes.len(), 1);
    assert!((anchors.mean_iou - 1.0).abs() < 1e-12);
    assert_eq!(find(&[], 5, 0), Default::default());
}

#[test]
fn a_step_moves_an_anchor_to_the_geometric_mean_of_its_shapes() {
    let (shapes, far) = ([Size::new(2.0, 2.0), Size::new(8.0, 2.0)], Size::new(90.0, 90.0));
    let (moved, mean_iou) = step(&shapes, &[Size::new(2.0, 2.0), far]);
    assert!(moved[0].iou(Size::new(4.0, 2.0)) > 0.999_999);
    assert_eq!((moved[1], mean_iou), (far, 0.625));
}
