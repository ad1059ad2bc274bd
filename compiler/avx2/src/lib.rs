pub fn runs_here() -> bool {
    false
}
pub fn compile(_: &scoria_ir::Function, _: bool) -> scoria_ir::Result<scoria_abi::Code> {
    unreachable!()
}
