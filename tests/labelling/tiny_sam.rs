//! SAM in miniature, with weights set by hand so that it sees colours in the photos of `tiny_networks`.
//!
//! A click in the left half of a view means what is red, one in the right half what is blue, and a box both. That is
//! its likeliest guess. The next takes in what is green too, and the last is the whole view.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::tiny_networks::Weights;

const STAGE_WIDTH: usize = 16;
const WIDTH: usize = 128;
/// Channels of a prompt's tokens: how far right its points are, whether it has a box, and one that stays empty.
const RIGHT: usize = 0;
const BOXED: usize = 1;
const EMPTY: usize = 2;

fn same(output: usize, input: usize) -> f32 {
    f32::from(output == input)
}

impl Weights {
    fn blank(&mut self, name: &str, shape: &[usize]) {
        self.layer(name, shape, |_, _| 0.0, |_| 0.0);
    }

    fn plain_norm(&mut self, name: &str, width: usize) {
        self.layer(name, &[width], |_, _| 1.0, |_| 0.0);
    }

    /// Attention that finds nothing.
    fn attention(&mut self, name: &str, inner: usize) {
        for part in ["q", "k", "v"] {
            self.blank(&format!("{name}.{part}_proj"), &[inner, WIDTH]);
        }
        self.blank(&format!("{name}.o_proj"), &[WIDTH, inner]);
    }
}

pub fn write(folder: &Path) {
    let (folder, mut weights) = (folder.join("sam2.1-hiera-tiny"), Weights::default());
    encoder(&mut weights);
    prompts(&mut weights);
    decoder(&mut weights);
    weights.save(&folder);
    let backbone = json!({
        "blocks_per_stage": [1, 1, 1, 1],
        "embed_dim_per_stage": ([STAGE_WIDTH; 4]),
        "num_attention_heads_per_stage": [1, 1, 1, 1],
        "window_size_per_stage": [4, 4, 4, 3],
        "global_attention_blocks": [],
    });
    let decoder = json!({"hidden_size": WIDTH, "num_attention_heads": 4});
    let config =
        json!({"image_size": 160, "vision_config": {"backbone_config": backbone}, "mask_decoder_config": decoder});
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
}

/// The first three channels of the finest detail are the colours at the middle of each cell, from 0 to about 9.
fn encoder(weights: &mut Weights) {
    let name = |part: &str| format!("vision_encoder.{part}");
    let looks = |output: usize, input: usize| 2.0 * f32::from(input == output * 49 + 5 * 7 + 5);
    let black = |output: usize| [4.236, 4.072, 3.608, 9.0].get(output).copied().unwrap_or(0.0);
    weights.layer(&name("backbone.patch_embed.projection"), &[STAGE_WIDTH, 3, 7, 7], looks, black);
    for positions in ["backbone.pos_embed", "backbone.pos_embed_window"] {
        weights.set(&name(positions), &[STAGE_WIDTH, 1, 1], |_, _| 0.0);
    }
    for stage in 0..4 {
        let part = |part: &str| name(&format!("backbone.blocks.{stage}.{part}"));
        weights.blank(&part("attn.qkv"), &[3 * STAGE_WIDTH, STAGE_WIDTH]);
        for layer in ["attn.proj", "mlp.proj_in", "mlp.proj_out", "proj"] {
            weights.blank(&part(layer), &[STAGE_WIDTH, STAGE_WIDTH]);
        }
        weights.plain_norm(&part("layer_norm1"), STAGE_WIDTH);
        weights.plain_norm(&part("layer_norm2"), STAGE_WIDTH);
        weights.layer(&name(&format!("neck.convs.{stage}")), &[WIDTH, STAGE_WIDTH], same, |_| 0.0);
    }
    weights.layer("mask_decoder.conv_s0", &[WIDTH / 8, WIDTH], same, |_| 0.0);
    weights.blank("mask_decoder.conv_s1", &[WIDTH / 4, WIDTH]);
    weights.set("no_memory_embedding", &[WIDTH], |_, _| 0.0);
}

