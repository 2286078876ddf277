//! OWL-ViT and DINOv2 in miniature, with weights set by hand so that they see colours, and photos for them to see.
//!
//! A black photo of 400×300 has a place for an object of 80×60 around each inner corner of a 5×5 grid. There the small
//! OWL-ViT has a close box, which it rates highly, and elsewhere large ones. It knows "red", "green" and "blue".

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;

const WIDTH: usize = 64;

/// An object's column and row, from 1 to 4, and its colour.
pub type Thing = (i32, i32, [u8; 3]);

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub fn corners((column, row, _): Thing) -> [i32; 4] {
    [80 * column - 40, 60 * row - 30, 80 * column + 40, 60 * row + 30]
}

pub fn photo(things: &[Thing]) -> image::RgbImage {
    image::RgbImage::from_fn(400, 300, |x, y| {
        let covers = |thing: &&Thing| {
            let [x1, y1, x2, y2] = corners(**thing);
            (x1..x2).contains(&(x as i32)) && (y1..y2).contains(&(y as i32))
        };
        image::Rgb(things.iter().find(covers).map_or([0; 3], |thing| thing.2))
    })
}

/// One of several patterns of ±1 that are at right angles to each other.
fn pattern(bit: usize, channel: usize) -> f32 {
    if channel >> bit & 1 == 0 { 1.0 } else { -1.0 }
}

/// The patterns of red, green and blue, in these amounts.
fn mixed(amounts: [f32; 3], channel: usize) -> f32 {
    (0..3).map(|bit| amounts[bit] * pattern(bit, channel)).sum()
}

/// The pattern of the class token, by which OWL-ViT multiplies every other.
const CLASS_BIT: usize = 3;

#[derive(Default)]
pub struct Weights(BTreeMap<String, (Vec<usize>, Vec<f32>)>);

impl Weights {
    pub fn set(&mut self, name: &str, shape: &[usize], value: impl Fn(usize, usize) -> f32) {
        let len = shape[1..].iter().product::<usize>();
        self.0.insert(name.into(), (shape.into(), (0..shape[0] * len).map(|at| value(at / len, at % len)).collect()));
    }

    pub fn layer(
        &mut self,
        name: &str,
        shape: &[usize],
        weight: impl Fn(usize, usize) -> f32,
        bias: impl Fn(usize) -> f32,
    ) {
        self.set(&format!("{name}.weight"), shape, weight);
        self.set(&format!("{name}.bias"), &shape[..1], |output, _| bias(output));
    }

    fn norm(&mut self, name: &str) {
        self.layer(name, &[WIDTH], |_, _| 1.0, |_| 0.0);
    }

    fn scaled(&mut self, name: &str, factor: f32, bias: f32) {
        self.layer(name, &[WIDTH, WIDTH], |output, input| if output == input { factor } else { 0.0 }, |_| bias);
    }

    pub fn save(&self, folder: &Path) {
        let view = |(shape, values): &'_ (Vec<usize>, Vec<f32>)| {
            (shape.clone(), bytemuck::cast_slice::<f32, u8>(values).to_vec())
        };
        let parts: Vec<_> = self.0.iter().map(|(name, tensor)| (name, view(tensor))).collect();
        let views = parts
            .iter()
            .map(|(name, (shape, bytes))| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap()).unwrap();
    }
}

pub fn write(folder: &Path) {
    let owl = folder.join("owlvit-base-patch32");
    let mut weights = Weights::default();
    vision(&mut weights);
    text(&mut weights);
    weights.save(&owl);
    let mut letters: Vec<_> = rten_text::models::char_to_byte().into_iter().collect();
    letters.sort_by_key(|(_, byte)| *byte);
    let tokens = ["", "</w>"].iter().flat_map(|end| letters.iter().map(move |(letter, _)| format!("{letter}{end}")));
    let tokens = tokens.chain(["<|startoftext|>", "<|endoftext|>"].map(String::from));
    fs::write(owl.join("vocab.json"), serde_json::to_vec(&BTreeMap::from_iter(tokens.zip(0..))).unwrap()).unwrap();
    fs::write(owl.join("merges.txt"), "#version: 0.2\n").unwrap();

    // Black comes out as nothing, which leaves the noise that tells one place from another.
    let mut dino = Weights::default();
    dino.layer(
        "embeddings.patch_embeddings.projection",
        &[WIDTH, 3, 2, 2],
        |output, input| pattern(input / 4, output),
        |output| 4.0 * mixed([2.118, 2.036, 1.804], output),
    );
    dino.set("embeddings.cls_token", &[WIDTH], |_, _| 0.0);
    dino.set("embeddings.position_embeddings", &[1 + 24 * 24, WIDTH], |place, channel| {
        6.0 * (fastrand::Rng::with_seed((place * WIDTH + channel) as u64).f32() - 0.5)
    });
    dino.norm("layernorm");
    dino.save(&folder.join("dinov2-small"));
}

