terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

resource "random_pet" "name" {
  keepers = { folder = path.module }
}

output "name" { value = random_pet.name.id }
