//! The provider files that are compiled into the binary.

macro_rules! providers {
    ($($prefix:literal)*) => {
        [$(($prefix, include_str!(concat!("../../../policies/providers/", $prefix, ".toml"))),)*]
    };
}

/// Each file's text, under the prefix of its provider's type names.
pub const FILES: &[(&str, &str)] = &providers!(
    "aiven" "auth0" "aws" "azapi" "azuread" "azurerm" "cloudflare" "common" "confluent"
    "databricks" "digitalocean" "docker" "ec" "elasticstack" "github" "gitlab" "google" "hcloud"
    "helm" "kafka" "keycloak" "kubernetes" "linode" "local" "mongodbatlas" "mysql" "null"
    "oci" "okta" "openstack" "postgresql" "rabbitmq" "random" "snowflake" "terraform" "tfe"
    "time" "tls" "vault" "vsphere"
);
