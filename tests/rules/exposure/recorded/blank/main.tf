# The plan leaves every value here unknown as a whole, so a test may put any sources in the place of `cases.tf`.
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "testing"
  secret_key                  = "testing"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}

resource "aws_s3_bucket" "files" { bucket_prefix = "files" }
resource "aws_iam_user" "app" { name = "app" }
resource "aws_eip" "office" {}
resource "terraform_data" "lookup" { input = timestamp() }

locals {
  anything = jsondecode(terraform_data.lookup.output)
  count    = 60
}

resource "aws_s3_bucket_policy" "it" {
  count  = local.count
  bucket = "bucket-${count.index}"
  policy = local.bucket_policies[count.index]
}

resource "aws_iam_policy" "it" {
  count  = local.count
  policy = local.identity_policies[count.index]
}

resource "aws_security_group" "it" {
  count = local.count
  dynamic "ingress" {
    for_each = local.ranges[count.index]
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}
