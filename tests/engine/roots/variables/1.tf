resource "terraform_data" "service" {
  for_each = var.services
  input    = merge(each.value, { region = var.region })
}

resource "terraform_data" "secret" {
  input = { open = "yes", closed = var.token }
}

output "services" { value = var.services }
output "big" { value = var.big + 1 }
output "anything" { value = var.anything }
output "partly_known" { value = { id = terraform_data.secret.id, names = toset(keys(var.services)) } }
output "place" { value = [terraform.workspace, tofu.workspace, path.root, basename(path.cwd) != ""] }
output "becomes_sensitive" { value = "plain" }
output "becomes_null" { value = "set" }
