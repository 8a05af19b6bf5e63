//! Names of the form `A+B`.

use pqsim_base::names::UnknownName;

use super::{Kind, Scheme, schemes};

/// Why a name is not that of a KEM, or of a signature scheme.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error("`{name}` is a {}, not a {}", noun(*.is), noun(*.wanted))]
    WrongKind { name: &'static str, is: Kind, wanted: Kind },
    #[error("a hybrid is written `A+B`, with a name on each side of the `+`")]
    EmptyPart,
    #[error("a hybrid names `{0}` twice")]
    Repeated(&'static str),
    #[error(
        "`{0}` is stateful: each signature spends a one-time key, and only the signer of a firmware update keeps \
         count of them. The hash-based scheme without state is SLH-DSA, such as `SLH-DSA-SHA2-128s`"
    )]
    Stateful(&'static str),
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Kem => "KEM",
        Kind::Signature => "signature scheme",
    }
}

/// The schemes that `name` lists, in its order.
pub(super) fn parse(name: &str, kind: Kind) -> Result<Vec<&'static Scheme>, NameError> {
    let pieces = split(name);
    let mut parts = Vec::new();
    for piece in &pieces {
        if pieces.len() > 1 && piece.trim().is_empty() {
            return Err(NameError::EmptyPart);
        }
        let scheme = find(piece, kind)?;
        if parts.contains(&scheme) {
            return Err(NameError::Repeated(scheme.name));
        }
        parts.push(scheme);
    }
    Ok(parts)
}

pub(super) fn name(parts: &[&Scheme]) -> String {
    parts.iter().map(|part| part.name).collect::<Vec<_>>().join("+")
}

/// Splits at each `+` but the one in `SPHINCS+-…`. A hyphen after the sign is enough, so that a misspelt `SPHINCS`
/// is still reported as one name.
fn split(name: &str) -> Vec<&str> {
    const SPHINCS: &[u8] = b"SPHINCS";
    let mut pieces = Vec::new();
    let mut start = 0;
    for (at, _) in name.match_indices('+') {
        let after = &name[at + 1..];
        let word_start = at.saturating_sub(SPHINCS.len());
        let ends_sphincs = name.as_bytes()[word_start..at].eq_ignore_ascii_case(SPHINCS);
        let within_a_name = ends_sphincs || after.starts_with(['-', '_']);
        if !within_a_name {
            pieces.push(&name[start..at]);
            start = at + 1;
        }
    }
    pieces.push(&name[start..]);
    pieces
}

fn find(name: &str, wanted: Kind) -> Result<&'static Scheme, NameError> {
    match Scheme::find(name) {
        Ok(scheme) if scheme.kind == wanted => Ok(scheme),
        Ok(scheme) => Err(NameError::WrongKind { name: scheme.name, is: scheme.kind, wanted }),
        Err(_) => {
            let valid: Vec<_> = schemes().iter().filter(|s| s.kind == wanted).map(|s| s.name).collect();
            Err(UnknownName::new(noun(wanted), name.trim(), &valid).into())
        }
    }
}

/// Takes the next part's share off the front of a hybrid's bytes, whose total length has been checked.
pub(super) fn take<'a>(rest: &mut &'a [u8], length: usize) -> &'a [u8] {
    let (front, back) = rest.split_at(length);
    *rest = back;
    front
}

/// Adds a part's share. A lone scheme's bytes, which may be a megabyte, are moved and not copied.
pub(super) fn append(whole: &mut Vec<u8>, part: Vec<u8>) {
    if whole.is_empty() { *whole = part } else { whole.extend(part) }
}
