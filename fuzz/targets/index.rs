//! Tabix and CSI indexes, given uncompressed, beside a sound file.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use sweepcore_fuzz::{read, write};
use sweepcore_readers::Region;

static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
    let seed = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/indexed.vcf.gz");
    write(
        "indexed",
        &std::fs::read(seed).expect("seeds.py writes this file"),
    )
});

libfuzzer_sys::fuzz_target!(|index: &[u8]| {
    let path = &*FILE;
    write("indexed.csi", index);
    let region = Region {
        contig: "2".into(),
        bases: 40_000.0..50_000.0,
    };
    drop(read(path, |options| options.region = Some(region.clone())));
});
