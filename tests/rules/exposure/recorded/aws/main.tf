# The name of each resource starts with the verdict that the access rules must give it.
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "testing"
  secret_key                  = "testing"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}

variable "hidden_action" {
  default   = "s3:GetCANARYObject"
  sensitive = true
}

resource "aws_s3_bucket" "files" { bucket_prefix = "files" }
resource "aws_s3_bucket" "named" { bucket = "acme-named" }
resource "aws_sqs_queue" "jobs" { for_each = toset(["fast", "slow"]) }
resource "aws_eip" "office" { count = 2 }
resource "aws_kms_key" "absent" { count = 0 }
resource "aws_vpc" "main" { assign_generated_ipv6_cidr_block = true }
resource "random_id" "suffix" { byte_length = 4 }
resource "terraform_data" "lookup" { input = timestamp() }

resource "aws_iam_role" "app" {
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}

resource "aws_iam_openid_connect_provider" "github" {
  url            = "https://token.actions.githubusercontent.com"
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = aws_iam_role.app.arn
  vpc_config {
    subnet_ids             = ["subnet-1", "subnet-2"]
    endpoint_public_access = false
  }
}

locals {
  anything = terraform_data.lookup.output
  objects  = "${aws_s3_bucket.files.arn}/*"
  reading  = { Effect = "Allow", Action = "s3:GetObject", Resource = local.objects }
  open     = merge(local.reading, { Principal = "*" })
  issuer   = replace(aws_eks_cluster.main.identity[0].oidc[0].issuer, "https://", "")
  fence    = { Effect = "Deny", Principal = "*", Action = "s3:*", Condition = { StringNotEquals = { "aws:SourceVpc" = aws_vpc.main.id } } }
  heredoc  = <<-JSON
    {"Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "%s/*", "Principal": {"AWS": "%s"}}]}
  JSON

  bucket_policies = {
    block_merged       = jsonencode({ Statement = [local.open] })
    block_concatenated = jsonencode({ Statement = concat([local.open], jsondecode(local.anything)) })
    block_formatted    = format(local.heredoc, aws_s3_bucket.files.arn, "*")
    block_other_fence  = jsonencode({ Statement = [local.open, merge(local.fence, { Resource = "${aws_s3_bucket.named.arn}/*" })] })
    block_decoded      = jsonencode({ Statement = jsondecode(data.aws_iam_policy_document.public.json).Statement })
    block_included     = data.aws_iam_policy_document.including.json
    pass_formatted     = format(local.heredoc, aws_s3_bucket.files.arn, aws_iam_role.app.arn)
    block_placeholder  = replace(data.aws_iam_policy_document.public.json, "_BUCKET_", aws_s3_bucket.files.arn)
    pass_placeholder   = replace(format(local.heredoc, aws_s3_bucket.files.arn, "_ROLE_"), "_ROLE_", aws_iam_role.app.arn)
    pass_counted       = data.aws_iam_policy_document.counted[0].json
    review_placeholder = replace(format(local.heredoc, aws_s3_bucket.files.arn, "_ROLE_"), "_ROLE_", local.anything)
    pass_fenced        = jsonencode({ Statement = [local.open, merge(local.fence, { Resource = local.objects })] })
    pass_pinned        = jsonencode({ Statement = [merge(local.open, { Condition = { ArnLike = { "aws:SourceArn" = aws_sqs_queue.jobs["fast"].arn } } })] })
    pass_one_host      = jsonencode({ Statement = [merge(local.open, { Condition = { IpAddress = { "aws:SourceIp" = formatlist("%s/32", aws_eip.office[*].public_ip) } } })] })
    pass_dynamic_role  = data.aws_iam_policy_document.dynamic["role"].json
    review_dynamic     = data.aws_iam_policy_document.dynamic["anything"].json
    review_principal   = jsonencode({ Statement = [merge(local.reading, { Principal = { AWS = "arn:aws:iam::${local.anything}:root" } })] })
    review_condition   = jsonencode({ Statement = [merge(local.open, { Condition = { ArnLike = { "aws:SourceArn" = local.anything } } })] })
    review_fence       = jsonencode({ Statement = [local.open, merge(local.fence, { Resource = local.anything })] })
    review_chosen      = jsonencode({ Statement = [merge(local.reading, { Principal = local.anything == "" ? "*" : aws_iam_role.app.arn })] })
    review_injected    = format(local.heredoc, local.anything, aws_iam_role.app.arn)
    review_template    = templatefile("public.json.tftpl", { arn = aws_s3_bucket.files.arn })
  }

  identity_statements = {
    pass_every_queue = { Action = "sqs:*", Resource = [for queue in aws_sqs_queue.jobs : queue.arn] }
    pass_compacted   = { Action = "kms:*", Resource = distinct(compact([try(aws_kms_key.absent[0].arn, ""), aws_s3_bucket.files.arn])) }
    pass_flattened   = { Action = "s3:*", Resource = flatten([for arn in sort([aws_s3_bucket.files.arn, aws_s3_bucket.named.arn]) : [arn, "${arn}/*"]]) }
    pass_suffixed    = { Action = "s3:*", Resource = "arn:aws:s3:::logs-${random_id.suffix.hex}/*" }
    pass_one_role    = { Action = "iam:PassRole", Resource = coalesce(aws_iam_role.app.arn, "*") }
    pass_narrow      = { Action = "sqs:SendMessage", Resource = local.anything }
    review_service   = { Action = "s3:*", Resource = local.anything }
    review_action    = { Action = local.anything, Resource = local.objects }
    review_any_role  = { Action = "iam:PassRole", Resource = compact([aws_iam_role.app.arn, "*"]) }
    review_wildcard  = { Action = "*", Resource = [local.objects, "*"] }
  }

  web_identity = { Effect = "Allow", Action = "sts:AssumeRoleWithWebIdentity" }
  github       = merge(local.web_identity, { Principal = { Federated = aws_iam_openid_connect_provider.github.arn } })
  trust_statements = {
    block_any_repository = local.github
    pass_one_repository  = merge(local.github, { Condition = { StringLike = { "token.actions.githubusercontent.com:sub" = "repo:acme/app:*" } } })
    review_subject       = merge(local.github, { Condition = { StringLike = { "token.actions.githubusercontent.com:sub" = local.anything } } })
    pass_service_account = merge(local.web_identity, {
      Principal = { Federated = "arn:aws:iam::111111111111:oidc-provider/${local.issuer}" }
      Condition = { StringEquals = { "${local.issuer}:sub" = "system:serviceaccount:app:web" } }
    })
  }

  ranges = {
    pass_hosts     = [for address in aws_eip.office : "${address.public_ip}/32"]
    pass_any_host  = [format("%s/32", local.anything)]
    pass_looked_up = [for address in jsondecode(local.anything) : "${address}/32"]
    pass_as_a_set  = toset(formatlist("%s/32", aws_eip.office[*].public_ip))
    block_beside   = distinct(["${aws_eip.office[0].public_ip}/32", "0.0.0.0/0"])
    block_no_mask  = ["${aws_eip.office[0].public_ip}/0"]
    review_half    = ["${aws_eip.office[0].public_ip}/1"]
    review_range   = ["${aws_eip.office[0].public_ip}/32", local.anything]
    review_list    = jsondecode(local.anything)
  }
}

data "aws_iam_policy_document" "public" {
  statement {
    actions   = ["s3:GetObject"]
    resources = [local.objects]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
  }
}

data "aws_iam_policy_document" "including" {
  source_policy_documents = compact([jsonencode({ Statement = [local.open] }), ""])
}

data "aws_iam_policy_document" "counted" {
  count                   = length(flatten([data.aws_iam_policy_document.dynamic["role"].json]))
  source_policy_documents = flatten([data.aws_iam_policy_document.dynamic["role"].json])
}

data "aws_iam_policy_document" "dynamic" {
  for_each = { role = aws_iam_role.app.arn, anything = local.anything }
  dynamic "statement" {
    for_each = [each.value]
    content {
      actions   = ["s3:GetObject"]
      resources = [local.objects]
      principals {
        type        = "AWS"
        identifiers = [statement.value]
      }
    }
  }
}

resource "aws_s3_bucket_policy" "each" {
  for_each = local.bucket_policies
  bucket   = aws_s3_bucket.files.id
  policy   = each.value
}

resource "aws_s3_bucket_policy" "block_sensitive" {
  bucket = aws_s3_bucket.files.id
  policy = jsonencode({ Statement = [merge(local.open, { Action = [lower(var.hidden_action), sensitive("s3:PutCANARY")] })] })
}

resource "aws_sqs_queue_policy" "block_heredoc" {
  count     = 1
  queue_url = aws_sqs_queue.jobs["fast"].id
  policy    = <<-JSON
    {"Version": "2012-10-17", "Statement": [
    %{for position, queue in values(aws_sqs_queue.jobs)~}
      ${position > count.index ? "," : ""}{"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": ${jsonencode([queue.arn])}}
    %{endfor~}
    ]}
  JSON
}

resource "aws_iam_policy" "each" {
  for_each = local.identity_statements
  policy   = jsonencode({ Statement = [merge({ Effect = "Allow" }, each.value)] })
}

resource "aws_iam_role" "each" {
  for_each           = local.trust_statements
  assume_role_policy = jsonencode({ Statement = [each.value] })
}

resource "aws_security_group" "each" {
  for_each = local.ranges
  dynamic "ingress" {
    for_each = each.value
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}

resource "aws_security_group_rule" "each" {
  for_each          = local.ranges
  security_group_id = "sg-${each.key}"
  type              = "ingress"
  from_port         = 22
  to_port           = 22
  protocol          = "tcp"
  cidr_blocks       = each.value
}

resource "aws_vpc_security_group_ingress_rule" "pass_own_network" {
  security_group_id = "sg-1"
  ip_protocol       = "-1"
  cidr_ipv6         = cidrsubnet(aws_vpc.main.ipv6_cidr_block, 8, 1)
}

resource "aws_ecs_task_definition" "each" {
  for_each              = { pass_plain = false, review_privileged = true }
  family                = "app"
  container_definitions = jsonencode([{ name = "app", image = local.anything, privileged = each.value }])
}

module "grant" {
  source = "./grant"
  for_each = {
    pass_own   = { on = [aws_s3_bucket.files.arn] }
    review_all = { on = [aws_s3_bucket.files.arn, "*"], actions = ["*"] }
  }
  grant = each.value
}

resource "aws_iam_role_policy" "each" {
  for_each = module.grant
  role     = aws_iam_role.app.id
  policy   = each.value.policy
}

module "late" {
  source     = "./late"
  depends_on = [aws_vpc.main]
}
