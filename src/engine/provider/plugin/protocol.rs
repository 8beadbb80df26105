//! The names that protocols 5 and 6 give to the same calls.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Five = 5,
    Six = 6,
}

/// The methods that protocol 6 renamed, each with its name in protocol 5.
const RENAMED: [(&str, &str); 6] = [
    ("GetProviderSchema", "GetSchema"),
    ("ValidateProviderConfig", "PrepareProviderConfig"),
    ("ConfigureProvider", "Configure"),
    ("StopProvider", "Stop"),
    ("ValidateResourceConfig", "ValidateResourceTypeConfig"),
    ("ValidateDataResourceConfig", "ValidateDataSourceConfig"),
];

impl Protocol {
    pub fn numbered(number: u32) -> Option<Self> {
        [Self::Five, Self::Six].into_iter().find(|protocol| *protocol as u32 == number)
    }

    /// The gRPC path of a method, which is given by its name in protocol 6.
    pub fn path(self, method: &str) -> String {
        let older_name = RENAMED.iter().find(|(name, _)| *name == method).map(|(_, older)| *older);
        match self {
            Self::Five => format!("tfplugin5.Provider/{}", older_name.unwrap_or(method)),
            Self::Six => format!("tfplugin6.Provider/{method}"),
        }
    }
}
