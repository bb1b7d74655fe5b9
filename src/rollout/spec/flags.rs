//! How one row of a table of settings becomes a field, a default, a flag and a part of a patch.
//!
//! The tables themselves are in `settings.rs` and `policy.rs`.

use std::fmt::{self, Display};
use std::str::FromStr;

/// The word that clears a setting.
pub const OFF: &str = "off";

/// One setting, as the command line sees it. `P` is the patch that it goes into.
pub struct Flag<P> {
    /// It has no dashes in front.
    pub name: &'static str,
    /// What the help shows in place of its value.
    pub value_name: &'static str,
    pub help: &'static str,
    pub shape: Shape,
    /// Reads one value into a patch, or says why it is bad.
    pub read: fn(&mut P, &str) -> Result<(), String>,
}

/// What one setting is set to, as its flag takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingValue {
    pub flag: &'static str,
    /// There are none for a setting that is off.
    pub words: Vec<String>,
}

impl Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.words.is_empty() {
            return f.write_str(OFF);
        }
        f.write_str(&self.words.join(", "))
    }
}

/// How a flag takes its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Once,
    /// It is given once for each value.
    Repeated,
    /// It is repeated, or has commas between its values.
    Commas,
    /// Its value follows an equals sign. With none, it has this one.
    Bare(&'static str),
}

/// A value, or the word `off`, which clears what the last release had.
#[derive(Clone, Debug, PartialEq)]
pub struct Off<T>(pub Option<T>);

impl<T: FromStr<Err: Display>> FromStr for Off<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == OFF {
            return Ok(Self(None));
        }
        let value = parse(text)?;
        Ok(Self(Some(value)))
    }
}

/// The reader of any setting whose type can be parsed.
pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// The reader of a setting that is on or off.
pub fn switch(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "on" | "true" | "t" | "yes" | "y" | "1" => Ok(true),
        "off" | "false" | "f" | "no" | "n" | "0" => Ok(false),
        _ => Err(format!("`{text}` is neither on nor off")),
    }
}

/// How a patch changes a setting of this type.
pub trait Setting {
    /// What one use of its flag gives.
    type Given;
    /// What a patch holds for it. The default changes nothing.
    type Change: Default;

    fn note(change: &mut Self::Change, given: Self::Given);
    fn changed_by(self, change: Self::Change) -> Self;
    /// The values that its flag would be given to set it to this.
    fn words(&self) -> Vec<String>;
}

/// A type of setting that always has exactly one value.
pub trait Single {}

impl Single for bool {}

impl<T: Single + Display> Setting for T {
    type Given = T;
    type Change = Option<T>;

    fn note(change: &mut Option<T>, given: T) {
        *change = Some(given);
    }

    fn changed_by(self, change: Option<T>) -> T {
        change.unwrap_or(self)
    }

    fn words(&self) -> Vec<String> {
        let word = self.to_string();
        if word.is_empty() {
            Vec::new()
        } else {
            vec![word]
        }
    }
}

impl<T: Display> Setting for Option<T> {
    type Given = Off<T>;
    type Change = Option<Off<T>>;

    fn note(change: &mut Self::Change, given: Off<T>) {
        *change = Some(given);
    }

    fn changed_by(self, change: Self::Change) -> Self {
        match change {
            Some(Off(value)) => value,
            None => self,
        }
    }

    fn words(&self) -> Vec<String> {
        self.iter().map(T::to_string).collect()
    }
}

/// The values that are given replace the whole list.
impl<T: Display> Setting for Vec<T> {
    type Given = Off<T>;
    type Change = Vec<Off<T>>;

    fn note(change: &mut Self::Change, given: Off<T>) {
        change.push(given);
    }

    fn changed_by(self, change: Self::Change) -> Self {
        if change.is_empty() {
            return self;
        }
        change.into_iter().filter_map(|Off(value)| value).collect()
    }

    fn words(&self) -> Vec<String> {
        self.iter().map(T::to_string).collect()
    }
}

/// Makes a struct of settings, and the struct of a patch to them, from rows such as:
///
/// ```text
/// /// The flag's help
/// field: Type = default,
///     flag("name", "VALUE", Shape::Once, parse), requires("feature");
/// ```
///
/// `requires` is for a setting that an earlier release of rollwave would drop. While it differs from its default, the
/// record requires that feature.
macro_rules! settings_table {
    (
        $(#[doc = $about:literal])*
        pub struct $settings:ident, $patch:ident {
            $(
                $(#[doc = $help:literal])+
                $(#[serde($($stored:tt)*)])?
                $field:ident: $kind:ty = $default:expr,
                    flag($flag:literal, $value_name:literal, $shape:expr, $reader:expr)
                    $(, requires($feature:literal))?;
            )*
        }
        $(includes $part:ident: $part_settings:ty, $part_patch:ty;)?
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $settings {
            $($(#[doc = $help])+ $(#[serde($($stored)*)])? pub $field: $kind,)*
            $(pub $part: $part_settings,)?
        }

        impl Default for $settings {
            fn default() -> Self {
                Self {
                    $($field: $default,)*
                    $($part: Default::default(),)?
                }
            }
        }

        impl $settings {
            /// The features that the rows of this table can require.
            pub const FEATURES: &[&str] = &[$($($feature,)?)*];

            /// The features that these values require.
            pub fn features(&self) -> Vec<&'static str> {
                let default = Self::default();
                let rows = [$($(($feature, self.$field != default.$field),)?)*];
                let used = rows.into_iter().filter(|(_, is_used)| *is_used);
                used.map(|(feature, _)| feature).collect()
            }

            /// Every setting, in the order of the table.
            pub fn values(&self) -> Vec<SettingValue> {
                let own = [$(SettingValue { flag: $flag, words: self.$field.words() },)*];
                own.into_iter()$(.chain(self.$part.values()))?.collect()
            }
        }

        /// The settings that an operator named. The rest stay as they were.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $patch {
            $(pub $field: <$kind as Setting>::Change,)*
            $(pub $part: $part_patch,)?
        }

        impl $patch {
            pub const FLAGS: &[Flag<Self>] = &[$(Flag {
                name: $flag,
                value_name: $value_name,
                help: concat!($($help),+).trim_ascii(),
                shape: $shape,
                read: |patch, text| {
                    <$kind as Setting>::note(&mut patch.$field, $reader(text)?);
                    Ok(())
                },
            },)*];

            pub fn over(self, base: $settings) -> $settings {
                $settings {
                    $($field: base.$field.changed_by(self.$field),)*
                    $($part: self.$part.over(base.$part),)?
                }
            }
        }
    };
}

pub(super) use settings_table;
