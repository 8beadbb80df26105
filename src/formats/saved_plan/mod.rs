//! The file that `terraform plan -out` and `tofu plan -out` write.

pub mod archive;
