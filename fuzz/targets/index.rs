//! Tabix and CSI indexes, given uncompressed, beside a sound VCF and a sound BCF.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use sweepcore_fuzz::{read, write};
use sweepcore_readers::Region;

static FILES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    ["indexed.vcf.gz", "indexed.bcf"].map(|name| {
        let seed = format!("{}/corpus/{name}", env!("CARGO_MANIFEST_DIR"));
        write(
            name,
            &std::fs::read(seed).expect("seeds.py writes this file"),
        )
    })
});

libfuzzer_sys::fuzz_target!(|index: &[u8]| {
    let region = Region {
        contig: "2".into(),
        bases: 40_000.0..50_000.0,
    };
    for path in &*FILES {
        write(
            &format!("{}.csi", path.file_name().unwrap().display()),
            index,
        );
        drop(read(path, |options| options.region = Some(region.clone())));
    }
});
