//! MobileNetV3-small (Howard et al., 2019).

use super::timm::Timm;
use crate::Result;
use crate::nn::Activation::{self, HardSigmoid, HardSwish, Identity, Relu};
use crate::nn::{Layer, ValueId};

/// Each stage's blocks, first stride and activation.
const STAGES: [(usize, usize, Activation); 4] = [(2, 2, Relu), (3, 2, HardSwish), (2, 1, HardSwish), (3, 2, HardSwish)];

/// The finer features are taken where they have just been widened, before the stride that leaves them.
pub fn build(timm: &mut Timm<'_>) -> Result<Vec<ValueId>> {
    let mut value = timm.conv(0, ("conv_stem", Some("bn1")), 2, HardSwish)?;
    value = timm.conv(value, ("blocks.0.0.conv_dw", Some("blocks.0.0.bn1")), 2, Relu)?;
    value = squeeze_and_excite(timm, "blocks.0.0", value)?;
    value = timm.conv(value, ("blocks.0.0.conv_pw", Some("blocks.0.0.bn2")), 1, Identity)?;
    let mut features = Vec::new();
    for (stage, (blocks, first_stride, activation)) in (1..).zip(STAGES) {
        for index in 0..blocks {
            let (block, stride) = (format!("blocks.{stage}.{index}"), if index == 0 { first_stride } else { 1 });
            let conv = |timm: &mut Timm<'_>, input, (name, norm): (&str, u8), stride, activation| {
                timm.conv(input, (&format!("{block}.{name}"), Some(&format!("{block}.bn{norm}"))), stride, activation)
            };
            let wide = conv(timm, value, ("conv_pw", 1), 1, activation)?;
            features.extend((stride == 2 && stage > 1).then_some(wide));
            let mixed = conv(timm, wide, ("conv_dw", 2), stride, activation)?;
            let gated = if stage > 1 { squeeze_and_excite(timm, &block, mixed)? } else { mixed };
            let narrow = conv(timm, gated, ("conv_pwl", 3), 1, Identity)?;
            value = if index > 0 { timm.graph.push(Layer::Add, &[narrow, value])? } else { narrow };
        }
    }
    features.push(timm.conv(value, ("blocks.5.0.conv", Some("blocks.5.0.bn1")), 1, HardSwish)?);
    Ok(features)
}

fn squeeze_and_excite(timm: &mut Timm<'_>, block: &str, input: ValueId) -> Result<ValueId> {
    let mean = timm.graph.push(Layer::GlobalAverage, &[input])?;
    let squeezed = timm.conv(mean, (&format!("{block}.se.conv_reduce"), None), 1, Relu)?;
    let gate = timm.conv(squeezed, (&format!("{block}.se.conv_expand"), None), 1, HardSigmoid)?;
    timm.graph.push(Layer::Multiply, &[input, gate])
}
