resource "random_pet" "old" {}
resource "random_pet" "counted" {}
resource "random_pet" "goes_inside" {}
resource "random_pet" "forgotten" {}
resource "random_pet" "unsaid" {}
resource "null_resource" "destroyed" {}

resource "null_resource" "retyped" {
  triggers = { version = "1" }
}

resource "terraform_data" "same_in_another_type" {
  triggers_replace = ["a"]
}

module "before" {
  source = "./part"
}
