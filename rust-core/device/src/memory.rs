//! Whether a scheme fits a board's RAM.

use pqsim_crypto::{Operation, Scheme};

use super::board::{Board, Cited};
use super::builtin;
use super::task::Task;

/// The working memory that a board measured or emulated for an operation.
pub(super) fn measured(board: &Board, task: Task) -> Option<&Cited<u64>> {
    board.memory_bytes.get(&task).or_else(|| {
        let [keygen, derive] = task.parts()?.map(|part| board.memory_bytes.get(&part));
        Some(std::cmp::max_by_key(keygen?, derive?, |memory| memory.value))
    })
}

/// Schemes that do some of the same work have the same data, even where a key takes one of them longer.
fn same_work(task: Task) -> impl Iterator<Item = Task> {
    let twin = Task::of(task.scheme()).find_map(Task::equivalent);
    std::iter::once(task).chain(twin.and_then(|twin| Task::new(twin.scheme(), task.operation())))
}

/// The least that any built-in board needed, and that board.
pub(super) fn least(task: Task) -> Option<(u64, &'static str)> {
    let all = builtin::boards().flat_map(|(builtin, board)| {
        same_work(task).filter_map(|task| Some((measured(board, task)?.value, builtin.name)))
    });
    all.min()
}

/// The keys, ciphertext or signature that an operation reads and writes.
fn data_bytes(task: Task) -> u64 {
    let scheme = task.scheme();
    let message = scheme.ciphertext_bytes.or(scheme.signature_bytes).unwrap_or_default();
    let bytes = match task.operation() {
        Operation::Keygen => scheme.public_key_bytes + scheme.secret_key_bytes,
        Operation::Encaps | Operation::Verify => scheme.public_key_bytes + message,
        Operation::Decaps | Operation::Sign => scheme.secret_key_bytes + message,
    };
    bytes as u64
}

/// The RAM that one operation needs by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Need {
    /// Its keys, and its ciphertext or signature.
    pub data_bytes: u64,
    /// Its stack and heap, if any board's are known.
    pub working_bytes: Option<u64>,
    /// The device has no figure, so they are the least of any built-in board, which is this one.
    pub borrowed_from: Option<&'static str>,
}

impl Need {
    pub(super) fn new(task: Task, own: impl Fn(Task) -> Option<u64>) -> Self {
        let own = same_work(task).find_map(own);
        let (borrowed, borrowed_from) = least(task).filter(|_| own.is_none()).unzip();
        Self { data_bytes: data_bytes(task), working_bytes: own.or(borrowed), borrowed_from }
    }

    pub fn bytes(&self) -> u64 {
        self.data_bytes + self.working_bytes.unwrap_or(0)
    }
}

/// A warning if one of the scheme's `operations` alone needs more than `ram_bytes`.
pub(super) fn warning(
    device: &str,
    ram_bytes: u64,
    (scheme, operations): (&Scheme, &[Operation]),
    own: impl Fn(Task) -> Option<u64>,
) -> Option<String> {
    let need = |task: Task| Need::new(task, &own);
    let too_large: Vec<Task> = Task::of(scheme)
        .filter(|&task| operations.contains(&task.operation()) && need(task).bytes() > ram_bytes)
        .collect();
    let worst = *too_large.iter().max_by_key(|&&task| need(task).bytes())?;

    let kib = |bytes: u64| bytes.div_ceil(1024);
    let operations: Vec<String> = too_large.iter().map(|task| task.operation().to_string()).collect();
    let more = need(worst).working_bytes.map_or(String::new(), |bytes| {
        let board = need(worst).borrowed_from.unwrap_or(device);
        format!(" and {} KiB to work in, as on {board}", kib(bytes))
    });
    Some(format!(
        "{} {} cannot fit the {} KiB of on-chip RAM of {device}: {} needs {} KiB for keys and data{more}. \
         The times leave out any cost of using external RAM or flash.",
        scheme.name,
        operations.join(" and "),
        kib(ram_bytes),
        worst.operation(),
        kib(data_bytes(worst)),
    ))
}
