//! Which of the user's lists a name is on: one lookup for each of its suffixes that starts a label.

use std::sync::Arc;

use foldhash::HashMap;

/// Lists of domains. A domain stands for itself and for all below it.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// With each, an index into `sets`.
    domains: HashMap<Box<str>, u32>,
    /// The combinations of labels that occur, which are few.
    sets: Vec<Vec<Arc<str>>>,
}

impl Labels {
    /// Gives `label` to domains, which must be in lower case and have no dot at either end.
    pub fn add<'a>(&mut self, label: &str, domains: impl IntoIterator<Item = &'a str>) {
        let (label, mut successors) = (Arc::<str>::from(label), HashMap::default());
        for domain in domains {
            let old = self.domains.get(domain).copied();
            let new = *successors.entry(old).or_insert_with(|| {
                let mut set = old.map(|old| self.sets[old as usize].clone()).unwrap_or_default();
                set.extend((!set.contains(&label)).then(|| label.clone()));
                self.sets.push(set);
                self.sets.len() as u32 - 1
            });
            self.domains.insert(domain.into(), new);
        }
    }

    /// The number of different domains.
    pub fn domains(&self) -> usize {
        self.domains.len()
    }

    /// The labels of a name, in order and each once.
    pub(super) fn of(&self, name: &str) -> Vec<Arc<str>> {
        let suffixes = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
        let sets = suffixes.filter_map(|suffix| self.domains.get(suffix));
        let mut labels = Vec::from_iter(sets.flat_map(|&set| &self.sets[set as usize]).cloned());
        labels.sort_unstable();
        labels.dedup();
        labels
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Labels;

    #[test]
    fn lookups_agree_with_a_search_of_every_list() {
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let domain = "[ab]{1,2}(\\.[ab]{1,2}){0,2}";
        proptest!(config, |(lists in vec(vec(domain, 0..12), 3), name in domain)| {
            let (mut labels, named) = (Labels::default(), || ["x", "y", "y"].into_iter().zip(&lists));
            named().for_each(|(label, list)| labels.add(label, list.iter().map(String::as_str)));
            let covers = |domain: &String| name == *domain || name.ends_with(&format!(".{domain}"));
            let mut expected = Vec::from_iter(named().filter(|(_, list)| list.iter().any(covers)).map(|(label, _)| label.into()));
            expected.dedup();
            prop_assert_eq!(labels.of(&name), expected);
        });
    }
}
