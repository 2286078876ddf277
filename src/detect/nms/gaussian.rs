//! ProbIoU: how alike two turned boxes are, each taken as the Gaussian with its mean and covariance.

use crate::geometry::Point;

/// Keeps boxes of no area from dividing by zero. It is the size of Ultralytics', so that the two agree on thin boxes.
const EPSILON: f64 = 1e-7;

struct Covariance {
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Covariance {
    /// That of points spread evenly over the box, whose variance along a side of length `l` is `l² / 12`.
    fn of([a, b, _, d]: &[Point; 4]) -> Self {
        let (u, v) = (Point::new(b.x - a.x, b.y - a.y), Point::new(d.x - a.x, d.y - a.y));
        Self {
            xx: (u.x * u.x + v.x * v.x) / 12.0,
            yy: (u.y * u.y + v.y * v.y) / 12.0,
            xy: (u.x * u.y + v.x * v.y) / 12.0,
        }
    }

    fn determinant(&self) -> f64 {
        (self.xx * self.yy - self.xy * self.xy).max(0.0)
    }
}

/// One less the Hellinger distance of the two Gaussians.
pub(super) fn probiou(a: &[Point; 4], b: &[Point; 4]) -> f64 {
    let (first, second) = (Covariance::of(a), Covariance::of(b));
    let sum = Covariance { xx: first.xx + second.xx, yy: first.yy + second.yy, xy: first.xy + second.xy };
    let (dx, dy) = ((a[0].x + a[2].x - b[0].x - b[2].x) / 2.0, (a[0].y + a[2].y - b[0].y - b[2].y) / 2.0);
    let apart = (sum.yy * dx * dx - 2.0 * sum.xy * dx * dy + sum.xx * dy * dy) / (sum.determinant() + EPSILON);
    let unlike = sum.determinant() / (4.0 * (first.determinant() * second.determinant()).sqrt() + EPSILON);
    let bhattacharyya = (apart / 4.0 + (unlike + EPSILON).ln() / 2.0).max(EPSILON);
    1.0 - (1.0 - (-bhattacharyya).exp()).sqrt()
}
