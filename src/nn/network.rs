use std::borrow::Cow;

use super::plan::{self, Step, Work};
use super::{Graph, Layer, Tensor, ValueId};
use crate::{Error, Result};

/// As many images as share a pass over large weights with profit.
const BATCH: usize = 8;
/// Fewer weights stay in the last cache from one image to the next, and a batch would only take more memory.
const FEWEST_BATCHED_WEIGHTS: usize = 8 << 20;

/// A graph packed and fused for inference. Threads can share one.
pub struct Network {
    steps: Vec<Step>,
    outputs: Vec<ValueId>,
    /// For each value, the step after which it can be dropped.
    last_reader: Vec<usize>,
}

/// One image on its way through the network.
struct Values {
    live: Vec<Option<Tensor>>,
    /// Why a foreign step failed. The image goes on with zeros, so as not to stop the rest of its batch.
    failure: Option<Error>,
}

const NO_FOREIGN_STEP: &str = "a graph with foreign steps is run by `try_run` or `try_run_batch`";

impl Network {
    pub fn new(graph: &Graph) -> Self {
        let steps = plan::steps(graph);
        let mut last_reader = vec![0; graph.nodes().len() + 1];
        for (index, step) in steps.iter().enumerate() {
            for &input in &step.inputs {
                last_reader[input] = index;
            }
        }
        for &output in &graph.outputs {
            last_reader[output] = usize::MAX;
        }
        Self { steps, outputs: graph.outputs.clone(), last_reader }
    }

    /// The graph's outputs for one image, as soon as all cores can give them.
    pub fn run(&self, input: Tensor) -> Vec<Tensor> {
        self.try_run(input).expect(NO_FOREIGN_STEP)
    }

    /// Like [`Self::run`], for a graph that may have foreign steps.
    pub fn try_run(&self, input: Tensor) -> Result<Vec<Tensor>> {
        // Inside the pool, sharing out a layer does not put the calling thread to sleep.
        rayon::scope(|_| self.execute([input], true).remove(0))
    }

    /// The outputs for images of one size, on this thread alone. Many images are fastest with a batch per core.
    pub fn run_batch(&self, inputs: Vec<Tensor>) -> Vec<Vec<Tensor>> {
        self.try_run_batch(inputs).into_iter().map(|outputs| outputs.expect(NO_FOREIGN_STEP)).collect()
    }

    /// Like [`Self::run_batch`], for a graph that may have foreign steps.
    ///
    /// Each input is used up before the next is taken, so those that are made on demand are never all in memory.
    pub fn try_run_batch(&self, inputs: impl IntoIterator<Item = Tensor>) -> Vec<Result<Vec<Tensor>>> {
        let mut shape = None;
        let check =
            |input: &Tensor| assert!(*shape.get_or_insert(input.shape()) == input.shape(), "a batch mixes sizes");
        self.execute(inputs.into_iter().inspect(check), false)
    }

    /// How many images [`Self::run_batch`] should be given.
    pub fn best_batch(&self) -> usize {
        if self.steps.iter().map(streamed_weights).sum::<usize>() >= FEWEST_BATCHED_WEIGHTS { BATCH } else { 1 }
    }

    fn execute(&self, inputs: impl IntoIterator<Item = Tensor>, is_parallel: bool) -> Vec<Result<Vec<Tensor>>> {
        // Each image goes as far as it can alone, while its values are in cache.
        let mut start = self.steps.iter().take_while(|step| !is_shared(step)).count();
        let mut images = Vec::new();
        for input in inputs {
            let alone = std::slice::from_mut(images.push_mut(self.starting_values(input)));
            for index in 0..start {
                self.run_step(index, alone, is_parallel);
            }
        }
        for run in self.steps[start..].chunk_by(|step, next| is_shared(step) == is_shared(next)) {
            let together = if is_shared(&run[0]) { images.len().max(1) } else { 1 };
            for group in images.chunks_mut(together) {
                for index in start..start + run.len() {
                    self.run_step(index, group, is_parallel);
                }
            }
            start += run.len();
        }
        images.into_iter().map(|values| self.take_outputs(values)).collect()
    }

