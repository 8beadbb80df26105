provider "aws" {
  region                      = "us-east-1"
  access_key                  = "testing"
  secret_key                  = "testing"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}

locals {
  services = { for number, name in ["orders", "billing", "search", "mail", "reports"] : name => number }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "service" {
  for_each   = local.services
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value)
}

resource "aws_security_group" "service" {
  for_each = local.services
  name     = each.key
  vpc_id   = aws_vpc.main.id

  ingress {
    from_port   = 5432
    to_port     = 5432
    protocol    = "tcp"
    cidr_blocks = [aws_subnet.service[each.key].cidr_block]
  }
}

resource "aws_db_instance" "service" {
  for_each               = local.services
  identifier             = each.key
  engine                 = "postgres"
  instance_class         = "db.t3.micro"
  allocated_storage      = 20
  username               = "app"
  password               = "made-up-${each.key}"
  vpc_security_group_ids = [aws_security_group.service[each.key].id]
}

resource "aws_s3_bucket" "service" {
  for_each = local.services
  bucket   = "example-${each.key}"
}

resource "aws_sqs_queue" "service" {
  for_each = local.services
  name     = each.key
}

resource "aws_cloudwatch_log_group" "service" {
  for_each          = local.services
  name              = each.key
  retention_in_days = 30
}

resource "aws_iam_role" "service" {
  for_each = local.services
  name     = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}
