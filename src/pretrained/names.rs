//! OWL-ViT's text side: embeddings that can be compared with those of its boxes.

use std::fs;

use rten_text::Tokenizer;
use rten_text::models::{Bpe, BpeOptions, merge_pairs_from_lines};
use rten_text::normalizers::Unicode;
use rten_text::pre_tokenizers::{Split, SplitOptions};

use super::layers::{self, BlockPlan, Layers};
use super::{Files, owl};
use crate::nn::transformer::{Block, LayerNorm, Linear, Nonlinearity, Sight};
use crate::nn::weights::WeightFile;
use crate::nn::{Shape, Tensor, add_scaled};
use crate::support::{AtPath, Progress};
use crate::{Error, Result};

const BLOCKS: BlockPlan =
    BlockPlan { prefix: "owlvit.text_model.encoder.layers", sight: Sight::Backwards, ..owl::BLOCKS };
const TOKENS: &str = "owlvit.text_model.embeddings.token_embedding.weight";
const POSITIONS: &str = "owlvit.text_model.embeddings.position_embedding.weight";
const LAST_NORM: &str = "owlvit.text_model.final_layer_norm";
const PROJECTION: &str = "owlvit.text_projection";
/// CLIP's words: English endings, runs of letters, single digits, and runs of signs.
const WORDS: &str = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+";
/// Texts that go through the network together.
const BATCH: usize = 64;

pub struct NameEncoder {
    /// The table of tokens stays on disk: it is a sixth of the file, and a name needs a few rows.
    file: WeightFile,
    tokenizer: Tokenizer,
    /// The tokens before and after a text.
    ends: [u32; 2],
    positions: Vec<f32>,
    blocks: Vec<Block>,
    norm: LayerNorm,
    projection: Linear,
}

impl NameEncoder {
    pub fn load(files: &Files) -> Result<Self> {
        let file = WeightFile::open(&files.owl)?;
        let layers = Layers::new(&file, LAST_NORM, owl::EPSILON)?;
        let positions = file.part(POSITIONS, 0..file.shape(POSITIONS)?.iter().product())?;
        let projection = layers.linear(PROJECTION, [layers.width, layers.outputs(PROJECTION)?], Nonlinearity::None)?;
        let (blocks, norm, (tokenizer, ends)) = (layers.blocks(&BLOCKS)?, layers.norm(LAST_NORM)?, tokenizer(files)?);
        Ok(Self { file, tokenizer, ends, positions, blocks, norm, projection })
    }

    /// A text that is too long for the network loses its end.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let text = text.to_lowercase();
        let mut words = self.tokenizer.encode(text.as_str(), None).map_err(Error::invalid)?.into_token_ids();
        words.truncate((self.positions.len() / self.norm.scale.len()).saturating_sub(self.ends.len()));
        Ok([&self.ends[..1], &words, &self.ends[1..]].concat())
    }

    pub fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vec<f32>>> {
        let (width, mut embeddings) = (self.norm.scale.len(), Vec::new());
        for batch in texts.chunks(BATCH) {
            let batch: Vec<_> = batch.iter().map(|text| self.tokens(text)).collect::<Result<_>>()?;
            // A token sees only those before it, so what pads a shorter text does not matter.
            let mut tokens =
                Tensor::zeros(Shape::new(batch.len(), batch.iter().map(Vec::len).fold(0, usize::max), width));
            for (row, text) in batch.iter().enumerate() {
                for (place, (&id, position)) in text.iter().zip(self.positions.chunks_exact(width)).enumerate() {
                    let (token, first) = (tokens.pixel_mut(row, place), id as usize * width);
                    token.copy_from_slice(&self.file.part(TOKENS, first..first + width)?);
                    add_scaled(token, position, 1.0);
                }
            }
            layers::run(&self.blocks, &mut tokens, progress)?;
            let projected = self.projection.apply(&self.norm.apply(&tokens));
            embeddings
                .extend(batch.iter().enumerate().map(|(row, text)| projected.pixel(row, text.len() - 1).to_vec()));
        }
        Ok(embeddings)
    }
}

fn tokenizer(Files { vocabulary, merges, .. }: &Files) -> Result<(Tokenizer, [u32; 2])> {
    let ids: rustc_hash::FxHashMap<String, u32> =
        serde_json::from_slice(&fs::read(vocabulary).at(vocabulary)?).at(vocabulary)?;
    let [start, end] = ["<|startoftext|>", "<|endoftext|>"]
        .map(|name| ids.get(name).copied().ok_or(format!("has no {name}")).at(vocabulary));
    let lines = fs::read_to_string(merges).at(merges)?;
    let pairs = merge_pairs_from_lines(&Vec::from_iter(lines.lines()));
    let options = BpeOptions {
        merges: &pairs,
        vocab: Some(ids),
        end_of_word_suffix: Some("</w>".into()),
        ..BpeOptions::default()
    };
    let words =
        Split::new(SplitOptions { pattern: WORDS, invert: true, ..SplitOptions::default() }).map_err(Error::invalid)?;
    let tokenizer = Tokenizer::new(Bpe::new(options).at(merges)?, Default::default());
    Ok((tokenizer.with_normalizer(Box::new(Unicode::Nfc)).with_pre_tokenizer(Box::new(words)), [start?, end?]))
}
