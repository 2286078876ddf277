use serde::{Deserialize, Serialize};

use crate::dataset::Class;
use crate::detect::tiling::{Tiles, Tiling};
use crate::detect::{ChannelOrder, Fit, InputSpec, ModelInfo};
use crate::geometry::PixelSize;
use crate::{Error, Result};

/// The user's corrections to what was read from a model file or assumed about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Model overrides")]
pub struct Overrides {
    /// How an ONNX model lays out its boxes
    #[arg(long = "output-layout")]
    pub layout: Option<OutputLayout>,
    /// How an image is placed in the network's input
    #[arg(long)]
    pub fit: Option<Fit>,
    /// The order of the input's channels
    #[arg(long)]
    pub channel_order: Option<ChannelOrder>,
    /// What each 8-bit value is multiplied by
    #[arg(long = "input-scale")]
    pub scale: Option<f32>,
    /// The network's input, as N or WxH
    #[arg(long = "input-size", value_parser = parse_size)]
    pub size: Option<PixelSize>,
    /// Run on overlapping tiles of N pixels; auto for the model's own, or else of its input's size; off for none
    #[arg(long, value_name = "N|auto|off")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiles: Option<Tiles>,
    /// The share of its side that a tile has in common with the next [default: the model's own, or 0.2]
    #[arg(long, value_name = "SHARE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile_overlap: Option<f64>,
    /// A name for each of the model's classes, in order
    #[arg(long = "class-names", value_name = "NAME", num_args = 1..)]
    pub classes: Option<Vec<String>>,
}

fn parse_size(text: &str) -> Result<PixelSize, std::num::ParseIntError> {
    let (width, height) = text.split_once(['x', 'X', '×', ',']).unwrap_or((text, text));
    Ok(PixelSize::new(width.trim().parse()?, height.trim().parse()?))
}

/// How an ONNX model lays out its boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum OutputLayout {
    /// A row per box: midpoint, size, objectness, class scores
    Yolov5,
    /// A column per box: midpoint, size, class scores, landmarks
    Yolov8,
    /// The same with a row per box
    Yolov8Rows,
    /// A row per final box: corners, score, class, landmarks
    EndToEnd,
    /// A row per cell: raw offset and size, objectness, class scores
    Yolox,
    /// A row per final box: midpoint and size in fractions of the input, class scores
    RtDetr,
    /// The same with a score and a class in place of the class scores
    RtDetrEndToEnd,
}

impl OutputLayout {
    /// Whether a box has one score and its class's number, so that the shape does not tell how many classes there are.
    pub(super) fn has_class_number(self) -> bool {
        matches!(self, Self::EndToEnd | Self::RtDetrEndToEnd)
    }

    pub(super) fn is_rt_detr(self) -> bool {
        matches!(self, Self::RtDetr | Self::RtDetrEndToEnd)
    }
}

impl Overrides {
    /// The command-line flags that give these overrides.
    pub fn to_arguments(&self) -> Vec<String> {
        fn name(choice: Option<impl clap::ValueEnum>) -> Option<Vec<String>> {
            Some(vec![choice?.to_possible_value()?.get_name().to_owned()])
        }
        let flags = [
            ("--output-layout", name(self.layout)),
            ("--fit", name(self.fit)),
            ("--channel-order", name(self.channel_order)),
            ("--input-scale", self.scale.map(|scale| vec![scale.to_string()])),
            ("--input-size", self.size.map(|size| vec![format!("{}x{}", size.width, size.height)])),
            ("--tiles", self.tiles.map(|tiles| vec![tiles.to_string()])),
            ("--tile-overlap", self.tile_overlap.map(|overlap| vec![overlap.to_string()])),
            ("--class-names", self.classes.clone()),
        ];
        let given = flags.into_iter().filter_map(|(flag, values)| Some([vec![flag.to_owned()], values?].concat()));
        given.flatten().collect()
    }

    pub(super) fn input(&self, own: InputSpec) -> InputSpec {
        InputSpec {
            size: self.size.unwrap_or(own.size),
            fit: self.fit.unwrap_or(own.fit),
            channel_order: self.channel_order.unwrap_or(own.channel_order),
            scale: self.scale.unwrap_or(own.scale),
            ..own
        }
    }

    /// The tiles for a model that has its `own`, or none, and this input. An overlap alone asks for tiles too.
    pub(crate) fn tiling(&self, own: Option<Tiling>, input: PixelSize) -> Result<Option<Tiling>> {
        let unscaled = Tiling::new(input.width.max(input.height).max(*Tiling::SIDES.start()));
        let tiling = match self.tiles.or(self.tile_overlap.map(|_| Tiles::Auto)) {
            None => own,
            Some(Tiles::Off) => None,
            Some(Tiles::Auto) => own.or(Some(unscaled)),
            Some(Tiles::Side(side)) => Some(Tiling { side, ..own.unwrap_or(unscaled) }),
        };
        tiling
            .map(|tiling| Tiling { overlap: self.tile_overlap.unwrap_or(tiling.overlap), ..tiling }.checked())
            .transpose()
    }

    pub(super) fn rename_classes(&self, info: &mut ModelInfo) -> Result<()> {
        let Some(names) = &self.classes else { return Ok(()) };
        if names.len() != info.classes.len() {
            let (given, count) = (names.len(), info.classes.len());
            return Err(Error::invalid(format!("{given} class names were given, but the model has {count} classes")));
        }
        for (Class { name, .. }, new) in info.classes.iter_mut().zip(names) {
            name.clone_from(new);
        }
        Ok(())
    }
}

impl std::fmt::Display for OutputLayout {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Yolov5 => "YOLOv5",
            Self::Yolov8 => "YOLOv8",
            Self::Yolov8Rows => "YOLOv8, transposed",
            Self::EndToEnd => "end-to-end",
            Self::Yolox => "YOLOX",
            Self::RtDetr => "RT-DETR",
            Self::RtDetrEndToEnd => "RT-DETR, end-to-end",
        })
    }
}
