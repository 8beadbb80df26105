# The name of each resource starts with the verdict that the access rules must give it.
provider "google" {
  project      = "acme-app"
  region       = "us-central1"
  access_token = "testing"
}

resource "google_service_account" "app" { account_id = "app-${random_id.suffix.hex}" }
resource "google_compute_address" "office" { name = "office" }
resource "random_id" "suffix" { byte_length = 4 }
resource "terraform_data" "lookup" { input = timestamp() }

locals {
  anything = terraform_data.lookup.output
  members = {
    pass_account  = ["serviceAccount:${google_service_account.app.email}"]
    pass_member   = distinct([google_service_account.app.member, "group:staff@example.com"])
    block_public  = distinct([google_service_account.app.member, "allUsers"])
    review_member = compact([google_service_account.app.member, local.anything])
  }
  ranges = {
    pass_host     = ["${google_compute_address.office.address}/32", "10.0.0.0/8"]
    pass_bare     = [google_compute_address.office.address]
    block_beside  = distinct(["${google_compute_address.office.address}/32", "0.0.0.0/0"])
    review_range  = [local.anything]
    review_if_any = [for address in jsondecode(local.anything) : "${address}/32"]
  }
}

data "google_iam_policy" "each" {
  for_each = local.members
  dynamic "binding" {
    for_each = each.value
    content {
      role    = "roles/storage.objectViewer"
      members = [binding.value]
    }
  }
}

resource "google_storage_bucket_iam_policy" "from_document" {
  for_each    = local.members
  bucket      = "document-${each.key}"
  policy_data = data.google_iam_policy.each[each.key].policy_data
}

resource "google_storage_bucket_iam_policy" "encoded" {
  for_each    = local.members
  bucket      = "encoded-${each.key}"
  policy_data = jsonencode({ bindings = [{ role = "roles/storage.objectViewer", members = each.value }] })
}

resource "google_storage_bucket_iam_binding" "each" {
  for_each = local.members
  bucket   = "binding-${each.key}"
  role     = "roles/storage.objectViewer"
  members  = each.value
}

resource "google_project_iam_policy" "review_owner" {
  project     = "acme-app"
  policy_data = jsonencode({ bindings = [{ role = "roles/owner", members = [google_service_account.app.member] }] })
}

resource "google_compute_firewall" "each" {
  for_each      = local.ranges
  name          = "ssh"
  network       = replace(each.key, "_", "-")
  source_ranges = each.value
  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_sql_database_instance" "each" {
  for_each         = { for name, ranges in local.ranges : name => ranges if name != "review_if_any" }
  database_version = "POSTGRES_16"
  settings {
    tier = "db-f1-micro"
    ip_configuration {
      dynamic "authorized_networks" {
        for_each = each.value
        content { value = authorized_networks.value }
      }
    }
  }
}
