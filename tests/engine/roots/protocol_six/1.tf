ephemeral "fake_lease" "login" {
  name = "login"
}

provider "fake" {
  region = "north"
}

provider "fake" {
  alias  = "south"
  region = "south"
  token  = ephemeral.fake_lease.login.token
}

resource "fake_object" "a" {
  name     = provider::fake::join("-", "a", 1)
  value    = "first"
  secret   = "a-secret-value"
  password = ephemeral.fake_lease.login.token
}

resource "fake_object" "b" {
  provider = fake.south
  name     = "b"
  value    = provider::fake::join("+", fake_object.a.id, "b")
}

resource "fake_old" "c" {
  title = "c"
}

data "fake_lookup" "a" {
  name = fake_object.a.name
}

output "echoed" {
  value = provider::fake::echo({ known = toset([2, 1]), later = fake_object.a.password_length })
}
