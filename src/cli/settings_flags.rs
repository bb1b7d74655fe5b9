//! A flag for each row of the tables of settings.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches};

use crate::rollout::spec::{Flag, PolicyPatch, SettingsPatch, Shape};

pub const SETTINGS_HEADING: &str =
    "Settings, which later releases keep; `off` clears a selector, a label, the waves or a switch";
pub const POLICY_HEADING: &str =
    "Running unattended; later releases keep these too, and `off` clears one";

pub struct SettingsFlags(pub SettingsPatch);

impl Args for SettingsFlags {
    fn augment_args(command: Command) -> Command {
        let settings = SettingsPatch::FLAGS
            .iter()
            .map(|flag| argument(flag, SETTINGS_HEADING));
        let policy = PolicyPatch::FLAGS
            .iter()
            .map(|flag| argument(flag, POLICY_HEADING));
        command.args(settings).args(policy)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingsFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut flags = Self(SettingsPatch::default());
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        read(SettingsPatch::FLAGS, matches, &mut self.0)?;
        read(PolicyPatch::FLAGS, matches, &mut self.0.policy)
    }
}

fn argument<P: Default>(flag: &'static Flag<P>, heading: &'static str) -> Arg {
    // A bad value is refused as it is parsed, so that clap's message names the flag.
    let check = |text: &str| (flag.read)(&mut P::default(), text).map(|()| text.to_owned());
    let argument = Arg::new(flag.name)
        .long(flag.name)
        .value_name(flag.value_name)
        .help(flag.help)
        .help_heading(heading)
        .value_parser(check);
    match flag.shape {
        Shape::Once => argument,
        Shape::Repeated => argument.action(ArgAction::Append),
        Shape::Commas => argument.action(ArgAction::Append).value_delimiter(','),
        Shape::Bare(value) => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value(value),
    }
}

fn read<P>(table: &[Flag<P>], matches: &ArgMatches, patch: &mut P) -> Result<(), Error> {
    for flag in table {
        for text in matches.get_many::<String>(flag.name).unwrap_or_default() {
            (flag.read)(patch, text)
                .map_err(|cause| Error::raw(ErrorKind::ValueValidation, cause))?;
        }
    }
    Ok(())
}
