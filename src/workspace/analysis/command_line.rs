//! The window's settings as a command that gives the same scores.

use std::fmt::Display;
use std::path::Path;

use clap::ValueEnum;

use super::{Analysis, LoadRequest};
use crate::detect::nms::{Method, NmsSettings};
use crate::formats::{BoxLayout, OpenOptions};

impl Analysis {
    /// A `lookonce eval` command for a POSIX shell. `None` without a model or predictions that a file holds.
    pub fn command_line(&self, dataset: &Path, options: &OpenOptions) -> Option<String> {
        let predictor = self.main.predictor()?;
        let mut words = Words(vec!["lookonce".into(), "eval".into(), dataset.display().to_string()]);
        words.each("format", options.format.iter().map(value_name));
        let mut box_layout = options.box_layout;
        match predictor.request.as_ref()? {
            LoadRequest::Model(model, overrides) => {
                words.option("model", model);
                words.0.extend(overrides.to_arguments());
            }
            LoadRequest::Predictions(path, layout) => {
                words.option("predictions", path.display());
                box_layout = *layout;
            }
        }
        let (nms, rules, usual) = (&self.settings.nms, &self.settings.rules, NmsSettings::default());
        words.each("box-layout", (box_layout != BoxLayout::default()).then(|| value_name(&box_layout)));
        words.each("split", &self.scope.split);
        words.switch("with-trained", self.scope.with_trained);
        for (from, to) in self.main.class_map() {
            words.option("map", format!("{from}={}", to.as_deref().unwrap_or("")));
        }
        words.option("nms", value_name(&nms.method));
        if nms.method != Method::Off {
            words.option(if nms.method == Method::SoftGaussian { "nms-sigma" } else { "nms-iou" }, nms.tolerance());
            let names = predictor.pairing().names();
            words.each("class-nms-iou", nms.class_iou.iter().map(|(class, iou)| format!("{}={iou}", names[*class])));
            words.switch("agnostic", nms.agnostic);
            words.each("max-detections", Some(nms.max_detections).filter(|most| *most != usual.max_detections));
        }
        words.option("confidence", self.settings.confidence);
        words.option("protocol", value_name(&rules.protocol));
        words.option("iou", rules.iou);
        words.each("cap", rules.cap);
        words.each("sigmas", &rules.sigmas);
        Some(words.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
    }
}

struct Words(Vec<String>);

impl Words {
    fn option(&mut self, name: &str, value: impl Display) {
        match value.to_string() {
            value if value.starts_with('-') => self.0.push(format!("--{name}={value}")),
            value => self.0.extend([format!("--{name}"), value]),
        }
    }

    fn each(&mut self, name: &str, values: impl IntoIterator<Item = impl Display>) {
        for value in values {
            self.option(name, value);
        }
    }

    fn switch(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.0.push(format!("--{name}"));
        }
    }
}

fn value_name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
