//! Sets of counters that workers keep apart and add up.

/// Declares a struct of `u64` counters that can be added with `+=`.
#[macro_export]
macro_rules! counters {
    ($(#[$about:meta])* $visibility:vis struct $set:ident { $($(#[$doc:meta])* $name:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        $visibility struct $set {
            $($(#[$doc])* $visibility $name: u64,)*
        }

        impl std::ops::AddAssign for $set {
            fn add_assign(&mut self, other: Self) {
                $(self.$name += other.$name;)*
            }
        }
    };
}
