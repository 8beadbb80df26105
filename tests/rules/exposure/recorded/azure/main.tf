# The name of each resource starts with the verdict that the access rules must give it.
provider "azurerm" {
  features {}
  subscription_id                 = "00000000-0000-0000-0000-000000000001"
  resource_provider_registrations = "none"
}

resource "terraform_data" "lookup" { input = timestamp() }
resource "azurerm_management_group" "all" { display_name = "all" }

resource "azurerm_resource_group" "app" {
  name     = "app"
  location = "westeurope"
}

resource "azurerm_user_assigned_identity" "app" {
  name                = "app"
  location            = "westeurope"
  resource_group_name = "app"
}

resource "azurerm_public_ip" "office" {
  name                = "office"
  location            = "westeurope"
  resource_group_name = "app"
  allocation_method   = "Static"
}

locals {
  anything = terraform_data.lookup.output
  office   = azurerm_public_ip.office.ip_address
  server   = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/app/providers/Microsoft.Sql/servers"
}

resource "azurerm_network_security_group" "each" {
  for_each = {
    pass_host    = [local.office, "${local.office}/32"]
    block_beside = distinct([local.office, "Internet"])
    review_range = [local.office, local.anything]
  }
  name                = each.key
  location            = "westeurope"
  resource_group_name = "app"
  dynamic "security_rule" {
    for_each = each.value
    content {
      name                       = "ssh-${security_rule.key}"
      priority                   = 100 + security_rule.key
      direction                  = "Inbound"
      access                     = "Allow"
      protocol                   = "Tcp"
      source_port_range          = "*"
      destination_port_range     = "22"
      source_address_prefix      = security_rule.value
      destination_address_prefix = "*"
    }
  }
}

resource "azurerm_mssql_firewall_rule" "each" {
  for_each         = { pass_host = local.office, review_span = "0.0.0.1" }
  name             = each.key
  server_id        = "${local.server}/${replace(each.key, "_", "-")}"
  start_ip_address = each.value
  end_ip_address   = local.office
}

resource "azurerm_role_assignment" "each" {
  for_each = {
    pass_group       = { scope = azurerm_resource_group.app.id, role = "Contributor", principal = azurerm_user_assigned_identity.app.principal_id }
    review_wide      = { scope = azurerm_management_group.all.id, role = "Owner", principal = azurerm_user_assigned_identity.app.principal_id }
    review_principal = { scope = azurerm_resource_group.app.id, role = "Reader", principal = local.anything }
  }
  scope                = each.value.scope
  role_definition_name = each.value.role
  principal_id         = each.value.principal
}
