resource "random_pet" "new" {}

resource "random_pet" "counted" {
  count = 2
}

resource "terraform_data" "retyped" {
  triggers_replace = { version = "1" }
}

resource "terraform_data" "same_in_another_type" {
  triggers_replace = tolist(["a"])
}

module "after" {
  source   = "./part"
  for_each = toset(["a", "b"])
}

moved {
  from = random_pet.old
  to   = random_pet.new
}

moved {
  from = null_resource.retyped
  to   = terraform_data.retyped
}

moved {
  from = module.before
  to   = module.after["a"]
}

moved {
  from = random_pet.goes_inside
  to   = module.after["b"].random_pet.name
}

removed {
  from = random_pet.forgotten
  lifecycle {
    destroy = false
  }
}

removed {
  from = random_pet.unsaid
}

removed {
  from = null_resource.destroyed
  lifecycle {
    destroy = true
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.id} > destroyed.txt"
  }
}
