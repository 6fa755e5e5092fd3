//! The class types and reference schemes that rules name.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Fault, Parsed};
use crate::source::{LoadError, Source};
use crate::values::{first_word, number};

/// The standard classes. Their descriptions and priorities are part of the alert formats.
const CLASSES: &[(&str, &str, u8)] = &[
    ("attempted-admin", "Attempted Administrator Privilege Gain", 1),
    ("attempted-dos", "Attempted Denial of Service", 2),
    ("attempted-recon", "Attempted Information Leak", 2),
    ("attempted-user", "Attempted User Privilege Gain", 1),
    ("bad-unknown", "Potentially Bad Traffic", 2),
    ("client-side-exploit", "Known client side exploit attempt", 1),
    ("coin-mining", "Crypto Currency Mining Activity Detected", 2),
    ("command-and-control", "Malware Command and Control Activity Detected", 1),
    ("credential-theft", "Successful Credential Theft Detected", 1),
    ("default-login-attempt", "Attempt to login by a default username and password", 2),
    ("denial-of-service", "Detection of a Denial of Service Attack", 2),
    ("domain-c2", "Domain Observed Used for C2 Detected", 1),
    ("exploit-kit", "Exploit Kit Activity Detected", 1),
    ("external-ip-check", "Device Retrieving External IP Address Detected", 2),
    ("file-format", "Known malicious file or file based exploit", 1),
    ("icmp-event", "Generic ICMP event", 3),
    ("inappropriate-content", "Inappropriate Content was Detected", 1),
    ("malware-cnc", "Known malware command and control traffic", 1),
    ("misc-activity", "Misc activity", 3),
    ("misc-attack", "Misc Attack", 2),
    ("network-scan", "Detection of a Network Scan", 3),
    ("non-standard-protocol", "Detection of a non-standard protocol or event", 2),
    ("not-suspicious", "Not Suspicious Traffic", 3),
    ("policy-violation", "Potential Corporate Privacy Violation", 1),
    ("protocol-command-decode", "Generic Protocol Command Decode", 3),
    ("pup-activity", "Possibly Unwanted Program Detected", 2),
    ("rpc-portmap-decode", "Decode of an RPC Query", 2),
    ("sdf", "Sensitive Data was Transmitted Across the Network", 2),
    ("shellcode-detect", "Executable code was detected", 1),
    ("social-engineering", "Possible Social Engineering Attempted", 2),
    ("string-detect", "A suspicious string was detected", 3),
    ("successful-admin", "Successful Administrator Privilege Gain", 1),
    ("successful-dos", "Denial of Service", 2),
    ("successful-recon-largescale", "Large Scale Information Leak", 2),
    ("successful-recon-limited", "Information Leak", 2),
    ("successful-user", "Successful User Privilege Gain", 1),
    ("suspicious-filename-detect", "A suspicious filename was detected", 2),
    ("suspicious-login", "An attempted login using a suspicious username was detected", 2),
    ("system-call-detect", "A system call was detected", 2),
    ("targeted-activity", "Targeted Malicious Activity was Detected", 1),
    ("tcp-connection", "A TCP connection was detected", 4),
    ("trojan-activity", "A Network Trojan was detected", 1),
    ("unknown", "Unknown Traffic", 3),
    ("unsuccessful-user", "Unsuccessful User Privilege Gain", 1),
    ("unusual-client-port-connection", "A client was using an unusual port", 2),
    ("web-application-activity", "access to a potentially vulnerable web application", 2),
    ("web-application-attack", "Web Application Attack", 1),
];

