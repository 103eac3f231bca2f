//! Contig names, which differ between files in their `chr` prefix.

use std::collections::HashMap;

pub const MAX_CONTIGS: usize = 4_000_000;

fn plain(name: &str) -> &str {
    let bare = match name.split_at_checked(3) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("chr") && !rest.is_empty() => rest,
        _ => name,
    };
    if bare == "M" { "MT" } else { bare }
}

pub fn same_contig(a: &str, b: &str) -> bool {
    plain(a) == plain(b)
}

pub fn is_sex_chromosome(name: &str, x_is_23: bool) -> bool {
    matches!(plain(name), "X" | "Y" | "Z" | "W") || x_is_23 && plain(name) == "23"
}

/// The known name that equals `name`, or else the only one that differs in its `chr` prefix.
pub fn match_contig<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let alike: Vec<_> = known
        .into_iter()
        .filter(|other| same_contig(name, other))
        .collect();
    match alike[..] {
        [only] => Some(only),
        _ => alike.into_iter().find(|&other| other == name),
    }
}

/// A map that is searched as [`match_contig`] searches a list.
#[derive(Clone, Debug)]
pub struct ByContig<T>(HashMap<String, Vec<(String, T)>>);

impl<T> Default for ByContig<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> ByContig<T> {
    pub(crate) fn insert(&mut self, name: String, value: T) {
        let alike = self.0.entry(plain(&name).to_owned()).or_default();
        alike.push((name, value));
    }

    pub(crate) fn has_exactly(&self, name: &str) -> bool {
        let mut alike = self.0.get(plain(name)).into_iter().flatten();
        alike.any(|(other, _)| other == name)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let alike = self.0.get(plain(name))?;
        let found = match_contig(name, alike.iter().map(|(other, _)| other.as_str()))?;
        let (_, value) = alike.iter().find(|(other, _)| other == found)?;
        Some(value)
    }
}

impl<T> FromIterator<(String, T)> for ByContig<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (name, value) in entries {
            map.insert(name, value);
        }
        map
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_is_ignored_only_where_that_is_unambiguous() {
        assert_eq!(match_contig("chr2", ["1", "2"]), Some("2"));
        assert_eq!(match_contig("MT", ["chr1", "chrM"]), Some("chrM"));
        assert_eq!(match_contig("2", ["chr2", "2"]), Some("2"));
        assert_eq!(match_contig("2", ["chr2", "Chr2"]), None);
    }
}
