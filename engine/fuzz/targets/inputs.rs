//! One packet of inputs, for the input type of each frozen file.
#![no_main]

use std::sync::LazyLock;

use retick::net::fuzz::{input_sample, read_inputs};
use retick::schema::{Flat, Schema};
use retick_fuzz::{clips, numbered, pick, sow};

static GAMES: LazyLock<Vec<(Schema, Vec<Flat>)>> = LazyLock::new(|| {
    let games = clips().into_iter().map(|timeline| {
        let steps = timeline.chunk(0).unwrap().versions.into_iter();
        let inputs = steps.flat_map(|step| step.commands.inputs).map(|command| command.input);
        (timeline.header().input.clone(), inputs.take(8).collect::<Vec<_>>())
    });
    games.filter(|(_, inputs)| !inputs.is_empty()).collect()
});

fn sample((schema, inputs): &(Schema, Vec<Flat>)) -> Vec<u8> {
    input_sample(schema, inputs.iter().cloned())
}

libfuzzer_sys::fuzz_target!(
    init: {
        assert!(read_inputs(&GAMES[0].0, &GAMES[0].1[0], &sample(&GAMES[0])));
        sow("inputs", numbered(GAMES.iter().map(sample)));
    },
    |bytes: &[u8]| {
        let ((schema, inputs), bytes) = pick(&GAMES, bytes);
        read_inputs(schema, &inputs[0], bytes);
    }
);
