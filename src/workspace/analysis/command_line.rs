//! The window's settings as a command that gives the same scores.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use clap::ValueEnum;

use super::{Analysis, LoadRequest, Only};
use crate::dataset::Dataset;
use crate::detect::nms::{Method, NmsSettings};
use crate::detect::pairing::ClassMap;
use crate::formats::{BoxLayout, OpenOptions, with_slashes};

impl Analysis {
    /// A `lookonce eval` command for this system's shell, which without `eval` opens the window as it is now.
    /// `None` without a model or predictions that a file holds.
    pub fn command_line(&self, dataset: &Dataset, path: &Path, options: &OpenOptions) -> Option<String> {
        let (predictor, settings) = (self.main.predictor()?, &self.settings);
        let mut words = Words(vec!["lookonce".into(), "eval".into(), path.display().to_string()]);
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
        let (rules, names, only) =
            (&settings.rules, predictor.pairing().names(), self.scope.only.clone().unwrap_or_default());
        words.each("box-layout", (box_layout != BoxLayout::default()).then(|| value_name(&box_layout)));
        words.each("split", self.scope.split.as_ref().or(only.filter.split.as_ref()));
        words.switch("with-trained", self.scope.with_trained);
        words.only(&only, dataset);
        words.map(self.main.class_map());
        words.nms(&settings.nms, predictor.usual_limit(), names);
        words.option("confidence", settings.confidence);
        words.by_class("class-confidence", &settings.class_confidence, names);
        words.option("protocol", value_name(&rules.protocol));
        words.option("iou", rules.iou);
        words.each("cap", rules.cap);
        words.each("sigmas", &rules.sigmas);
        words.each("slice", rules.slice);
        if let Some(aim) = self.attention.aim {
            words.option(&format!("target-{}", aim.name()), aim.value());
        }
        self.add_comparison(&mut words, names);
        words.switch("intervals", true);
        Some(words.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
    }

    fn add_comparison(&self, words: &mut Words, names: &[String]) {
        let mut second = Words(Vec::new());
        match self.compared.predictor().map(|predictor| &predictor.request) {
            Some(Some(LoadRequest::Model(model, overrides))) => {
                words.option("compare", model);
                second.0.extend(overrides.to_arguments());
            }
            Some(Some(LoadRequest::Predictions(path, layout))) => {
                words.option("compare", path.display());
                let is_text = !crate::support::has_extension(path, &["json"]);
                second.each("box-layout", is_text.then(|| value_name(layout)));
            }
            _ => {
                if let Some(pinned) = self.pinned() {
                    second.nms(pinned, self.settings.nms.max_detections, names);
                }
            }
        }
        second.map(self.compared.class_map());
        // Each value goes with the flag before it.
        let (mut second, mut flag) = (second.0.iter().peekable(), "");
        while let Some(word) = second.next() {
            match word.strip_prefix("--") {
                Some(name) if second.peek().is_some_and(|next| !next.starts_with("--")) => flag = name,
                Some(whole) => words.option("compare-set", whole),
                None => words.option("compare-set", format!("{flag}={word}")),
            }
        }
    }
}

struct Words(Vec<String>);

impl Words {
    fn nms(&mut self, nms: &NmsSettings, usual: usize, names: &[String]) {
        self.option("nms", value_name(&nms.method));
        if nms.method != Method::Off {
            self.option(if nms.method == Method::SoftGaussian { "nms-sigma" } else { "nms-iou" }, nms.tolerance());
            self.by_class("class-nms-iou", &nms.class_iou, names);
            self.switch("agnostic", nms.agnostic);
            self.each("max-detections", Some(nms.max_detections).filter(|most| *most != usual));
        }
    }

    fn by_class(&mut self, name: &str, thresholds: &BTreeMap<usize, f64>, names: &[String]) {
        self.each(name, thresholds.iter().filter_map(|(class, own)| Some(format!("{}={own}", names.get(*class)?))));
    }

    fn map(&mut self, map: &ClassMap) {
        self.each("map", map.iter().map(|(from, to)| format!("{from}={}", to.as_deref().unwrap_or(""))));
    }

    fn only(&mut self, Only { filter, picked }: &Only, dataset: &Dataset) {
        self.each("only-name", Some(&filter.name).filter(|name| !name.trim().is_empty()));
        self.each("only-class", filter.class.map(|class| &dataset.classes[class].name));
        self.each("only-status", filter.status.iter().map(value_name));
        let picked = picked.iter().flat_map(|picked| picked.iter()).map(|image| &dataset.images[*image]);
        self.each("only-image", picked.filter(|entry| !entry.is_removed()).map(|entry| with_slashes(&entry.path)));
    }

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
    if cfg!(windows) {
        return crate::support::windows::quoted(word);
    }
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
