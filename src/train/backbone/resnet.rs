//! ResNet-18 (He et al., 2016).

use super::timm::Timm;
use crate::nn::Activation::{Identity, Relu};
use crate::nn::{Layer, ValueId, Window};
use crate::{Error, Result};

pub fn build(timm: &mut Timm<'_>) -> Result<Vec<ValueId>> {
    if timm.has("layer1.2.conv1") {
        return Err(Error::invalid("this is a deeper ResNet; only ResNet-18 is supported"));
    }
    let stem = timm.conv(0, ("conv1", Some("bn1")), 2, Relu)?;
    let mut value = timm.graph.push(Layer::MaxPool(Window::same(3).with_stride(2)), &[stem])?;
    let mut features = Vec::new();
    for stage in 1..=4 {
        for index in 0..2 {
            let conv = |timm: &mut Timm<'_>, input, (name, norm): (&str, &str), stride, activation| {
                let [name, norm] = [name, norm].map(|part| format!("layer{stage}.{index}.{part}"));
                timm.conv(input, (&name, Some(&norm)), stride, activation)
            };
            let stride = if stage > 1 && index == 0 { 2 } else { 1 };
            let first = conv(timm, value, ("conv1", "bn1"), stride, Relu)?;
            let second = conv(timm, first, ("conv2", "bn2"), 1, Identity)?;
            if stride == 2 {
                value = conv(timm, value, ("downsample.0", "downsample.1"), stride, Identity)?;
            }
            let sum = timm.graph.push(Layer::Add, &[second, value])?;
            value = timm.graph.push(Layer::Activation(Relu), &[sum])?;
        }
        features.extend((stage > 1).then_some(value));
    }
    Ok(features)
}
