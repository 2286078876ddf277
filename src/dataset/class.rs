use serde::{Deserialize, Serialize};

/// A class's identity: its position in a dataset's or a model's list of classes, which never changes.
pub type ClassIndex = usize;

/// A kind of object. Model files store it in its serialised form, which therefore must stay readable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// As the files spell it. Two classes of a COCO file can share one.
    pub name: String,
    /// The number by which the dataset's files know the class, where they have one.
    pub id: Option<i64>,
    /// The user's choice of colour, in sRGB.
    pub color: Option<[u8; 3]>,
    /// The user's choice of the key that picks it, from 1 to 9.
    #[serde(skip)]
    pub digit: Option<u8>,
    /// Empty unless its objects have landmarks.
    pub landmarks: LandmarkTemplate,
    /// Its position when the dataset was opened, by which saving follows a rename. `None` for a new class.
    pub record: Option<u32>,
    /// Set once it has been deleted or merged away. It then has no objects, and only keeps its number from being used.
    #[serde(skip)]
    pub removal: Option<Removal>,
}

/// What a class was, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    /// The name that it had.
    pub name: String,
    /// The class that got its objects, unless they were deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<ClassIndex>,
}

impl Class {
    /// A new class without landmarks.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// What stands in for the name of a removed class, in files that must give every number one.
    pub fn unused_name(class: ClassIndex) -> String {
        format!("unused_{class}")
    }

    /// Whether it has been deleted or merged away.
    pub fn is_removed(&self) -> bool {
        self.removal.is_some()
    }

    /// Its name, or the one that it had before it was removed.
    pub fn last_name(&self) -> &str {
        self.removal.as_ref().map_or(&self.name, |removal| &removal.name)
    }

    /// Leaves only a placeholder for the class, which is at `index`.
    pub(crate) fn remove(&mut self, index: ClassIndex, removal: Removal) {
        (self.name, self.removal) = (Self::unused_name(index), Some(removal));
        self.digit = None;
    }
}

/// The landmarks that every object of a class has, in their order. Empty for a class without any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LandmarkTemplate {
    /// A landmark's position here is its slot in [`Object::landmarks`](super::Object::landmarks).
    pub names: Vec<String>,
    /// The skeleton: pairs of positions in `names` that are drawn joined.
    pub edges: Vec<(usize, usize)>,
    /// Pairs of positions in `names` that trade places in a mirror image.
    pub mirror_pairs: Vec<(usize, usize)>,
}

impl LandmarkTemplate {
    /// A template in which each `left…` landmark mirrors the `right…` one of the same name.
    pub fn with_sides(names: Vec<String>, edges: Vec<(usize, usize)>) -> Self {
        let mirrored = |(slot, name): (usize, &String)| {
            let other = name.contains("left").then(|| name.replace("left", "right"))?;
            Some((slot, names.iter().position(|name| *name == other)?))
        };
        Self { mirror_pairs: names.iter().enumerate().filter_map(mirrored).collect(), names, edges }
    }

    /// The name of a landmark. One that the template does not reach goes by its number, from 1.
    pub fn name(&self, slot: usize) -> String {
        self.names.get(slot).cloned().unwrap_or_else(|| (slot + 1).to_string())
    }
}
