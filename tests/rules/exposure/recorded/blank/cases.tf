locals {
  bucket_policies   = local.anything
  identity_policies = local.anything
  ranges            = local.anything
}
