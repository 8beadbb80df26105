region = null
big    = 1
services = {
  api = { port = "8080", tags = ["b", "a", "b"], weight = 0.1 }
  web = {}
}
