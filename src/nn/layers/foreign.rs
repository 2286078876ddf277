use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::nn::{Shape, Tensor};

type Function = dyn Fn(&[&Tensor]) -> Result<Tensor> + Send + Sync;

/// A step that code outside the engine computes, for one size of input. It may fail, and cannot be trained
/// or saved.
#[derive(Clone)]
pub struct Foreign {
    pub output: Shape,
    pub compute: Arc<Function>,
}

impl fmt::Debug for Foreign {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Foreign({})", self.output)
    }
}