fn vision(weights: &mut Weights) {
    let name = |part: &str| format!("owlvit.vision_model.{part}");
    // Each patch looks at one pixel, in the quarter that its box covers.
    let looks = |output: usize, input: usize| {
        if input % 64 == 6 * 8 + 6 { pattern(input / 64, output) * pattern(CLASS_BIT, output) } else { 0.0 }
    };
    weights.set(&name("embeddings.patch_embedding.weight"), &[WIDTH, 3, 8, 8], looks);
    weights.set(&name("embeddings.class_embedding"), &[WIDTH], |channel, _| pattern(CLASS_BIT, channel));
    let of_place = |place: usize, channel: usize| {
        let (sine, cosine) = (place as f32 * 2.4).sin_cos();
        f32::from(place > 0)
            * 0.5
            * (sine * pattern(4, channel) + cosine * pattern(5, channel))
            * pattern(CLASS_BIT, channel)
    };
    weights.set(&name("embeddings.position_embedding.weight"), &[1 + 5 * 5, WIDTH], of_place);
    for norm in [name("pre_layernorm"), name("post_layernorm"), "layer_norm".into()] {
        weights.norm(&norm);
    }
    // About −0.41 for a pure colour, and −1.73 for black.
    let brightness = |channel: usize| mixed([1.0; 3], channel) / WIDTH as f32;
    // Far above zero, GELU changes nothing. Much farther, and 8 bits would blur what is added to that.
    weights.scaled("box_head.dense0", 1.0, 4.0);
    weights.scaled("box_head.dense1", 1.0, 0.0);
    let growth = |output: usize| if output < 2 { 0.0 } else { -1.3 };
    weights.layer(
        "box_head.dense2",
        &[4, WIDTH],
        |output, input| growth(output) * brightness(input),
        |output| growth(output) * 0.41,
    );
    // Each colour comes out as its own pattern, and black as that of its place.
    let (same, bias) =
        (|output: usize, input: usize| f32::from(output == input), |output| mixed([0.612, 0.596, 0.506], output));
    weights.layer("class_head.dense0", &[WIDTH, WIDTH], same, bias);
    weights.layer("class_head.logit_shift", &[1, WIDTH], |_, input| 0.1 * brightness(input), |_| -0.76);
    weights.layer("class_head.logit_scale", &[1, WIDTH], |_, _| 0.0, |_| 12.0);
}

/// One block averages the tokens, of which only the last letters of the three colours are not zero.
fn text(weights: &mut Weights) {
    let name = |part: &str| format!("owlvit.text_model.{part}");
    let meaning = |token: usize, channel: usize| {
        let colour = b"dne".iter().position(|&letter| token == 256 + usize::from(letter));
        colour.map_or(0.0, |colour| pattern(colour, channel))
    };
    weights.set(&name("embeddings.token_embedding.weight"), &[514, WIDTH], meaning);
    weights.set(&name("embeddings.position_embedding.weight"), &[16, WIDTH], |_, _| 0.0);
    let block =
        [("self_attn.q_proj", 0.0), ("self_attn.k_proj", 0.0), ("self_attn.v_proj", 1.0), ("self_attn.out_proj", 1.0)];
    for (part, factor) in block.into_iter().chain([("mlp.fc1", 0.0), ("mlp.fc2", 0.0)]) {
        weights.scaled(&name(&format!("encoder.layers.0.{part}")), factor, 0.0);
    }
    for norm in ["encoder.layers.0.layer_norm1", "encoder.layers.0.layer_norm2", "final_layer_norm"] {
        weights.norm(&name(norm));
    }
    weights.scaled("owlvit.text_projection", 1.0, 0.0);
}
