locals {
  version = 1
  prefix  = "base"
}

resource "random_pet" "overridden" {
  prefix    = "${local.prefix}${local.version}"
  length    = local.version
  separator = "-"
  lifecycle {
    ignore_changes = [length]
  }
}
