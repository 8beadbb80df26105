terraform {
  required_providers {
    random = {
      source                = "hashicorp/random"
      configuration_aliases = [random.second]
    }
  }
}

variable "length" {
  type    = number
  default = 2
}

resource "random_id" "first" {
  byte_length = var.length
}

module "inner" {
  source    = "../single"
  providers = { random = random.second }
}

output "both" { value = [random_id.first.hex, module.inner.name] }
