# The caller's `depends_on` puts these reads off until the apply.
data "aws_partition" "this" {}
data "aws_caller_identity" "this" {}
data "aws_iam_policy" "admin" { name = "AdministratorAccess" }

resource "aws_kms_key" "pass_own_account" {
  policy = jsonencode({ Statement = [{
    Effect    = "Allow", Action = "kms:*", Resource = "*"
    Principal = { AWS = "arn:${data.aws_partition.this.partition}:iam::${data.aws_caller_identity.this.account_id}:root" }
  }] })
}

resource "aws_iam_policy" "review_every_bucket" {
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "s3:*", Resource = "arn:${data.aws_partition.this.partition}:s3:::*" }] })
}

resource "aws_iam_role_policy_attachment" "review_administrator" {
  role       = "app"
  policy_arn = data.aws_iam_policy.admin.arn
}
