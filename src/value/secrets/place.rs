//! What the names on the way to a value say about it.

use std::sync::LazyLock;

use super::names::{ends_in_secret_word, holds_secrets, is_descriptive, is_secret_name};
use super::shapes::is_reference;
use super::words::{Case, Words};
use crate::value::AttrPath;

/// Three letters of each name that begins an [`Area`], by which most names are ruled out quickly.
static AREA_TRIGRAMS: LazyLock<Words> =
    LazyLock::new(|| Words::new("env dat scr clo par tag lab ett ndi exe gce".split(' '), Case::Ignored));

#[derive(Clone, Copy, Default)]
pub struct KeyContext {
    name: Name,
    /// The last name is that of a collection of secrets, such as `passwords`.
    opens_secrets: bool,
    /// An earlier name was.
    inside_secrets: bool,
    area: Area,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Name {
    #[default]
    Plain,
    /// Such as `secret_string`: a text there is a secret, and a number is a setting.
    AboutSecret,
    Secret,
    /// Such as `username`, inside a collection of secrets.
    Descriptive,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Area {
    #[default]
    Ordinary,
    /// Tags, in which `env` is a stage.
    Tags,
    /// The conditions of a policy, whose keys are the cloud's own words.
    Condition,
    /// A `part` of a cloud-init configuration.
    Part,
    /// `env` or `environment` itself, where a bare word names a stage, such as "prod".
    Stage,
    Environment,
    /// The name of a variable, or another part of an environment that holds no variable's value.
    EnvironmentSetting,
    /// Where a variable's value is fetched from.
    VariableSource,
    Variable,
    Script,
}

impl KeyContext {
    pub fn of(path: &AttrPath) -> Self {
        path.keys().fold(Self::default(), Self::enter)
    }

    pub fn enter(self, key: &str) -> Self {
        let area = self.area.enter(key);
        // `value` is the generic member of a block such as `secret { name, value }`.
        if key == "value" {
            return Self { area, ..self };
        }
        let inside_secrets = self.inside_secrets || self.opens_secrets;
        let is_secret = self.area != Area::Condition && is_secret_name(key);
        let name = match is_secret {
            true if ends_in_secret_word(key) => Name::Secret,
            true => Name::AboutSecret,
            false if inside_secrets && is_descriptive(key) => Name::Descriptive,
            false => Name::Plain,
        };
        Self { name, opens_secrets: is_secret && holds_secrets(key), inside_secrets, area }
    }

    /// Whether this text is a secret by its own name, which makes its copies secrets too.
    pub fn names_secret(self, text: &str) -> bool {
        matches!(self.name, Name::Secret | Name::AboutSecret) && !is_reference(text)
    }

    /// Whether this text is a member of a collection of secrets.
    pub fn is_among_secrets(self, text: &str) -> bool {
        self.inside_secrets && self.name != Name::Descriptive && !is_reference(text)
    }

    pub fn hides_text(self, text: &str) -> bool {
        self.names_secret(text) || self.is_among_secrets(text) || self.hides_everything()
    }

    pub fn hides_number(self) -> bool {
        self.names_number() || self.inside_secrets && self.name == Name::Plain || self.hides_everything()
    }

    pub fn names_number(self) -> bool {
        self.name == Name::Secret
    }

    /// Environments and start-up scripts are where people put secrets, under any name.
    fn hides_everything(self) -> bool {
        matches!(self.area, Area::Environment | Area::Variable | Area::Script)
    }

    pub fn is_script(self) -> bool {
        self.area == Area::Script
    }

    /// Whether a text here may be `NAME=VALUE`, as in Docker's `env`.
    pub fn lists_variables(self) -> bool {
        self.area == Area::Stage
    }
}

impl Area {
    fn enter(self, key: &str) -> Self {
        if matches!(self, Self::Tags | Self::Script | Self::Variable | Self::VariableSource) {
            return self;
        }
        if self == Self::Ordinary && !AREA_TRIGRAMS.occur_in(key) {
            return self;
        }
        let word: String = key.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect();
        match (self, word.as_str()) {
            (Self::Stage | Self::Environment, word) => Self::inside_environment(word),
            (Self::EnvironmentSetting, _) => Self::Variable,
            (Self::Condition, _) => self,
            (Self::Part, "content") => Self::Script,
            (_, "part") => Self::Part,
            (_, "tags" | "tagsall" | "labels") => Self::Tags,
            (_, "env" | "environment") => Self::Stage,
            _ if key == "Condition" => Self::Condition,
            (_, word) if is_environment(word) => Self::Environment,
            (_, word) if is_script(word) => Self::Script,
            _ => Self::Ordinary,
        }
    }

    fn inside_environment(word: &str) -> Self {
        match word {
            "name" | "image" | "type" | "computetype" => Self::EnvironmentSetting,
            "valuefrom" | "valuesource" => Self::VariableSource,
            _ if is_environment(word) => Self::Environment,
            _ => Self::Variable,
        }
    }
}

fn is_environment(word: &str) -> bool {
    let endings = ["environmentvariables", "environmentvariable", "envvariables", "envvars", "envvar", "extraenv"];
    matches!(word, "appsettings" | "binarydata" | "envs") || endings.iter().any(|ending| word.ends_with(ending))
}

fn is_script(word: &str) -> bool {
    let word = word.strip_suffix("base64").unwrap_or(word);
    // Google has a key for each Windows shell, such as `windows-startup-script-ps1`.
    let word = ["ps1", "cmd", "bat"].iter().find_map(|shell| word.strip_suffix(shell)).unwrap_or(word);
    let endings = ["userdata", "startupscript", "shutdownscript", "specializescript", "bootstrapscript"];
    matches!(word, "customdata" | "cloudinit" | "cloudconfig" | "commandtoexecute" | "gcecontainerdeclaration")
        || endings.iter().any(|ending| word.ends_with(ending))
}
