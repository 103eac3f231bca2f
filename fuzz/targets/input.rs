//! VCF, BCF, ms, gzip and BGZF. The last two bytes choose the options, and the size of pieces,
//! which must change nothing.
#![no_main]

use sweepcore_fuzz::{read, write};
use sweepcore_haplotypes::Intervals;
use sweepcore_readers::{Calls, Error, Mask, Options, Region};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [content @ .., flags, size] = data else {
        return;
    };
    let choose = |options: &mut Options| {
        let has = |bit: u8| flags >> bit & 1 == 1;
        let calls = [
            None,
            Some(Calls::Phased),
            Some(Calls::Unphased),
            Some(Calls::Inbred),
        ];
        options.calls = calls[usize::from(flags & 3)];
        options.max_missing = if has(2) { 1.0 } else { 0.15 };
        (options.depth.min_dp, options.depth.min_gq) = has(3).then_some((3, 3)).unzip();
        let intervals = Intervals::new([2.0..30.0, 500.0..9000.0]).unwrap();
        options.mask = has(4).then(|| Mask::new([("1".into(), intervals)]));
        options.region = has(5).then(|| Region {
            contig: "1".into(),
            bases: 5.0..700.0,
        });
        if let Some(everyone) = options.populations.first().cloned() {
            let some = everyone.iter().rev().step_by(2).copied();
            options.populations.extend(has(6).then(|| some.collect()));
            options.haploid.extend(has(7).then_some(0));
        }
    };
    let path = write("input", content);
    let whole = read(&path, choose);
    // This kind of error would mean that the reader built something malformed.
    if let Err(Error::Haplotypes(error)) = &whole {
        assert!(
            matches!(error, sweepcore_haplotypes::Error::HaplotypeCount(_)),
            "{error}"
        );
    }
    if whole.is_ok() {
        let in_pieces = read(&path, |options| {
            choose(options);
            options.piece_bytes = usize::from(*size) + 1;
        });
        assert_eq!(whole.unwrap(), in_pieces.unwrap());
    }
});
