terraform {
  required_version = ">= 1.8, < 2"
  required_providers {
    chance = { source = "hashicorp/random", version = "~> 3.0" }
    time   = { source = "hashicorp/time" }
  }
}

provider "chance" {
  alias = "left"
}

provider "chance" {
  alias = "right"
}

provider "null" {
  alias = "other"
}

provider "tls" {
  proxy {
    from_env = false
  }
}
