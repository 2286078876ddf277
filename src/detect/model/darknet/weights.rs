//! Darknet's `.weights`: a short header, then each convolution's floats with nothing to mark them.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use crate::detect::model::files::checked_len;
use crate::support::AtPath;
use crate::{Error, Result};

/// Read layer by layer, so that the file is never in memory beside the model.
pub struct Weights {
    path: PathBuf,
    file: File,
    bytes_left: usize,
}

impl Weights {
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut weights = Self { bytes_left: checked_len(&path)?, file: File::open(&path).at(&path)?, path };
        let too_short = || "it is too short to be Darknet weights".to_owned();
        let version = weights.words(3, too_short)?;
        // The header ends with a count of images seen, which grew to 64 bits in version 0.2.
        weights.words(if version[0] > 0 || version[1] >= 2 { 2 } else { 1 }, too_short)?;
        Ok(weights)
    }

    fn words(&mut self, count: usize, if_missing: impl Fn() -> String) -> Result<Vec<u32>> {
        let left = self.bytes_left.checked_sub(count.saturating_mul(size_of::<u32>()));
        self.bytes_left = left.ok_or_else(|| Error::file(&self.path, if_missing()))?;
        let mut words = vec![0_u32; count];
        self.file.read_exact(bytemuck::cast_slice_mut(&mut words)).at(&self.path)?;
        Ok(words.into_iter().map(u32::from_le).collect())
    }

    pub fn take(&mut self, count: usize, layer: usize) -> Result<Vec<f32>> {
        let cut_short = || format!("the file ends within layer {layer}: it is cut short, or belongs to another cfg");
        let values: Vec<f32> = self.words(count, cut_short)?.into_iter().map(f32::from_bits).collect();
        if !values.iter().all(|value| value.is_finite()) {
            let message = format!("layer {layer} has weights that are not numbers: its training had diverged");
            return Err(Error::file(&self.path, message));
        }
        Ok(values)
    }

    pub fn finish(self) -> Result<()> {
        match self.bytes_left {
            0 => Ok(()),
            extra => Err(Error::file(self.path, format!("{extra} bytes are left over: it belongs to another cfg"))),
        }
    }
}