    fn starting_values(&self, input: Tensor) -> Values {
        let takes_any_pitch = self.steps.iter().all(|step| match &step.work {
            Work::Chain(chain) if chain.first().takes_any_pitch() => !step.inputs[1..].contains(&Graph::INPUT),
            Work::Layer(layer) if matches!(**layer, Layer::Foreign(_)) => true,
            _ => !step.inputs.contains(&Graph::INPUT),
        });
        let mut live = vec![None; self.last_reader.len()];
        live[Graph::INPUT] =
            Some(if takes_any_pitch { input } else { Tensor::vectorised(Cow::Owned(input)).into_owned() });
        Values { live, failure: None }
    }

    fn take_outputs(&self, mut values: Values) -> Result<Vec<Tensor>> {
        let output = |(position, output): (usize, &ValueId)| match self.outputs[position + 1..].contains(output) {
            true => values.live[*output].clone(),
            false => values.live[*output].take(),
        };
        let outputs = self.outputs.iter().enumerate().filter_map(output).collect();
        values.failure.map_or(Ok(outputs), Err)
    }

    fn run_step(&self, index: usize, images: &mut [Values], is_parallel: bool) {
        let step = &self.steps[index];
        // The last reader of a value may overwrite it.
        let claim = |values: &mut Values, input: ValueId| {
            let is_only_use = step.inputs.iter().filter(|&&other| other == input).count() == 1;
            values.live[input].take_if(|_| self.last_reader[input] == index && is_only_use)
        };
        let outputs: Vec<Tensor> = match &step.work {
            Work::Chain(chain) => {
                let start_output = |values: &mut Values| match step.inputs.get(1) {
                    Some(&shortcut) => claim(values, shortcut).unwrap_or_else(|| live(values, shortcut).clone()),
                    None => Tensor::stale(chain.output_shape(live(values, step.inputs[0]).shape())),
                };
                let mut outputs: Vec<Tensor> = images.iter_mut().map(start_output).collect();
                let inputs: Vec<&Tensor> = images.iter().map(|values| live(values, step.inputs[0])).collect();
                chain.run(&inputs, &mut outputs, is_parallel);
                outputs
            }
            Work::Layer(layer) if let Layer::Foreign(foreign) = &**layer => {
                let run = |values: &mut Values| {
                    let inputs: Vec<&Tensor> = step.inputs.iter().map(|&input| live(values, input)).collect();
                    (foreign.compute)(&inputs).unwrap_or_else(|error| {
                        values.failure.get_or_insert(error);
                        Tensor::zeros(foreign.output)
                    })
                };
                images.iter_mut().map(run).collect()
            }
            Work::Layer(layer) => {
                let run = |values: &mut Values| {
                    let first = claim(values, step.inputs[0]);
                    let others: Vec<&Tensor> = step.inputs[1..].iter().map(|&input| live(values, input)).collect();
                    layer
                        .forward(first.map_or_else(|| Cow::Borrowed(live(values, step.inputs[0])), Cow::Owned), &others)
                };
                images.iter_mut().map(run).collect()
            }
        };
        for (values, output) in images.iter_mut().zip(outputs) {
            values.live[step.output] = Some(output);
            for &input in step.inputs.iter().filter(|&&input| self.last_reader[input] == index) {
                values.live[input] = None;
            }
        }
    }
}

fn is_shared(step: &Step) -> bool {
    streamed_weights(step) > 0
}

fn streamed_weights(step: &Step) -> usize {
    if let Work::Chain(chain) = &step.work { chain.streamed_weights() } else { 0 }
}

fn live(values: &Values, value: ValueId) -> &Tensor {
    values.live[value].as_ref().expect("a value lives until its last reader")
}
