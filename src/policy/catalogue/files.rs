//! The provider files that are compiled into the binary.

macro_rules! providers {
    ($($prefix:literal)*) => {
        [
            ("aws", concat!(include_str!("../../../policies/providers/aws.toml"), include_str!("../../../policies/exposure/aws.toml"))),
            ("google", concat!(include_str!("../../../policies/providers/google.toml"), include_str!("../../../policies/exposure/google.toml"))),
            ("azurerm", concat!(include_str!("../../../policies/providers/azurerm.toml"), include_str!("../../../policies/exposure/azurerm.toml"))),
            $(($prefix, include_str!(concat!("../../../policies/providers/", $prefix, ".toml"))),)*
        ]
    };
}

/// Each file's text, under the prefix of its provider's type names.
pub const FILES: &[(&str, &str)] = &providers!(
    "aiven" "auth0" "azapi" "azuread" "cloudflare" "confluent" "databricks" "digitalocean" "docker"
    "ec" "elasticstack" "github" "gitlab" "hcloud" "helm" "kafka" "keycloak" "kubernetes"
    "linode" "local" "mongodbatlas" "mysql" "null" "oci" "okta" "openstack" "postgresql"
    "rabbitmq" "random" "snowflake" "terraform" "tfe" "time" "tls" "vault" "vsphere"
    "common"
);
