variable "word" {
  type      = string
  default   = "passing"
  ephemeral = true
}

ephemeral "random_password" "once" {
  length = 11
}

resource "terraform_data" "user" {
  triggers_replace = 1
  provisioner "local-exec" {
    command     = "printf '%s' \"$${#PASSWORD} $WORD $APPLYING\" > seen.txt"
    environment = { PASSWORD = ephemeral.random_password.once.result, WORD = var.word, APPLYING = terraform.applying }
  }
}

data "local_file" "seen" {
  filename   = "seen.txt"
  depends_on = [terraform_data.user]
  lifecycle {
    postcondition {
      condition     = self.content == "11 passing true"
      error_message = "The provisioner saw: ${self.content}"
    }
  }
}
