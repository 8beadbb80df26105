locals {
  version = 1
}

resource "random_id" "blue" {
  byte_length = 4
  keepers     = { base = random_pet.base.id }
  lifecycle {
    create_before_destroy = true
  }
}

# It takes on create_before_destroy from what depends on it.
resource "random_pet" "base" {
  length = local.version
}

resource "null_resource" "partly_ignored" {
  triggers = { "a.b" = local.version, kept = local.version > 2 }
  lifecycle {
    ignore_changes = [triggers["a.b"]]
  }
}

resource "time_offset" "wholly_ignored" {
  base_rfc3339 = "2030-01-02T03:04:05Z"
  offset_days  = local.version
  lifecycle {
    ignore_changes  = all
    prevent_destroy = false
  }
}

resource "terraform_data" "release" {
  count = 2
  input = count.index * local.version
}

resource "null_resource" "follower" {
  count = 2
  lifecycle {
    replace_triggered_by = [terraform_data.release[count.index].output]
    precondition {
      condition     = local.version > 0
      error_message = "The version must be above zero."
    }
    postcondition {
      condition     = self.id != ""
      error_message = "It has no id."
    }
  }
}

output "blue" {
  value = random_id.blue.hex
  precondition {
    condition     = length(random_id.blue.hex) == 8
    error_message = "The id has another length."
  }
}
