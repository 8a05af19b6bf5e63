//! One operation of one scheme, and which other operations do similar work.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use pqsim_crypto::{Kind, Operation, Scheme, schemes};

/// What a scheme spends its time on. A board's speed at one says little about its speed at another: the ESP32-C3
/// needs 56 times a Cortex-M4's cycles for SPHINCS+ with SHAKE, and 3 times with SHA-2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Workload {
    Keccak,
    /// Double precision, which microcontrollers emulate.
    FloatingPoint,
    /// Elliptic curves and RSA.
    Classical,
    /// SHA-2, AES, and arithmetic on codes and polynomials.
    Integer,
}

/// Schemes that share their code, told by the start and a part of their names. Any other scheme keeps the
/// catalogue's family, and counts as integer work.
const FAMILIES: [(&[&str], &str, Workload); 11] = [
    (&["ML-KEM", "Kyber"], "", Workload::Keccak),
    (&["ML-DSA", "Dilithium"], "", Workload::Keccak),
    (&["SLH-DSA", "SPHINCS+"], "SHAKE", Workload::Keccak),
    (&["SLH-DSA", "SPHINCS+"], "SHA2", Workload::Integer),
    (&["FrodoKEM"], "SHAKE", Workload::Keccak),
    (&["FrodoKEM"], "AES", Workload::Integer),
    (&["Falcon"], "", Workload::FloatingPoint),
    (&["ECDH", "ECDSA"], "", Workload::Classical),
    (&["X25519"], "", Workload::Classical),
    (&["Ed25519"], "", Workload::Classical),
    (&["RSA"], "", Workload::Classical),
];

/// An index into the list of every operation of every scheme.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Task(usize);

struct Facts {
    scheme: &'static Scheme,
    operation: Operation,
    family: usize,
    workload: Workload,
    equivalent: Option<Task>,
    hash_calls: Option<f64>,
}

static FIRST_TASK: LazyLock<HashMap<&'static str, usize>> = LazyLock::new(|| {
    let mut next = 0;
    let mut place = |scheme: &Scheme| {
        next += scheme.kind.operations().len();
        next - scheme.kind.operations().len()
    };
    schemes().iter().map(|scheme| (scheme.name, place(scheme))).collect()
});

static FACTS: LazyLock<Vec<Facts>> = LazyLock::new(|| {
    let mut facts = Vec::new();
    for scheme in schemes() {
        let listed = FAMILIES.iter().position(|(prefixes, part, _)| {
            prefixes.iter().any(|prefix| scheme.name.starts_with(prefix)) && scheme.name.contains(part)
        });
        let first_of_family = schemes().iter().take_while(|other| other.family != scheme.family).count();
        let family = listed.unwrap_or(FAMILIES.len() + first_of_family);
        let workload = listed.map_or(Workload::Integer, |index| FAMILIES[index].2);
        for &operation in scheme.kind.operations() {
            facts.push(Facts {
                scheme,
                operation,
                family,
                workload,
                equivalent: None,
                hash_calls: scheme.hash_calls(operation),
            });
        }
    }
    for index in 0..facts.len() {
        let Facts { scheme, operation, .. } = facts[index];
        if let Some(other) =
            equivalent_name(scheme.name, operation).and_then(|name| Task::named(&name, operation))
        {
            facts[index].equivalent = Some(other);
            facts[other.0].equivalent = Some(Task(index));
        }
    }
    facts
});

/// The scheme in which `operation` does the same work. Each pair is listed from one side.
fn equivalent_name(name: &str, operation: Operation) -> Option<String> {
    let after = |prefix| name.strip_prefix(prefix);
    match name {
        "Dilithium2" => Some("ML-DSA-44".into()),
        "Dilithium3" => Some("ML-DSA-65".into()),
        "Dilithium5" => Some("ML-DSA-87".into()),
        _ => (after("Kyber").map(|size| format!("ML-KEM-{size}")))
            .or_else(|| after("SLH-DSA-").map(|set| format!("SPHINCS+-{set}-simple")))
            .or_else(|| after("Falcon-padded-").map(|size| format!("Falcon-{size}")))
            .or_else(|| {
                after("ECDSA-")
                    .filter(|_| operation == Operation::Keygen)
                    .map(|curve| format!("ECDH-{curve}"))
            })
            // The `f` sets differ only in how they generate keys.
            .or_else(|| {
                after("Classic-McEliece-")
                    .filter(|_| operation != Operation::Keygen)
                    .map(|_| format!("{name}f"))
            }),
    }
}

impl Task {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FACTS.len()).map(Self)
    }

    /// `None` if the scheme has no such operation.
    pub fn new(scheme: &Scheme, operation: Operation) -> Option<Self> {
        let offset = scheme.kind.operations().iter().position(|&known| known == operation)?;
        Some(Self(FIRST_TASK.get(scheme.name)? + offset))
    }

    pub fn of(scheme: &Scheme) -> impl Iterator<Item = Self> {
        scheme.kind.operations().iter().filter_map(|&operation| Self::new(scheme, operation))
    }

    fn named(name: &str, operation: Operation) -> Option<Self> {
        Self::new(schemes().iter().find(|scheme| scheme.name == name)?, operation)
    }

    pub fn index(self) -> usize {
        self.0
    }

    pub fn scheme(self) -> &'static Scheme {
        FACTS[self.0].scheme
    }

    pub fn operation(self) -> Operation {
        FACTS[self.0].operation
    }

    /// Equal for schemes that share their code, such as Kyber and ML-KEM at every size.
    pub fn family(self) -> usize {
        FACTS[self.0].family
    }

    pub fn is_stateful(self) -> bool {
        self.scheme().signatures_per_key().is_some()
    }

    /// The operation whose family and level show how fast a board hashes for this one. LMS and XMSS call only SHA-256, as
    /// SLH-DSA-SHA2 does at the first level. Any other operation stands for itself.
    pub fn hashes_like(self) -> Self {
        let slh_dsa = || Self::named("SLH-DSA-SHA2-128f", self.operation());
        self.is_stateful().then(slh_dsa).flatten().unwrap_or(self)
    }

    pub fn workload(self) -> Workload {
        FACTS[self.0].workload
    }

    pub fn is_classical(self) -> bool {
        self.workload() == Workload::Classical
    }

    /// The operation of another scheme that does the same work.
    pub fn equivalent(self) -> Option<Self> {
        FACTS[self.0].equivalent
    }

    pub fn hash_calls(self) -> Option<f64> {
        FACTS[self.0].hash_calls
    }

    /// Encapsulating with Diffie–Hellman is a key generation and a derivation, and decapsulating is the derivation.
    pub fn parts(self) -> Option<[Self; 2]> {
        if !(self.operation() == Operation::Encaps && self.is_diffie_hellman()) {
            return None;
        }
        Some([Self::new(self.scheme(), Operation::Keygen)?, Self::new(self.scheme(), Operation::Decaps)?])
    }

    pub fn is_diffie_hellman(self) -> bool {
        self.is_classical() && self.scheme().kind == Kind::Kem
    }

    /// Whether the algorithm repeats until a random candidate passes, so that its time varies on every board.
    pub fn retries(self) -> bool {
        let name = self.scheme().name;
        let is = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match self.operation() {
            Operation::Sign => is(["ML-DSA", "Dilithium"]),
            Operation::Keygen => {
                is(["Falcon", "RSA"]) || (name.starts_with("Classic-McEliece") && !name.ends_with('f'))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.scheme().name, self.operation())
    }
}
