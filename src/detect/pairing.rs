//! Pairs a model's classes with a dataset's by name.
//!
//! ```
//! use lookonce::dataset::Class;
//! use lookonce::detect::pairing::Pairing;
//!
//! let pairing = Pairing::by_name(&["kite", "Sofa"].map(Class::named), &["couch"].map(Class::named));
//! assert_eq!(pairing.dataset_class(1), Some(0));
//! assert_eq!(pairing.only_in_model(), ["kite"]);
//! ```

use std::collections::{BTreeMap, HashMap};

use crate::dataset::editing::classes::heir;
use crate::dataset::{Class, ClassIndex, Detection};

/// Pascal VOC's and Darknet's spellings, and COCO's for the same class.
const SYNONYMS: [(&str, &str); 5] = [
    ("aeroplane", "airplane"),
    ("motorbike", "motorcycle"),
    ("sofa", "couch"),
    ("tvmonitor", "tv"),
    ("hairdryer", "hairdrier"),
];

/// The user's own choices: a model class's name, and the name of its dataset class or `None` to leave it unpaired.
pub type ClassMap = BTreeMap<String, Option<String>>;

/// One class table for labels and predictions: the dataset's classes, then the model's that have no partner.
///
/// So a label's class needs no translating, and every prediction has a name, whether or not it can be scored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pairing {
    names: Vec<String>,
    dataset_classes: usize,
    live_classes: Vec<ClassIndex>,
    joint_of_model: Vec<ClassIndex>,
}

impl Pairing {
    /// Pairs equal names first, then names that differ only in case, spaces, punctuation or a known spelling.
    pub fn by_name(model: &[Class], dataset: &[Class]) -> Self {
        Self::with_map(model, dataset, &ClassMap::new())
    }

    /// Like [`Self::by_name`], except where `map` says otherwise. Several model classes may share a dataset class.
    pub fn with_map(model: &[Class], dataset: &[Class], map: &ClassMap) -> Self {
        let live_classes: Vec<_> = (0..dataset.len()).filter(|&class| !dataset[class].is_removed()).collect();
        let index_by = |key: fn(&str) -> String| -> HashMap<String, ClassIndex> {
            // A merged class lends its name to its heir, unless a class that is still there has it.
            let in_order = (0..dataset.len())
                .filter(|&class| dataset[class].is_removed())
                .chain(live_classes.iter().copied().rev());
            in_order.filter_map(|class| Some((key(dataset[class].last_name()), heir(dataset, class)?))).collect()
        };
        let (exact, loose) = (index_by(str::to_owned), index_by(comparable));
        let find = |name: &str| exact.get(name).or_else(|| loose.get(&comparable(name))).copied();
        let mut names: Vec<String> = dataset.iter().map(|class| class.name.clone()).collect();
        let joint_of_model = model.iter().enumerate().map(|(index, class)| {
            let partner = match map.get(class.last_name()) {
                Some(chosen) => chosen.as_deref().and_then(find),
                // Keeps two classes of one name apart when both tables list them alike.
                None if dataset.get(index).is_some_and(|same| same.name == class.name && !same.is_removed()) => {
                    Some(index)
                }
                None => find(class.last_name()),
            };
            partner.unwrap_or_else(|| {
                names.push(class.last_name().to_owned());
                names.len() - 1
            })
        });
        Self { joint_of_model: joint_of_model.collect(), names, dataset_classes: dataset.len(), live_classes }
    }

    /// The joint table's names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many classes at the start of the joint table are the dataset's.
    pub fn dataset_classes(&self) -> usize {
        self.dataset_classes
    }

    /// Those of them that have not been removed.
    pub fn live_classes(&self) -> &[ClassIndex] {
        &self.live_classes
    }

    /// Where a model's class is in the joint table.
    pub fn joint_class(&self, model_class: ClassIndex) -> ClassIndex {
        self.joint_of_model[model_class]
    }

    /// The partner of a model's class, if it has one.
    pub fn dataset_class(&self, model_class: ClassIndex) -> Option<ClassIndex> {
        Some(self.joint_class(model_class)).filter(|class| *class < self.dataset_classes)
    }

    /// Moves detections from the model's classes into the joint table's.
    pub fn apply(&self, detections: &mut [Detection]) {
        for detection in detections {
            detection.class = self.joint_class(detection.class);
        }
    }

    /// The names of the model's classes that the dataset lacks.
    pub fn only_in_model(&self) -> &[String] {
        &self.names[self.dataset_classes..]
    }

    /// The dataset's classes that the model cannot predict.
    pub fn only_in_dataset(&self) -> Vec<ClassIndex> {
        let mut paired = vec![false; self.names.len()];
        for class in &self.joint_of_model {
            paired[*class] = true;
        }
        self.live_classes.iter().copied().filter(|class| !paired[*class]).collect()
    }
}

fn comparable(name: &str) -> String {
    let plain: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    match SYNONYMS.iter().find(|(spelling, _)| *spelling == plain) {
        Some((_, coco)) => (*coco).to_owned(),
        // Names made of symbols alone, such as "+" and "-", must not all become one.
        None if plain.is_empty() => name.trim().to_owned(),
        None => plain,
    }
}
