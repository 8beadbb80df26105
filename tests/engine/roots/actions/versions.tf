terraform {
  required_providers {
    fake = { source = "registry.terraform.io/plangate/fake" }
  }
}
