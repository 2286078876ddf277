//! A set of an image's pixels.

use std::ops::Range;

use super::{PixelSize, Point, Rect, Transform, polygon};

/// Whole pixels of an image, kept as stretches of its columns. Two masks of the same pixels are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask {
    /// From left to right and then down. None is empty, and none touches another of its column.
    spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Span {
    column: u16,
    top: u16,
    /// The first row past it.
    bottom: u16,
}

impl Mask {
    /// The largest image that a mask can cover. Pixels past it are left out.
    pub const LARGEST: PixelSize = PixelSize::new(u16::MAX as u32, u16::MAX as u32);

    /// The pixels of some columns' rows, given in any order. They may overlap.
    pub fn from_spans(spans: impl IntoIterator<Item = (u32, Range<u32>)>) -> Self {
        let narrow = |number: u32| number.min(u16::MAX.into()) as u16;
        let span = |(column, rows): (u32, Range<u32>)| Span {
            column: narrow(column),
            top: narrow(rows.start),
            bottom: narrow(rows.end),
        };
        let mut spans: Vec<_> =
            spans.into_iter().map(span).filter(|s| s.top < s.bottom && s.column < u16::MAX).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.column == kept.column && next.top <= kept.bottom;
            if touches {
                kept.bottom = kept.bottom.max(next.bottom);
            }
            touches
        });
        spans.shrink_to_fit();
        Self { spans }
    }

    /// Each stretch's column and rows, from left to right and then down.
    pub fn spans(&self) -> impl Iterator<Item = (u32, Range<u32>)> {
        self.spans.iter().map(|span| (span.column.into(), span.top.into()..span.bottom.into()))
    }

    /// The pixels within some columns and rows for whose `(x, y)` `is_inside` holds.
    pub fn from_pixels(columns: Range<u32>, rows: Range<u32>, is_inside: impl Fn(u32, u32) -> bool) -> Self {
        let mut spans: Vec<(u32, Range<u32>)> = Vec::new();
        for x in columns {
            for y in rows.clone().filter(|&y| is_inside(x, y)) {
                match spans.last_mut() {
                    Some((column, rows)) if *column == x && rows.end == y => rows.end += 1,
                    _ => spans.push((x, y..y + 1)),
                }
            }
        }
        Self::from_spans(spans)
    }

    /// From the lengths of runs down the columns of an image, outside and inside by turns, as COCO has them.
    ///
    /// `None` if they run past the image, or if that is larger than [`LARGEST`](Self::LARGEST).
    pub fn from_column_runs(size: PixelSize, runs: &[u32]) -> Option<Self> {
        let (height, total) = (u64::from(size.height), runs.iter().map(|&run| u64::from(run)).sum::<u64>());
        if size.width.max(size.height) > Self::LARGEST.width || total > height * u64::from(size.width) {
            return None;
        }
        let (mut spans, mut start) = (Vec::new(), 0);
        for &[outside, inside] in runs.as_chunks().0 {
            start += u64::from(outside);
            let end = start + u64::from(inside);
            while start < end {
                let (column, top) = (start / height, start % height);
                let bottom = height.min(top + end - start);
                spans.push((column as u32, top as u32..bottom as u32));
                start += bottom - top;
            }
        }
        Some(Self::from_spans(spans))
    }

    /// What [`from_column_runs`](Self::from_column_runs) reads, for the part of it in an image of this size.
    pub fn column_runs(&self, size: PixelSize) -> Vec<u32> {
        let (mut runs, mut end) = (Vec::new(), 0);
        for (column, rows) in self.clipped(&size.into()).spans() {
            let start = column * size.height + rows.start;
            match runs.last_mut() {
                Some(inside) if start == end => *inside += rows.len() as u32,
                _ => runs.extend([start - end, rows.len() as u32]),
            }
            end = start + rows.len() as u32;
        }
        let rest = size.width.saturating_mul(size.height) - end;
        if rest > 0 || runs.is_empty() {
            runs.push(rest);
        }
        runs
    }

    /// The pixels of an image of this size that any of the polygons covers: the very ones that pycocotools takes.
    pub fn from_polygons(polygons: &[&[Point]], size: PixelSize) -> Self {
        Self::from_spans(polygons.iter().flat_map(|polygon| super::raster::spans(polygon, size)))
    }

    /// Its pixels and those that the polygon covers.
    pub fn with_polygon(&self, polygon: &[Point]) -> Self {
        Self::from_spans(self.spans().chain(super::raster::spans(polygon, Self::LARGEST)))
    }

    /// The number of pixels.
    pub fn area(&self) -> f64 {
        self.spans.iter().map(|span| u64::from(span.bottom - span.top)).sum::<u64>() as f64
    }

    /// The box around the pixels, if there are any.
    pub fn extent(&self) -> Option<Rect> {
        let (left, right) = (self.spans.first()?.column, self.spans.last()?.column + 1);
        let top = self.spans.iter().map(|span| span.top).min()?;
        let bottom = self.spans.iter().map(|span| span.bottom).max()?;
        Some(Rect::new(left.into(), top.into(), right.into(), bottom.into()))
    }

    /// Whether it has the pixel that the point lies in.
    pub fn contains(&self, point: Point) -> bool {
        let rows = |span: &Span| f64::from(span.top)..f64::from(span.bottom);
        point.x >= 0.0 && self.column(point.x as u16).iter().any(|span| rows(span).contains(&point.y))
    }

    fn column(&self, column: u16) -> &[Span] {
        let rest = &self.spans[self.spans.partition_point(|span| span.column < column)..];
        &rest[..rest.partition_point(|span| span.column == column)]
    }

    /// The number of pixels that both have.
    pub fn shared_area(&self, other: &Self) -> f64 {
        let start = |mask: &Self, rival: &Self| {
            let first = rival.spans.first().map_or(u16::MAX, |span| span.column);
            mask.spans.partition_point(|span| span.column < first)
        };
        let (mut i, mut j, mut shared) = (start(self, other), start(other, self), 0_u64);
        while let (Some(a), Some(b)) = (self.spans.get(i), other.spans.get(j)) {
            if a.column == b.column {
                shared += u64::from(a.bottom.min(b.bottom).saturating_sub(a.top.max(b.top)));
            }
            if (a.column, a.bottom) < (b.column, b.bottom) {
                i += 1;
            } else {
                j += 1;
            }
        }
        shared as f64
    }

    /// The pixels whose middles lie within `bounds`.
    pub fn clipped(&self, bounds: &Rect) -> Self {
        let [left, top, right, bottom] = bounds.rounded().sides().map(|side| side as u32);
        let inside = self.spans().filter(|(column, _)| (left..right).contains(column));
        Self::from_spans(inside.map(|(column, rows)| (column, rows.start.max(top)..rows.end.min(bottom))))
    }

    /// Moved and stretched, with each edge at the nearest whole pixel. The scales must be positive.
    pub fn transformed(&self, new_from_old: &Transform) -> Self {
        let stretched = |(column, rows): (u32, Range<u32>)| {
            let old = Rect::new(column.into(), rows.start.into(), (column + 1).into(), rows.end.into());
            let new = new_from_old.rect(&old).clipped(&Self::LARGEST.into());
            let [left, top, right, bottom] = new.rounded().sides().map(|side| side as u32);
            (left..right).map(move |column| (column, top..bottom))
        };
        Self::from_spans(self.spans().flat_map(stretched))
    }

    /// The corners of its stretches, which have the same hull as its pixels.
    pub fn corners(&self) -> Vec<Point> {
        let corners = |span: &Span| {
            let (left, right) = (f64::from(span.column), f64::from(span.column) + 1.0);
            Rect::new(left, span.top.into(), right, span.bottom.into()).turned_corners(0.0)
        };
        self.spans.iter().flat_map(corners).collect()
    }

    /// A polygon for each piece, with its holes joined to it. They cover the middles of just its pixels.
    pub fn polygons(&self) -> Vec<Vec<Point>> {
        self.traced(u32::MAX, polygon::trace)
    }

    /// The edges of its pieces and of their holes, for showing. They are coarser if a side is over `most_pixels` long.
    pub fn rings(&self, most_pixels: u32) -> Vec<Vec<Point>> {
        self.traced(most_pixels, polygon::trace_rings)
    }

    fn traced(&self, most_pixels: u32, trace: fn(&[f64], PixelSize, f64) -> Vec<Vec<Point>>) -> Vec<Vec<Point>> {
        /// Tracing takes eight bytes for each pixel of the box around the mask.
        const LONGEST_TRACED: u32 = 8192;
        let Some(extent) = self.extent() else { return Vec::new() };
        let side = |length: f64| (length as u32).min(most_pixels).min(LONGEST_TRACED);
        let size = PixelSize::new(side(extent.width()), side(extent.height()));
        let image_from_grid = Transform::between(&size.into(), &extent);
        let mut values = vec![0.0; size.width as usize * size.height as usize];
        for (column, rows) in self.transformed(&image_from_grid.inverse()).clipped(&size.into()).spans() {
            for row in rows {
                values[(row * size.width + column) as usize] = 1.0;
            }
        }
        let placed = |ring: Vec<Point>| {
            polygon::simplify(&ring, 0.01).into_iter().map(|point| image_from_grid.point(point)).collect()
        };
        trace(&values, size, 0.5).into_iter().map(placed).collect()
    }
}
