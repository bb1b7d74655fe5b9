use std::fs;
use std::path::Path;

use crossterm::event::KeyCode;

use super::console::Warning;
use super::defaults::Defaults;
use super::file::Config;
use super::keys::Action;
use crate::input::Source;
use crate::rollout::spec::Settings;

fn parse(text: &str) -> Result<Config, String> {
    Config::parse(&Source::decode("config.toml", text.as_bytes()).unwrap())
        .map_err(|error| error.to_string())
}

#[test]
fn the_example_file_says_what_the_defaults_are() {
    let example = parse(include_str!("../../config.example.toml")).unwrap();
    assert_eq!(example.defaults(), Settings::default());
    assert_eq!(
        Config {
            defaults: Defaults::default(),
            ..example
        },
        Config::default()
    );
}

#[test]
fn each_good_file_gives_its_values() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/good/configs");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    let load = |file: &str| Config::load(Some(&folder.join(file))).unwrap();
    assert_eq!(load("empty.toml"), Config::default());

    let config = load("lists-and-numbers.toml");
    assert_eq!(config.defaults().stages.to_string(), "1,10%,all");
    assert_eq!(config.defaults().max_failed.to_string(), "3");
    assert!(config.is_read_only("prod-eu"));
    assert!(!config.is_read_only("qa"));
}

#[test]
fn a_file_that_was_named_must_exist() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        Config::load(Some(&folder.path().join("config.toml")))
            .unwrap_err()
            .cause,
        "no such file"
    );
}

#[test]
fn stages_may_be_text_or_a_list() {
    for stages in [r#""2,10%""#, r#"[2, "10%", "all"]"#] {
        let config = parse(&format!("[defaults]\nstages = {stages}")).unwrap();
        assert_eq!(config.defaults().stages.to_string(), "2,10%,all");
    }
}

#[test]
fn an_error_gives_the_line_and_the_cause_and_suggests_the_key() {
    for (text, error) in [
        (
            "[defaults]\n\nmax_in_flight = 5",
            "config.toml:3: unknown key `max_in_flight`; did you mean max-in-flight?",
        ),
        (
            "[contexts.prod]\nreadonly = true",
            "config.toml:2: unknown key `readonly`; did you mean read-only?",
        ),
        (
            "[defaults]\ndeadline = 10",
            "config.toml:2: deadline: `10` is not a duration such as 90s, 10m or 1h30m",
        ),
    ] {
        assert_eq!(parse(text).unwrap_err(), error);
    }
    assert!(
        parse("[contexts.prod-*]")
            .unwrap_err()
            .contains("quote the context")
    );
}

#[test]
fn the_closest_context_decides_and_a_tie_is_read_only() {
    let config = parse(
        r#"[contexts]
        "*".read-only = true
        "dev-*".read-only = false
        "*-pci".read-only = true
        "arn:*:cluster/*lab".read-only = false
        qa.read-only = false"#,
    )
    .unwrap();
    for (context, read_only) in [
        ("prod", true),
        ("dev-eu", false),
        ("dev-pci", true),
        ("qa", false),
        ("arn:aws:cluster/my-lab", false),
    ] {
        assert_eq!(config.is_read_only(context), read_only, "{context}");
    }
    assert!(!Config::default().is_read_only("prod"));
}

#[test]
fn a_bad_console_setting_or_key_is_explained() {
    for (text, error) in [
        (
            "[console]\ntheme = 'ligth'",
            "config.toml:2: unknown value `ligth`; did you mean light?",
        ),
        (
            "[console]\ncolors = 'truecolour'",
            "config.toml:2: unknown value `truecolour`; did you mean truecolor?",
        ),
        (
            "[keys]\n\nrollback = 'r'",
            "config.toml:3: unknown key `rollback`; did you mean roll-back?",
        ),
        (
            "[keys]\nhold = 'strg-h'",
            "config.toml:2: hold: `strg-h` is not a key such as p, P, space, f5 or ctrl-p",
        ),
        (
            "[keys]\nhold = 'ctrl-c'",
            "config.toml:2: hold: ctrl-c always quits, and ctrl-z always suspends",
        ),
        (
            "[keys]\nhelp = 'f1'\nhold = 'p'",
            "config.toml:3: `p` is the key of both hold and promote; give one another key",
        ),
    ] {
        assert_eq!(parse(text).unwrap_err(), error);
    }
    assert!(parse("[keys]\nhold = 'p'\npromote = []").is_ok());
}

