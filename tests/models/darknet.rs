use std::path::PathBuf;

use image::{Rgb, RgbImage};
use lookonce::detect::model::Model;
use lookonce::geometry::Size;

use super::common::{Folder, assert_near, assert_refused, assert_same_candidates, class_names, load, pattern};

const NET: &str = "[net]\nwidth=32\nheight=32\nchannels=3\n";
/// Makes a 2×2 grid of the image.
const POOL: &str = "[maxpool]\nsize=16\nstride=16\npadding=0\n";
const YOLO: &str = "[yolo]\nmask=1\nanchors=1,1, 10,20\nclasses=2\nnum=2\n";

pub fn weights_file(values: &[f32]) -> Vec<u8> {
    [0, 2, 0, 0, 0]
        .into_iter()
        .flat_map(i32::to_le_bytes)
        .chain(values.iter().flat_map(|value| value.to_le_bytes()))
        .collect()
}

fn write(folder: &Folder, cfg: &str, values: &[f32]) -> PathBuf {
    folder.write("net.weights", weights_file(values));
    folder.write("net.cfg", cfg)
}

/// A network whose every cell yields these seven numbers to `head`.
fn constant(activation: &str, head: &str, raw: [f32; 7]) -> (String, Vec<f32>) {
    (
        format!("{NET}{POOL}[convolutional]\nfilters=7\nsize=1\nactivation={activation}\n{head}"),
        [&raw[..], &[0.0; 21]].concat(),
    )
}

/// The box and class scores of the top right cell, on an image of twice the input's width.
fn top_right(activation: &str, head: &str, raw: [f32; 7]) -> (lookonce::geometry::Rect, Vec<f32>) {
    let (folder, (cfg, values)) = (Folder::new(), constant(activation, head, raw));
    let slot = load(&write(&folder, &cfg, &values)).inspect(&pattern(64, 32)).unwrap().remove(1);
    (slot.rect, slot.class_probabilities.iter().map(|share| (share * slot.objectness * 1e4).round() / 1e4).collect())
}

/// Their sigmoids are ¾, ½, ¾, ½, ½, ¾ and ¼.
fn raw() -> [f32; 7] {
    let third = 3_f32.ln();
    [third, 0.0, third, 0.0, 0.0, third, -third]
}

#[test]
fn a_yolo_head_uses_its_masked_anchor_and_scores_each_class_alone() {
    let (rect, scores) = top_right("linear", YOLO, raw());
    assert_near(rect, [2.0 * (28.0 - 15.0), -2.0, 2.0 * (28.0 + 15.0), 18.0]);
    assert_eq!(scores, [0.375, 0.125]);
}

#[test]
fn scale_x_y_and_new_coords_change_the_decoding() {
    let (rect, scores) = top_right("logistic", &format!("{YOLO}scale_x_y=2\nnew_coords=1\n"), raw());
    assert_near(rect, [2.0 * (32.0 - 11.25), -2.0, 2.0 * (32.0 + 11.25), 18.0]);
    assert_eq!(scores, [0.375, 0.125]);
}

#[test]
fn a_region_head_measures_anchors_in_cells_and_shares_the_score_out() {
    let (rect, scores) =
        top_right("linear", "[region]\nanchors=0.5,1.5\nclasses=2\ncoords=4\nnum=1\nsoftmax=1\n", raw());
    assert_near(rect, [2.0 * (28.0 - 12.0), -4.0, 2.0 * (28.0 + 12.0), 20.0]);
    assert_eq!(scores, [0.45, 0.05]);
}

#[test]
fn each_kind_of_head_ignores_the_options_of_the_other() {
    assert_eq!(top_right("linear", &format!("{YOLO}softmax=1\n"), raw()), top_right("linear", YOLO, raw()));
    let region = |rest| top_right("linear", &format!("[region]\nclasses=2\nnum=1\nanchors=0.5,1.5{rest}\n"), raw());
    assert_eq!(region(",3,3\nmask=1\nscale_x_y=2"), region(""));
}

#[test]
fn pooling_with_a_stride_of_1_along_one_axis_keeps_that_side() {
    for (strides, grid) in
        [("stride=2\nstride_x=1", (32, 16)), ("stride=2\nstride_y=1", (16, 32)), ("stride_x=2", (16, 32))]
    {
        let (folder, (cfg, values)) = (Folder::new(), constant("linear", YOLO, raw()));
        let detector = load(&write(&folder, &cfg.replace(POOL, &format!("[maxpool]\nsize=2\n{strides}\n")), &values));
        assert_eq!((detector.info().grids[0].columns, detector.info().grids[0].rows), grid);
    }
}

