//! Loading and running models.
//!
//! A [`ModelSource`] names a model, and a [`Detector`] runs it. Native and Darknet files both become a [`Model`].

mod coding;
mod companion_files;
mod darknet;
mod detector;
mod files;
mod landmark_stage;
mod native;
mod onnx;
mod overrides;
mod prototypes;
mod slot;
mod source;
mod starter;
mod tiled;
mod voting;

#[doc(hidden)]
pub use coding::{ClassCoding, Coding, SizeCoding, SlotLayout};
pub use detector::Detector;
pub(crate) use files::read_file;
#[doc(hidden)]
pub use landmark_stage::{LandmarkStage, Locator};
pub(crate) use landmark_stage::{Votes, sampled};
pub use overrides::{OutputLayout, Overrides};
pub use slot::{CANDIDATE_FLOOR, Slot};
pub use source::ModelSource;

use super::ModelInfo;
use super::tiling::Tiling;
use crate::nn::{Graph, Shape};
use crate::{Error, Result};

/// The longest side of a network's input.
pub const MOST_INPUT_SIDE: u32 = 4096;
/// The most values that all of a network's layers may yield for one image.
const MOST_VALUES: usize = 1 << 30;

/// A grid-and-anchor detector in our own engine.
#[derive(Clone, Debug)]
pub struct Model {
    pub info: ModelInfo,
    /// It has an output for each of `info.grids`.
    #[doc(hidden)]
    pub graph: Graph,
    /// How to read each output.
    #[doc(hidden)]
    pub codings: Vec<Coding>,
    /// Whether each good box is moved to the mean of those that overlap it.
    #[doc(hidden)]
    pub box_voting: bool,
    /// Without one, the landmarks are those of the grids.
    #[doc(hidden)]
    pub landmark_stage: Option<LandmarkStage>,
}

impl Model {
    /// Sets the grids' sizes from the input's, after checking that the parts fit each other.
    pub(crate) fn fit_grids(&mut self) -> Result<()> {
        let size = self.info.input.size;
        check_input_size(size.width, size.height)?;
        self.info.tiling.map(Tiling::checked).transpose()?;
        let shapes = self.graph.shapes(size.height as usize, size.width as usize)?;
        check_memory(&shapes)?;
        let (layout, count) = (SlotLayout::of(&self.info), self.graph.outputs.len());
        if !(1..=255).contains(&count) || count != self.info.grids.len() || count != self.codings.len() {
            return Err(Error::invalid("the network needs an output for each of 1 to 255 grids"));
        }
        for (grid, &output) in self.info.grids.iter_mut().zip(&self.graph.outputs) {
            let (shape, anchors) = (shapes.get(output).copied().unwrap_or_default(), grid.anchors.len());
            let (channels, classes, needed) = (shape.channels, layout.classes, anchors * layout.entries());
            if classes == 0 || !(1..=255).contains(&anchors) || channels != needed {
                return Err(Error::invalid(format!(
                    "an output has {channels} channels, but {anchors} anchors and {classes} classes need {needed}"
                )));
            }
            let mut sides = grid.anchors.iter().flat_map(|anchor| [anchor.width, anchor.height]);
            if !sides.all(|side| side > 0.0 && side.is_finite()) {
                return Err(Error::invalid("an anchor's sides must be numbers above 0"));
            }
            (grid.columns, grid.rows) = (shape.width, shape.height);
        }
        self.landmark_stage.as_ref().map_or(Ok(()), |stage| stage.check(layout.landmarks))
    }
}

fn check_input_size(width: u32, height: u32) -> Result<()> {
    if ![width, height].iter().all(|side| (1..=MOST_INPUT_SIDE).contains(side)) {
        return Err(Error::invalid(format!(
            "an input of {width}×{height} is not within 1 to {MOST_INPUT_SIDE} a side; larger images are run in tiles"
        )));
    }
    Ok(())
}

fn check_memory(shapes: &[Shape]) -> Result<()> {
    if shapes.iter().map(|shape| shape.pixels() * shape.channels).sum::<usize>() > MOST_VALUES {
        let gibibytes = (MOST_VALUES * size_of::<f32>()) >> 30;
        return Err(Error::invalid(format!(
            "its layers yield over {gibibytes} GiB for one image; use a smaller input, and tiles for large images"
        )));
    }
    Ok(())
}
