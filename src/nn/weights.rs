//! Weights in safetensors files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensors};

use crate::support::AtPath;
use crate::{Error, Result};

/// The format's own limit.
const MOST_HEADER_BYTES: u64 = 100_000_000;

/// A file that is read a tensor at a time, so that a large one is never in memory whole.
pub struct WeightFile {
    path: PathBuf,
    tensors: Metadata,
    data_start: u64,
}

impl WeightFile {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, mut length, mut header) = (File::open(path).at(path)?, [0; 8], Vec::new());
        file.read_exact(&mut length).at(path)?;
        file.take(u64::from_le_bytes(length).min(MOST_HEADER_BYTES)).read_to_end(&mut header).at(path)?;
        let tensors = serde_json::from_slice(&header).at(path)?;
        Ok(Self { path: path.to_owned(), tensors, data_start: (length.len() + header.len()) as u64 })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.info(name).is_some()
    }

    pub fn shape(&self, name: &str) -> Result<&[usize]> {
        Ok(&self.info(name)?.shape)
    }

    /// All of a tensor, which must have `len` values.
    pub fn floats(&self, name: &str, len: usize) -> Result<Vec<f32>> {
        if self.shape(name)?.iter().product::<usize>() != len {
            return Err(Error::file(&self.path, format!("the tensor {name} does not have {len} values")));
        }
        self.part(name, 0..len)
    }

    /// A run of a tensor's values.
    pub fn part(&self, name: &str, values: Range<usize>) -> Result<Vec<f32>> {
        let TensorInfo { dtype, data_offsets: (start, end), .. } = *self.info(name)?;
        let (first, len) = (start + values.start * size_of::<f32>(), values.len() * size_of::<f32>());
        let (mut file, mut bytes) = (File::open(&self.path).at(&self.path)?, Vec::new());
        file.seek(SeekFrom::Start(self.data_start + first as u64)).at(&self.path)?;
        file.take(len.min(end.saturating_sub(first)) as u64).read_to_end(&mut bytes).at(&self.path)?;
        if bytes.len() < len {
            return Err(Error::file(&self.path, format!("the tensor {name} is cut short")));
        }
        checked_floats(name, dtype, &bytes).at(&self.path)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.tensors.info(name).ok_or_else(|| missing(name)).at(&self.path)
    }
}

/// The shape and values of a tensor of a file that is in memory.
pub fn float_tensor(tensors: &SafeTensors<'_>, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
    let tensor = tensors.tensor(name).map_err(|_| missing(name))?;
    Ok((tensor.shape().to_vec(), checked_floats(name, tensor.dtype(), tensor.data())?))
}

/// A tensor's name, type, shape and bytes.
pub(crate) type Stored = (String, Dtype, Vec<usize>, Vec<u8>);

/// A file of tensors with one entry of metadata.
pub(crate) fn to_safetensors(tensors: &[Stored], key: &str, value: String) -> Vec<u8> {
    let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the bytes fill the shape"))
    });
    safetensors::serialize(views, Some(HashMap::from([(key.to_owned(), value)]))).expect("the views are whole")
}

fn missing(name: &str) -> Error {
    Error::invalid(format!("the tensor {name} is missing"))
}

fn checked_floats(name: &str, dtype: Dtype, bytes: &[u8]) -> Result<Vec<f32>> {
    if dtype != Dtype::F32 {
        return Err(Error::invalid(format!("the tensor {name} holds {dtype}, not F32")));
    }
    let values = little_endian_floats(bytes);
    if !values.iter().fold(true, |all, value| all & value.is_finite()) {
        return Err(Error::invalid(format!("the tensor {name} holds values that are not numbers")));
    }
    Ok(values)
}

pub fn little_endian_floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

pub(crate) fn little_endian_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
