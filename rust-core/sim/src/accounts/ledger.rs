//! A list that grows through a run, of which only the pages in recent use stay in memory.
//!
//! No account can be closed early, since any layer may report on an old packet. So a page that has been put away comes
//! back when it is needed, and results never depend on what was in memory.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

const PAGE_ENTRIES: usize = 64;
const RESIDENT_PAGES: usize = 64;

/// Where pages are put away: a scratch file, in practice.
pub trait Storage: Read + Write + Seek + Debug + Send + 'static {}

impl<T: Read + Write + Seek + Debug + Send + 'static> Storage for T {}

/// Pages are only ever appended, so copies of a ledger can share it.
#[derive(Debug, Clone)]
pub(crate) struct Spool(Arc<Mutex<dyn Storage>>);

impl Spool {
    pub fn new(storage: impl Storage) -> Self {
        Self(Arc::new(Mutex::new(storage)))
    }

    /// Accounts with a page missing would be wrong, so a failure ends the run.
    fn access<T>(&self, action: impl FnOnce(&mut dyn Storage) -> io::Result<T>) -> T {
        action(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner))
            .unwrap_or_else(|error| panic!("cannot keep the run's accounts on disk: {error}"))
    }

    fn write<T: Serialize>(&self, entries: &[T]) -> Page<T> {
        self.access(|storage| {
            let bytes = postcard::to_stdvec(entries).map_err(io::Error::other)?;
            let offset = storage.seek(SeekFrom::End(0))?;
            storage.write_all(&bytes)?;
            Ok(Page::Away(Place { offset, length: bytes.len(), checksum: checksum(&bytes) }))
        })
    }

    fn read<T: DeserializeOwned>(&self, place: Place) -> Vec<T> {
        self.access(|storage| {
            let mut bytes = vec![0; place.length];
            storage.seek(SeekFrom::Start(place.offset))?;
            storage.read_exact(&mut bytes)?;
            if checksum(&bytes) != place.checksum {
                return Err(io::Error::other(
                    "something else, such as a forked process, wrote to the scratch file",
                ));
            }
            postcard::from_bytes(&bytes).map_err(io::Error::other)
        })
    }
}

#[derive(Debug, Clone)]
enum Page<T> {
    Resident(Vec<T>),
    Away(Place),
}

#[derive(Debug, Clone, Copy)]
struct Place {
    offset: u64,
    length: usize,
    checksum: u64,
}

pub fn checksum(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes)
}

#[derive(Debug, Clone)]
pub(crate) struct Ledger<T> {
    pages: Vec<Page<T>>,
    length: usize,
    /// In the order in which they came into memory.
    resident: VecDeque<usize>,
    /// Without one, every page stays.
    pub spool: Option<Spool>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), length: 0, resident: VecDeque::new(), spool: None }
    }
}

impl<T: Clone + Serialize + DeserializeOwned> Ledger<T> {
    pub fn new(spool: Option<Spool>) -> Self {
        Self { spool, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// Returns the entry's index.
    pub fn push(&mut self, entry: T) -> usize {
        let index = self.length;
        if index.is_multiple_of(PAGE_ENTRIES) {
            self.pages.push(Page::Resident(Vec::new()));
            self.admit(index / PAGE_ENTRIES, Vec::with_capacity(PAGE_ENTRIES));
        }
        self.page_mut(index / PAGE_ENTRIES).push(entry);
        self.length += 1;
        index
    }

    pub fn get(&self, index: usize) -> T {
        self.page(index / PAGE_ENTRIES)[index % PAGE_ENTRIES].clone()
    }

    pub fn get_mut(&mut self, index: usize) -> &mut T {
        &mut self.page_mut(index / PAGE_ENTRIES)[index % PAGE_ENTRIES]
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        (0..self.pages.len()).flat_map(|number| self.page(number).into_owned())
    }

    fn page(&self, number: usize) -> Cow<'_, [T]> {
        match self.pages[number] {
            Page::Resident(ref entries) => Cow::Borrowed(entries),
            Page::Away(place) => {
                Cow::Owned(self.spool.as_ref().expect("only a spool takes pages").read(place))
            }
        }
    }

    fn page_mut(&mut self, number: usize) -> &mut Vec<T> {
        if let Page::Away(_) = self.pages[number] {
            self.admit(number, self.page(number).into_owned());
        }
        let Page::Resident(entries) = &mut self.pages[number] else { unreachable!("it has just come back") };
        entries
    }

    fn admit(&mut self, number: usize, entries: Vec<T>) {
        while let Some(spool) = &self.spool
            && self.resident.len() >= RESIDENT_PAGES
            && let Some(oldest) = self.resident.pop_front()
        {
            self.pages[oldest] = spool.write(&self.page(oldest));
        }
        self.pages[number] = Page::Resident(entries);
        self.resident.push_back(number);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use pqsim_base::random;
    use rand::RngExt;

    use super::*;

    #[test]
    #[should_panic = "wrote to the scratch file"]
    fn a_page_that_changed_on_disk_ends_the_run() {
        let spool = Spool::new(Cursor::new(Vec::new()));
        let mut ledger = Ledger::new(Some(spool.clone()));
        (0..10_000_u64).for_each(|entry| _ = ledger.push(entry));
        spool.access(|storage| storage.seek(SeekFrom::Start(5)).and_then(|_| storage.write_all(&[9])));
        ledger.get(0);
    }

    #[test]
    fn a_spooled_ledger_acts_as_a_list_and_keeps_few_pages() {
        let mut ledger = Ledger::new(Some(Spool::new(Cursor::new(Vec::new()))));
        let (mut list, mut copies) = (Vec::new(), Vec::new());
        let mut rng = random::stream(1, 0, "test");
        for step in 0..30_000_u64 {
            assert_eq!(ledger.push(step), list.len());
            list.push(step);
            let [changed, read] = [(); 2].map(|()| rng.random_range(0..list.len()));
            *ledger.get_mut(changed) += step;
            list[changed] += step;
            assert_eq!(ledger.get(read), list[read]);
            if step % 9_999 == 0 {
                copies.push((ledger.clone(), list.clone()));
            }
        }
        let resident = ledger.pages.iter().filter(|page| matches!(page, Page::Resident(_)));
        assert_eq!(resident.count(), RESIDENT_PAGES);
        assert!(ledger.iter().eq(list));
        assert!(copies.into_iter().all(|(ledger, list)| ledger.iter().eq(list)));
    }
}
