//! The energy counters that Linux exposes: RAPL's packages, and hwmon's first counter of each chip.

use std::path::{Path, PathBuf};

pub(super) struct Meter(Vec<PathBuf>);

impl Meter {
    /// The readable counters below `root`, which is `/sys/class`.
    pub(super) fn find(root: &Path) -> Self {
        let patterns = ["powercap/intel-rapl:?/energy_uj", "hwmon/*/energy1_input"];
        let paths = patterns
            .into_iter()
            .flat_map(|pattern| glob::glob(&root.join(pattern).to_string_lossy()))
            .flatten()
            .flatten();
        Self(paths.filter(|path| microjoules(path).is_some()).collect())
    }

    pub(super) fn exists(&self) -> bool {
        !self.0.is_empty()
    }

    /// Gives the joules that `work` took, unless there is no counter or one has wrapped.
    pub(super) fn during<T>(&self, work: impl FnOnce() -> T) -> (T, Option<f64>) {
        let before = Vec::from_iter(self.0.iter().map(|path| microjoules(path)));
        let result = work();
        let spent: Option<u64> = self
            .0
            .iter()
            .zip(before)
            .map(|(path, before)| microjoules(path)?.checked_sub(before?))
            .sum();
        (result, spent.filter(|_| self.exists()).map(|spent| spent as f64 / 1e6))
    }
}

fn microjoules(path: &Path) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_and_chips_are_added_and_parts_of_packages_are_not() {
        let root = tempfile::tempdir().unwrap();
        let set = |joules: u64| {
            for name in [
                "powercap/intel-rapl:0/energy_uj",
                "powercap/intel-rapl:0:1/energy_uj",
                "hwmon/hwmon3/energy1_input",
            ] {
                std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
                std::fs::write(root.path().join(name), format!("{joules}000000\n")).unwrap();
            }
        };
        assert_eq!(Meter::find(root.path()).during(|| set(1)).1, None);
        assert_eq!(
            [4, 2].map(|joules| Meter::find(root.path()).during(|| set(joules)).1),
            [Some(6.0), None]
        );
    }
}
