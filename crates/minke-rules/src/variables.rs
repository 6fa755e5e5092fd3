//! The address and port variables that headers name.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostic::{Inert, Parsed};
use crate::lists::Resolver;
use crate::model::{AddressSet, PortSet};

const HOME_NET: &str = "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]";

/// The variables that are `$HOME_NET` unless they are set.
const HOME_GROUPS: &[&str] = &[
    "DC_SERVERS",
    "DNP3_CLIENT",
    "DNP3_SERVER",
    "DNS_SERVERS",
    "ENIP_CLIENT",
    "ENIP_SERVER",
    "FTP_SERVERS",
    "HTTP_SERVERS",
    "MODBUS_CLIENT",
    "MODBUS_SERVER",
    "SIP_SERVERS",
    "SMTP_SERVERS",
    "SQL_SERVERS",
    "SSH_SERVERS",
    "TELNET_SERVERS",
];

const PORT_GROUPS: &[(&str, &str)] = &[
    ("DNP3_PORTS", "20000"),
    ("FILE_DATA_PORTS", "[$HTTP_PORTS,110,143]"),
    ("FTP_PORTS", "21"),
    ("GENEVE_PORTS", "6081"),
    ("GTP_PORTS", "[2123,2152,3386]"),
    ("HTTP_PORTS", "80"),
    ("MODBUS_PORTS", "502"),
    ("ORACLE_PORTS", "1521"),
    ("SHELLCODE_PORTS", "!80"),
    ("SIP_PORTS", "[5060,5061,5600]"),
    ("SSH_PORTS", "22"),
    ("TEREDO_PORTS", "3544"),
    ("VXLAN_PORTS", "4789"),
];

/// Named lists of addresses and ports. They may refer to each other, and be set in any order.
///
/// The default has Suricata's stock values, and Snort's for the names that only Snort defines.
#[derive(Clone, Debug)]
pub struct Variables {
    addresses: BTreeMap<String, String>,
    ports: BTreeMap<String, String>,
    depth_limit: usize,
}

/// A variable that is not defined, or whose definition is wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", Inert(name), Inert(reason))]
pub struct VariableError {
    /// The variable that was asked for.
    pub name: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Default for Variables {
    fn default() -> Self {
        let mut variables =
            Self { addresses: BTreeMap::new(), ports: BTreeMap::new(), depth_limit: 64 };
        variables.set_address("HOME_NET", HOME_NET);
        variables.set_address("EXTERNAL_NET", "!$HOME_NET");
        variables.set_address("AIM_SERVERS", "$EXTERNAL_NET");
        HOME_GROUPS.iter().for_each(|name| variables.set_address(name, "$HOME_NET"));
        PORT_GROUPS.iter().for_each(|(name, text)| variables.set_port(name, text));
        variables
    }
}

impl Variables {
    /// Defines an address variable. The text is checked when the variable is used.
    pub fn set_address(&mut self, name: &str, text: &str) {
        self.addresses.insert(bare(name).to_owned(), text.to_owned());
    }

    /// Defines a port variable. The text is checked when the variable is used.
    pub fn set_port(&mut self, name: &str, text: &str) {
        self.ports.insert(bare(name).to_owned(), text.to_owned());
    }

    /// Sets how deep lists and variables may nest.
    pub fn set_depth_limit(&mut self, depth: usize) {
        self.depth_limit = depth;
    }

    /// The name and the text of each address variable, and of each port variable.
    pub fn definitions(&self) -> [&BTreeMap<String, String>; 2] {
        [&self.addresses, &self.ports]
    }

    /// The addresses that a variable stands for.
    pub fn addresses(&self, name: &str) -> Result<Arc<AddressSet>, VariableError> {
        resolve(name, |text| Ok(self.address_list(text)?.0))
    }

    /// The ports that a variable stands for.
    pub fn ports(&self, name: &str) -> Result<Arc<PortSet>, VariableError> {
        resolve(name, |text| Ok(self.port_list(text)?.0))
    }

    /// Checks every definition, so that a mistake is reported once and not by each rule.
    pub fn check(&self) -> Result<(), VariableError> {
        let addresses =
            self.addresses.iter().map(|(name, text)| (text, self.addresses(name).err()));
        let ports = self.ports.iter().map(|(name, text)| (text, self.ports(name).err()));
        // A definition that names no other variable is where the mistake is, not just an echo.
        let errors = addresses.chain(ports).filter_map(|(text, error)| Some((text, error?)));
        errors.min_by_key(|(text, _)| text.contains('$')).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The set, and the name of a variable in it that was read as `any` because it was empty.
    pub(crate) fn address_list(&self, text: &str) -> Parsed<(AddressSet, Option<&str>)> {
        let mut resolver = Resolver::new(&self.addresses, self.depth_limit);
        let set = resolver.resolve(text)?;
        Ok((AddressSet { has_negation: resolver.saw_negation, ..set }, resolver.widened))
    }

    /// As [`Self::address_list`].
    pub(crate) fn port_list(&self, text: &str) -> Parsed<(PortSet, Option<&str>)> {
        let mut resolver = Resolver::new(&self.ports, self.depth_limit);
        Ok((resolver.resolve(text)?, resolver.widened))
    }
}

fn bare(name: &str) -> &str {
    name.strip_prefix('$').unwrap_or(name)
}

fn resolve<S>(name: &str, list: impl Fn(&str) -> Parsed<S>) -> Result<Arc<S>, VariableError> {
    list(&format!("${}", bare(name)))
        .map(Arc::new)
        .map_err(|fault| VariableError { name: bare(name).to_owned(), reason: fault.message })
}
