//! MobileNetV3, small and large (Howard et al., 2019).

use super::timm::Timm;
use crate::Result;
use crate::nn::Activation::{self, HardSigmoid, HardSwish, Identity, Relu};
use crate::nn::{Graph, Layer, ValueId};

/// A stage's blocks, first stride and activation.
type Stage = (usize, usize, Activation);

const SMALL: &[Stage] = &[(2, 2, Relu), (3, 2, HardSwish), (2, 1, HardSwish), (3, 2, HardSwish)];
const LARGE: &[Stage] = &[(2, 2, Relu), (3, 2, Relu), (4, 2, HardSwish), (2, 1, HardSwish), (3, 2, HardSwish)];

/// The finer features are taken where they have just been widened, before the stride that leaves them.
pub fn build(timm: &mut Timm<'_>) -> Result<Vec<ValueId>> {
    let is_large = timm.has("blocks.6.0.conv");
    let stages = if is_large { LARGE } else { SMALL };
    let stem = timm.conv(0, ("conv_stem", Some("bn1")), 2, HardSwish)?;
    let mut value =
        timm.conv(stem, ("blocks.0.0.conv_dw", Some("blocks.0.0.bn1")), if is_large { 1 } else { 2 }, Relu)?;
    value = squeeze_and_excite(timm, "blocks.0.0", value)?;
    value = timm.conv(value, ("blocks.0.0.conv_pw", Some("blocks.0.0.bn2")), 1, Identity)?;
    if is_large {
        value = timm.graph.push(Layer::Add, &[value, stem])?;
    }
    let mut features = Vec::new();
    for (stage, &(blocks, first_stride, activation)) in (1..).zip(stages) {
        for index in 0..blocks {
            let (block, stride) = (format!("blocks.{stage}.{index}"), if index == 0 { first_stride } else { 1 });
            let conv = |timm: &mut Timm<'_>, input, (name, norm): (&str, u8), stride, activation| {
                timm.conv(input, (&format!("{block}.{name}"), Some(&format!("{block}.bn{norm}"))), stride, activation)
            };
            let wide = conv(timm, value, ("conv_pw", 1), 1, activation)?;
            features.extend((stride == 2).then_some(wide));
            let mixed = conv(timm, wide, ("conv_dw", 2), stride, activation)?;
            let gated = squeeze_and_excite(timm, &block, mixed)?;
            let narrow = conv(timm, gated, ("conv_pwl", 3), 1, Identity)?;
            value = if index > 0 { timm.graph.push(Layer::Add, &[narrow, value])? } else { narrow };
        }
    }
    // The large one's last layer only widens for the classifier, and its time is better spent on more steps.
    if !is_large {
        value = timm.conv(value, ("blocks.5.0.conv", Some("blocks.5.0.bn1")), 1, HardSwish)?;
    }
    features.push(value);
    Ok(features.split_off(features.len() - 3))
}

/// Whether a detector was built on the large one. No other backbone adds its stem to its third convolution.
pub fn is_large(detector: &Graph) -> bool {
    detector.nodes().get(3).is_some_and(|node| matches!(node.layer, Layer::Add) && node.inputs == [3, 1])
}

/// Not every block has one.
fn squeeze_and_excite(timm: &mut Timm<'_>, block: &str, input: ValueId) -> Result<ValueId> {
    let reduce = format!("{block}.se.conv_reduce");
    if !timm.has(&reduce) {
        return Ok(input);
    }
    let mean = timm.graph.push(Layer::GlobalAverage, &[input])?;
    let squeezed = timm.conv(mean, (&reduce, None), 1, Relu)?;
    let gate = timm.conv(squeezed, (&format!("{block}.se.conv_expand"), None), 1, HardSigmoid)?;
    timm.graph.push(Layer::Multiply, &[input, gate])
}
