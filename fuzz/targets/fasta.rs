//! Ancestral alleles, which must be the same from a plain and from a gzipped FASTA.
#![no_main]

use libdeflater::{CompressionLvl, Compressor};
use sweepcore_fuzz::{read, write};
use sweepcore_readers::Ancestral;

const VCF: &[u8] = b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta
2\t1\t.\tA\tG\t.\t.\t.\tGT\t0|1
2\t7\t.\tA\tC\t.\t.\t.\tGT\t0|1
1\t3\t.\tT\tG\t.\t.\t.\tGT\t0|1
";

libfuzzer_sys::fuzz_target!(|fasta: &[u8]| {
    let vcf = write("vcf", VCF);
    let with = |content: &[u8]| {
        let path = write("fasta", content);
        read(&vcf, |options| {
            options.ancestral = Ancestral::Fasta(path.clone())
        })
        .ok()
    };
    let mut compressor = Compressor::new(CompressionLvl::fastest());
    let mut gzipped = vec![0; compressor.gzip_compress_bound(fasta.len())];
    let length = compressor.gzip_compress(fasta, &mut gzipped).unwrap();
    let plain = with(fasta);
    if !fasta.starts_with(b"\x1f\x8b") {
        assert_eq!(plain, with(&gzipped[..length]));
    }
});
