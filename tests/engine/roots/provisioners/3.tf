resource "terraform_data" "step" {
  for_each         = toset(["a"])
  input            = "3"
  triggers_replace = "3"

  provisioner "local-exec" {
    command     = "printf '%s ' \"$WORD\" >> ${each.key}.txt"
    working_dir = "logs"
    environment = { WORD = "made-${self.output}" }
  }
  provisioner "local-exec" {
    command    = "exit 3"
    on_failure = continue
  }
  provisioner "local-exec" {
    when        = destroy
    interpreter = ["sh", "-c"]
    command     = "printf 'gone-${self.output} ' >> logs/${each.key}.txt"
    quiet       = true
  }
}

data "local_file" "log" {
  filename   = "logs/a.txt"
  depends_on = [terraform_data.step]
  lifecycle {
    postcondition {
      condition     = trimspace(self.content) == "made-1 gone-1 made-2 gone-2 made-3"
      error_message = "The provisioners wrote: ${self.content}"
    }
  }
}
