locals {
  pages = { index = "Hello", about = "Us" }
}

data "archive_file" "site" {
  type        = "zip"
  output_path = "site.zip"
  source {
    filename = "robots.txt"
    content  = "Disallow: /"
  }
  dynamic "source" {
    for_each = local.pages
    iterator = page
    content {
      filename = "${page.key}.html"
      content  = page.value
    }
  }
}

resource "tls_private_key" "site" {
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "site" {
  private_key_pem       = tls_private_key.site.private_key_pem
  dns_names             = [for name in keys(local.pages) : "${name}.example.com"]
  allowed_uses          = ["server_auth"]
  validity_period_hours = 2400
  early_renewal_hours   = 2
  dynamic "subject" {
    for_each = ["Example"]
    content {
      organization = subject.value
    }
  }
}

resource "random_pet" "host" {
  for_each = local.pages
  keepers  = { site = data.archive_file.site.output_md5 }
}

output "hosts" { value = [for host in random_pet.host : host.id] }
