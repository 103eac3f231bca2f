//! `LightGBM`'s text format. Whatever is accepted must score a row alike alone and among others.
#![no_main]

use sweepcore_scan::Forest;

const VALUES: [f32; 7] = [0.0, f32::NAN, -2.0, 0.1, f32::INFINITY, 1.0, f32::MIN];

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A caller's rows must be as wide as the trees ask, which bounds the width in use.
    let Some(forest) = Forest::parse(text).ok().filter(|it| it.inputs() <= 100) else {
        return;
    };
    let values = VALUES.into_iter().cycle();
    let rows: Vec<_> = values.take(66 * forest.inputs()).collect();
    let scores = forest.score(&rows);
    assert_eq!(scores.len(), 66 * forest.outputs());
    assert_eq!(
        scores[65 * forest.outputs()..],
        forest.score(&rows[65 * forest.inputs()..])
    );
});