fn prompts(weights: &mut Weights) {
    let name = |part: &str| format!("prompt_encoder.{part}");
    let frequency = |axis: usize, channel: usize| 0.25 * f32::from((axis, channel) == (0, RIGHT));
    weights.set(&name("shared_embedding.positional_embedding"), &[2, WIDTH / 2], frequency);
    weights.set(&name("point_embed.weight"), &[4, WIDTH], |cue, channel| f32::from(cue > 1 && channel == BOXED));
    weights.set(&name("not_a_point_embed.weight"), &[WIDTH], |_, _| 0.0);
    weights.set(&name("no_mask_embed.weight"), &[WIDTH], |_, _| 0.0);
    for (layer, shape) in [("conv1", [4, 4]), ("conv2", [16, 16]), ("conv3", [WIDTH, 16])] {
        weights.blank(&name(&format!("mask_embed.{layer}")), &shape);
    }
    weights.plain_norm(&name("mask_embed.layer_norm1"), 4);
    weights.plain_norm(&name("mask_embed.layer_norm2"), 16);
}

/// The first attention gives every token the mean of the prompt's, and nothing after it changes that.
fn decoder(weights: &mut Weights) {
    let name = |part: &str| format!("mask_decoder.{part}");
    for (tokens, count) in [("obj_score_token", 1), ("iou_token", 1), ("mask_tokens", 4)] {
        weights.set(&name(&format!("{tokens}.weight")), &[count, WIDTH], |_, _| 0.0);
    }
    let block = |part: &str| name(&format!("transformer.layers.0.{part}"));
    weights.attention(&block("self_attn"), WIDTH);
    for layer in ["self_attn.v_proj", "self_attn.o_proj"] {
        weights.layer(&block(layer), &[WIDTH, WIDTH], same, |_| 0.0);
    }
    let crossing = ["cross_attn_token_to_image", "cross_attn_image_to_token"].map(block);
    for attention in crossing.into_iter().chain([name("transformer.final_attn_token_to_image")]) {
        weights.attention(&attention, WIDTH / 2);
    }
    for norm in
        (1..=4).map(|index| block(&format!("layer_norm{index}"))).chain([name("transformer.layer_norm_final_attn")])
    {
        weights.plain_norm(&norm, WIDTH);
    }
    weights.blank(&block("mlp.proj_in"), &[1, WIDTH]);
    weights.blank(&block("mlp.proj_out"), &[WIDTH, 1]);
    for (layer, inputs, outputs) in [("upscale_conv1", WIDTH, WIDTH / 4), ("upscale_conv2", WIDTH / 4, WIDTH / 8)] {
        weights.blank(&name(layer), &[outputs, inputs, 2, 2]);
    }
    weights.plain_norm(&name("upscale_layer_norm"), WIDTH / 4);
    weights.blank(&name("iou_prediction_head.proj_in"), &[1, WIDTH]);
    weights.layer(&name("iou_prediction_head.proj_out"), &[4, 1], |_, _| 0.0, |mask| [1.0, 2.0, 0.0, -2.0][mask]);

    // Two ReLUs that differ by 1 in their bias make a step, for red and then for blue.
    let leaning = |hidden: usize, input: usize| {
        let (side, from_empty) =
            (if hidden < 2 { -1.0 } else { 1.0 }, |channel| same(channel, input) - same(EMPTY, input));
        100.0 * (side * from_empty(RIGHT) + 2.0 * from_empty(BOXED))
    };
    let step = |colour: usize, hidden: usize| f32::from(colour == hidden / 2 * 2) * [1.0, -1.0][hidden % 2];
    for mask in 0..4 {
        let head = |part: &str| name(&format!("output_hypernetworks_mlps.{mask}.{part}"));
        weights.layer(&head("proj_in"), &[4, WIDTH], leaning, |hidden| -((hidden % 2) as f32));
        let bias = |channel: usize| match channel {
            1 => f32::from(mask > 1),
            3 => {
                if mask == 3 {
                    1.0
                } else {
                    -0.5
                }
            }
            _ => 0.0,
        };
        weights.layer(&head("proj_out"), &[WIDTH / 8, 4], step, bias);
    }
}
