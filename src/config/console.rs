//! How the console looks. `auto` leaves a choice to the terminal and the locale.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Console {
    pub theme: Shade,
    #[serde(alias = "colours")]
    pub colors: Colors,
    pub glyphs: Glyphs,
    pub mouse: bool,
}

impl Default for Console {
    fn default() -> Self {
        Self {
            theme: Shade::Auto,
            colors: Colors::Auto,
            glyphs: Glyphs::Auto,
            mouse: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shade {
    Auto,
    Dark,
    Light,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Colors {
    Auto,
    True,
    Indexed,
    Basic,
    None,
}

/// `256` is as natural to write as `"256"`.
impl TryFrom<toml::Value> for Colors {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let name = match value {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        match name.as_str() {
            "auto" => Ok(Self::Auto),
            "truecolor" | "24bit" => Ok(Self::True),
            "256" => Ok(Self::Indexed),
            "16" => Ok(Self::Basic),
            "none" => Ok(Self::None),
            other => Err(format!(
                "unknown variant `{other}`, expected `auto`, `truecolor`, `256`, `16` or `none`"
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Glyphs {
    Auto,
    Unicode,
    Ascii,
}

/// The colour of the header in a context. Of two that fit equally, the later here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Warning {
    None,
    Green,
    Blue,
    Magenta,
    Yellow,
    Red,
}