const SCHEMES: &[(&str, &str)] = &[
    ("arachnids", "http://www.whitehats.com/info/IDS"),
    ("bid", "http://www.securityfocus.com/bid/"),
    ("bugtraq", "http://www.securityfocus.com/bid/"),
    ("cve", "http://cve.mitre.org/cgi-bin/cvename.cgi?name="),
    ("et", "http://doc.emergingthreats.net/"),
    ("etpro", "http://doc.emergingthreatspro.com/"),
    ("exploitdb", "http://www.exploit-db.com/exploits/"),
    ("mcafee", "http://vil.nai.com/vil/content/v_"),
    ("md5", "http://www.threatexpert.com/report.aspx?md5="),
    ("msft", "http://technet.microsoft.com/security/bulletin/"),
    ("nessus", "http://cgi.nessus.org/plugins/dump.php3?id="),
    ("openpacket", "https://www.openpacket.org/capture/grab/"),
    ("osvdb", "http://osvdb.org/show/osvdb/"),
    ("secunia", "http://www.secunia.com/advisories/"),
    ("securitytracker", "http://securitytracker.com/id?"),
    ("telus", "http://"),
    ("threatexpert", "http://www.threatexpert.com/report.aspx?md5="),
    ("url", "http://"),
    ("xforce", "http://xforce.iss.net/xforce/xfdb/"),
];

/// What a `classtype` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classification {
    /// The text that alerts show as their category.
    pub description: Arc<str>,
    /// The priority of rules that give none.
    pub priority: u8,
}

/// The known class types. The default holds the standard ones.
#[derive(Clone, Debug)]
pub struct Classifications(HashMap<String, Classification>);

impl Default for Classifications {
    fn default() -> Self {
        let entry = |&(name, description, priority): &(&str, &str, u8)| {
            (name.to_owned(), Classification { description: description.into(), priority })
        };
        Self(CLASSES.iter().map(entry).collect())
    }
}

impl Classifications {
    /// The class of this name, whatever its case.
    pub fn get(&self, name: &str) -> Option<&Classification> {
        self.0.get(name).or_else(|| self.0.get(&name.to_ascii_lowercase()))
    }

    /// Adds or replaces the classes in a `classification.config`. Returns its bad lines.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Diagnostic>, LoadError> {
        Ok(Source::read(path)?.read_lines(|line| self.read_line(line)))
    }

    fn read_line(&mut self, line: &str) -> Parsed {
        let fields = setting(line, "classification").and_then(|value| {
            let (name, rest) = value.split_once(',')?;
            Some((name, rest.rsplit_once(',')?))
        });
        let Some((name, (description, priority))) = fields else {
            return Err(Fault::expected("`config classification: NAME,TEXT,PRIORITY`", line));
        };
        let priority = number(first_word(priority.trim()).0, 1..=u8::MAX)?;
        let class = Classification { description: description.trim().into(), priority };
        self.0.insert(name.trim().to_ascii_lowercase(), class);
        Ok(())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// The known reference schemes. The default holds the standard ones.
#[derive(Clone, Debug)]
pub struct References(HashMap<String, String>);

impl Default for References {
    fn default() -> Self {
        Self(SCHEMES.iter().map(|&(name, prefix)| (name.to_owned(), prefix.to_owned())).collect())
    }
}

impl References {
    /// The URL for `reference:scheme,id`, if the scheme is known.
    pub fn url(&self, scheme: &str, id: &str) -> Option<String> {
        let prefix = self.0.get(scheme).or_else(|| self.0.get(&scheme.to_ascii_lowercase()))?;
        let is_whole = id.starts_with("http://") || id.starts_with("https://");
        Some(if is_whole { id.to_owned() } else { [prefix, id].concat() })
    }

    /// Adds or replaces the schemes in a `reference.config`. Returns its bad lines.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Diagnostic>, LoadError> {
        Ok(Source::read(path)?.read_lines(|line| self.read_line(line)))
    }

    fn read_line(&mut self, line: &str) -> Parsed {
        let fields = setting(line, "reference").map(first_word);
        let Some((name, prefix)) = fields.filter(|(_, prefix)| !prefix.is_empty()) else {
            return Err(Fault::expected("`config reference: NAME URL`", line));
        };
        self.0.insert(name.to_ascii_lowercase(), first_word(prefix).0.to_owned());
        Ok(())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// The value of a line `config NAME: VALUE`.
fn setting<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.strip_prefix("config")?.split_once(':')?;
    (key.trim() == name).then(|| value.trim())
}
