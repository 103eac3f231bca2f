//! What the fuzz targets share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sweepcore_haplotypes::{Cancel, Haplotypes};
use sweepcore_readers::{Error, Input, Kind, Options};
use tempfile::TempDir;

pub type Contigs = BTreeMap<(String, usize), Haplotypes>;

/// Writes a file in this process's own folder. One thread does all work, for steady coverage.
pub fn write(name: &str, content: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
        TempDir::new().unwrap()
    });
    let path = FOLDER.path().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

/// Reads a file to its end, and checks that the chunks of each contig join.
pub fn read(path: &Path, choose: impl Fn(&mut Options)) -> Result<Contigs, Error> {
    let cancel = Cancel::default();
    let input = Input::open(path, &cancel)?;
    let samples: Vec<_> = (0..input.samples().len()).collect();
    let mut options = Options::new(
        (!samples.is_empty())
            .then_some(samples)
            .into_iter()
            .collect(),
    );
    options.length = (input.kind() == Kind::Ms).then_some(1000.0);
    choose(&mut options);
    let mut reader = input.start(options, &cancel)?;
    let mut chunks = BTreeMap::<_, Vec<_>>::new();
    while let Some(batch) = reader.next_batch(&cancel)? {
        for chunk in batch {
            let key = (chunk.contig.to_string(), chunk.population);
            chunks.entry(key).or_default().push(chunk.haplotypes);
        }
    }
    let join = |parts: Vec<_>| Haplotypes::join(&parts.iter().collect::<Vec<_>>()).unwrap();
    Ok(chunks
        .into_iter()
        .map(|(key, parts)| (key, join(parts)))
        .collect())
}
