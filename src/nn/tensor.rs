use std::borrow::Cow;
use std::fmt;

use super::buffer::Buffer;
use super::kernels::{self, padded, transpose};

/// The extent of a [`Tensor`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Shape {
    pub const fn new(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels }
    }

    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    pub fn with_channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}×{}×{}", self.height, self.width, self.channels)
    }
}

/// One image's values, channels last. Each pixel is padded to whole SIMD vectors, so kernels need no remainder loop.
#[derive(Clone, Debug, Default)]
pub struct Tensor {
    shape: Shape,
    pitch: usize,
    data: Buffer,
}

impl Tensor {
    pub fn zeros(shape: Shape) -> Self {
        let mut tensor = Self::stale(shape);
        tensor.data.fill(0.0);
        tensor
    }

    /// A tensor whose value at (y, x, channel) is `value(y, x, channel)`.
    pub fn from_fn(shape: Shape, mut value: impl FnMut(usize, usize, usize) -> f32) -> Self {
        let mut tensor = Self::zeros(shape);
        for y in 0..shape.height {
            for x in 0..shape.width {
                for (channel, slot) in tensor.pixel_mut(y, x).iter_mut().enumerate() {
                    *slot = value(y, x, channel);
                }
            }
        }
        tensor
    }

    /// An image as a network's input: `fill` writes every value, pixel by pixel with no padding between.
    pub fn interleaved(shape: Shape, fill: impl FnOnce(&mut [f32])) -> Self {
        let mut data = Buffer::stale(shape.pixels() * shape.channels);
        fill(&mut data);
        Self { shape, pitch: shape.channels, data }
    }

    /// A tensor from values ordered by channel, y and x, as ONNX has them.
    pub fn from_planes(shape: Shape, planes: &[f32]) -> Self {
        let mut tensor = Self::zeros(shape);
        transpose(planes, shape.pixels(), &mut tensor.data, tensor.pitch, [shape.channels, shape.pixels()]);
        tensor
    }

    /// The values in the order that [`Self::from_planes`] takes.
    pub fn to_planes(&self) -> Vec<f32> {
        let (pixels, channels) = (self.shape.pixels(), self.shape.channels);
        let mut planes = vec![0.0; pixels * channels];
        transpose(&self.data, self.pitch, &mut planes, pixels, [pixels, channels]);
        planes
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The channels at one place.
    #[inline]
    pub fn pixel(&self, y: usize, x: usize) -> &[f32] {
        &self.padded_pixel(y, x)[..self.shape.channels]
    }

    #[inline]
    pub fn pixel_mut(&mut self, y: usize, x: usize) -> &mut [f32] {
        let channels = self.shape.channels;
        &mut self.padded_pixel_mut(y, x)[..channels]
    }

    /// Every pixel's channels, row by row.
    pub fn pixels(&self) -> impl Iterator<Item = &[f32]> {
        self.data.chunks_exact(self.pitch.max(1)).map(|pixel| &pixel[..self.shape.channels])
    }

    pub fn pixels_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let channels = self.shape.channels;
        self.data.chunks_exact_mut(self.pitch.max(1)).map(move |pixel| &mut pixel[..channels])
    }

    /// Every value, row by row with channels last.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.pixels().flatten().copied()
    }

    /// Adds a tensor of the same shape.
    pub fn add(&mut self, other: &Self) {
        assert_eq!((self.shape, self.pitch), (other.shape, other.pitch));
        kernels::add_scaled(&mut self.data, &other.data, 1.0);
    }

    /// The same values in the same order. Both shapes' channels are multiples of 16.
    pub fn reshaped(self, shape: Shape) -> Self {
        assert!(self.pitch == self.shape.channels && shape.pixels() * padded(shape.channels) == self.data.len());
        Self { shape, pitch: shape.channels, ..self }
    }

    /// A copy of one row.
    pub fn row_tensor(&self, y: usize) -> Self {
        let mut row = Self::stale(Shape { height: 1, ..self.shape });
        row.data.copy_from_slice(self.row(y));
        row
    }

    /// A tensor that its maker must fill completely, padding included.
    pub(crate) fn stale(shape: Shape) -> Self {
        let pitch = padded(shape.channels);
        Self { shape, pitch, data: Buffer::stale(shape.pixels() * pitch) }
    }

    /// Zeros for weights, as in [`Buffer::lasting`].
    pub(super) fn lasting(shape: Shape) -> Self {
        let pitch = padded(shape.channels);
        Self { shape, pitch, data: Buffer::lasting(shape.pixels() * pitch) }
    }

    /// The tensor padded as every layer but a dense convolution needs it.
    pub(super) fn vectorised(tensor: Cow<'_, Self>) -> Cow<'_, Self> {
        if tensor.pitch == padded(tensor.shape.channels) {
            return tensor;
        }
        let mut copy = Self::zeros(tensor.shape);
        for (to, from) in copy.pixels_mut().zip(tensor.pixels()) {
            to.copy_from_slice(from);
        }
        Cow::Owned(copy)
    }

    /// The distance in floats from one pixel to the next.
    pub(super) fn pitch(&self) -> usize {
        self.pitch
    }

    /// The values with their padding.
    pub(crate) fn data(&self) -> &[f32] {
        &self.data
    }

    pub(crate) fn data_mut(&mut self) -> &mut [f32] {
        &mut self.data
    }

    #[inline]
    pub(super) fn row(&self, y: usize) -> &[f32] {
        let len = self.shape.width * self.pitch;
        &self.data[y * len..][..len]
    }

    #[inline]
    pub(super) fn padded_pixel(&self, y: usize, x: usize) -> &[f32] {
        &self.data[(y * self.shape.width + x) * self.pitch..][..self.pitch]
    }

    #[inline]
    pub(super) fn padded_pixel_mut(&mut self, y: usize, x: usize) -> &mut [f32] {
        &mut self.data[(y * self.shape.width + x) * self.pitch..][..self.pitch]
    }
}
