resource "random_pet" "overridden" {
  separator = "_"
  lifecycle {
    create_before_destroy = true
  }
}

locals {
  prefix = "overridden"
}
