//! The gradients of a convolution. Both reuse the forward kernels.

use super::bands::Bands;
use super::prepared::depth_offsets;
use super::{Chain, Conv, Parameters};
use crate::nn::kernels::{self, Finish, Gather, Matrix, Merge, Target, offsets};
use crate::nn::{Activation, Shape, Tensor, Window};

impl Conv {
    /// Adds the gradient of the weights and bias to `sum`, from the gradient before the activation.
    pub(in crate::nn) fn add_parameter_gradient(&self, input: &Tensor, gradient: &Tensor, sum: &mut Parameters) {
        kernels::add_rows(sum.bias.data_mut(), gradient.data());
        if self.groups == 1 || self.is_depthwise() {
            return self.correlate(input, gradient, &mut sum.weights);
        }
        let (inputs, outputs) = (self.inputs / self.groups, self.outputs / self.groups);
        let mut ungrouped = Tensor::zeros(Shape::new(self.window.taps(), self.inputs, self.outputs));
        self.correlate(input, gradient, &mut ungrouped);
        sum.weights.add(&Tensor::from_fn(self.weights_shape(), |tap, input, output| {
            ungrouped.pixel(tap, output / outputs * inputs + input)[output]
        }));
    }

    /// The forward product with its two offset tables swapped: a row per weight, summed over the pixels.
    fn correlate(&self, input: &Tensor, gradient: &Tensor, sum: &mut Tensor) {
        let (bands, columns) = (Bands::new(&self.window, input, None), gradient.pitch());
        let weights = depth_offsets(&self.window, bands.row_len, bands.pitch, sum.shape().width);
        let rows = offsets(weights.len(), columns);
        bands.for_each(0..gradient.shape().height, columns, &mut |data, corners, band| {
            let windows = Gather { data, rows: &weights, depth: corners };
            let data = &gradient.data()[band.start * gradient.row(0).len()..];
            let target = Target { data: sum.data_mut(), rows: &rows };
            if self.is_depthwise() {
                kernels::multiply_lanewise(windows, data, columns, target, &Finish::ACCUMULATE);
            } else {
                kernels::multiply(windows, Matrix::RowMajor { data, columns }, target, &Finish::ACCUMULATE);
            }
        });
    }

    /// The convolution that carries a gradient from this one's output back to its input.
    pub(in crate::nn) fn transposed(&self) -> Self {
        let (inputs, outputs) = (self.inputs / self.groups, self.outputs / self.groups);
        let taps = self.window.taps();
        let mut weights = Tensor::zeros(Shape::new(taps, outputs, self.inputs));
        let (source, pitch) = (&self.parameters.weights, weights.pitch());
        for (tap, target) in weights.data_mut().chunks_exact_mut(outputs * pitch).enumerate() {
            let mirrored = source.row(taps - 1 - tap);
            if self.is_depthwise() {
                target.copy_from_slice(mirrored);
                continue;
            }
            for group in 0..self.groups {
                let (from, to) = (&mirrored[group * outputs..], &mut target[group * inputs..]);
                kernels::transpose(from, source.pitch(), to, pitch, [inputs, outputs]);
            }
        }
        let padding = |own: [usize; 2]| [0, 1].map(|axis| (self.window.extent(axis) - 1).saturating_sub(own[axis]));
        let window = Window {
            stride: [1; 2],
            padding_before: padding(self.window.padding_before),
            padding_after: padding(self.window.padding_after),
            ..self.window
        };
        let parameters = Parameters { weights, bias: Tensor::zeros(Shape::new(1, 1, self.inputs)) };
        let activation = Activation::Identity;
        Self { window, inputs: self.outputs, outputs: self.inputs, groups: self.groups, activation, parameters }
    }

    /// Adds the gradient of the input to `sum`. `transposed` is [`Self::transposed`], made to merge.
    pub(in crate::nn) fn add_input_gradient(&self, transposed: &Chain, gradient: &Tensor, sum: &mut Tensor) {
        debug_assert_eq!(transposed.merge, Merge::AddBeforeActivation);
        let spread = (self.window.stride != [1; 2]).then(|| {
            // A strided output is the unstrided one with most pixels left out; their gradient is zero.
            let mut spread = Tensor::zeros(self.window.with_stride(1).output_shape(sum.shape(), self.outputs));
            let [down, across] = self.window.stride;
            for y in 0..gradient.shape().height {
                for x in 0..gradient.shape().width {
                    spread.padded_pixel_mut(y * down, x * across).copy_from_slice(gradient.padded_pixel(y, x));
                }
            }
            spread
        });
        transposed.run(&[spread.as_ref().unwrap_or(gradient)], std::slice::from_mut(sum), false);
    }
}
