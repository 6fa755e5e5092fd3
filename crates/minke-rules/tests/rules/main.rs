//! Rules are given as text, as a user writes them, and the typed result is checked.

mod files;
mod headers;
mod options;
mod robustness;
mod searches;

use minke_rules::model::Rule;
use minke_rules::{
    Diagnostic, Dialect, FieldId, FieldKeyword, FieldSyntax, FieldWord, Loader, ProtocolId,
    ProtocolWord, RuleSet, Variables, Vocabulary,
};

const fn buffer(modifiers: &'static [&'static str], pcre_flag: Option<char>) -> FieldSyntax {
    FieldSyntax::Buffer { modifiers, pcre_flag }
}

/// A field's id is its index here.
const FIELDS: &[(&[&str], FieldSyntax)] = &[
    (&["http.uri"], buffer(&["http_uri"], Some('U'))),
    (&["http.uri.raw"], buffer(&["http_raw_uri"], Some('I'))),
    (&["http.header"], buffer(&["http_header"], Some('H'))),
    (&["file.data", "file_data"], buffer(&[], None)),
    (&["dns.query", "dns_query"], buffer(&[], None)),
    (&["tls.cert_subject"], buffer(&[], None)),
    (&["tls.subject"], FieldSyntax::Contains { buffer: "tls.cert_subject", caseless: false }),
    (&["tls.version"], FieldSyntax::Number { names: &[("1.2", 0x0303)] }),
    (&["ja3.hash"], buffer(&[], None)),
];

fn loader_with(variables: Variables) -> Loader {
    let fields = FIELDS.iter().zip(0..).map(|(&(names, syntax), id)| FieldWord {
        id: FieldId(id),
        keyword: FieldKeyword { names, syntax, help: "" },
    });
    let protocols = vec![
        ProtocolWord { id: ProtocolId(0), names: &["http", "http1"], events: &[] },
        ProtocolWord { id: ProtocolId(1), names: &["dns"], events: &["malformed", "z_flag_set"] },
    ];
    Loader::new(
        Vocabulary { protocols, fields: fields.collect(), ..Vocabulary::default() },
        variables,
    )
}

fn loader() -> Loader {
    loader_with(Variables::default())
}

fn load(text: &str) -> RuleSet {
    let mut loader = loader();
    loader.set_dialect(Some(Dialect::Suricata));
    loader.load_text("test.rules", text);
    loader.finish()
}

fn with_options(options: &str) -> String {
    format!("alert tcp any any -> any any ({options} sid:1;)")
}

#[track_caller]
fn whole_rule(text: &str) -> Rule {
    let mut set = load(text);
    assert_eq!(set.rules.len(), 1, "{text}: {:?}", set.diagnostics);
    set.rules.remove(0)
}

#[track_caller]
fn rule(options: &str) -> Rule {
    whole_rule(&with_options(options))
}

#[track_caller]
fn refusal(text: &str) -> Diagnostic {
    let mut set = load(text);
    assert_eq!((set.rules.len(), set.refused), (0, 1), "{text}");
    set.diagnostics.remove(0)
}

/// Each case is the options of a rule, and a part of the reason for refusing it.
#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (options, reason) in cases {
        let message = refusal(&with_options(options)).message;
        assert!(message.contains(reason), "{options}: {message}");
    }
}

fn underlined(diagnostic: &Diagnostic) -> &str {
    &diagnostic.source_line[diagnostic.underline.clone()]
}
