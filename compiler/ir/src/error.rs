//! Why a shader or a kernel is refused.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    #[error("not supported: {0}")]
    Unsupported(String),
    #[error("past a limit: {0}")]
    TooLarge(String),
    #[error("no executable memory: {0}")]
    NoExecutableMemory(String),
    #[error("no thread to compile on: {0}")]
    NoThread(String),
    #[error("the pipeline is not in the cache")]
    NotCached,
    #[error("internal compiler error: {0}")]
    Internal(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
