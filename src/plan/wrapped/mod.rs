//! Sees inside the types that can stand for any object of an API, so that the rules judge them as what they wrap.
//!
//! A wrapped object is given the name and the attributes of the ordinary type for the same thing. The attributes that
//! it was written with stay as they are, beside those.

mod table;
mod translate;

use crate::value::{Kind, Value};
use table::{Table, Translation};
use translate::Attributes;

/// Kubernetes kinds without an ordinary type are named with this prefix, as in `manifest_certificate`.
const OTHER_KINDS: &str = "manifest_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapper {
    /// `azapi_resource` and `azapi_data_plane_resource`.
    Azure,
    /// `azapi_update_resource`, which sets some properties of an object that it does not own.
    AzurePatch,
    KubernetesManifest,
    KubectlManifest,
    /// `awscc_*`.
    CloudControl,
}

/// What a wrapper holds.
pub struct Wrapped {
    pub wrapper: Wrapper,
    pub type_name: String,
    /// The translation for its type, if there is one, then the one for its whole API.
    translations: Vec<&'static Translation>,
}

impl Wrapper {
    pub fn of(type_name: &str) -> Option<Self> {
        match type_name {
            "azapi_resource" | "azapi_data_plane_resource" => Some(Self::Azure),
            "azapi_update_resource" => Some(Self::AzurePatch),
            "kubernetes_manifest" => Some(Self::KubernetesManifest),
            "kubectl_manifest" => Some(Self::KubectlManifest),
            _ => type_name.starts_with("awscc_").then_some(Self::CloudControl),
        }
    }

    /// `None` if `object` does not show what it holds.
    pub fn look_inside(self, own_type: &str, object: &Value<'_>) -> Option<Wrapped> {
        let table = Table::built_in();
        let (api, listed, unlisted_name) = match self {
            Self::Azure | Self::AzurePatch => {
                let versioned = object.get("type").as_str()?;
                let name = versioned.split('@').next()?;
                (&table.azure, table.azure.find(name), own_type.to_owned())
            }
            Self::KubernetesManifest | Self::KubectlManifest => {
                let (kind, api_version) = self.kubernetes_kind(object)?;
                // A custom resource may share its kind with a built-in one, as Knative's `Service` does.
                let listed = table.kubernetes.find(&kind).filter(|_| is_built_in_group(&api_version));
                (&table.kubernetes, listed, format!("{OTHER_KINDS}{}", translate::snake_case(&kind)))
            }
            Self::CloudControl => {
                (&table.cloud_control, Some(table.cloud_control.find(own_type)?), own_type.to_owned())
            }
        };
        Some(Wrapped {
            wrapper: self,
            type_name: listed.map_or(unlisted_name, |translation| translation.is.clone()),
            translations: listed.into_iter().chain([&api.every_type]).collect(),
        })
    }

    /// The kind, and the API version or an empty string.
    fn kubernetes_kind(self, object: &Value<'_>) -> Option<(String, String)> {
        let read = |holder: &Value<'_>, version_key: &str| {
            let kind = holder.get("kind").as_str().filter(|kind| is_kind(kind))?;
            Some((kind.to_owned(), holder.get(version_key).as_str().unwrap_or_default().to_owned()))
        };
        read(object, "api_version").or_else(|| read(&self.contents(object), "apiVersion"))
    }

    /// The object as its API spells it.
    fn contents(self, object: &Value<'_>) -> Value<'static> {
        match self {
            Self::Azure | Self::AzurePatch => {
                let body = object.get("body");
                body.embedded_json().unwrap_or_else(|| body.clone()).into_owned()
            }
            Self::KubernetesManifest if object.get("manifest").is_null() => object.get("object").clone().into_owned(),
            Self::KubernetesManifest => object.get("manifest").clone().into_owned(),
            Self::KubectlManifest if object.is_null() => Value::default(),
            Self::KubectlManifest => {
                // The provider hides only the secret fields in this copy, while all of `yaml_body` is sensitive.
                let parsed = object.get("yaml_body_parsed").embedded_yaml();
                parsed.or_else(|| object.get("yaml_body").embedded_yaml()).unwrap_or(Kind::Unknown.into())
            }
            Self::CloudControl => object.clone().into_owned(),
        }
    }
}

/// A kind ends up in messages and in policy lines, so it must look like one.
fn is_kind(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase()) && text.chars().all(|c| c.is_ascii_alphanumeric())
}

fn is_built_in_group(api_version: &str) -> bool {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    !group.contains('.') || group.ends_with(".k8s.io")
}

impl Wrapped {
    /// Before and after, each with the ordinary type's attributes added.
    pub fn sides<'a>(&self, [before, after]: [Value<'a>; 2]) -> [Value<'a>; 2] {
        let old = self.attributes(&before).unwrap_or_default();
        let new = match self.attributes(&after) {
            Some(new) if self.wrapper == Wrapper::AzurePatch => old.clone().overlaid_with(new),
            Some(new) => new,
            None => old.all_unknown(),
        };
        [old.added_to(before), new.added_to(after)]
    }

    /// `None` if the contents are unknown as a whole.
    fn attributes(&self, object: &Value<'_>) -> Option<Attributes> {
        let contents = self.wrapper.contents(object);
        let is_unknown = contents.is_unknown() || contents.get("properties").is_unknown();
        (!is_unknown).then(|| Attributes::translate(&contents, object, &self.translations))
    }

    /// The wrapper's own top-level attribute, in which the configuration sets this attribute of the ordinary type.
    pub fn written_as<'n>(&self, attribute: &'n str) -> &'n str {
        match self.wrapper {
            Wrapper::Azure | Wrapper::AzurePatch => "body",
            Wrapper::KubernetesManifest => "manifest",
            Wrapper::KubectlManifest => "yaml_body",
            Wrapper::CloudControl => {
                let mut renamed = self.translations.iter().flat_map(|translation| &translation.names);
                renamed.find(|(_, ordinary)| *ordinary == attribute).map_or(attribute, |(own, _)| own.as_str())
            }
        }
    }
}
