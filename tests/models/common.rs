use std::fs;
use std::path::{Path, PathBuf};

use image::{Rgb, RgbImage};
use lookonce::dataset::{Class, Detection, LandmarkTemplate};
use lookonce::detect::model::{Coding, Detector, Model, ModelSource, Overrides, SlotLayout};
use lookonce::detect::{Grid, InputSpec, ModelInfo};
use lookonce::geometry::{PixelSize, Rect, Size};
use lookonce::nn::{Activation, Conv, Graph, Layer, Window};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

/// The native file that stands for a version of the format.
pub fn fixture(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/models/version-{version}.safetensors"))
}

pub fn load_with(path: &Path, overrides: &Overrides) -> lookonce::Result<Detector> {
    Detector::load_with(&ModelSource::File(path.to_owned()), overrides, &Default::default())
}

pub fn load(path: &Path) -> Detector {
    load_with(path, &Overrides::default()).unwrap()
}

#[track_caller]
pub fn assert_refused(path: &Path, words: &[&str]) {
    let error = load_with(path, &Overrides::default()).err().expect("it is refused").to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error:?} lacks one of {words:?}");
}

pub fn class_names(detector: &Detector) -> Vec<&str> {
    detector.info().classes.iter().map(|class| class.name.as_str()).collect()
}

/// A picture in which neighbouring pixels and channels all differ.
pub fn pattern(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([x * 37 + y * 11, x * x + y * 53, x * y * 7 + 90].map(|level| level as u8))
    })
}

#[track_caller]
pub fn assert_near(rect: Rect, corners: [f64; 4]) {
    let is_near =
        [rect.x1, rect.y1, rect.x2, rect.y2].iter().zip(corners).all(|(own, wanted)| (own - wanted).abs() < 0.01);
    assert!(is_near, "{rect:?} is not {corners:?}");
}

/// Both have the same candidates, but for those so near the floor that rounding decides.
#[track_caller]
pub fn assert_same_candidates(first: &Detector, second: &Detector, image: &RgbImage) {
    let [first, second] = [first, second].map(|detector| detector.detect(image).unwrap());
    let clear: Vec<&Detection> = first.iter().filter(|candidate| candidate.score > 0.002).collect();
    assert!(clear.len() > 10 && second.len().abs_diff(first.len()) <= first.len() - clear.len());
    for own in clear {
        let twin = second.iter().find(|other| (other.origin, other.class) == (own.origin, own.class)).unwrap();
        assert!((own.score - twin.score).abs() < 1e-4, "{own:?} against {twin:?}");
        assert_near(own.rect, [twin.rect.x1, twin.rect.y1, twin.rect.x2, twin.rect.y2]);
        let [own, twin] = [own, twin].map(|candidate| candidate.landmarks.as_deref().unwrap_or_default());
        assert!(own.len() == twin.len() && own.iter().zip(twin).all(|(a, b)| a.position.distance(b.position) < 0.01));
    }
}

/// A 32×32 model with every kind of layer and activation, two grids, and landmarks on one of its two classes.
pub fn small_model() -> Model {
    let (mut random, mut graph) = (fastrand::Rng::with_seed(7), Graph::new(3));
    let mut conv = |graph: &mut Graph, input, window, outputs, groups, activation| {
        let mut conv = Conv::random(window, graph.channels(input), outputs, groups, activation, &mut random);
        conv.parameters.bias.pixel_mut(0, 0).iter_mut().for_each(|bias| *bias = random.f32() - 0.5);
        graph.push(conv, &[input]).unwrap()
    };
    let point = Window::valid(1);
    let mut value = conv(&mut graph, Graph::INPUT, Window::same(3).with_stride(2), 4, 1, Activation::Leaky(0.1));
    for activation in [Activation::Relu, Activation::Relu6, Activation::Tanh, Activation::Silu, Activation::Mish] {
        let branch = conv(&mut graph, value, point, 4, 2, activation);
        value = graph.push(Layer::Add, &[branch, value]).unwrap();
    }
    let mean = graph.push(Layer::GlobalAverage, &[value]).unwrap();
    let gate = conv(&mut graph, mean, point, 4, 1, Activation::HardSigmoid);
    value = graph.push(Layer::Multiply, &[value, gate]).unwrap();
    value = conv(&mut graph, value, Window::same(3).with_stride(2), 4, 4, Activation::HardSwish);
    let fine = graph.push(Layer::MaxPool(Window::valid(2).with_stride(2)), &[value]).unwrap();
    let packed = graph.push(Layer::Reorg(2), &[fine]).unwrap();
    let coarse = graph.push(Layer::Slice { start: 3, channels: 5 }, &[packed]).unwrap();
    let coarse = graph.push(Layer::Activation(Activation::Sigmoid), &[coarse]).unwrap();
    let enlarged = graph.push(Layer::Upsample(2), &[coarse]).unwrap();
    let joined = graph.push(Layer::Concat, &[fine, enlarged]).unwrap();

    let landmarks = LandmarkTemplate::with_sides(vec!["left eye".into(), "right eye".into()], vec![(0, 1)]);
    let classes = vec![Class { landmarks, ..Class::named("Tom's \"cat\"") }, Class::named("Straße: {1}")];
    let input = InputSpec { mean: [0.4, 0.5, 0.6], ..InputSpec::letterboxed(PixelSize::new(32, 32)) };
    let mut info = ModelInfo::new("small", classes, input);
    info.grids = vec![
        Grid::square(4, vec![Size::new(6.0, 9.0), Size::new(10.0, 5.0)]),
        Grid::square(2, vec![Size::new(20.0, 18.0)]),
    ];
    let entries = SlotLayout::of(&info).entries();
    graph.outputs = [(joined, 2), (coarse, 1)]
        .map(|(features, anchors)| conv(&mut graph, features, point, anchors * entries, 1, Activation::Identity))
        .into();
    Model { info, graph, codings: vec![Coding::NATIVE; 2], box_voting: false, landmark_stage: None }
}
