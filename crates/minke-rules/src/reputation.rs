//! IP reputation: categories, and the score that each gives to hosts and networks.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::values::{arguments, no_more, number};

#[derive(Debug, Default)]
pub(crate) struct Reputation {
    categories: HashMap<Box<str>, u8>,
    scores: HashMap<u8, Arc<Scores>>,
}

/// One category's networks, by how many host bits they have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scores(BTreeMap<u32, HashMap<u128, u8>>);

impl Scores {
    /// The score of the smallest listed network that holds `address`.
    pub fn of(&self, address: IpAddr) -> Option<u8> {
        let bits = bits_of(address);
        self.0.iter().find_map(|(&host_bits, networks)| {
            networks.get(&bits.unbounded_shr(host_bits)).copied()
        })
    }
}

impl Reputation {
    /// Reads `ID,NAME,DESCRIPTION`.
    pub fn add_category(&mut self, line: &str) -> Parsed {
        let mut columns = arguments(line);
        let id = number(columns.next().unwrap_or_default(), 0..=u8::MAX)?;
        let name = columns.next().filter(|name| !name.is_empty());
        self.categories.insert(name.ok_or_else(|| Fault::expected("a name", ""))?.into(), id);
        Ok(())
    }

    /// Reads `ADDRESS[/PREFIX],CATEGORY,SCORE`.
    pub fn add_score(&mut self, line: &str) -> Parsed {
        let mut columns = arguments(line);
        let mut next = || columns.next().unwrap_or_default();
        let network = next();
        if network.eq_ignore_ascii_case("ip") {
            return Ok(());
        }
        let (address, prefix) =
            network.split_once('/').map_or((network, None), |(a, p)| (a, Some(p)));
        let address: IpAddr =
            address.parse().map_err(|_| Fault::expected("an address", address))?;
        let width = if address.is_ipv4() { 32 } else { 128 };
        let host_bits = width - prefix.map_or(Ok(width), |prefix| number(prefix, 0..=width))?;
        let (category, score) = (number(next(), 0..=u8::MAX)?, number(next(), 0..=127)?);
        no_more(columns)?;
        let networks = Arc::make_mut(self.scores.entry(category).or_default()).0.entry(host_bits);
        networks.or_default().insert(bits_of(address).unbounded_shr(host_bits), score);
        Ok(())
    }

    pub fn category(&self, name: &str) -> Parsed<Arc<Scores>> {
        let id = self.categories.get(name).ok_or_else(|| {
            Fault::new(format!("the reputation category {} is not defined", Quoted(name)))
                .help("name a file of categories with `reputation-categories-file`")
                .suggest(name, self.categories.keys().map(|name| &**name))
        })?;
        Ok(self.scores.get(id).cloned().unwrap_or_default())
    }
}

fn bits_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}
