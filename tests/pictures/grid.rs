use lookonce::dataset::{Landmark, Object, Origin};
use lookonce::detect::Grid;
use lookonce::detect::grid::{Collision, Layout, VectorShape};
use lookonce::geometry::{Point, Rect, Size, Transform};

const INPUT: Size = Size::new(384.0, 384.0);
const TALL: Size = Size::new(40.0, 120.0);
const WIDE: Size = Size::new(160.0, 64.0);

fn pedestrian_and_car() -> [Rect; 2] {
    [TALL, WIDE].map(|shape| Rect::from_center_size(Point::new(160.0, 352.0), shape))
}

#[test]
fn two_objects_in_a_cell_collide_until_there_are_two_anchors() {
    let slot = Origin { grid: 0, anchor: 0, column: 1, row: 2 };
    let collisions =
        |anchors| Layout { input: INPUT, grids: &[Grid::square(3, anchors)] }.collisions(pedestrian_and_car());
    assert_eq!(collisions(vec![]), [Collision { slot, kept: 0, lost: 1 }]);
    assert_eq!(collisions(vec![TALL, WIDE]), []);
}

#[test]
fn the_best_anchor_of_all_grids_owns_a_box() {
    let grids = [Grid::square(12, vec![Size::new(9.0, 9.0), TALL]), Grid::square(6, vec![WIDE])];
    let owners = pedestrian_and_car().map(|rect| Layout { input: INPUT, grids: &grids }.owner(&rect).unwrap());
    assert_eq!(owners[0], Origin { grid: 0, anchor: 1, column: 5, row: 11 });
    assert_eq!(owners[1], Origin { grid: 1, anchor: 0, column: 2, row: 5 });
}

#[test]
fn points_on_and_past_the_edges_stay_in_the_grid() {
    let cell = |x, y| Grid::square(3, vec![]).cell_at(INPUT, Point::new(x, y));
    assert_eq!([cell(-9.0, 128.0), cell(384.0, 999.0)], [(0, 1), (2, 2)]);
}

#[test]
fn targets_are_fractions_of_the_cell() {
    let grids = [Grid::square(3, vec![TALL, WIDE])];
    let network_from_image = Transform { scale_x: 0.5, scale_y: 0.5, ..Transform::IDENTITY };
    let mut car = Object::boxed(1, network_from_image.inverse().rect(&pedestrian_and_car()[1]));
    car.landmarks = vec![Landmark::default(), Landmark::visible(Point::new(192.0, 640.0))];
    let (shape, objects) = (VectorShape { classes: 3, landmarks: 2 }, [car]);
    let target = |anchor| {
        let slot = Origin { grid: 0, anchor, column: 1, row: 2 };
        Layout { input: INPUT, grids: &grids }.target(slot, &objects, &network_from_image, shape)
    };
    assert_eq!(target(1)[..8], [1.0, 0.25, 0.75, 0.5, 1.25, 0.0, 1.0, 0.0].map(Some));
    assert_eq!(target(1)[8..], [None, None, Some(-0.25), Some(0.5)]);
    assert_eq!(target(0), [[Some(0.0)].as_slice(), &[None; 11]].concat());
    assert_eq!(shape.names().join(" "), "p_c b_x b_y b_h b_w c_1 c_2 c_3 l_1x l_1y l_2x l_2y");
}
