// The product of two matrices of 512 by 512, with 4 by 4 results in the registers of each invocation.
layout(local_size_x = 8, local_size_y = 8) in;
const uint SIZE = 512, ROW = SIZE / 4;

void main() {
    uint column = gl_GlobalInvocationID.x, top = gl_GlobalInvocationID.y * 4;
    mat4 sums = mat4(0);
    for (uint inner = 0; inner < SIZE; inner++) {
        vec4 right = vectors[(SIZE + inner) * ROW + column];
        for (int row = 0; row < 4; row++) sums[row] += floats[(top + row) * SIZE + inner] * right;
    }
    for (int row = 0; row < 4; row++) vector_results[(top + row) * ROW + column] = sums[row];
}
