//! Where the networks' files come from.

use std::path::PathBuf;

use crate::support::{HubFile, Progress};
use crate::{Error, Result};

const OWL: [&str; 2] = ["google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"];
const DINO: [&str; 2] = ["facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"];
const SAM: [&str; 2] = ["facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"];

struct Published {
    /// Its name and a commit.
    repository: [&'static str; 2],
    name: &'static str,
    sha256: &'static str,
    bytes: u64,
}

/// In the order of the fields of [`Files`].
const FOR_PROPOSALS: [Published; 4] = [
    Published {
        repository: OWL,
        name: "model.safetensors",
        sha256: "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
        bytes: 612_983_940,
    },
    Published {
        repository: OWL,
        name: "vocab.json",
        sha256: "e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
        bytes: 1_059_962,
    },
    Published {
        repository: OWL,
        name: "merges.txt",
        sha256: "9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
        bytes: 524_619,
    },
    Published {
        repository: DINO,
        name: "model.safetensors",
        sha256: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        bytes: 88_249_960,
    },
];

/// In the order of the fields of [`SamFiles`].
const FOR_OUTLINES: [Published; 2] = [
    Published {
        repository: SAM,
        name: "model.safetensors",
        sha256: "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        bytes: 155_908_064,
    },
    Published {
        repository: SAM,
        name: "config.json",
        sha256: "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
        bytes: 5_695,
    },
];

/// Where to find OWL-ViT, DINOv2 and SAM.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// Hugging Face, and the copies that have been downloaded from it.
    #[default]
    Hub,
    /// A folder with the repositories `owlvit-base-patch32`, `dinov2-small` and `sam2.1-hiera-tiny` in it.
    Folder(PathBuf),
}

/// The files of OWL-ViT and DINOv2 on this machine.
#[derive(Clone, Debug)]
pub struct Files {
    /// OWL-ViT's weights.
    pub owl: PathBuf,
    /// The tokens of its text side.
    pub vocabulary: PathBuf,
    /// How those tokens are made of letters.
    pub merges: PathBuf,
    /// DINOv2's weights.
    pub dino: PathBuf,
}

/// The files of SAM 2.1 on this machine.
#[derive(Clone, Debug)]
pub struct SamFiles {
    /// Its weights.
    pub weights: PathBuf,
    /// Its sizes, as `transformers` states them.
    pub config: PathBuf,
}

impl Source {
    /// The folder that `LOOKONCE_PRETRAINED` names, or else the hub.
    pub fn from_environment() -> Self {
        std::env::var_os("LOOKONCE_PRETRAINED")
            .filter(|name| !name.is_empty())
            .map_or(Self::Hub, |name| Self::Folder(name.into()))
    }

    /// How much of OWL-ViT and DINOv2 has yet to be downloaded.
    pub fn missing_megabytes(&self) -> u64 {
        self.missing(&FOR_PROPOSALS)
    }

    /// How much of SAM has yet to be downloaded.
    pub fn missing_sam_megabytes(&self) -> u64 {
        self.missing(&FOR_OUTLINES)
    }

    /// Where the files of OWL-ViT and DINOv2 are on disk, after downloading them if need be.
    pub fn fetch(&self, progress: &Progress) -> Result<Files> {
        let ([owl, vocabulary, merges, dino], fetch) = (&FOR_PROPOSALS, |file| self.path(file, progress));
        Ok(Files { owl: fetch(owl)?, vocabulary: fetch(vocabulary)?, merges: fetch(merges)?, dino: fetch(dino)? })
    }

    /// Where the files of SAM are on disk, after downloading them if need be.
    pub fn fetch_sam(&self, progress: &Progress) -> Result<SamFiles> {
        let [weights, config] = &FOR_OUTLINES;
        Ok(SamFiles { weights: self.path(weights, progress)?, config: self.path(config, progress)? })
    }

    fn missing(&self, files: &[Published]) -> u64 {
        let is_missing =
            |file: &&Published| *self == Self::Hub && file.on_hub().is_ok_and(|file| file.cached().is_none());
        files.iter().filter(is_missing).map(|file| file.bytes).sum::<u64>().div_ceil(1_000_000)
    }

    fn path(&self, file: &Published, progress: &Progress) -> Result<PathBuf> {
        match self {
            Self::Hub => file.on_hub()?.fetch(progress),
            Self::Folder(folder) => {
                let path = folder.join(file.repository[0].rsplit('/').next().unwrap_or_default()).join(file.name);
                if path.is_file() { Ok(path) } else { Err(Error::file(path, "is missing")) }
            }
        }
    }
}

impl Published {
    fn on_hub(&self) -> Result<HubFile> {
        let [repository, commit] = self.repository;
        Ok(format!("{repository}/{}", self.name).parse::<HubFile>()?.pinned(commit, self.sha256))
    }
}
