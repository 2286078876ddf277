//! Darknet's `.weights`: a short header, then each convolution's floats with nothing to mark them.

use std::path::PathBuf;

use crate::detect::model::{little_endian_floats, read_file};
use crate::{Error, Result};

pub struct Weights {
    path: PathBuf,
    bytes: Vec<u8>,
    position: usize,
}

impl Weights {
    pub fn open(path: PathBuf) -> Result<Self> {
        let bytes = read_file(&path)?;
        let [major, minor, ..] = bytes.as_chunks().0 else {
            return Err(Error::file(path, "it is too short to be Darknet weights"));
        };
        let version = i64::from(i32::from_le_bytes(*major)) * 10 + i64::from(i32::from_le_bytes(*minor));
        // The header ends with a count of images seen, which grew to 64 bits in version 0.2.
        Ok(Self { path, bytes, position: if version >= 2 { 20 } else { 16 } })
    }

    pub fn take(&mut self, count: usize, layer: usize) -> Result<Vec<f32>> {
        let end = self.position.saturating_add(count.saturating_mul(size_of::<f32>()));
        let bytes = self.bytes.get(self.position..end).ok_or_else(|| {
            let message = format!("the file ends within layer {layer}: it is cut short, or belongs to another cfg");
            Error::file(&self.path, message)
        })?;
        self.position = end;
        let values = little_endian_floats(bytes);
        if !values.iter().all(|value| value.is_finite()) {
            let message = format!("layer {layer} has weights that are not numbers: its training had diverged");
            return Err(Error::file(&self.path, message));
        }
        Ok(values)
    }

    pub fn finish(self) -> Result<()> {
        match self.bytes.len().saturating_sub(self.position) {
            0 => Ok(()),
            extra => Err(Error::file(self.path, format!("{extra} bytes are left over: it belongs to another cfg"))),
        }
    }
}
