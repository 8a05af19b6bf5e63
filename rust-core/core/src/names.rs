//! Matching the names that users type: any letter case, and `_` or a space for `-`.

/// The form in which two spellings of one name are equal.
pub fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

/// A name that matches none of the valid ones.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} `{given}`{hint}")]
pub struct UnknownName {
    what: String,
    given: String,
    hint: String,
}

impl UnknownName {
    /// Names the nearest valid name, and lists them all when they are few.
    pub fn new(what: &str, given: &str, valid: &[&str]) -> Self {
        const LONGEST_SHOWN: usize = 80;
        const MOST_LISTED: usize = 16;
        let given: String = given.chars().take(LONGEST_SHOWN).collect();
        let folded = fold(&given);
        let nearest = valid.iter().min_by_key(|name| strsim::damerau_levenshtein(&folded, &fold(name)));
        let mut hint = nearest.map_or(String::new(), |name| format!("; the nearest is `{name}`"));
        if (2..=MOST_LISTED).contains(&valid.len()) {
            hint += &format!(" (valid: {})", valid.join(", "));
        }
        Self { what: what.to_owned(), given, hint }
    }
}

/// The item that `given` names. `what` says what kind of name it is, for the error.
pub fn find<'a, T>(
    what: &str,
    given: &str,
    items: &'a [T],
    name_of: impl Fn(&'a T) -> &'a str,
) -> Result<&'a T, UnknownName> {
    let folded = fold(given);
    items
        .iter()
        .find(|item| fold(name_of(item)) == folded)
        .ok_or_else(|| UnknownName::new(what, given, &items.iter().map(name_of).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 2] = ["ML-KEM-512", "ML-KEM-768"];

    #[test]
    fn case_underscores_and_spaces_do_not_matter() {
        assert_eq!(find("KEM", " ml_kem 768", &NAMES, |n| n), Ok(&"ML-KEM-768"));
    }

    #[test]
    fn a_misspelling_names_the_nearest() {
        let error = find("KEM", "ML-KEM-786", &NAMES, |n| n).unwrap_err();
        assert!(error.to_string().contains("the nearest is `ML-KEM-768`"));
    }
}
