resource "terraform_data" "secret" {
  input = { open = "no", closed = nonsensitive(var.token) }
}

output "becomes_sensitive" { value = "plain" }
