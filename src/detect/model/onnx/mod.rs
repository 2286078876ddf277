//! ONNX models. Their convolutions run in our engine, and `rten` runs the operators that it lacks.

mod anchors;
mod decode;
mod describe;
mod export;
mod fallback;
mod half_floats;
mod import;
mod metadata;
mod proto;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Component, Path, PathBuf};

use prost::Message;
use prost::bytes::Bytes;

use self::decode::Decoder;
use self::describe::{Trial, describe};
use self::fallback::Fallback;
use self::metadata::Metadata;
use super::{Overrides, Slot, check_input_size, check_memory, read_file};
use crate::detect::ModelInfo;
use crate::geometry::PixelSize;
use crate::nn::{Network, Shape, Tensor};
use crate::{Error, Result};

/// The input's side where neither the graph nor the metadata fixes it.
const USUAL_SIDE: u32 = 640;

/// Gives the file of weights that a model names relative to its own folder.
type Locate<'a> = &'a dyn Fn(&Path) -> Result<PathBuf>;

pub struct OnnxModel {
    pub info: ModelInfo,
    pub body: Network,
    /// From the body's outputs to the model's.
    tail: Fallback,
    decoder: Decoder,
    /// The output's shape in the trial run.
    dims: [usize; 3],
    /// The model file, then any that hold its weights.
    files: Vec<Bytes>,
}

impl OnnxModel {
    pub fn load(path: &Path, locate: Locate<'_>, overrides: &Overrides) -> Result<Self> {
        Self::read(path, locate, overrides).map_err(|error| match error {
            Error::Invalid(message) => Error::file(path, message),
            located => located,
        })
    }

    fn read(path: &Path, locate: Locate<'_>, overrides: &Overrides) -> Result<Self> {
        let mut files = vec![Bytes::from(read_file(path)?)];
        let mut model = proto::Model::decode(files[0].clone())
            .map_err(|error| Error::invalid(format!("this is not ONNX: {error}")))?;
        files.extend(read_external_weights(&mut model.graph, locate)?);
        half_floats::widen(&mut model.graph);
        let constants = import::constants(&model.graph);
        let inputs: Vec<_> =
            model.graph.input.iter().filter(|input| !constants.contains_key(input.name.as_str())).collect();
        let ([input], Some(output)) = (&inputs[..], model.graph.output.first()) else {
            let message = format!("it has {} inputs; a detector has one, the image, and an output", inputs.len());
            return Err(Error::invalid(message));
        };
        let (size, is_assumed) = input_size(input, &Metadata(&model.metadata_props), overrides)?;
        let shape = Shape::new(size.height as usize, size.width as usize, 3);
        let (graph, tail, shapes) = import::import(&model, (&input.name, shape), &output.name)?;
        check_memory(&shapes)?;
        let (dims, output) = tail.probe(&shapes)?;
        let prototypes = graph.outputs.get(tail.inputs.len()).map(|&pictures| shapes[pictures].channels);
        let (mut info, decoder) =
            describe(path, &model, &Trial { size, dims, output: &output, prototypes }, overrides)?;
        info.assumptions
            .extend(is_assumed.then(|| format!("It takes any size; {}×{} is used.", size.width, size.height)));
        Ok(Self { info, body: Network::new(&graph), tail, decoder, dims, files })
    }

    /// The slots whose objectness is over `floor`, in pixels of the network input.
    pub fn slots(&self, body_outputs: &[Tensor], floor: f32) -> Result<Vec<Slot>> {
        let (dims @ [_, _, width], output) = self.tail.run(&body_outputs.iter().collect::<Vec<_>>())?;
        // Only a model that does its own NMS may give each image another number of boxes.
        if dims != self.dims && !(self.info.already_suppressed && width == self.dims[2]) {
            let message = format!("the model's output changed its shape from {:?} to {dims:?}", self.dims);
            return Err(Error::invalid(message));
        }
        Ok(self.decoder.slots(&self.info, &output, width, floor))
    }

    /// Bytes that differ whenever the candidates could.
    pub fn identity(&self) -> Vec<u8> {
        let reading =
            format!("{:?}", (self.info.input, self.info.tiling, self.decoder.layout, self.info.classes.len()));
        [self.files.concat(), reading.into_bytes()].concat()
    }
}

/// The size to run at, and whether it is only a guess.
fn input_size(input: &proto::ValueInfo, metadata: &Metadata<'_>, overrides: &Overrides) -> Result<(PixelSize, bool)> {
    if input.tensor_type().is_none_or(|kind| kind.elem_type != proto::FLOAT) {
        return Err(Error::invalid("its input is not of 16-bit or 32-bit floats; export it without int8"));
    }
    let dims = input.dims();
    let [None | Some(1), None | Some(3), height, width] = dims[..] else {
        let dims: Vec<String> = dims.iter().map(|len| len.map_or("any".into(), |len| len.to_string())).collect();
        return Err(Error::invalid(format!("its input is [{}], not [1, 3, height, width]", dims.join(", "))));
    };
    let side = |len: i64| u32::try_from(len).unwrap_or(u32::MAX);
    let fixed = width.zip(height).map(|(width, height)| PixelSize::new(side(width), side(height)));
    if let Some((fixed, _)) = fixed.zip(overrides.size).filter(|(fixed, wanted)| fixed != wanted) {
        return Err(Error::invalid(format!("its input is fixed at {}×{}", fixed.width, fixed.height)));
    }
    let known = fixed.or(overrides.size).or(metadata.image_size().map(|[height, width]| PixelSize::new(width, height)));
    let size = known.unwrap_or(PixelSize::new(USUAL_SIDE, USUAL_SIDE));
    check_input_size(size.width, size.height).map(|()| (size, known.is_none()))
}

/// Fills in the weights that lie in files beside the model, and returns those files.
fn read_external_weights(graph: &mut proto::Graph, locate: Locate<'_>) -> Result<Vec<Bytes>> {
    let (mut by_name, mut files) = (HashMap::new(), Vec::new());
    for tensor in graph.tensors_mut().into_iter().filter(|tensor| !tensor.external_data.is_empty()) {
        let entries = std::mem::take(&mut tensor.external_data);
        let name = proto::lookup(&entries, "location").unwrap_or_default().to_owned();
        let parts = Path::new(&name).components().filter(|part| *part != Component::CurDir);
        if parts.clone().count() == 0 || !parts.clone().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::invalid(format!("its weights are said to lie outside its folder, in {name}")));
        }
        let file: &Bytes = match by_name.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let path = locate(&parts.collect::<PathBuf>())?;
                unknown.insert(files.push_mut(Bytes::from(read_file(&path)?)).clone())
            }
        };
        let number = |key: &str| proto::lookup(&entries, key).and_then(|number| number.parse::<usize>().ok());
        let start = number("offset").unwrap_or(0);
        let bytes = file.get(start..number("length").map_or(file.len(), |len| start.saturating_add(len)));
        tensor.raw_data = Some(file.slice_ref(bytes.ok_or_else(|| Error::invalid(format!("{name} is cut short")))?));
    }
    Ok(files)
}
