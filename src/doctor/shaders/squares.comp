#version 450
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Squares { uint squares[]; };

void main() {
    uint number = gl_GlobalInvocationID.x;
    squares[number] = number * number;
}
