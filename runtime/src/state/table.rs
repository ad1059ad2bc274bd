//! Declares a structure of state together with where each field comes from, so that none can be left out of a merge.

use ash::vk;

/// Where the value of a field comes from.
pub struct Origin {
    /// The part of a pipeline that holds it.
    pub part: vk::GraphicsPipelineLibraryFlagsEXT,
    /// With any of these, commands set it instead.
    pub dynamic: &'static [vk::DynamicState],
}

/// A bit for each field of a structure whose origin passes the test.
pub fn mask_of(origins: &[Origin], test: impl Fn(&Origin) -> bool) -> u64 {
    origins.iter().enumerate().map(|(index, origin)| u64::from(test(origin)) << index).sum()
}

/// Fields stand under their part of a pipeline, each followed by the dynamic states that cover it.
macro_rules! state_table {
    ($(#[$attribute:meta])* pub struct $name:ident {
        $($part:ident { $($(#[$doc:meta])* $field:ident: $type:ty $(=> $($dynamic:ident)|+)?,)* })*
    }) => {
        $(#[$attribute])*
        pub struct $name {
            $($($(#[$doc])* pub $field: $type,)*)*
        }

        impl $name {
            pub(super) const ORIGINS: &[$crate::state::table::Origin] = &[$($($crate::state::table::Origin {
                part: vk::GraphicsPipelineLibraryFlagsEXT::$part,
                dynamic: &[$($(vk::DynamicState::$dynamic),+)?],
            },)*)*];

            /// Takes the fields that have a bit in `mask`.
            pub(super) fn take(&mut self, from: &$name, mask: u64) {
                const { assert!($name::ORIGINS.len() <= u64::BITS as usize) };
                let mut is_taken = (0..).map(|index| mask >> index & 1 != 0);
                $($(if is_taken.next() == Some(true) {
                    self.$field.clone_from(&from.$field);
                })*)*
            }
        }
    };
}
pub(super) use state_table;
