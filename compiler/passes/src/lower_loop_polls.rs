//! Makes each loop of a shader leave once the device has been told to stop.

use scoria_abi::Host;
use scoria_ir::*;

pub fn run(function: &Function) -> Function {
    function.rewrite(&mut Poll)
}

struct Poll;

impl Rewrite for Poll {
    fn jump(&mut self, copier: &mut Copier, jump: &Jump) {
        let b = copier.b;
        if copier.source.labels[jump.target].is_head {
            let flag = field!(b, b.argument(Argument::Host), Host.cancelled);
            b.jump_if(b.ne(b.load_narrow(1, b.trusted(flag, Memory::Shared)), 0), Function::EXIT, &[]);
        }
        copier.jump(jump);
    }
}
