//! Each instruction that this processor has, and plain loops in the shapes of those that it may not have.

use fastrand::Rng;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, u32x4, u32x8, u32x16};

use super::{Buffer, Dot, Rounder, Sums, rounders};

macro_rules! emulated {
    ($name:ident, $floats:ident, $words:ident, $zero:literal) => {
        #[derive(Clone, Copy)]
        struct $name<S>(S);

        impl<S: Simd> Dot for $name<S> {
            type Simd = S;
            type Floats = $floats<S>;
            type Words = $words<S>;
            const ZERO: u8 = $zero;

            fn simd(self) -> S {
                self.0
            }

            #[inline(never)]
            fn add(self, sums: Self::Words, left: Self::Words, right: Self::Words) -> Self::Words {
                $words::from_fn(self.0, |lane| sums[lane].wrapping_add_signed(dot(left[lane], right[lane], $zero)))
            }

            #[inline(never)]
            fn totals(self, sums: Self::Words) -> Self::Floats {
                $floats::from_fn(self.0, |lane| sums[lane].cast_signed() as f32)
            }
        }
    };
}

emulated!(LikeAvx512, f32x16, u32x16, 128);
emulated!(LikeEarlyVnni, f32x8, u32x8, 128);
emulated!(LikeArm, f32x4, u32x4, 0);

fn dot(left: u32, right: u32, zero: u8) -> i32 {
    let left = left.to_ne_bytes().map(|byte| if zero == 0 { byte.cast_signed().into() } else { i32::from(byte) });
    left.into_iter().zip(right.to_ne_bytes()).map(|(left, right)| left * i32::from(right.cast_signed())).sum()
}

fn emulations<S: Simd>(simd: S) -> [Box<dyn Rounder>; 3] {
    [Box::new(LikeAvx512(simd)), Box::new(LikeEarlyVnni(simd)), Box::new(LikeArm(simd))]
}

/// Checks that all rounders give one product, and returns how far off it is: the greatest share of the two lengths'
/// product. The operands' values are by row and depth, and by depth and column.
fn error(
    [rows, depth, columns]: [usize; 3],
    mut left: impl FnMut(usize, usize) -> f32,
    mut right: impl FnMut(usize, usize) -> f32,
) -> f64 {
    // What lies between the rows must not be read.
    let pitch = depth + 3;
    let left = Vec::from_iter(
        (0..rows * pitch).map(|at| if at % pitch < depth { left(at / pitch, at % pitch) } else { f32::NAN }),
    );
    let right = Vec::from_iter((0..depth * columns).map(|at| right(at / columns, at % columns)));
    let product = |rounder: Box<dyn Rounder>| {
        let (rounded, mut target) = (rounder.round(&right, columns, Buffer::stale), vec![f32::NAN; rows * columns]);
        rounder.multiply(&left, pitch, &rounded, Sums { target: &mut target, bias: None, is_added: false });
        let (mut added, bias) = (vec![1.0; rows * columns], Vec::from_iter((0..columns).map(|column| column as f32)));
        rounder.multiply(&left, pitch, &rounded, Sums { target: &mut added, bias: Some(&bias), is_added: true });
        for ((added, plain), bias) in added.iter().zip(&target).zip(bias.iter().cycle()) {
            assert!((added - (plain + bias + 1.0)).abs() < 1e-5 * (plain.abs() + bias + 1.0));
        }
        target
    };
    let products = Vec::from_iter(with_simd!(simd => emulations(simd)).into_iter().chain(rounders()).map(product));
    for (index, product) in products.iter().enumerate() {
        assert!(*product == products[0], "rounder {index} differs at {rows}×{depth}×{columns}");
    }
    let share = |(at, &actual): (usize, &f32)| {
        let pairs = left[at / columns * pitch..].iter().zip(right[at % columns..].iter().step_by(columns));
        let sum = |term: fn(f64, f64) -> f64| pairs.clone().map(|(&a, &b)| term(a.into(), b.into())).sum::<f64>();
        (f64::from(actual) - sum(|a, b| a * b)).abs() / (sum(|a, _| a * a) * sum(|_, b| b * b) + 1e-90).sqrt()
    };
    products[0].iter().enumerate().map(share).fold(0.0, f64::max)
}

#[test]
fn products_of_every_shape_match_the_reference() {
    let (mut left, mut right) = (Rng::with_seed(1), Rng::with_seed(2));
    for extent in [[1, 1, 16], [5, 7, 32], [6, 64, 64], [13, 65, 112], [7, 96, 48], [20, 770, 144]] {
        let error = error(extent, |_, _| left.f32() - 0.5, |_, _| right.f32() - 0.5);
        // Five times the usual 1.5%, as this is the worst of thousands.
        assert!(error < 0.075 / (extent[1] as f64).sqrt(), "{error} at {extent:?}");
    }
}

#[test]
fn sums_neither_overflow_nor_saturate_nor_vanish() {
    // Equal values make the greatest sum that two lengths allow. Each row and column has another number of them.
    for size in [1e15, 1.0, -1.0, 1e-12, 0.0] {
        for spacing in [1, 2, 4] {
            let is_set = |place: usize, count: usize| place.is_multiple_of(spacing) && place / spacing <= count;
            let sign = |column: usize| if column < 64 { 1.0 } else { -1.0 };
            let error = error(
                [64, 128, 128],
                |row, place| size * f32::from(is_set(place, row)),
                |place, column| sign(column) * f32::from(is_set(place, column % 64)),
            );
            assert!(error < 0.035, "{error} for {size}, {spacing} apart");
        }
    }
}

#[test]
fn a_huge_value_coarsens_only_its_own_group() {
    let (mut left, mut right) = (Rng::with_seed(3), Rng::with_seed(4));
    let error = error(
        [6, 256, 16],
        |_, place| if place == 0 { 1e4 } else { left.f32() },
        |place, _| if place < 64 { 0.0 } else { right.f32() },
    );
    assert!(error < 1e-5, "{error}");
}
