// One step of heat diffusion on a grid of 2048 by 2048, whose edges are clamped.
layout(local_size_x = 16, local_size_y = 16) in;
const int SIZE = 2048;

float heat(ivec2 cell) {
    cell = clamp(cell, 0, SIZE - 1);
    return floats[cell.y * SIZE + cell.x];
}

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID);
    float around = heat(cell - ivec2(1, 0)) + heat(cell + ivec2(1, 0)) + heat(cell - ivec2(0, 1)) + heat(cell + ivec2(0, 1));
    float_results[cell.y * SIZE + cell.x] = mix(heat(cell), around / 4, 0.8);
}
