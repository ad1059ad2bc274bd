//! Objects, commands and synchronisation.