#[test]
fn the_closest_context_that_names_a_colour_decides_it() {
    let config = parse(
        "[contexts]\n'prod-*'.color = 'red'\nprod-lab.color = 'none'\nprod-eu.read-only = true",
    )
    .unwrap();
    let warnings = ["prod-eu", "prod-lab", "qa"].map(|context| config.warning(context));
    assert_eq!(warnings, [Warning::Red, Warning::None, Warning::None]);
}

#[test]
fn a_login_is_only_for_the_very_address_that_it_is_under() {
    let config =
        parse("[prometheus.'https://m.test/prom/']\ntoken = 'SECRET'\ntenant = 'SECRET-TENANT'")
            .unwrap();
    let login = |address: &str| config.prometheus.login(&address.parse().unwrap()).unwrap();
    assert_eq!(
        login("https://m.test/prom").token.unwrap().reveal(),
        "SECRET"
    );
    for other in [
        "http://m.test/prom",
        "https://m.test",
        "https://m.test/prom/../x",
        "https://m.test.other.test/prom",
    ] {
        assert_eq!(login(other), crate::port::Login::default(), "{other}");
    }
    assert!(!format!("{config:?}").contains("SECRET"));
}

#[test]
fn a_mistake_in_a_login_is_named_and_its_token_is_not() {
    let under = |address: &str, lines: &str| format!("[prometheus.'{address}']\n{lines}");
    let url = "https://m.test";
    for (text, cause) in [
        (
            under(url, "token = 7357"),
            ":2: token: it must be in quotes",
        ),
        (under(url, "token = ''"), "it is empty"),
        (under(url, "token = \"7357\\n7357\""), "line break"),
        (under(url, "token: 7357=="), ":2: "),
        (under(url, "token = '7357'\ntoken-file = 'a'"), "keep one"),
        (under(url, "user = 'ann'"), "whose password"),
        (under(url, "tenant-header = 'X-Tenant'"), "but no tenant"),
        (
            under(url, "tenant = 'a'\ntenant-header = 'Impersonate-User'"),
            "cannot name a tenant",
        ),
        (
            under("service/monitoring/mimir:80", "token = '7357'"),
            "use a URL",
        ),
        (under("https://ann:7357@m.test", ""), "takes no password"),
        ("[prometheus]\ntoken = '7357'".to_owned(), "name the server"),
        (
            "[prometheus.https://m.test]".to_owned(),
            "quote the address",
        ),
    ] {
        let error = parse(&text).unwrap_err();
        assert!(
            error.contains(cause) && !error.contains("7357"),
            "{text}: {error}"
        );
    }
}

#[test]
fn a_key_that_a_config_already_uses_stays_its_own_when_a_newer_action_has_it_by_default() {
    let config = parse(
        "keys.copy = 'y'\nkeys.history = ['H', 'F']\ncommands.ssh = {key = '!', run = ['ssh-it']}",
    )
    .unwrap();
    let action = |key| config.keys.action(KeyCode::Char(key).into());
    assert_eq!(
        ['y', 'F', '!', 'W'].map(action),
        [
            Some(Action::Copy),
            Some(Action::History),
            None,
            Some(Action::Handover)
        ]
    );
    assert!(!config.keys.is_bound(Action::Yaml));
    assert!(parse("keys.copy = 'y'\nkeys.yaml = 'y'").is_err());
}

#[test]
fn a_mistake_in_a_command_is_explained() {
    for (lines, error) in [
        (
            "key = 'f2'\nrun = 'ssh $ROLLWAVE_STORE'",
            ":3: run: write a program and its arguments as a list",
        ),
        ("key = 'f2'\nrun = []", ":3: run: write a program"),
        ("key = 'f2'", "missing field `run`"),
        (
            "key = 'f2'\nrun = ['a']\nreadonly = true",
            ":4: unknown key `readonly`; did you mean read-only?",
        ),
        (
            "key = 'p'\nrun = ['a']",
            ":2: `p` is the key of both the command ssh and promote",
        ),
        (
            "key = 'f2'\nrun = ['a']\n[commands.top]\nkey = 'f2'\nrun = ['b']",
            "both the command ssh and the command top",
        ),
    ] {
        let found = parse(&format!("[commands.ssh]\n{lines}")).unwrap_err();
        assert!(found.contains(error), "{found}");
    }
}

#[test]
fn the_folder_of_kubeconfigs_is_relative_to_the_file_and_an_empty_name_is_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    for (name, found) in [("stores", Some(folder.path().join("stores"))), ("", None)] {
        fs::write(&path, format!("clusters-from = '{name}'")).unwrap();
        assert_eq!(Config::load(Some(&path)).unwrap().clusters_from, found);
    }
}
