//! The bytes of a file or pipe as they are stored.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sweepcore_haplotypes::Cancel;

const CANCEL_POLL: Duration = Duration::from_millis(50);
const LEAST_READ: usize = 1 << 16;

/// Reaches a [`Raw`] that a decompressor owns.
#[derive(Clone, Default)]
pub struct Watch {
    pub bytes_read: Arc<AtomicU64>,
    cancel: Arc<Mutex<Cancel>>,
}

impl Watch {
    pub fn follow(&self, cancel: &Cancel) {
        *self.cancel.lock().unwrap_or_else(PoisonError::into_inner) = cancel.clone();
    }

    fn check(&self) -> io::Result<()> {
        let cancel = self.cancel.lock().unwrap_or_else(PoisonError::into_inner);
        cancel.check().map_err(io::Error::other)
    }
}

enum Origin {
    /// With the offset of the next byte.
    File(Arc<File>, u64),
    /// Another thread reads a pipe, so that a silent writer cannot keep us from stopping.
    Pipe(Receiver<io::Result<Vec<u8>>>, io::Cursor<Vec<u8>>),
}

impl Origin {
    /// Fills the buffer, unless the input ends first.
    fn read(&mut self, buffer: &mut [u8], watch: &Watch) -> io::Result<usize> {
        let mut length = 0;
        watch.check()?;
        match self {
            Self::File(file, offset) => {
                length = read_at(file, buffer, *offset)?;
                *offset += length as u64;
            }
            Self::Pipe(receiver, unread) => loop {
                length += unread.read(&mut buffer[length..])?;
                if length == buffer.len() {
                    break;
                }
                match receiver.recv_timeout(CANCEL_POLL) {
                    Ok(bytes) => *unread = io::Cursor::new(bytes?),
                    Err(RecvTimeoutError::Disconnected) => break,
                    Err(RecvTimeoutError::Timeout) => watch.check()?,
                }
            },
        }
        (watch.bytes_read).fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

pub struct Raw {
    origin: Origin,
    /// Read, but from `start` to `end` not yet consumed.
    held: Vec<u8>,
    start: usize,
    end: usize,
    pub watch: Watch,
}

impl Raw {
    pub fn open(path: &Path) -> io::Result<Self> {
        let pipe = |path| Self::new(Origin::Pipe(pump(path), io::Cursor::default()));
        Ok(if path == Path::new("-") {
            pipe(None)
        } else if path.metadata()?.is_file() {
            File::open(path)?.into()
        } else {
            pipe(Some(path.into()))
        })
    }

    fn new(origin: Origin) -> Self {
        Self {
            origin,
            held: vec![],
            start: 0,
            end: 0,
            watch: Watch::default(),
        }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.origin, Origin::File(..))
    }

    /// The last bytes of a file; `None` for a pipe.
    pub fn tail<const N: usize>(&self) -> io::Result<Option<[u8; N]>> {
        let Origin::File(file, _) = &self.origin else {
            return Ok(None);
        };
        let (mut tail, size) = ([0; N], file.metadata()?.len());
        read_at(file, &mut tail, size.saturating_sub(N as u64))?;
        Ok(Some(tail))
    }

    /// Passes over bytes that any thread can then read, if this is a file that has so many.
    pub fn claim(&mut self, count: usize) -> io::Result<Option<(Arc<File>, u64)>> {
        let Origin::File(file, next) = &mut self.origin else {
            return Ok(None);
        };
        let offset = *next;
        if self.start < self.end || offset + count as u64 > file.metadata()?.len() {
            return Ok(None);
        }
        *next += count as u64;
        (self.watch.bytes_read).fetch_add(count as u64, Ordering::Relaxed);
        Ok(Some((file.clone(), offset)))
    }

    pub fn seek(&mut self, offset: u64) {
        if let Origin::File(_, next) = &mut self.origin {
            (*next, self.start) = (offset, self.end);
        }
    }

    /// At least the next `count` bytes, unless the input ends first.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.end - self.start < count {
            if self.start > 0 {
                self.held.copy_within(self.start..self.end, 0);
                (self.start, self.end) = (0, self.end - self.start);
            }
            let wanted = count.max(self.end + LEAST_READ);
            let room = room(&mut self.held, self.end, wanted);
            self.end += self.origin.read(room, &self.watch)?;
        }
        Ok(&self.held[self.start..self.end])
    }
}

impl From<File> for Raw {
    fn from(file: File) -> Self {
        Self::new(Origin::File(file.into(), 0))
    }
}

impl Read for Raw {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end {
            return self.origin.read(buffer, &self.watch);
        }
        let count = self.peek(1)?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Raw {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, count: usize) {
        self.start += count;
    }
}

/// Part of a buffer, which grows to hold it. Buffers never shrink, as growing writes zeros.
pub fn room(buffer: &mut Vec<u8>, start: usize, end: usize) -> &mut [u8] {
    if buffer.len() < end {
        buffer.resize(end, 0);
    }
    &mut buffer[start..end]
}

/// Calls `read` with the count so far and the rest of the buffer, until that is full or no more
/// comes.
pub fn read_fully(
    buffer: &mut [u8],
    mut read: impl FnMut(usize, &mut [u8]) -> io::Result<usize>,
) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match read(length, &mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}

/// Reading at an offset lets threads share a file.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    let read = std::os::unix::fs::FileExt::read_at;
    #[cfg(windows)]
    let read = std::os::windows::fs::FileExt::seek_read;
    read_fully(buffer, |done, rest| read(file, rest, offset + done as u64))
}

/// Reads a named pipe, or else standard input, until it ends or the receiver is dropped.
fn pump(path: Option<PathBuf>) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let copy = || {
            let mut pipe: Box<dyn Read> = match path {
                Some(path) => Box::new(File::open(path)?),
                None => Box::new(io::stdin()),
            };
            loop {
                let mut bytes = Vec::with_capacity(1 << 16);
                let count = pipe.by_ref().take(1 << 16).read_to_end(&mut bytes)?;
                if count == 0 || sender.send(Ok(bytes)).is_err() {
                    return Ok(());
                }
            }
        };
        copy().or_else(|error| sender.send(Err(error))).ok();
    });
    receiver
}
