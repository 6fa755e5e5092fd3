use crate::workspace::Workspace;

const SNORT3: &str = r#"
/* Two rules. */ alert http (
    msg:"a ; # b";  # a remark
    http_uri; content:"/SECRET",nocase;
    sid:3; )
#begin
alert http ( sid:4; )
#end
alert tcp any any -> any 9 ( enable:no; content:"GET"; service:http; sid:5; )
"#;
const SNORT2: &str = r#"alert tcp $CLIENTS any -> any $WEB (content:"/secret"; http_uri; sid:2;)"#;
const EITHER: &str =
    r#"alert tcp any any -> any any (content:"Host"; http_uri; content:"/secret"; sid:6;)"#;

#[test]
fn files_of_each_dialect_load_together_with_a_snort_conf() {
    let conf = "ipvar CLIENTS [10.0.0.1,\\\n 10.0.0.2] # ours\r\nportvar WEB [80,8080]\nvar RULE_PATH ../rules\n\
        preprocessor frag3_global: max_frags 65536\ninclude $RULE_PATH/two.rules\ninclude $(RULE_PATH)/three.rules\n";
    let workspace = Workspace::new()
        .with("etc/snort.conf", conf)
        .with("rules/two.rules", SNORT2)
        .with("rules/three.rules", SNORT3);
    let run = workspace.run("-r web.pcap -c etc/snort.conf -s web.rules").says("3 rules loaded\n");
    assert_eq!(run.says("preprocessor").sids(), [1, 2, 3]);
}

#[test]
fn a_snort_conf_that_is_wrong_says_where() {
    for (conf, message) in [
        ("\nportvar WEB [80,eighty]", "snort.conf:2:1"),
        ("include $RULE_PATH/a.rules", "`$RULE_PATH` is not defined"),
        ("include snort.conf", "too many files include each other"),
    ] {
        Workspace::new().with("snort.conf", conf).run("-T -c snort.conf").exits(1).says(message);
    }
    Workspace::new()
        .with("snort.lua", "HOME_NET = 'any'")
        .run("-T -c snort.lua")
        .exits(1)
        .says("no Lua");
}

#[test]
fn an_ambiguous_file_asks_for_the_dialect() {
    let workspace = Workspace::new().with("either.rules", EITHER);
    assert_eq!(
        workspace.run("-r web.pcap -S either.rules").says("pass `--dialect`").sids(),
        [0; 0]
    );
    let chosen = workspace.run("-r web.pcap -S either.rules --dialect snort3");
    assert!(!chosen.stderr.contains("--dialect"));
    assert_eq!(chosen.sids(), [6]);
}

#[test]
fn a_broken_snort3_rule_spoils_no_other() {
    let rules = "alert http ( content:\"open; sid:1;\nalert http ( http_uri; content:\"/secret\"; sid:2; )\n\
        alert http ( http_urri; sid:3; )\n";
    let workspace = Workspace::new().with("broken.rules", rules);
    let run = workspace
        .run("-r web.pcap -S broken.rules")
        .says("broken.rules:3:14")
        .says("did you mean `http_uri`");
    assert_eq!(run.says("1 rule loaded, 2 refused").sids(), [2]);
}