#[test]
fn cross_iteration_batch_norm_is_read_as_batch_norm() {
    let (folder, Net { cfg, values }) = (Folder::new(), Net::like_v4());
    let [usual, crossed] =
        [cfg.clone(), cfg.replace("batch_normalize", "cbn")].map(|cfg| load(&write(&folder, &cfg, &values)));
    assert_eq!(crossed.fingerprint(), usual.fingerprint());
}

#[test]
fn batch_norm_is_read_as_shift_scale_mean_variance_and_a_route_takes_its_group() {
    let layers = "[convolutional]\nbatch_normalize=1\nfilters=2\nsize=1\nactivation=leaky\n\
        [route]\nlayers=-1\ngroups=2\ngroup_id=1\n[convolutional]\nfilters=7\nsize=1\nactivation=linear\n";
    let normalised = [[9.0, 0.5], [9.0, 3.0], [9.0, 4.0], [9.0, 4.0]].concat();
    let (kernels, objectness_only) = ([9.0, 9.0, 9.0, 2.0, 0.0, 7.0], [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let (folder, values) = (Folder::new(), [&normalised[..], &kernels, &[0.0; 7], &objectness_only].concat());
    let detector = load(&write(&folder, &format!("{NET}{POOL}{layers}{YOLO}"), &values));
    let slots = detector.inspect(&RgbImage::from_pixel(32, 32, Rgb([255, 255, 0]))).unwrap();
    let leaked: f32 = 0.1 * ((2.0 - 4.0) / 2.0 * 3.0 + 0.5);
    assert!((slots[0].objectness - 1.0 / (1.0 + (-leaked).exp())).abs() < 1e-5);
}

/// A cfg with random weights to match.
#[derive(Default)]
pub struct Net {
    pub cfg: String,
    pub values: Vec<f32>,
}

impl Net {
    fn then(mut self, text: &str) -> Self {
        self.cfg += &format!("{}\n", text.replace(' ', "\n"));
        self
    }

    fn conv(mut self, [inputs, filters]: [usize; 2], size: usize, stride: usize, activation: &str) -> Self {
        let (mut random, is_normalised) = (fastrand::Rng::with_seed(self.values.len() as u64), activation != "linear");
        let fan_in = inputs * size * size;
        self.values.extend((0..filters * if is_normalised { 4 } else { 1 }).map(|_| 0.2 + random.f32() * 0.6));
        self.values.extend((0..filters * fan_in).map(|_| (random.f32() - 0.5) * 3.0 / (fan_in as f32).sqrt()));
        let normalise = u8::from(is_normalised);
        self.then(&format!(
            "[convolutional] batch_normalize={normalise} filters={filters} size={size} stride={stride} pad=1 activation={activation}"
        ))
    }

    /// YOLOv2's pass-through, and the pooling that keeps the size, which its tiny form and v3's have.
    pub fn like_v2() -> Self {
        (Self::default()
            .then(NET)
            .conv([3, 4], 3, 2, "leaky")
            .then("[maxpool] size=2 stride=2 [maxpool] size=2 stride=2"))
        .then("[maxpool] size=2 stride=1 [route] layers=1 [reorg] stride=2 [route] layers=-1,-3")
        .conv([20, 14], 1, 1, "linear")
        .then("[region] anchors=1,1.5,2,1 classes=2 coords=4 num=2 softmax=1")
    }

    /// YOLOv4-tiny's split blocks, a shortcut, and the second head that v3-tiny has too.
    pub fn like_v4() -> Self {
        let head = |mask: u8| {
            format!("[yolo] mask={mask} anchors=6,9,20,14 classes=2 num=2 scale_x_y=1.05 nms_kind=greedynms")
        };
        (Self::default().then(NET).conv([3, 8], 3, 2, "leaky").then("[route] layers=-1 groups=2 group_id=1"))
            .conv([4, 4], 3, 1, "mish")
            .then("[shortcut] from=-2 activation=linear [route] layers=-1,0 [maxpool] size=2 stride=2")
            .conv([12, 6], 3, 2, "leaky")
            .conv([6, 7], 1, 1, "linear")
            .then(&head(1))
            .then("[route] layers=-3 [upsample] stride=2 [route] layers=-1,5")
            .conv([18, 7], 1, 1, "linear")
            .then(&head(0))
    }
}

#[test]
fn the_tiny_networks_layers_load_and_export_to_onnx_with_the_same_candidates() {
    let grids_of = |model: &Model| Vec::from_iter(model.info.grids.iter().map(|grid| (grid.columns, grid.anchors[0])));
    for (net, grids) in [
        (Net::like_v2(), vec![(4, Size::new(8.0, 12.0))]),
        (Net::like_v4(), vec![(4, Size::new(20.0, 14.0)), (8, Size::new(6.0, 9.0))]),
    ] {
        let folder = Folder::new();
        let detector = load(&write(&folder, &net.cfg, &net.values));
        assert_eq!(grids_of(detector.model().unwrap()), grids);
        detector.model().unwrap().export_onnx(&folder.path("net.onnx")).unwrap();
        assert_same_candidates(&detector, &load(&folder.path("net.onnx")), &pattern(50, 30));
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let (folder, Net { cfg, values }) = (Folder::new(), Net::like_v4());
    folder.write("net.names", "cat\nhot dog\n");
    let clean = load(&write(&folder, &cfg, &values));
    let spaced = cfg.replace('=', " = ").replace(',', " , ").replace('\n', " # note\n\n\t");
    for text in [format!("\u{feff}{}", cfg.replace('\n', "\r\n")), cfg.replace('\n', "\r"), cfg.to_uppercase(), spaced]
    {
        folder.write("net.names", "\u{feff}cat \r\n\r\nhot dog");
        assert_eq!(load(&write(&folder, &text, &values)).fingerprint(), clean.fingerprint(), "{text}");
    }
    let old_header = [&[0, 0, 0, 0, 1][..], &[0; 11], &weights_file(&values)[20..]].concat();
    assert_eq!(load(&folder.write("net.weights", old_header)).fingerprint(), clean.fingerprint());
}

#[test]
fn weights_and_names_are_found_under_the_names_that_darknet_gives_them() {
    let (folder, (cfg, values)) = (Folder::new(), constant("linear", YOLO, raw()));
    let cfg = folder.write("net.cfg", cfg);
    assert_refused(&cfg, &["net.weights must lie beside it"]);
    folder.write("net_best.weights", weights_file(&values));
    assert_eq!(class_names(&load(&cfg)), ["0", "1"]);
    assert!(load(&cfg).info().assumptions[0].contains("net.names"));

    let last = folder.write("net_last.weights", weights_file(&values));
    assert_refused(&cfg, &["2 .weights files"]);
    folder.write("obj.names", "cat\ndog\n");
    folder.write("coco.names", "person\nbicycle\ncar\n");
    assert_eq!(class_names(&load(&last)), ["cat", "dog"]);
    folder.write("net.names", "cat\n");
    assert_refused(&last, &["net.names", "1 names", "2 classes"]);
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    let (folder, (cfg, values)) = (Folder::new(), constant("linear", YOLO, raw()));
    for (old, new, words) in [
        ("[maxpool]", "[lstm]", &["net.cfg:5", "[lstm]", "not supported"][..]),
        ("linear", "selu", &["net.cfg:9", "selu"]),
        ("linear", "", &["net.cfg:12", "activation has no value"]),
        ("filters=7", "filters=seven", &["net.cfg:10", "seven"]),
        ("filters=7", "filters=7\nxnor=1", &["net.cfg:11", "xnor"]),
        ("[yolo]", "[route]\nlayers=-9\n[yolo]", &["net.cfg:13", "-9"]),
        ("mask=1", "mask=2", &["net.cfg:13", "mask"]),
        ("10,20", "10", &["net.cfg:13", "pairs"]),
        ("10,20", "nan,20", &["net.cfg", "anchor"]),
        ("classes=2", "classes=3", &["7 channels", "need 8"]),
        ("width=32", "width=100000", &["net.cfg:1", "4096"]),
        ("[net]\n", "", &["net.cfg:1", "[section]"]),
        (YOLO, "", &["no [yolo] or [region]"]),
    ] {
        assert_refused(&write(&folder, &cfg.replace(old, new), &values), words);
    }
    assert_refused(&write(&folder, &cfg, &values[1..]), &["net.weights", "ends within layer 1"]);
    assert_refused(&write(&folder, &cfg, &values.repeat(2)), &["net.weights", "left over"]);
    assert_refused(&write(&folder, &cfg, &[f32::NAN; 28]), &["net.weights", "layer 1", "not numbers"]);
}

#[test]
fn a_network_that_would_exhaust_memory_is_refused() {
    let (folder, (cfg, values)) = (Folder::new(), constant("linear", YOLO, raw()));
    let copies = format!("{}[maxpool]", "[maxpool]\nsize=3\nstride=1\n".repeat(30));
    let wasteful = cfg.replace("=32", "=4000").replace("[maxpool]", &copies);
    assert_refused(&write(&folder, &wasteful, &values), &["net.cfg", "GiB"]);
}
